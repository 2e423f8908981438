#include "base/process.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Files in memory stand in for pipes, so neither side can block the other.
int tm_run(TmCommand command, char **output) {
  int in = memfd_create("input", MFD_CLOEXEC), out = memfd_create("output", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  if (command.keep_errors)
    posix_spawn_file_actions_adddup2(&actions, out, STDERR_FILENO);
  else
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  if (command.folder) posix_spawn_file_actions_addchdir_np(&actions, command.folder);

  int result = -1, status = 0;
  pid_t child;
  char *const *argv = (char *const *)command.argv;
  char *const *environment = command.environment ? (char *const *)command.environment : environ;
  if (tm_write_all(in, command.input) && lseek(in, 0, SEEK_SET) == 0 &&
      posix_spawnp(&child, argv[0], &actions, NULL, argv, environment) == 0) {
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (lseek(out, 0, SEEK_SET) != 0 || !tm_read_all(out, output)) result = -1;
  }
  posix_spawn_file_actions_destroy(&actions);
  close(in);
  close(out);
  return result;
}

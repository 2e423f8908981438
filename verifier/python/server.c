#include "verifier/python/server.h"

#include "base/files.h"
#include "verifier/harness/wire.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): `X` is a macro.
#define MODULES(X)                                                                                 \
  X(__init__)                                                                                      \
  X(answer)                                                                                        \
  X(entries) X(launches) X(loading) X(own_tensors) X(record) X(replay) X(serve) X(trace) X(wire)
#define DECLARE(name) extern const unsigned char tm_python_##name[];
#define ROW(name) {#name, tm_python_##name},
MODULES(DECLARE)
DECLARE(sitecustomize)

static const struct {
  const char *name;
  const unsigned char *text;
} modules[] = {MODULES(ROW)};

bool tm_install_module(TmArena *arena, const char *folder, const char *name) {
  const char *package = tm_join(arena, folder, "tensormod_runner");
  size_t index = 0;
  while (strcmp(modules[index].name, name) != 0) index++;
  return tm_make_folders(package) && tm_keep_file(tm_format(arena, "%s/%s.py", package, name),
                                                  (const char *)modules[index].text);
}

const char *tm_install_runner(TmArena *arena, TmError *err) {
  char folder[PATH_MAX];
  bool ok =
      tm_make_temporary_folder(folder) && tm_keep_file(tm_join(arena, folder, "sitecustomize.py"),
                                                       (const char *)tm_python_sitecustomize);
  for (size_t i = 0; ok && i < TM_COUNT(modules); i++)
    ok = tm_install_module(arena, folder, modules[i].name);
  if (!ok) tm_fail(err, "cannot write to %s: %s", folder, strerror(errno));
  return ok ? tm_copy(arena, tm_str(folder)) : NULL;
}

const char **tm_python_environment(TmArena *arena, const char *folder) {
  const char **variables = NULL, *path = getenv("PYTHONPATH");
  for (char **variable = environ; *variable; variable++)
    if (!folder || !tm_str_starts(tm_str(*variable), "PYTHONPATH=")) arrput(variables, *variable);
  if (folder)
    arrput(variables, path && *path ? tm_format(arena, "PYTHONPATH=%s:%s", folder, path)
                                    : tm_format(arena, "PYTHONPATH=%s", folder));
  bool has_gpu = tm_exists("/dev/nvidiactl") || tm_exists("/dev/kfd") || tm_exists("/dev/dxg");
  if (!has_gpu && !getenv("TRITON_INTERPRET")) arrput(variables, "TRITON_INTERPRET=1");
  arrput(variables, NULL);
  return variables;
}

static json_t *describe_wire(void) {
  _Static_assert(sizeof(TmDatum) == 400, "runner/wire.py must read a datum as it is laid out");
  json_t *fields = json_object();
#define FIELD(name)                                                                                \
  json_object_set_new(                                                                             \
      fields, #name,                                                                               \
      json_pack("[ii]", (int)offsetof(TmWire, name), (int)sizeof((TmWire *)0)->name))
  FIELD(entry), FIELD(poison), FIELD(release), FIELD(omitted), FIELD(most_blocks);
  FIELD(request_bytes), FIELD(ending), FIELD(blames_temporary), FIELD(blocks), FIELD(reply_bytes);
  FIELD(message), FIELD(error_type), FIELD(coverage), FIELD(reached), FIELD(request), FIELD(reply);
  FIELD(scratch_folder);
  return fields;
}

void tm_server_start(TmPythonServer *server, const char *python, const char *folder, json_t *job) {
  static const char program[] = "import sys; sys.path[0] = sys.argv[1]\n"
                                "from tensormod_runner import serve; serve.main(sys.argv[2])";
  TmArena arena = {0};
  int ends[2] = {-1, -1};
  server->errors = memfd_create("errors", MFD_CLOEXEC);
  const char *path = tm_format(&arena, "%s/job-%d.json", folder, server->errors);
  json_object_set_new(job, "fields", describe_wire());
  json_object_set_new(job, "forgiving_release", json_integer(TMR_TORCH_BEFORE_1_5));
  json_dump_file(job, path, 0);
  json_decref(job);
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, server->errors, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, server->errors, STDERR_FILENO);
  const char **variables = tm_python_environment(&arena, NULL);
  arrins(variables, 0, "PYTHONHASHSEED=0"); // Sets must have one order on all sides.
  // Memory from the thread's cache would escape the poison that shows what was never written.
  arrins(variables, 0, "GLIBC_TUNABLES=glibc.malloc.tcache_count=0");
  const char *argv[] = {python, "-B", "-c", program, folder, path, NULL};
  int failure = posix_spawnp(&server->process, python, &actions, NULL, (char *const *)argv,
                             (char *const *)variables);
  if (failure) dprintf(server->errors, "%s\n", strerror(failure));
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  server->socket = ends[0];
  arrfree(variables);
  tm_arena_free(&arena);
}

const char *tm_server_await(TmPythonServer *server, TmArena *arena, const char *python) {
  char *printed = NULL, ready;
  if (recv(server->socket, &ready, 1, 0) == 1) return NULL;
  lseek(server->errors, 0, SEEK_SET);
  tm_read_all(server->errors, &printed);
  TmStr last = {0};
  for (TmStr rest = tm_buffer_str(printed), line; tm_str_split(&rest, '\n', &line);) last = line;
  const char *problem = tm_str_has(last, "No module named 'torch'")
                            ? tm_format(arena, "%s has no PyTorch; --python names another", python)
                            : tm_format(arena, "%s cannot run it: %.*s", python, TM_FMT(last));
  arrfree(printed);
  return problem;
}

void tm_server_fork(const TmPythonServer *server, const char *path, const int descriptors[3]) {
  enum { BYTES = 3 * sizeof(int) };
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(BYTES)] = {0};
  if (server->replays) path = "";
  struct msghdr message = {.msg_iov = &(struct iovec){(char *)path, strlen(path) + 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  struct cmsghdr *header = CMSG_FIRSTHDR(&message);
  *header = (struct cmsghdr){
      .cmsg_len = CMSG_LEN(BYTES), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(header), descriptors, BYTES);
  if (sendmsg(server->socket, &message, MSG_NOSIGNAL) < 0)
    dprintf(descriptors[2], "Python has ended: %s\n", strerror(errno));
}

void tm_server_stop(TmPythonServer *server) {
  if (!server->errors) return;
  close(server->socket);
  close(server->errors);
  if (server->process) waitpid(server->process, NULL, 0);
}

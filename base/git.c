#include "base/git.h"

#include "base/process.h"

#include <unistd.h>

// git sets these for its hooks. They hold for one checkout, and only at its top.
static const char checkout_variables[] =
    "GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX "
    "GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_GRAFT_FILE GIT_SHALLOW_FILE";

bool tm_git(const char *folder, const char *const *argv, char **output, TmError *err) {
  const char **environment = NULL;
  for (char **each = environ; *each; each++) {
    TmStr name = {*each, strcspn(*each, "=")};
    if (!tm_str_in(name, checkout_variables) && !tm_str_is(name, "LC_ALL"))
      arrput(environment, *each);
  }
  arrput(environment, "LC_ALL=C"); // callers read the complaint
  arrput(environment, NULL);
  TmCommand git = {.argv = argv, .folder = folder, .environment = environment};
  int status = tm_run(git, output);
  if (status) {
    char *complaint = NULL;
    git.keep_errors = true;
    tm_run(git, &complaint);
    const char *text = status < 0 ? "git cannot be run" : tm_buffer_str(complaint).at;
    tm_fail(err, "%.*s", (int)strcspn(text, "\n"), text);
    arrfree(complaint);
  }
  arrfree(environment);
  return !status;
}

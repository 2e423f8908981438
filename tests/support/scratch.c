#include "tests/support/scratch.h"

#include <stdio.h>
#include <unistd.h>

static TmArena arena;
static const char *folder;

TmArena *scratch_arena(void) { return &arena; }

int enter_scratch(void **state) {
  (void)state;
  folder = mkdtemp(TEXT("/tmp/tensormod-test-XXXXXX"));
  const char *work = folder ? TEXT("%s/work", folder) : NULL;
  return work && tm_make_folders(work) ? chdir(work) : -1;
}

int leave_scratch(void **state) {
  (void)state;
  char *output = NULL;
  int status = chdir("/") | tm_run((TmCommand){.argv = TM_ARGV("rm", "-rf", folder)}, &output);
  arrfree(output);
  tm_arena_free(&arena);
  return status;
}

void put(const char *path, const char *text) {
  assert_true(tm_make_folders(tm_parent(&arena, path)));
  assert_true(tm_write_file(path, tm_str(text)));
}

static const char *keep(char *buffer) {
  const char *text = tm_copy(&arena, tm_buffer_str(buffer));
  arrfree(buffer);
  return text;
}

const char *get(const char *path) {
  char *text = NULL;
  if (!tm_read_file(path, &text)) fail_msg("cannot read %s", path);
  return keep(text);
}

Result shell(const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *command = tm_vformat(&arena, format, args), *errors = TEXT("%s/errors", folder);
  va_end(args);
  // A sanitizer's own status would pass for "findings remain".
  const char *script = TEXT(
      "export PATH=\"$(dirname \"$1\"):$PATH\" ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99\n"
      "exec 2>\"$2\"\n%s",
      command);
  char *output = NULL;
  int status = tm_run((TmCommand){.argv = TM_ARGV("bash", "-c", script, "bash", TENSORMOD, errors)},
                      &output);
  return (Result){status, keep(output), get(errors)};
}

void expect_contains(const char *text, const char *part, const char *file, int line) {
  if (strstr(text, part)) return;
  fprintf(stderr, "`%s` is not in:\n%s\n", part, text);
  _fail(file, line);
}

void expect_status(Result result, int status, const char *file, int line) {
  if (result.status == status) return;
  fprintf(stderr, "status %d, not %d:\n%s%s\n", result.status, status, result.out, result.err);
  _fail(file, line);
}

size_t count_of(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)); text++) count++;
  return count;
}

// Every file under fixtures/. A comment `// flags: ...` gives the flags for its fix.
#include "tests/support/scratch.h"

#include <glob.h>

static const char *flags_of(const char *path) {
  const char *flags = strstr(get(path), "// flags:");
  if (!flags) return "";
  flags += strlen("// flags:");
  return TEXT("%.*s", (int)strcspn(flags, "\n"), flags);
}

static void for_each(const char *pattern, void (*test)(const char *path)) {
  glob_t found;
  assert_int_equal(glob(TEXT(PROJECT_ROOT "/fixtures/%s", pattern), GLOB_BRACE, NULL, &found), 0);
  const char **paths = tm_arena_alloc(scratch_arena(), (found.gl_pathc + 1) * sizeof *paths);
  for (size_t i = 0; i < found.gl_pathc; i++) paths[i] = TEXT("%s", found.gl_pathv[i]);
  globfree(&found);
  for (; *paths; paths++) test(*paths);
}

static void is_the_same_after_fix(const char *path) {
  if (strstr(path, "/layout-bugs/")) return;
  Result result = shell("tensormod verify --clang never %s '%s'", flags_of(path), path);
  assert_status(result, 0);
  assert_contains(TEXT("%s: %s", path, result.out), ": same on ");
}

static void rewrites_keep_their_results(void **state) {
  (void)state;
  for_each("{*,*/*}.{cc,cpp,cu}", is_the_same_after_fix);
}

// Where the rule offers no fix, NAME.fixed holds the mended file.
static void is_mended(const char *path) {
  put("bug.cpp", get(path));
  Result result = shell("tensormod verify --layouts bug.cpp");
  assert_status(result, 1);
  assert_contains(result.out, "as laid out");
  if (tm_exists(TEXT("%s.fixed", path)))
    put("bug.cpp", get(TEXT("%s.fixed", path)));
  else
    assert_status(
        shell("tensormod fix --clang never --unsafe-fixes --select layout-mismatch bug.cpp"), 0);
  result = shell("tensormod verify --layouts bug.cpp");
  assert_status(result, 0);
  assert_contains(result.out, ": same on ");
}

static void layout_bugs_show_until_they_are_fixed(void **state) {
  (void)state;
  for_each("layout-bugs/*.cpp", is_mended);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(rewrites_keep_their_results),
                                     SCRATCH_TEST(layout_bugs_show_until_they_are_fixed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

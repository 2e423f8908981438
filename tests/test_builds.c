// Compiles the C++ cases against real PyTorch, before and after their fixes. Most are fragments, so
// a fix must add no error. Those named builds-* must have none after it.
#include "tests/support/scratch.h"
#include "tests/support/torch.h"

#include <glob.h>

// Each error's kind, sorted. Fixes move lines and change names, so those are left out.
static const char errors[] = "errors() { " TORCH_COMPILER
                             " -fsyntax-only -I../headers -include ../headers/all.h \"$1\" 2>&1 "
                             "| tee -a ../log | grep -oP 'error: \\K.*' | sed \"s/'[^']*'/_/g; s/; "
                             "did you mean.*//\" | sort; }\n";

static void precompile(void) {
  put("../headers/all.h",
      "#include <ATen/ATen.h>\n#include <torch/csrc/api/include/torch/types.h>\n");
  // The real ones take Python's headers, and much longer.
  put("../headers/torch/extension.h", "");
  put("../headers/torch/torch.h", "");
  assert_status(shell(TORCH_COMPILER " -x c++-header ../headers/all.h"), 0);
}

// Returns whether it was compiled.
static bool check_file(const char *path, const char *name) {
  if (shell("cmp -s '%s' '../before/%s'", name, name).status == 0) return false;
  const char *after = shell("%s rm -f ../log; errors '%s' | tee ../after", errors, name).out;
  if (tm_str_starts(tm_str(name), "builds-") && *after)
    fail_msg("%s, fixed:\n%s", path, get("../log"));
  if (strstr(after, "No such file")) return false;
  const char *added =
      *after ? shell("%s errors '../before/%s' | comm -13 - ../after", errors, name).out : "";
  if (*added) fail_msg("the fixes of %s add errors:\n%s%s", path, added, get("../log"));
  return true;
}

static void fixes_add_no_compile_error(void **state) {
  (void)state;
  precompile();
  glob_t cases;
  assert_int_equal(glob(PROJECT_ROOT "/tests/cases/*/*", 0, NULL, &cases), 0);
  size_t compiled = 0;
  for (size_t i = 0; i < cases.gl_pathc; i++) {
    const char *path = cases.gl_pathv[i];
    if (strchr(strrchr(path, '/'), '.') && !tm_str_ends(tm_str(path), ".cpp")) continue;
    TmStr rule = tm_str_last_part(tm_str(tm_parent(scratch_arena(), path)), "/");
    // The case's own flags stay out: these fixes must build on every release.
    Result result = shell("find . -mindepth 1 -delete && rm -rf ../before\n"
                          "if [ -d '%s' ]; then cp -r '%s'/. .; else cp '%s' .; fi\n"
                          "cp -r . ../before && shopt -s nullglob && printf '%%s ' *.cpp\n"
                          "tensormod fix --clang never --assume-strided --select %.*s >/dev/null",
                          path, path, path, TM_FMT(rule));
    assert_in_range(result.status, 0, 1);
    for (TmStr rest = tm_str(result.out), name; tm_str_split(&rest, ' ', &name);)
      if (name.len) compiled += check_file(path, tm_copy(scratch_arena(), name));
  }
  globfree(&cases);
  print_message("%zu fixed files were compiled\n", compiled);
  assert_true(compiled >= 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(fixes_add_no_compile_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Generated Python programs, from tests/programs/python.grammar, on real PyTorch.
#include "tests/support/findings.h"
#include "tests/support/grammar.h"
#include "tests/support/torch.h"

#include <stdio.h>

enum { PROGRAMS = 1000, LEAST_PERCENT_FIXED = 12 };

static long count(json_t *counts, const char *steps) {
  const char *number = field(counts, steps);
  assert_string_not_equal(number, "(absent)");
  return strtol(number, NULL, 10);
}

static void plain_fixes_change_no_result(void **state) {
  (void)state;
  put_programs("python", "py", PROGRAMS);
  expect_programs_to_end_cleanly();
  fix_programs("plain", "");
  fix_programs("more", "--extend-select clone-missing-format,to-missing-format");
  // A hundred wrongly fixed programs show that the comparison can fail.
  fix_programs("reckless", "--unsafe-fixes");
  Result result = shell("rm reckless/???.py && timeout 400 " TORCH_PYTHON " " PROJECT_ROOT
                        "/tests/programs/compare.py programs plain more reckless");
  assert_status(result, 0);
  print_message("%s", result.out);
  json_t *counts = parsed(result.out);
  assert_int_equal(count(counts, "runs.unbound"), 0);
  assert_true(count(counts, "runs.returned") * 2 >= count(counts, "runs.all"));
  assert_in_range(count(counts, "reckless.differ"), 10, 100);

  long changed = count(counts, "plain.differ") + count(counts, "more.differ");
  if (changed) fputs(result.err, stderr);
  assert_int_equal(changed, 0);
  assert_true(count(counts, "plain.fixed") * 100 >=
              count(counts, "plain.sites") * LEAST_PERCENT_FIXED);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(plain_fixes_change_no_result)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

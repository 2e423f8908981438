// Generated C++ programs, from tests/programs/cpp.grammar.
#include "tests/support/grammar.h"
#include "tests/support/scratch.h"
#include "tests/support/torch.h"

enum { PROGRAMS = 500, COMPILED = 60 };

static void they_end_cleanly_and_build_before_and_after(void **state) {
  (void)state;
  put_programs("cpp", "cpp", PROGRAMS);
  expect_programs_to_end_cleanly();
  fix_programs("fixed", "--assume-strided --extend-select clone-missing-format,to-missing-format");

  const char *batch = "#include <ATen/ATen.h>\n";
  int changed = 0;
  for (int i = 0; i < COMPILED; i++) {
    batch = TEXT("%snamespace before%d {\n#include \"programs/%d.cpp\"\n}\n"
                 "namespace after%d {\n#include \"fixed/%d.cpp\"\n}\n",
                 batch, i, i, i, i);
    changed += strcmp(get(TEXT("programs/%d.cpp", i)), get(TEXT("fixed/%d.cpp", i))) != 0;
  }
  put("batch.cpp", batch);
  assert_status(shell(TORCH_COMPILER " -fsyntax-only -fmax-errors=5 batch.cpp"), 0);
  assert_in_range(changed, COMPILED / 2, COMPILED);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(they_end_cleanly_and_build_before_and_after)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// What the upgrade's fixes write, run by real PyTorch and CMake.
#include "tests/support/scratch.h"
#include "tests/support/torch.h"

#define CASES PROJECT_ROOT "/tests/cases/"
#define RESULTS " " PROJECT_ROOT "/tests/programs/results.py "
// $TENSORMOD_TEST_OLD_TORCH is a folder like $TENSORMOD_TEST_TORCH, for the code before its fixes.
#define OLD_PYTHON "\"${TENSORMOD_TEST_OLD_TORCH:-/usr}\"/bin/python3"
#define FIX                                                                                        \
  "tensormod fix --clang never --unsafe-fixes --torch \"$(" TORCH_PYTHON                           \
  " -c 'import torch; print(torch.__version__)')\" "

static void python_entries_keep_their_results(void **state) {
  (void)state;
  assert_status(
      shell("cp " CASES "deprecated-api/rows.py . && " OLD_PYTHON RESULTS "rows.py >old.json"), 0);
  assert_status(shell(FIX "--select deprecated-api"), 0);
  Result result = shell(TORCH_PYTHON RESULTS "rows.py old.json");
  print_message("%s", result.out);
  assert_status(result, 0);
  assert_int_equal(count_of(result.out, "DIFFERS"), 0);
  assert_true(count_of(result.out, "same") >= 15);
  assert_int_equal(count_of(result.err, "warns"), 0);

  // TorchFix's `arange` gives integers.
  result = shell("sed -i 's/, dtype=torch.get_default_dtype()//' rows.py && " TORCH_PYTHON RESULTS
                 "rows.py old.json");
  assert_contains(result.out, "ranges DIFFERS");
}

// Only an old Python and NumPy run all of the old code.
static void toolchain_entries_keep_their_results(void **state) {
  (void)state;
  assert_status(
      shell("cp " CASES "old-toolchain/rows.py . && " OLD_PYTHON RESULTS "rows.py >old.json"), 0);
  assert_status(shell(FIX "--select old-toolchain"), 0);
  Result result = shell(TORCH_PYTHON RESULTS "rows.py old.json");
  print_message("%s", result.out);
  assert_contains(result.out, "same");
  assert_int_equal(count_of(result.out, "DIFFERS") + count_of(result.err, "raises"), 0);
}

// The numbers are those of the Fortran routines that TH called.
static void ported_blas_gives_the_same_numbers(void **state) {
  (void)state;
  assert_status(shell("cp " CASES "deprecated-api/blas.cc . && " FIX "--select deprecated-api"), 0);
  Result result = shell(TORCH_COMPILER " blas.cc -L" TORCH_ROOT "/lib -Wl,-rpath," TORCH_ROOT
                                       "/lib -ltorch_cpu -lc10 && ./a.out");
  assert_status(result, 0);
  assert_string_equal(
      result.out,
      "25 31 1 -3 -5 1\n1 3 5 -2 -4 -6\n5 3 5 6 -4 -6\n5 11 17 6 -4 -6\n7 13 1 9 17 1\n");
}

static void static_functions_have_right_gradients(void **state) {
  (void)state;
  put("use.py",
      "from functions import *\n"
      "x, y = (torch.tensor(v, dtype=torch.float64, requires_grad=True) for v in ([1, 3], [2, "
      "4]))\n"
      "for f, inputs in (Clip(9), (x, y)), (Clip(30, factor=-3), (x, y.detach())), (Shift(1), "
      "(x,)), "
      "(Shift(by=1), (x, y)), (Scale(3), (x,)):\n"
      "    assert torch.autograd.gradcheck(f, inputs)\n"
      "print(Clip(9)(x, y).tolist(), torch.autograd.grad(Reverse()(x).sum(), x)[0].tolist())\n");
  Result result =
      shell("cp " CASES "legacy-autograd-function/functions.py . && " TORCH_PYTHON " use.py");
  assert_contains(result.err, "non-static forward");
  assert_status(shell("tensormod fix --unsafe-fixes --select legacy-autograd-function"), 1);
  result = shell(TORCH_PYTHON " -W error::DeprecationWarning:functions use.py");
  assert_status(result, 0);
  assert_string_equal(result.out, "[4.0, 9.0] [-1.0, -1.0]\n");
}

static void cmake_takes_the_standard_from_pytorch(void **state) {
  (void)state;
  put("Torch/TorchConfig.cmake",
      "add_library(torch SHARED IMPORTED)\nset_property(TARGET torch PROPERTY CXX_STANDARD 20)\n");
  put("CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.18)\nproject(ops NONE)\nset(CMAKE_CXX_STANDARD 14)\n"
      "find_package(Torch REQUIRED)\nmessage(\"chosen: ${CMAKE_CXX_STANDARD}\")\n");
  assert_status(shell("tensormod fix --unsafe-fixes"), 0);
  assert_contains(shell("cmake -G Ninja -B build -DTorch_DIR=$PWD/Torch").err, "chosen: 20");
}

static void the_manuals_upgrade_is_what_happens(void **state) {
  (void)state;
  Result result = shell(
      "cp -r " PROJECT_ROOT
      "/examples/old-extension/. . && tensormod fix --select upgrade --torch 2.14 "
      "--unsafe-fixes --clang never --diff >../said; tensormod fix --select upgrade --torch 2.14 "
      "--unsafe-fixes --clang never >>../said");
  assert_status(result, 1);
  assert_contains(result.err, "1 remains");
  const char *said = get("../said"),
             *shown = shell("grep -E '^([-+][^ ]|[-+]  |error|[0-9]+ [|]|   =)' " PROJECT_ROOT
                            "/docs/upgrade.md")
                          .out;
  assert_true(count_of(shown, "\n") > 20);
  for (TmStr rest = tm_str(shown), line; tm_str_split(&rest, '\n', &line);)
    assert_contains(said, tm_copy(scratch_arena(), line));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(python_entries_keep_their_results),
      SCRATCH_TEST(toolchain_entries_keep_their_results),
      SCRATCH_TEST(ported_blas_gives_the_same_numbers),
      SCRATCH_TEST(static_functions_have_right_gradients),
      SCRATCH_TEST(the_manuals_upgrade_is_what_happens),
      SCRATCH_TEST(cmake_takes_the_standard_from_pytorch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

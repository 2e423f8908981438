// What the cases cannot show, since they run without Clang.
#include "tests/support/scratch.h"

static void put_project(int minor) {
  put("deps/ATen/ATen.h", "#include <optional>\nnamespace c10 { using std::optional; }\n"
                          "#define AT_CHECK(x)\n#define TORCH_CHECK(x)\n");
  put("deps/torch/csrc/api/include/torch/version.h",
      TEXT("#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR %d\n", minor));
  put("src/a.cpp", "#include <ATen/ATen.h>\nvoid f(c10::optional<int> n) { AT_CHECK(n); }\n");
  put("compile_commands.json", "[{\"directory\": \".\", \"file\": \"src/a.cpp\", \"command\": "
                               "\"g++ -Ideps -c src/a.cpp\"}]");
}

static void fixes_suit_the_headers_at_hand(void **state) {
  (void)state;
  put_project(1);
  Result result = shell("tensormod fix src --unsafe-fixes");
  assert_status(result, 1);
  assert_contains(result.out, "headers here are of 2.1");
  assert_contains(get("src/a.cpp"), "(c10::optional<int> n) { TORCH_CHECK(n); }");

  assert_status(shell("tensormod fix src --torch 2.10"), 0);
  assert_contains(get("src/a.cpp"), "std::optional");
  put_project(10);
  assert_status(shell("tensormod fix src"), 0);
  assert_contains(get("src/a.cpp"), "std::optional");
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(fixes_suit_the_headers_at_hand)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

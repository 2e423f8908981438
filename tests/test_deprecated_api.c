// What the cases cannot show, since they run without Clang.
#include "tests/support/scratch.h"

static void put_project(int major, int minor) {
  put("deps/ATen/ATen.h", "#include <optional>\nnamespace c10 { using std::optional; }\n"
                          "#define AT_CHECK(x)\n#define TORCH_CHECK(x)\n");
  put("deps/torch/csrc/api/include/torch/version.h",
      TEXT("#define TORCH_VERSION_MAJOR %d\n#define TORCH_VERSION_MINOR %d\n", major, minor));
  put("src/a.cpp", "#include <ATen/ATen.h>\nvoid f(c10::optional<int> n) { AT_CHECK(n); }\n");
  put("compile_commands.json", "[{\"directory\": \".\", \"file\": \"src/a.cpp\", \"command\": "
                               "\"g++ -Ideps -c src/a.cpp\"}]");
}

static void newer_spellings_wait_for_a_stated_release(void **state) {
  (void)state;
  static const char *const flags[] = {"", "--clang never", "--unsafe-fixes"};
  for (size_t i = 0; i < TM_COUNT(flags); i++) {
    put_project(2, 10);
    Result result = shell("tensormod fix src %s", flags[i]);
    assert_status(result, 1);
    assert_contains(result.out, "may not build before PyTorch 2.3; `--torch`");
    assert_contains(get("src/a.cpp"), "(c10::optional<int> n) { TORCH_CHECK(n); }");
  }
  assert_status(shell("tensormod fix src --torch 2.10"), 0);
  assert_contains(get("src/a.cpp"), "std::optional");
}

static void fixes_suit_the_headers_at_hand(void **state) {
  (void)state;
  put_project(1, 9);
  put("src/a.cpp", "#include <ATen/ATen.h>\nvoid f(int n) { THAssert(n); }\n");
  Result result = shell("tensormod fix src --unsafe-fixes");
  assert_status(result, 1);
  assert_contains(result.out, "headers here are of 1.9");
  assert_contains(get("src/a.cpp"), "THAssert(n)");
}

static void each_line_of_an_ffi_extension_says_what_to_do(void **state) {
  (void)state;
  put("build.py",
      "from torch.utils.ffi import create_extension\ncreate_extension('_ext.fill').build()\n");
  put("_ext/fill/__init__.py",
      "from torch.utils.ffi import _wrap_function\nfill = _wrap_function(f, ffi)\n");
  put("fill.c",
      "#include <TH/TH.h>\nvoid fill(THFloatTensor *x) {\n  THFloatTensor_resize2d(x, 2, 2);\n"
      "  THFloatTensor_data(x)[0] = 1;\n  THFloatTensor_tril(x, x, 0);\n}\n");
  const char *said = shell("tensormod check --select upgrade").out;
  static const char *const helps[] = {"`torch.utils.cpp_extension.CUDAExtension`",
                                      "so delete it",
                                      "PYBIND11_MODULE",
                                      "in place of the pointer",
                                      "`t.resize_({sizes...})`",
                                      "`t.data_ptr<T>()`",
                                      "`at::Tensor` and its operators"};
  for (size_t i = 0; i < TM_COUNT(helps); i++) assert_contains(said, helps[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(newer_spellings_wait_for_a_stated_release),
      SCRATCH_TEST(fixes_suit_the_headers_at_hand),
      SCRATCH_TEST(each_line_of_an_ffi_extension_says_what_to_do),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

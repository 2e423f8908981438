// libclang, on a small stand-in for PyTorch's headers and once on the real ones.
#include "tests/support/scratch.h"

static const char header[] =
    "#pragma once\n"
    "namespace c10 { enum class MemoryFormat { Contiguous, Preserve }; enum class ScalarType { "
    "Float }; }\n"
    "namespace at {\n"
    "using namespace c10;\n"
    "struct Tensor { Tensor clone(MemoryFormat = {}) const; void *data_ptr() const; };\n"
    "Tensor zeros_like(const Tensor &, MemoryFormat = {});\n"
    "Tensor zeros_like(const Tensor &, ScalarType, MemoryFormat = {});\n"
    "Tensor ones_like(const Tensor &);\n"
    "}\n"
    "struct Image { Image clone() const; };\n"
    "Image zeros_like(const Image &);\n"
    "struct Batch { at::Tensor labels; Image image; at::MemoryFormat order; at::ScalarType kind; "
    "};\n";

static void put_project(const char *name, const char *command, const char *body) {
  put("deps/include/ATen/ATen.h", header);
  put(TEXT("src/%s", name), TEXT("#include <ATen/ATen.h>\nvoid f(Batch &b) {\n%s}\n", body));
  put("build/compile_commands.json",
      TEXT("[{\"directory\": \".\", \"file\": \"../src/%s\", \"command\": \"%s\"}]", name,
           command));
}

static const char gcc[] = "g++ -I../deps/include -Wall -fno-such-flag -c ../src/a.cpp";

static void types_settle_what_syntax_cannot(void **state) {
  (void)state;
  put_project(
      "a.cpp", gcc,
      "  b.labels.clone();\n  b.image.clone();\n  zeros_like(b.labels);\n  zeros_like(b.image);\n"
      "  at::zeros_like(b.labels, b.order);\n  at::zeros_like(b.labels, b.kind);\n");
  Result syntax = shell("tensormod check src --torch 1.4 --clang never --format json");
  assert_int_equal(count_of(syntax.out, "\"grade\": \"unsafe\""), 6);
  assert_contains(syntax.err, "by syntax alone");

  Result typed = shell("tensormod check src --torch 1.4 --format concise | cut -d: -f2 | xargs");
  assert_string_equal(typed.out, "3 5 8\n");
  assert_contains(typed.err, "with Clang on 1");
  assert_status(shell("tensormod fix src --torch 1.4 --assume-strided"), 0);
  assert_int_equal(count_of(get("src/a.cpp"), "at::MemoryFormat::Contiguous"), 3);
}

static void check_does_not_ask_when_syntax_is_enough(void **state) {
  (void)state;
  put_project("a.cpp", gcc, "  at::zeros_like(b.labels);\n");
  assert_contains(shell("tensormod check src").err, "by syntax alone");
  assert_contains(shell("tensormod check src --clang always").err, "with Clang on 1");
}

static void a_fix_that_does_not_compile_is_not_written(void **state) {
  (void)state;
  put_project("a.cpp", gcc, "  at::ones_like(b.labels).data_ptr();\n");
  const char *before = get("src/a.cpp");
  Result result = shell("tensormod fix src");
  assert_status(result, 1);
  assert_contains(result.out, "Clang rejects the rewritten file");
  assert_string_equal(get("src/a.cpp"), before);

  put_project("a.cpp", gcc,
              "  at::ones_like(b.labels).data_ptr();\n  b.labels.clone().data_ptr();\n");
  assert_contains(shell("tensormod fix src --torch 1.4").out, "Clang rejects the rewritten file");
  assert_contains(
      get("src/a.cpp"),
      "ones_like(b.labels).data_ptr();\n  b.labels.clone(at::MemoryFormat::Contiguous)");
}

static void nvcc_commands_are_understood(void **state) {
  (void)state;
  put_project("a.cu",
              "nvcc --options-file includes.rsp -gencode arch=compute_80,code=sm_80 -Xcompiler "
              "-fPIC --std c++17 -D 'KIND=b.kind' -c ../src/a.cu",
              "  at::zeros_like(b.labels, KIND).data_ptr();\n  b.image.clone();\n");
  put("build/includes.rsp", "-isystem=\"../deps/include\"\n");
  assert_status(shell("mv build elsewhere"), 0);
  Result result = shell("tensormod fix src -p elsewhere --torch 1.4");
  assert_status(result, 0);
  assert_contains(result.err, "with Clang on 1");
  assert_contains(get("src/a.cu"), "KIND, at::MemoryFormat::Contiguous)");
}

static void the_precompiled_header_is_shared_and_follows_changes(void **state) {
  (void)state;
  put_project("a.cpp", gcc, "  b.image.clone();\n");
  assert_status(shell("cp src/a.cpp src/b.cpp"), 0);
  static const char check[] =
      "TENSORMOD_CACHE_DIR=cache tensormod check src --torch 1.4 --format concise";
  Result at_once = shell("%s & %s; wait", check, check);
  assert_int_equal(count_of(at_once.err, "with Clang on 2"), 2);
  assert_status(shell("%s", check), 0);
  assert_string_equal(shell("ls cache/clang/*.pch | wc -l").out, "1\n");

  assert_status(shell("sed -i 's/Image image/at::Tensor image/' deps/include/ATen/ATen.h"), 0);
  assert_int_equal(count_of(shell("%s", check).out, "clone-missing-format"), 2);

  assert_status(shell("for file in cache/clang/*.pch; do echo junk >$file; done"), 0);
  Result result = shell("%s", check);
  assert_int_equal(count_of(result.out, "clone-missing-format"), 2);
  assert_contains(result.err, "with Clang on 2");

  assert_status(shell("sed -i 's/-Wall/-DOTHER/' build/compile_commands.json"), 0);
  assert_status(shell("%s", check), 1);
  assert_string_equal(shell("ls cache/clang/*.pch | wc -l").out, "2\n");
}

static void what_clang_cannot_do_is_said(void **state) {
  (void)state;
  put_project("a.cpp", "g++ -c ../src/a.cpp", "  at::zeros_like(b.labels);\n");
  Result result = shell("tensormod check src -p nowhere");
  assert_status(result, 2);
  assert_contains(result.err, "nowhere/compile_commands.json");

  put_project("a.cpp", gcc, "#include \"absent.h\"\n  at::zeros_like(b.labels);\n");
  assert_contains(shell("tensormod check src --clang always").err, "'absent.h' file not found");
  result = shell("TENSORMOD_LIBCLANG=/absent.so tensormod check src --clang always");
  assert_status(result, 2);
  assert_contains(result.err, "libclang was not found");

  put("build/compile_commands.json", "[\n{");
  result = shell("tensormod check src -p build");
  assert_status(result, 2);
  assert_contains(result.err, "compile_commands.json:2:");
}

static void recent_headers_give_their_release_and_standard(void **state) {
  (void)state;
  put("torch/include/torch/headeronly/version.h",
      "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR 14\n");
  put("torch/include/ATen/ATen.h",
      TEXT("#if __cplusplus < 202002L\n#include <too_old>\n#endif\n%s", header));
  put("a.cpp", "#include <ATen/ATen.h>\nvoid f(Batch &b) { at::zeros_like(b.labels); }\n");
  assert_contains(
      shell("export LIBTORCH=$PWD/torch; tensormod check a.cpp --clang always --torch 2.14").err,
      "with Clang on 1");
}

static void installed_headers_are_found(void **state) {
  (void)state;
  put("a.cpp", "#include <ATen/ATen.h>\n"
               "struct Pair { at::Tensor first; at::ScalarType kind; };\n"
               "void *f(Pair p) { return at::randint_like(p.first, 5, p.kind).data_ptr(); }\n"
               "void *g(at::Tensor x) { return at::native::empty_like(x).data_ptr(); }\n");
  Result result = shell("tensormod fix a.cpp --select like-missing-format");
  assert_status(result, 0);
  assert_contains(result.err, "with Clang on 1");
  assert_int_equal(count_of(get("a.cpp"), "MemoryFormat::Preserve"), 2);
}

static void lists_host_flags_and_c_neighbours_are_understood(void **state) {
  (void)state;
  static const char *const commands[] = {
      "ccache /opt/bin/nvcc -I../absent,../deps/include -DOTHER,KIND=b.kind",
      "nvcc -Xcompiler -I../deps/include -Xcompiler=-fPIC,-DKIND=b.kind",
      "nvcc --compiler-options '-Wall -isystem ../deps/include' '-DKIND=(0\\\\,b.kind)'",
      "g++ -I../deps/include '-DKIND=(0,b.kind)'",
      "gcc -std=gnu11 -I../deps/include -DKIND=b.kind",
  };
  for (size_t i = 0; i < TM_COUNT(commands); i++) {
    put_project("a.c", commands[i], "  at::zeros_like(b.labels, KIND).data_ptr();\n");
    Result result =
        shell("cp src/a.c src/b.cpp && tensormod fix src/b.cpp --torch 1.4 --clang always");
    assert_status(result, 0);
    assert_contains(result.err, "with Clang on 1");
    assert_contains(get("src/b.cpp"), "KIND, at::MemoryFormat::Contiguous)");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(types_settle_what_syntax_cannot),
      SCRATCH_TEST(check_does_not_ask_when_syntax_is_enough),
      SCRATCH_TEST(a_fix_that_does_not_compile_is_not_written),
      SCRATCH_TEST(nvcc_commands_are_understood),
      SCRATCH_TEST(the_precompiled_header_is_shared_and_follows_changes),
      SCRATCH_TEST(what_clang_cannot_do_is_said),
      SCRATCH_TEST(recent_headers_give_their_release_and_standard),
      SCRATCH_TEST(installed_headers_are_found),
      SCRATCH_TEST(lists_host_flags_and_c_neighbours_are_understood),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

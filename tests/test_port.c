// `port`, on the PyTorch in $TENSORMOD_TEST_STABLE_TORCH, which is 2.10 or later.
#include "rewriters/save.h"
#include "tests/support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define ROOT "\"$TENSORMOD_TEST_STABLE_TORCH\""
#define PORT "PATH=" ROOT "/bin:$PATH tensormod port --format concise "
#define BUILD                                                                                      \
  "c++ -std=c++20 -shared -fPIC -isystem " ROOT "/include -isystem " ROOT "/include/python3* "     \
  "-L" ROOT "/lib -Wl,--no-as-needed -ltorch_cpu -lc10 "

static void need_torch(void) {
  if (shell("test -d " ROOT "/include/torch/csrc/stable").status) skip();
}

static void ported_code_does_what_aten_does(void **state) {
  (void)state;
  need_torch();
  assert_status(shell("cp -r " PROJECT_ROOT "/tests/samples/port/. . && " BUILD
                      "-DSPACE=before operators.cpp -o before.so"),
                0);
  assert_status(shell(PORT), 0);
  assert_status(shell(BUILD "-Wall -Werror -DSPACE=after operators.cpp -o after.so && " BUILD
                            "-Wall -Werror module.cpp -o module.so"),
                0);
  assert_string_equal(shell("nm -D -u -C after.so module.so | grep -E '\\b(at|c10|torch)::'").out,
                      "");
  assert_string_equal(shell(ROOT "/bin/python3 compare.py 2>log || grep -A30 ^Traceback log").out,
                      "compared\n");
  assert_status(shell("tensormod check --select stable-abi-misuse"), 0);
}

static const char before[] =
    "#include <ATen/ATen.h>\n"
    "#include <ATen/Dispatch.h>\n"
    "using namespace at;\n"
    "// Twice, na\xC3\xAFvely.\n"
    "at::Tensor twice(const Tensor &x, // the input\n"
    "                 IntArrayRef sizes) {\n"
    "  AT_CHECK(x.type().is_cuda() == false);\n"
    "  auto y = zeros(sizes, x.options().dtype(kLong)) /* packed */ .contiguous();\n"
    "  AT_DISPATCH_FLOATING_TYPES(x.type(), \"twice\", [&] {\n"
    "    *y.data<int64_t>() = 2 * *x.data_ptr<scalar_t>();\n"
    "  });\n"
    "#ifdef OTHER\n"
    "  y = y.cumsum(0);\n"
    "#endif\n"
    "  return y;\n"
    "}\n";

static const char after[] =
    "#include \"stable_aten.h\"\n"
    "using torch::stable::Tensor;\n"
    "// Twice, na\xC3\xAFvely.\n"
    "torch::stable::Tensor twice(const Tensor &x, // the input\n"
    "                            torch::headeronly::IntHeaderOnlyArrayRef sizes) {\n"
    "  STABLE_ASSERT(x.is_cuda() == false);\n"
    "  auto y = torch::stable::contiguous(torch::stable::new_zeros(x, sizes, "
    "torch::headeronly::ScalarType::Long) /* packed */ );\n"
    "  THO_DISPATCH_V2(x.scalar_type(), \"twice\", AT_WRAP(([&] {\n"
    "    *y.mutable_data_ptr<int64_t>() = 2 * *x.mutable_data_ptr<scalar_t>();\n"
    "  })), AT_EXPAND(AT_FLOATING_TYPES));\n"
    "#ifdef OTHER\n"
    "  y = y.cumsum(0);\n"
    "#endif\n"
    "  return y;\n"
    "}\n";

#define AS_ON_WINDOWS "sed '1s/^/\\xEF\\xBB\\xBF/; s/$/\\r/'"

static void comments_and_layout_stay(void **state) {
  (void)state;
  need_torch();
  put("a.cpp", before);
  put("expected", after);
  Result preview = shell(AS_ON_WINDOWS " a.cpp >b.cpp; " PORT "--diff >patch");
  assert_status(preview, 0);
  assert_contains(preview.err, "a.cpp:13:9: warning: `cumsum` is left as it is");
  assert_string_equal(get("a.cpp"), before);
  assert_status(shell("git apply patch"), 0);
  assert_string_equal(get("a.cpp"), after);
  assert_status(shell(AS_ON_WINDOWS " expected | cmp - b.cpp"), 0);
  const char *header = get("stable_aten.h");
  assert_contains(header, "#define TORCH_TARGET_VERSION 0x020a000000000000");
  assert_int_equal(count_of(header, "inline"), 0);

  // A later run only adds to the header.
  assert_contains(shell(PORT).err, "Nothing here uses ATen");
  put("stable_aten.h", header = TEXT("%s// Mine.\n", header));
  put("c.cpp", "#include <ATen/ATen.h>\nat::Tensor f(at::Tensor x) { return x.t(); }\n");
  assert_status(shell(PORT), 0);
  assert_true(tm_str_starts(tm_str(get("stable_aten.h")), header));
  assert_contains(get("stable_aten.h"), "call(\"aten::t\", \"\", self)");
}

static void what_needs_a_person_is_listed(void **state) {
  (void)state;
  need_torch();
  put("easy.cpp", before);
  put("hard.cpp",
      "#include <torch/all.h>\n#include <torch/library.h>\n"
      "struct F : torch::autograd::Function<F> {};\n"
      "struct C : torch::CustomClassHolder {};\n"
      "at::Tensor f(at::Tensor x) try { return at::elu(x, 2); }\n"
      "catch (const c10::Error &) { return x; }\n"
      "void g(at::Scalar s) { TORCH_CHECK_TYPE(s.toInt(), \"zero\"); }\n"
      "void h(std::string) {}\n"
      "TORCH_LIBRARY(demo, m) {\n  m.def(\"g\", &g);\n  m.def(\"k(Scalar s) -> ()\");\n"
      "  m.def(\"h\", &h);\n}\nvoid *q(at::Tensor x) { return x.data_ptr<c10::qint8>(); }\n"
      "#include <c10/util/BFloat16-math.h>\nfloat r(at::Half x) { return std::exp(x); }\n"
      "at::Tensor s(at::Tensor x) { return x.pow(1.7); }\n"
      "template <class T> at::Tensor t(at::Tensor x, T y) { return x.pow(y); }\n"
      "at::Tensor u(at::Tensor x) { return t(t(x, x), 3); }\n"
      "#ifdef OTHER\nat::Tensor v(at::Tensor x) { return at::pow(x, 3); }\n#endif\n");
  put("module.cpp", "#include <torch/extension.h>\n"
                    "PYBIND11_MODULE(module, m) { m.def(\"f\", [](at::MemoryFormat) {}); }\n");
  Result listed = shell(PORT);
  assert_status(listed, 1);
  assert_contains(listed.out,
                  "hard.cpp:3:29: error: `autograd::Function` has no stable form; move");
  assert_contains(listed.out, "hard.cpp:4:19: error: `CustomClassHolder`");
  assert_contains(listed.out, "hard.cpp:5:45: error: this call of `elu` cannot");
  assert_contains(listed.out,
                  "hard.cpp:6:19: error: `Error` has no stable form; the stable ABI throws");
  assert_contains(listed.out, "hard.cpp:7:24: error: `TORCH_CHECK_TYPE`");
  assert_contains(listed.out, "hard.cpp:10:14: error: a parameter of type `c10::Scalar`");
  assert_contains(listed.out, "hard.cpp:11:9: error: a `Scalar` cannot be boxed");
  assert_contains(listed.out, "hard.cpp:14:48: error: a stable tensor cannot give its dtype");
  assert_contains(listed.out, "hard.cpp:16:35: error: this is ATen's overload");
  assert_contains(listed.out, "hard.cpp:17:39: error: `pow` has no stable form; only a square");
  assert_contains(listed.out, "hard.cpp:18:63: error: `pow` has no stable form");
  assert_contains(listed.out, "hard.cpp:21:41: warning: `pow` is left as it is");
  bool leaks =
      shell("grep -qE 'MINOR 1[0-3]$' " ROOT "/include/torch/headeronly/version.h").status == 0;
  assert_int_equal(count_of(listed.out, "hard.cpp:12:14: error: these headers leak"), leaks);
  assert_contains(listed.out, "pybind11 cannot convert c10::MemoryFormat");
  assert_string_equal(shell("ls -A").out, "easy.cpp\nhard.cpp\nmodule.cpp\n");
  assert_string_equal(get("easy.cpp"), before);

  assert_status(shell(PORT "--partial easy.cpp hard.cpp"), 1);
  assert_string_equal(get("easy.cpp"), after);
  assert_contains(get("hard.cpp"),
                  "torch::stable::Tensor f(torch::stable::Tensor x) try { return at::elu(x, 2); }");
}

// ATen's own header brings no overloads for floats, and Python's does.
static void plain_math_keeps_its_overloads(void **state) {
  (void)state;
  need_torch();
  static const char *const headers[][2] = {
      {"torch/extension.h", "#include <math.h>\n"},
      {"torch/torch.h", "#ifdef TORCH_API_INCLUDE_EXTENSION_H\n#include <math.h>\n#endif\n"},
      {"ATen/ATen.h", ""}};
  for (size_t i = 0; i < TM_COUNT(headers); i++) {
    put("whole.h", TEXT("#include <%s>\n", headers[i][0]));
    put("a.cpp", "#include \"whole.h\"\n"
                 "double f(at::Tensor x, float y) { return x.dim() + abs(y) + sqrt(y); }\n");
    assert_status(shell("rm -f stable_aten.h; " PORT "--verify"), 0);
    assert_string_equal(get("whole.h"), TEXT("%s#include \"stable_aten.h\"\n", headers[i][1]));
  }
}

static void written_tensors_are_marked(void **state) {
  (void)state;
  need_torch();
  Result result = shell("cp " PROJECT_ROOT "/tests/samples/port-writes/* . && " PORT);
  assert_status(result, 0);
  const char *ported = get("writes.cpp");
  assert_string_equal(shell("grep 'm.def.*out)' writes.cpp | grep -v '!)[][?]* out)'").out, "");
  assert_int_equal(count_of(ported, "!)"), count_of(ported, "m.def") - 1);
  assert_contains(ported, "given(Tensor(a) x, *, Tensor(b!) out)");
  assert_contains(ported, "trusted(Tensor x, Tensor unknown)");
  assert_int_equal(count_of(result.out, "warning: this schema stays"), 1);
}

static void one_file_that_cannot_be_written_stops_all(void **state) {
  (void)state;
  need_torch();
  put("a.cpp", before);
  put("b.h", "#include <ATen/ATen.h>\n");
  Result refused = shell("chmod a-w b.h; " PORT);
  assert_status(refused, 2);
  assert_contains(refused.err, "cannot write b.h: it is read-only");
  assert_string_equal(shell("ls -A").out, "a.cpp\nb.h\n");
  assert_string_equal(get("a.cpp"), before);
}

static int renames_until_failure = -1;

// It stands in for the C library's in this process.
int rename(const char *old, const char *new) {
  if (renames_until_failure--) return renameat(AT_FDCWD, old, AT_FDCWD, new);
  errno = EIO;
  return -1;
}

static void a_rename_that_fails_undoes_the_others(void **state) {
  (void)state;
  put("a", "old");
  put("c", "old");
  const char *listing = shell("ls -Ai; cat *").out;
  TmError err;
  TmRewrite files[] = {tm_rewrite_begin(tm_source_read("a", &err)),
                       tm_rewrite_begin(tm_source_new("b", tm_str(""))),
                       tm_rewrite_begin(tm_source_read("c", &err))};
  const TmRewrite **all = NULL;
  files[1].original->status.st_mode = files->original->status.st_mode;
  for (size_t i = 0; i < TM_COUNT(files); i++) {
    tm_rewrite_accept(&files[i], tm_source_new("", tm_str("new")), NULL);
    arrput(all, &files[i]);
  }
  for (int count = 0; count < arrlen(all); count++) {
    renames_until_failure = count;
    assert_false(tm_save_together(all, &err));
    assert_contains(err.message, TEXT("cannot write %c", 'a' + count));
    assert_string_equal(shell("ls -Ai; cat *").out, listing);
  }
  assert_true(tm_save_together(all, &err));
  assert_string_equal(shell("ls -A; cat *").out, "a\nb\nc\nnewnewnew");
  for (size_t i = 0; i < TM_COUNT(files); i++) tm_rewrite_free(&files[i]);
  arrfree(all);
}

static void cuda_and_its_switch_are_ported(void **state) {
  (void)state;
  need_torch();
  if (shell("command -v nvcc || test -x /usr/local/cuda/bin/nvcc").status) skip();
  put("src/gpu/fill.cu",
      "#include <ATen/ATen.h>\n#include <c10/cuda/CUDAGuard.h>\n#include <ATen/cuda/Atomic.cuh>\n"
      "__global__ void sum(at::Half *a, at::BFloat16 *b) { atomicAdd(a, *a), gpuAtomicAdd(b, 1.f); "
      "}\n"
      "__global__ void kernel(at::PackedTensorAccessor32<float, 1> x) { x[0] = 1; }\n"
      "void fill(at::Tensor x) {\n  c10::cuda::CUDAGuard guard(x.device());\n"
      "  kernel<<<1, min(1, 2), 0, c10::cuda::getCurrentCUDAStream()>>>(\n"
      "      x.packed_accessor32<float, 1>());\n  C10_CUDA_KERNEL_LAUNCH_CHECK();\n}\n");
  put("src/op.cpp",
      "#include <torch/script.h>\nvoid fill(at::Tensor x);\n"
      "void op(at::Tensor x) {\n#ifdef WITH_CUDA\n  fill(x.contiguous());\n#endif\n}\n"
      "static auto registry = torch::RegisterOperators().op(\"demo::op\", &op);\n");
  assert_status(shell(PORT), 0);
  assert_contains(get("src/op.cpp"), "fill(torch::stable::contiguous(x));");
  assert_contains(get("src/op.cpp"),
                  "STABLE_TORCH_LIBRARY_FRAGMENT(demo, m) {\n  m.def(\"op(Tensor(a!) x)");
  // A stream's handle, which its id is not.
  assert_contains(shell("PATH=$PATH:/usr/local/cuda/bin nvcc -std=c++17 -I" ROOT
                        "/include -c src/gpu/fill.cu && nm -u fill.o")
                      .out,
                  "aoti_torch_get_current_cuda_stream");
}

static void verify_decides_whether_to_write(void **state) {
  (void)state;
  need_torch();
  const char *unreached =
      "#include <ATen/ATen.h>\nat::Tensor f(at::Tensor x) {\n"
      "  if (x.numel() < 0) return x.t();\n  return at::zeros_like(x) + x;\n}\n";
  put("a.cpp", unreached);
  Result doubted = shell(PORT "--verify");
  assert_status(doubted, 2);
  assert_contains(doubted.out, "inconclusive");
  assert_string_equal(get("a.cpp"), unreached);
  Result verified = shell("sed -i 3d a.cpp; " PORT "--verify");
  assert_status(verified, 0);
  assert_contains(verified.out, "f: same on");
  assert_contains(get("a.cpp"), "aten::zeros_like(x) + x");

  // The runtime must round these as the header expects of PyTorch.
  put("a.cpp",
      "#include <ATen/ATen.h>\nusing at::Tensor;\nTensor f(Tensor x) { return x *= 0.1; }\n"
      "Tensor g(Tensor x) { return x.clamp(0, 1.5); }\n"
      "Tensor h(Tensor x, Tensor y) { return x.pow_(y); }\n");
  assert_status(shell("rm stable_aten.h; " PORT "--verify"), 0);
}

static void what_is_missing_is_named(void **state) {
  (void)state;
  put("a.cpp", before);
  assert_contains(shell("tensormod port --libtorch /usr").err, "those in /usr/include are of 1.13");
  assert_contains(shell("tensormod port --libtorch .").err, "has no include/ATen/ATen.h");
  assert_contains(shell("tensormod port --torch 2.9").err, "--torch takes 2.10 or later");
  need_torch();
  assert_contains(shell("TENSORMOD_LIBCLANG=./none.so " PORT).err, "libclang was not found");
  put("a.cpp", "#include <ATen/ATen.h>\n#include \"lost.h\"\n");
  assert_contains(shell(PORT).out, "a.cpp:2:10: error: this does not compile as it is: 'lost.h'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(ported_code_does_what_aten_does),
      SCRATCH_TEST(comments_and_layout_stay),
      SCRATCH_TEST(what_needs_a_person_is_listed),
      SCRATCH_TEST(plain_math_keeps_its_overloads),
      SCRATCH_TEST(written_tensors_are_marked),
      SCRATCH_TEST(a_rename_that_fails_undoes_the_others),
      SCRATCH_TEST(one_file_that_cannot_be_written_stops_all),
      SCRATCH_TEST(cuda_and_its_switch_are_ported),
      SCRATCH_TEST(verify_decides_whether_to_write),
      SCRATCH_TEST(what_is_missing_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

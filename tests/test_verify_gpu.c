// `verify --device cuda`. What needs nvcc, or a GPU, is skipped without it.
#include "analyzer/clang/flags.h"
#include "tests/support/scratch.h"

#define HEAD "#include <torch/extension.h>\n"
#define PAIR "tensormod verify --before old.cu --after new.cu --device cuda"
// CUDA maps memory where ASan keeps a gap.
#define ON_GPU "ASAN_OPTIONS=$ASAN_OPTIONS:protect_shadow_gap=0 "
#define NO_GPU "export CUDA_VISIBLE_DEVICES=; "

static void need_nvcc(void) {
  const char *toolkit = tm_cuda_toolkit(scratch_arena());
  if (!toolkit || !tm_exists(TEXT("%s/bin/nvcc", toolkit))) skip();
}

// Every kind of probe, in a kernel and on the host, beside operands of many types.
static void put_kernel(const char *path, const char *one, const char *rare) {
  put(path,
      TEXT(HEAD
           "constexpr int one = 1, unity = 1;\n"
           "#define ONE %s\n"
           "__host__ __device__ constexpr int width(bool wide) { return wide ? ONE : ONE; }\n"
           "__global__ void step(float *out, const float *in, int n) {\n"
           "  __shared__ float spare[width(true)];\n"
           "  int i = blockIdx.x * 64 + threadIdx.x;\n"
           "  if (i >= n) return;\n"
           "  const float *from = i %% 2 ? in + i * ONE : &in[i * ONE];\n"
           "  at::Half half = i %% 3 ? at::Half(ONE) : at::Half(ONE + 1);\n"
           "  (i %% 2 ? out[i * ONE] : out[ONE * i]) = *from + half;\n"
           "  if (i > 1 && i %% 4 == ONE) out[i] += width(i %% 8 == 1 || i == ONE);\n"
           "  if (n < 0) out[i] = %s;\n"
           "}\n"
           "// verify: x = float[2..99]\n"
           "at::Tensor f(at::Tensor x) {\n"
           "  at::Tensor in = x.numel() %% 2 ? (x * ONE).contiguous() : x.repeat({ONE});\n"
           "  c10::optional<int> some = ONE, none;\n"
           "  std::string name = (x.numel() %% 2 ? std::to_string(ONE) : std::string(ONE, 'a'));\n"
           "  auto either = x.numel() %% 2 ? c10::optional<int>(ONE) : none;\n"
           "  at::Tensor out = at::empty_like(in, at::MemoryFormat::Contiguous);\n"
           "  step<<<2, 64>>>(out.data_ptr<float>(), in.data_ptr<float>(), in.numel());\n"
           "  return out;\n"
           "}\n",
           one, rare));
}

static void a_gpu_that_is_not_there_is_no_pass(void **state) {
  (void)state;
  need_nvcc();
  put_kernel("old.cu", "one", "i");
  put_kernel("new.cu", "unity", "i");
  Result result = shell(NO_GPU PAIR);
  assert_status(result, 2);
  assert_contains(result.out, "f: inconclusive: there is no GPU; CUDA says: ");
  assert_int_equal(count_of(result.out, "inconclusive: "), 1);
}

static void a_changed_kernel_is_same_only_if_the_change_ran(void **state) {
  (void)state;
  if (shell("nvidia-smi -L").status != 0) skip();
  need_nvcc();
  put_kernel("old.cu", "one", "i");
  put_kernel("new.cu", "unity", "i");
  assert_status(shell(ON_GPU PAIR), 0);
  put_kernel("new.cu", "one", "n");
  assert_contains(shell(ON_GPU PAIR).out, "new.cu:13: inconclusive: no accepted input reached");
}

// The runner's half of the probes in kernels, with a stand-in for the GPU's.
static void marks_from_a_gpu_count_as_reached(void **state) {
  (void)state;
  static const char text[] =
      HEAD "#include <cstring>\n"
           "static bool take(unsigned char *marks) {\n"
           "  std::memset(marks, 1, tmv::most_sites);\n"
           "  return std::getenv(\"GPU_WORKS\");\n"
           "}\n"
           "static const bool watched = tmv::watch_gpu(take);\n"
           "at::Tensor f(at::Tensor x) { if (x.dim() > 9) return %s; return x; }\n";
  static const char verify[] = "tensormod verify --before old.cpp --after new.cpp";
  put("old.cpp", TEXT(text, "x"));
  put("new.cpp", TEXT(text, "x.t()"));
  assert_contains(shell("%s", verify).out, "no accepted input reached");
  assert_contains(shell("GPU_WORKS=1 %s", verify).out, "f: same on ");
}

static void a_toolkit_that_cannot_build_is_named(void **state) {
  (void)state;
  static const char verify[] = "tensormod verify --layouts --device cuda a.cpp";
  put("a.cpp", HEAD "at::Tensor f(at::Tensor x) { return x + 1; }\n");
  put("toolkit/include/cuda_runtime.h", "");
  Result result = shell("CUDA_HOME=toolkit %s", verify);
  assert_status(result, 2);
  assert_contains(result.err, "nvcc was not found");

  put("toolkit/bin/nvcc", "#!/bin/sh\necho a note; echo 'nvcc fatal : too old'; exit 1\n");
  result =
      shell("chmod +x toolkit/bin/nvcc; unset CUDA_HOME CUDA_PATH; PATH=$PWD/toolkit/bin:$PATH; %s",
            verify);
  assert_status(result, 2);
  assert_contains(result.err,
                  "toolkit/bin/nvcc cannot build the CUDA runtime: nvcc fatal : too old");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_gpu_that_is_not_there_is_no_pass),
      SCRATCH_TEST(a_changed_kernel_is_same_only_if_the_change_ran),
      SCRATCH_TEST(marks_from_a_gpu_count_as_reached),
      SCRATCH_TEST(a_toolkit_that_cannot_build_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

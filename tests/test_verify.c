// `verify`, `run` and `fix --verify`, as a user meets them.
#include "base/json.h"
#include "tests/support/scratch.h"

#define HEAD "#include <torch/extension.h>\n"
#define PAIR "tensormod verify --before old.cpp --after new.cpp"

// Writes old.cpp and new.cpp, in which each @ is nothing and a format.
static void put_pair(const char *text, const char *format) {
  const char *versions[2] = {"", ""};
  for (TmStr rest = tm_str(text), part; tm_str_split(&rest, '@', &part);) {
    versions[0] = TEXT("%s%.*s", versions[0], TM_FMT(part));
    versions[1] = TEXT("%s%.*s%s", versions[1], TM_FMT(part),
                       rest.len ? TEXT(", at::MemoryFormat::%s", format) : "");
  }
  put("old.cpp", versions[0]);
  put("new.cpp", versions[1]);
}

static void a_difference_is_small_and_repeats(void **state) {
  (void)state;
  put_pair(HEAD "at::Tensor count(const at::Tensor &x) {\n"
                "  auto y = at::empty_like(x, at::kFloat@);\n"
                "  for (int i = 0; i < y.numel(); i++) y.data_ptr<float>()[i] = i;\n"
                "  return y.contiguous();\n"
                "}\n",
           "Contiguous");
  Result result = shell(PAIR " --hint 'x = rank 2 permuted|contiguous; '");
  assert_status(result, 1);
  assert_contains(result.out, "new.cpp:2: count: differs: the result has other values in ");
  assert_contains(result.out, "x = float[2, 2] strides [1, 2]: [[1, 2], [3, 4]]");
  assert_contains(result.out, "before          float[2, 2] strides [2, 1]: [[0, 2], [1, 3]]");
  assert_contains(result.out, "X = differs     . X\n                  X .\n");
  const char *command = strstr(result.out, "tensormod verify --seed 1 --function count");
  assert_non_null(command);
  assert_string_equal(shell("%s", command).out, result.out);

  json_t *report = json_loads(shell(PAIR " --format json --seed 7").out, 0, NULL);
  const json_t *verdict = json_array_get(report, 0);
  assert_string_equal(tm_json_get(verdict, "verdict"), "differs");
  assert_string_equal(tm_json_get(verdict, "path"), "new.cpp");
  assert_int_equal(json_integer_value(json_object_get(verdict, "seed")), 7);
  assert_int_equal(json_array_size(json_object_get(verdict, "results")), 2);
  json_decref(report);
}

static void what_did_not_run_is_inconclusive(void **state) {
  (void)state;
  put_pair(HEAD
           "#define LIKE(x) at::zeros_like(x@)\n"
           "static bool never(at::Tensor x) { return x.dim() > 9; }\n"
           "at::Tensor branch(at::Tensor x) { if (never(x)) return at::ones_like(x@); return x; }\n"
           "at::Tensor operand(at::Tensor x) { return never(x) ? at::ones_like(x@) : x; }\n"
           "bool logical(at::Tensor x) { return never(x) && at::ones_like(x@).dim(); }\n"
           "at::Tensor macro(at::Tensor x) { if (never(x)) { x = LIKE(x); } return x; }\n"
           "at::Tensor picky(at::Tensor x) { TORCH_CHECK(never(x), \"too flat\"); return x; }\n"
           "at::Tensor late(at::Tensor x) {\n"
           "  if (x.dim() == 2) { at::ones_like(x@); AT_ERROR(\"no\"); }\n"
           "  return x;\n"
           "}\n"
           "template <class T> T unused(T x) { return at::ones_like(x@); }\n"
           "at::Tensor odd(at::Tensor x, void *) { return at::ones_like(x@); }\n"
           "at::Tensor reached(at::Tensor x) {\n"
           "  switch (x.dim()) {\n"
           "  case 1: return LIKE(x);\n"
           "  default:\n"
           "    for (int i = 0; i < 2; i++) if (i) x = at::ones_like(x@); else x = i || x.dim() ? "
           "LIKE(x) : x;\n"
           "  }\n"
           "  return [&] { return at::ones_like(x@); }();\n"
           "}\n",
           "Preserve");
  Result result = shell(PAIR " --inputs 40");
  assert_status(result, 2);
  assert_contains(result.out,
                  "branch: inconclusive: no accepted input reached the change at new.cpp:4");
  assert_contains(result.out, "operand: inconclusive: no accepted input reached");
  assert_contains(result.out, "logical: inconclusive: no accepted input reached");
  assert_contains(result.out, "macro: inconclusive: no accepted input reached");
  assert_contains(result.out, "picky: inconclusive: it accepted none of");
  assert_contains(result.out, "throws: too flat");
  assert_contains(result.out, "late: inconclusive: no accepted input reached");
  assert_contains(result.out, "new.cpp:13: inconclusive: no accepted input reached this change");
  assert_contains(result.out,
                  "odd: inconclusive: no input can be made for `argument1`, of type `void *`");
  assert_contains(result.out, "reached: same on");
  assert_int_equal(count_of(result.out, ": same"), 1);
}

static void all_kinds_of_parameters_and_results(void **state) {
  (void)state;
  const char *text = HEAD
      "enum class Mode { Add, Keep };\n"
      "namespace a::b {\n"
      "std::tuple<at::Tensor, std::vector<int64_t>, c10::optional<double>> all(\n"
      "    at::TensorList xs, const c10::optional<at::Tensor> &bias, at::IntArrayRef sizes,\n"
      "    at::Scalar s, std::array<bool, 2> mask, const std::string &how, Mode mode, size_t n,\n"
      "    c10::optional<at::ScalarType> type, at::MemoryFormat, std::vector<double> &&reals) {\n"
      "  bool rare = xs.size() == 2 && bias && how == \"mean\" && mask[1] && mode == Mode::Keep;\n"
      "  return {xs.at(0), sizes.vec(), rare ? n + %d : s.toDouble()};\n"
      "}\n"
      "}\n"
      "void rebinds(at::Tensor &x) { x = x + %s; }\n"
      "int64_t twin(at::Tensor x) { return x.dim(); }\n"
      "int64_t twin(at::Tensor x, at::Tensor y) { return x.is_same(y) ? %d : 0; }\n";
  put("old.cpp", TEXT(text, 1, "1", 1));
  put("new.cpp", TEXT(text, 2, "(1 + x.dim())", 2));
  Result result = shell(PAIR);
  assert_status(result, 1);
  assert_contains(result.out, "a::b::all: differs: the result[2] has other values");
  assert_contains(result.out, "how = \"mean\"");
  assert_contains(result.out, "rebinds: differs: what x refers to has other values");
  assert_contains(result.out, "new.cpp:13: twin: same");
  assert_contains(result.out, "new.cpp:14: twin: differs");
  assert_contains(
      shell(PAIR " --function rebinds --hint 'x = float in 1000..2000' --tolerance 0.01").out,
      "inputs, within 0.01");
}

static void hints_reach_what_a_search_cannot(void **state) {
  (void)state;
  const char *function =
      "at::Tensor f(at::Tensor x, at::Tensor i, int k) {\n"
      "  TORCH_CHECK(x.numel() == 97 * 3 * x.size(1) && i.min().item<int>() > 99 * 99);\n"
      "  TORCH_CHECK(k == 2 * x.size(1) + 1);\n"
      "  return at::zeros_like(x@);\n}\n";
  put_pair(
      TEXT(HEAD
           "// verify: x = double[291, N]; k = 2*N+1\n// verify: i = int32[3] in 9999..10009\n%s",
           function),
      "Preserve");
  assert_status(shell(PAIR " --inputs 30"), 0);
  assert_contains(shell(PAIR " --hint 'f: y = 1'").err, "f has no parameter `y`");
  assert_contains(shell(PAIR " --hint 'y = 1'").err, "fits no function");
  assert_contains(shell(PAIR " --hint 'x = [1, 2'").err, "expected `,` or `]` at the end");
  assert_contains(shell(PAIR " --hint 'x = flaot'").err, "expected a dtype, a layout");
}

static void the_old_defaults_are_a_claim_about_both(void **state) {
  (void)state;
  put("old.cpp", HEAD "at::Tensor f(at::Tensor x) { return at::ones_like(x); }\n"
                      "at::Tensor g(at::Tensor x) { return x.clone(); }\n");
  put("new.cpp",
      HEAD "at::Tensor f(at::Tensor x) { return at::ones_like(x, at::MemoryFormat::Contiguous); }\n"
           "at::Tensor g(at::Tensor x) { return x.clone(); }\n");
  Result result = shell(PAIR " --torch 1.4");
  assert_status(result, 1);
  assert_contains(result.out, "f: same");
  assert_contains(result.out, "the old code would have changed under the current defaults");
  assert_contains(result.out, "g: differs");
  assert_contains(result.out, "after, under the current defaults");
}

static void files_are_linked_and_headers_compared(void **state) {
  (void)state;
  put("my \"ext\"/include/like.h",
      "\xEF\xBB\xBF#pragma once\r\n#include <TH/TH.h>\r\n" HEAD
      "inline at::Tensor like(at::Tensor x) { return at::zeros_like(x.contiguous()); }\r\n");
  put("my \"ext\"/src/a.cpp", "#include \"like.h\"\nint factor();\n"
                              "at::Tensor f(at::Tensor x) { return like(x) + factor(); }\n");
  put("my \"ext\"/src/b.cpp", "int factor() { return 3; }\n");
  Result result = shell("tensormod verify --clang never my*");
  assert_status(result, 0);
  assert_contains(result.out, "a.cpp:3: f: same on");
  assert_contains(get("my \"ext\"/include/like.h"), "zeros_like(x.contiguous());");
  result = shell("tensormod verify --clang never --unsafe-fixes my*/include/like.h my*/src/a.cpp");
  assert_status(result, 2);
  assert_contains(result.out, "it needs `factor`, which none of the files defines");
}

static void what_is_missing_is_named(void **state) {
  (void)state;
  put("a.cpp", HEAD "at::Tensor f(at::Tensor x) { return at::linalg_eigh(x); }\n");
  put("b.cpp", HEAD "at::Tensor g(at::Tensor x) { return x.geqrf(); }\n");
  Result result = shell("tensormod verify --layouts a.cpp b.cpp");
  assert_status(result, 2);
  assert_contains(result.out, "the reference runtime lacks `at::linalg_eigh`, used at a.cpp:2");
  assert_contains(result.out, "lacks `at::Tensor::geqrf`");
  assert_contains(shell("export CXX=no-such-compiler; tensormod verify --layouts a.cpp").err,
                  "install it (g++");
  assert_contains(shell("export TENSORMOD_LIBCLANG=none.so; tensormod verify --layouts a.cpp").out,
                  "libclang was not found: install it");
}

static void mistakes_are_refused(void **state) {
  (void)state;
  put("a.cpp", "int x;\n");
  put("a.py", "import torch\ntorch.zeros_like(torch.ones(3))\n");
  const char *cases[][2] = {
      {"verify", "name the files"},
      {"verify gone.cpp", "gone.cpp"},
      {"verify --before a.cpp", "each --before needs an --after"},
      {"verify --before a.py --after a.cpp", "not in the same language"},
      {"verify --before a.txt --after a.txt", "not a C++, CUDA or Python file"},
      {"verify --layouts --before a.cpp --after a.cpp", "do not go together"},
      {"verify --seed x a.cpp", "--seed takes"},
      {"verify --tolerance -1 a.cpp", "--tolerance takes"},
      {"verify --device tpu a.cpp", "unknown device"},
      {"verify --format sarif a.cpp", "text, concise or json"},
      {"verify --layouts --libtorch . a.cpp", "has no include/ATen/ATen.h"},
      {"run", "name the files"},
  };
  for (size_t i = 0; i < TM_COUNT(cases); i++) {
    Result result = shell("tensormod %s", cases[i][0]);
    assert_status(result, 2);
    assert_contains(result.err, cases[i][1]);
  }
  Result result = shell("tensormod verify a.cpp");
  assert_status(result, 0);
  assert_string_equal(result.out, "");
  assert_contains(result.err, "nothing was run");
}

static void layouts_tell_checks_and_improper_inputs_from_bugs(void **state) {
  (void)state;
  put("a.cpp",
      HEAD "static at::Tensor flat(at::Tensor x) { return at::tensor({x.numel() ? "
           "x.data_ptr<float>()[x.numel() - 1] : 0}); }\n"
           "at::Tensor checked(at::Tensor x) { TORCH_CHECK(x.is_contiguous()); return flat(x); }\n"
           "void in_place(at::Tensor x) { x.mul_(2); }\n"
           "at::Tensor unwritten(at::Tensor x) { return at::empty_like(x); }\n"
           "bool trusting(at::Tensor x, at::Tensor y) {\n"
           "  return y.contiguous().data_ptr<float>()[x.numel() + 300] == 1;\n"
           "}\n"
           "at::Tensor always(at::Tensor x) { return "
           "at::zeros_like(x.contiguous().t()).view({-1}); }\n");
  Result result = shell("tensormod verify --layouts --hint 'trusting: y = [300..320]' a.cpp");
  assert_status(result, 1);
  assert_contains(result.out,
                  "always: differs: it throws (if contiguous) or returns (before PyTorch 1.5)");
  assert_int_equal(count_of(result.out, ": same on"), 4);
}

static void kernels_are_emulated(void **state) {
  (void)state;
  put("a.cu",
      "#include <ATen/cuda/CUDAContext.h>\n"
      "template <int N> __global__ void total(int *sums) {\n"
      "  extern __shared__ int parts[];\n"
      "  int value = blockIdx.x * blockDim.x + threadIdx.x;\n"
      "  for (int by = 16; by; by /= 2) value += __shfl_down_sync(~0U, value, by);\n"
      "  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;\n"
      "  if (threadIdx.x > 70) return;\n"
      "  int waiting = __syncthreads_count(1);\n"
      "  if (threadIdx.x == 0) atomicAdd(sums, parts[0] + parts[1] + parts[2]), sums[N] = "
      "waiting;\n"
      "}\n"
      "int main() {\n"
      "  auto sums = at::zeros({2}, at::dtype<int>().device(at::kCUDA));\n"
      "  total<1><<<2, 96, 12>>>(sums.data_ptr<int>());\n"
      "  total<1><<<0, 96>>>(nullptr);\n"
      "  printf(\"%d %d %d\\n\", sums[0].item<int>(), sums[1].item<int>(), cudaGetLastError());\n"
      "}\n");
  Result result = shell("tensormod run a.cu");
  assert_status(result, 0);
  assert_string_equal(result.out, "18336 71 9\n");
}

static void run_runs_main_or_shows_each_function(void **state) {
  (void)state;
  const char *program = HEAD "int main() {\n"
                             "  std::cout << at::ones_like(at::ones({2, 3}).t()@).strides();\n"
                             "  return 3;\n}\n";
  put_pair(program, "Contiguous");
  Result result = shell("tensormod run old.cpp");
  assert_status(result, 3);
  assert_string_equal(result.out, "[1, 3]");
  assert_string_equal(shell("tensormod run --torch 1.4 old.cpp").out, "[2, 1]");
  assert_contains(shell(PAIR).out, "main: differs: the output has other values");

  put("a.cpp",
      HEAD "// verify: x = float[2] in 4..4\nat::Tensor f(at::Tensor x) { return x.sqrt(); }\n");
  result = shell("tensormod run a.cpp");
  assert_status(result, 0);
  assert_contains(result.out, "the result = float[2] strides [1]: [2, 2]");
}

static void fix_keeps_only_what_verifies(void **state) {
  (void)state;
  const char *wrong = HEAD "at::Tensor f(at::Tensor x) { return at::ones_like(x); }\n";
  put("wrong.cpp", wrong);
  put("right.cpp",
      HEAD "at::Tensor g(at::Tensor x) { return at::ones_like(x.flatten().add(1)); }\n");
  put("a.py", "import torch\ntorch.zeros_like(torch.ones(3))\n");
  Result result =
      shell("tensormod fix --clang never --verify --unsafe-fixes --spelling contiguous");
  assert_status(result, 2);
  assert_contains(result.err,
                  "wrong.cpp was left as it is: f differs: the result has other strides");
  assert_contains(result.err, "a.py was left as it is");
  assert_contains(result.err, "Fixed 1 finding in 1 file; 2 remain");
  assert_contains(result.out, "wrong.cpp:2:");
  assert_string_equal(get("wrong.cpp"), wrong);
  assert_contains(get("right.cpp"), "MemoryFormat::Contiguous");
}

static void a_shared_or_damaged_cache_changes_no_verdict(void **state) {
  (void)state;
  put_pair(HEAD "at::Tensor blank(const at::Tensor &x) { return at::zeros_like(x, at::kInt@); }\n",
           "Preserve");
  static const char verify[] = "TENSORMOD_CACHE_DIR=cache " PAIR;
  assert_int_equal(count_of(shell("%s & %s; wait", verify, verify).out, "blank: same"), 2);

  static const char *const damages[] = {"-name '*.so'", "-name '*.gch'", ""};
  for (size_t i = 0; i < sizeof damages / sizeof *damages; i++) {
    assert_status(shell("find cache -type f %s -exec truncate -s 100 {} +", damages[i]), 0);
    if (i) assert_status(shell("echo '// Unseen.' >>new.cpp"), 0);
    assert_status(shell("%s", verify), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_difference_is_small_and_repeats),
      SCRATCH_TEST(what_did_not_run_is_inconclusive),
      SCRATCH_TEST(all_kinds_of_parameters_and_results),
      SCRATCH_TEST(hints_reach_what_a_search_cannot),
      SCRATCH_TEST(the_old_defaults_are_a_claim_about_both),
      SCRATCH_TEST(files_are_linked_and_headers_compared),
      SCRATCH_TEST(what_is_missing_is_named),
      SCRATCH_TEST(mistakes_are_refused),
      SCRATCH_TEST(layouts_tell_checks_and_improper_inputs_from_bugs),
      SCRATCH_TEST(kernels_are_emulated),
      SCRATCH_TEST(run_runs_main_or_shows_each_function),
      SCRATCH_TEST(fix_keeps_only_what_verifies),
      SCRATCH_TEST(a_shared_or_damaged_cache_changes_no_verdict),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

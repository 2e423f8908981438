// `verify --layouts` on code as projects write it: spread over files, picky, and only partly
// within the runtime's reach.
#include "tests/support/scratch.h"

#define HEAD "#include <torch/extension.h>\n"
#define LAYOUTS "tensormod verify --layouts --inputs 60 "
#define PAIR "tensormod verify --inputs 30 --before old.cpp --after new.cpp"

static void code_that_does_not_compile_costs_only_its_callers(void **state) {
  (void)state;
  put("a.cu", "#include <cublas_v2.h>\n#include <thrust/sort.h>\n#include <no/such.hpp>\n" HEAD
              "#define MAKE_HANDLE() cublasHandle_t handle\n"
              "static void multiply(cublasHandle_t handle) {}\n"
              "template <class T> struct Factor { static constexpr int value = 1; };\n"
              "template <> struct Factor<float> { cublasStatus_t s; enum { value = 2 }; };\n"
              "template <class T> static void order(T *p) {\n"
              "#if 1\n"
              "\t\tthrust::sort(p, p + 1);\n"
              "#endif\n"
              "}\n"
              "at::Tensor macro(at::Tensor x) { MAKE_HANDLE(); return x; }\n"
              "at::Tensor product(at::Tensor x) { multiply(nullptr); return x; }\n"
              "at::Tensor sorted(at::Tensor x) { order(x.data_ptr<float>()); return x; }\n"
              "at::Tensor special(at::Tensor x) { return x * int(Factor<float>::value); }\n"
              "at::Tensor headed(at::Tensor x, cublasHandle_t h) { return x; }\n"
              "at::Tensor caught(at::Tensor x) { try { thrust::f(); } catch (...) {} return x; }\n"
              "at::Tensor ptx(at::Tensor x) { asm volatile(\"exit;\" ::: \"memory\"); return x; }\n"
              "at::Tensor cases(at::Tensor x) {\n"
              "  switch (x.dim()) { case 1: return at::geqrf(x); default: return x + 1; }\n"
              "}\n"
              "at::Tensor plain(at::Tensor x) { return x * 2; }\n");
  Result result = shell(LAYOUTS "a.cu");
  assert_status(result, 2);
  static const char *const lost[] = {"macro",  "product", "sorted", "special",
                                     "headed", "caught",  "ptx"};
  for (size_t i = 0; i < TM_COUNT(lost); i++)
    assert_contains(result.out, TEXT(" %s: inconclusive: ", lost[i]));
  assert_contains(result.out, "product: inconclusive: it does not compile on the reference "
                              "runtime: a.cu:6:");
  assert_contains(result.out, "inline PTX");
  assert_contains(result.out, "cases: same on");
  assert_contains(result.out, "some inputs were left out: the reference runtime lacks `at::geqrf`");
  assert_contains(result.out, "plain: same on");
  assert_string_equal(shell(LAYOUTS "a.cu").out, result.out);
}

static void a_header_that_turns_up_is_used(void **state) {
  (void)state;
  put("a.cpp", HEAD "#include <far/away.h>\nat::Tensor f(at::Tensor x) { return x * far(); }\n");
  put("elsewhere/far/away.h", "inline int far() { return 2; }\n");
  assert_status(shell(LAYOUTS "a.cpp"), 2);
  assert_status(shell("export CPATH=$PWD/elsewhere; " LAYOUTS "a.cpp"), 0);
}

static void a_rewrite_may_not_break_other_code(void **state) {
  (void)state;
  static const char code[] = HEAD "static at::Tensor same(at::Tensor x%s) { return x; }\n"
                                  "at::Tensor f(at::Tensor x) { return same(x%s); }\n"
                                  "int g() { return %s; }\n";
  put("old.cpp", TEXT(code, "", "", "at::geqrf()"));
  put("new.cpp", TEXT(code, ", at::Tensor", ", x", "at::geqrf()"));
  assert_status(shell(PAIR), 0);
  put("old.cpp", TEXT(code, "", "", "same({}).dim()"));
  put("new.cpp", TEXT(code, ", at::Tensor", ", x", "same({}).dim()"));
  Result result = shell(PAIR);
  assert_status(result, 2);
  assert_contains(result.out, "in the new version, it does not compile");
}

static void headers_and_kernels_are_found_in_the_project(void **state) {
  (void)state;
  put("ext/csrc/common/cuda/modes.h", "inline bool is_on(std::string s) { return s == \"on\"; }\n");
  put("ext/csrc/api/bind.cpp",
      HEAD "#include \"modes.h\"\n"
           "void launch(float *x, int n);\n"
           "void bump(std::vector<std::vector<at::Tensor>> lists, std::tuple<int, int, int> size,\n"
           "          std::string mode) {\n"
           "  TORCH_CHECK(is_on(mode) && lists.size() == 4 && lists[3][0].is_cuda());\n"
           "#ifdef WITH_CUDA\n"
           "  launch(lists[3][0].data_ptr<float>(), lists[3][0].numel());\n"
           "#else\n"
           "  AT_ERROR(\"built without a GPU\");\n"
           "#endif\n"
           "}\n");
  put("ext/csrc/gpu/kernel.cu", "__global__ void add(float *x) { x[blockIdx.x] += blockIdx.x; }\n"
                                "void launch(float *x, int n) { add<<<n, 1>>>(x); }\n");
  Result result = shell(LAYOUTS "ext/csrc/api/bind.cpp");
  assert_contains(result.out, "The header \"modes.h\" was not found; try --include DIR");
  put("ext/setup.py", "");
  result = shell(LAYOUTS "ext/csrc/api/bind.cpp");
  assert_status(result, 1);
  assert_contains(result.out, "bump: differs");
}

static void the_search_gets_past_checks_and_indices(void **state) {
  (void)state;
  put("a.cpp", HEAD
      "double picky(at::Tensor a, at::Tensor b, at::Tensor c, at::Tensor d, int e) {\n"
      "  TORCH_CHECK(a.dim() == 3 && a.size(1) == 5 * 9 && a.scalar_type() == at::kBFloat16);\n"
      "  TORCH_CHECK(b.dim() == 5 && b.size(4) == 3 * 7 && e == 11 * 13);\n"
      "  TORCH_CHECK(c.dim() == 1 && c.size(0) == a.size(0) + 9 && d.dim() == 2);\n"
      "  return *b.data_ptr<int8_t>() + *c.data_ptr<int16_t>() + d.data_ptr<double>()[1];\n"
      "}\n"
      "double rows(at::Tensor x, at::Tensor cuts, at::Tensor lengths) {\n"
      "  TORCH_CHECK(x.size(0) > 4 && cuts.dim() == 1 && cuts.size(0) > 3 && lengths.numel() > "
      "2);\n"
      "  auto at = cuts.accessor<int64_t, 1>();\n"
      "  for (int i = 1; i < at.size(0); i++) TORCH_CHECK(at[i - 1] <= at[i]);\n"
      "  TORCH_CHECK(at[0] == 0 && at[at.size(0) - 1] == x.size(0));\n"
      "  TORCH_CHECK(lengths.scalar_type() == at::kInt && lengths.min().item<int>() >= 0);\n"
      "  TORCH_CHECK(lengths.sum().item<int>() == x.size(0));\n"
      "  return x.data_ptr<float>()[1];\n"
      "}\n");
  Result result = shell(LAYOUTS "a.cpp");
  assert_contains(result.out, "picky: differs");
  assert_contains(result.out, "rows: differs");
}

static void an_access_must_meet_a_strided_tensor(void **state) {
  (void)state;
  put("a.cpp", HEAD "double sum(at::Tensor x, at::Tensor key) {\n"
                    "  double total = 0;\n"
                    "  if (key.sum().item<double>() == 123456.5)\n"
                    "    for (int i = 0; i < x.numel(); i++) total += x.data_ptr<float>()[i] * i;\n"
                    "  return total;\n"
                    "}\n"
                    "PYBIND11_MODULE(a, m) { m.def(\"sum\", sum); }\n");
  Result result = shell(LAYOUTS "a.cpp");
  assert_status(result, 2);
  assert_contains(result.out, "sum: inconclusive: too few accepted inputs reached the access at "
                              "a.cpp:5 with `x` strided");
#define REACHED LAYOUTS "a.cpp --hint 'key = float[1] in 123456.5..123456.5; x = "
  assert_status(shell(REACHED "contiguous|offset'"), 2);
  assert_status(shell(REACHED "float'"), 1);

  put("b.cpp",
      HEAD "struct Model { float f(at::Tensor x, int i) { return x.data_ptr<float>()[i]; } };\n"
           "at::Tensor g(at::Tensor x) { return x + 1; }\n"
           "PYBIND11_MODULE(b, m) { py::class_<Model>(m, \"M\").def(\"f\", &Model::f); }\n");
  result = shell(LAYOUTS "b.cpp");
  assert_status(result, 2);
  assert_contains(result.out, "b.cpp:2: inconclusive: too few accepted inputs reached the access");
  assert_contains(result.out, "g: same on");
}

static void a_finding_names_the_command_that_confirms_it(void **state) {
  (void)state;
  put("it's.cpp",
      HEAD "double sum(at::Tensor x) {\n"
           "  double total = 0;\n"
           "  for (int i = 0; i < x.numel(); i++) total += x.data_ptr<float>()[i] * i;\n"
           "  return total;\n"
           "}\n"
           "PYBIND11_MODULE(a, m) { m.def(\"sum\", sum); }\n");
  const char *command = strstr(shell("tensormod check --clang never").out, "tensormod verify");
  assert_non_null(command);
  assert_contains(shell("%.*s", (int)strcspn(command, "`\n"), command).out, "sum: differs");
}

static void ending_the_process_is_a_way_to_refuse(void **state) {
  (void)state;
  put("a.cpp",
      HEAD "#define FIRST(x) (x.numel() > 1 ? x.data_ptr<float>()[1] : 0)\n"
           "double exits(at::Tensor x) { if (!x.is_contiguous()) exit(1); return FIRST(x); }\n"
           "double asserts(at::Tensor x) {\n"
           "  TORCH_CHECK(x.dim() == 1);\n"
           "  assert(x.stride(0) == 1);\n"
           "  return FIRST(x);\n"
           "}\n"
           "void trips(at::Tensor x) { assert(x.numel() < 2 || FIRST(x) == "
           "x.flatten()[1].item<float>()); }\n");
  Result result = shell(LAYOUTS "a.cpp");
  assert_contains(result.out, "exits: same on");
  assert_contains(result.out, "asserts: same on");
  assert_contains(result.out, "trips: differs");
}

static void halves_groups_and_cub_compute_as_on_a_gpu(void **state) {
  (void)state;
  put("a.cu",
      "#include <ATen/cuda/detail/IndexUtils.cuh>\n#include <cooperative_groups.h>\n#include "
      "<cub/block/block_scan.cuh>\n"
      "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n" HEAD "__global__ void show() {\n"
      "  using Reduce = cub::BlockReduce<int, 64>;\n"
      "  using Scan = cub::BlockScan<int, 64>;\n"
      "  __shared__ union { Reduce::TempStorage reduce; Scan::TempStorage scan; } room;\n"
      "  __shared__ cub::WarpReduce<int>::TempStorage warps[2];\n"
      "  int i = threadIdx.x, before, total, sum = Reduce(room.reduce).Sum(i, 10);\n"
      "  Scan(room.scan).ExclusiveSum(i, before, total);\n"
      "  int pair[] = {1, i};\n"
      "  auto carry = [](int all) { return all + 1; };\n"
      "  Scan(room.scan).InclusiveScan(pair, pair, cub::Sum(), carry);\n"
      "  if (i == 2) printf(\"carried %d %d\\n\", pair[0], pair[1]);\n"
      "  int most = cub::WarpReduce<int>(warps[i / 32]).Reduce(i, cub::Max());\n"
      "  namespace cg = cooperative_groups;\n"
      "  unsigned votes = cg::tiled_partition<8>(cg::this_thread_block()).ballot(i % 3 == 0);\n"
      "  if (i == 0) printf(\"sum %d %d\\n\", sum, most);\n"
      "  if (i == 40) printf(\"scan %d %d %u\\n\", before, total, votes);\n"
      "  if (i) return;\n"
      "  half2 h = __hfma2(__floats2half2_rn(3, 2048), __float2half2_rn(1), make_half2(.5f, 1));\n"
      "  float2 b = __bfloat1622float2(__lowhigh2highlow(__floats2bfloat162_rn(257, -3)));\n"
      "  printf(\"halves %g %g %g %g %x %d\\n\", __low2float(h), __high2float(h), b.x, b.y,\n"
      "         __half_as_ushort(__hneg(half(1))), __half2int_rn(h.x));\n"
      "}\n"
      "void (*const kernels[])() = {show};\n"
      "int main() {\n"
      "  kernels[0]<<<1, 64>>>();\n"
      "  using namespace at::cuda::detail;\n"
      "  auto info = getTensorInfo<float, int>(at::ones({2, 3}).t());\n"
      "  printf(\"offset %d\\n\", IndexToOffset<float, int, -1>::get(3, info));\n"
      "}\n");

  Result result = shell("tensormod run a.cu");
  assert_status(result, 0);
  assert_contains(result.out, "sum 45 31\n");
  assert_contains(result.out, "offset 4\n");
  assert_contains(result.out, "carried 2085 2087\n");
  assert_contains(result.out, "scan 780 2016 36\n");
  assert_contains(result.out, "halves 3.5 2048 -3 256 bc00 4\n");
}

static void an_autograd_function_runs_forward(void **state) {
  (void)state;
  put("a.cpp",
      HEAD "using namespace torch::autograd;\n"
           "struct Flat : Function<Flat> {\n"
           "  static Variable forward(AutogradContext *ctx, Variable x) {\n"
           "    ctx->saved_data[\"sizes\"] = x.sizes();\n"
           "    ctx->save_for_backward({x});\n"
           "    return x.view(-1);\n"
           "  }\n"
           "  static variable_list backward(AutogradContext *ctx, variable_list grads) {\n"
           "    return {grads[0].view(ctx->saved_data[\"sizes\"].toIntVector())};\n"
           "  }\n"
           "};\n"
           "Variable flat(std::optional<const Variable> &x) { return Flat::apply(x.value()); }\n");
  assert_contains(shell(LAYOUTS "a.cpp").out, "flat: differs");
}

static void basic_indexing_gives_views(void **state) {
  (void)state;
  put("a.cpp", HEAD "using namespace torch::indexing;\n"
                    "int main() {\n"
                    "  at::Tensor x = at::arange(24).view({2, 3, 4});\n"
                    "  at::Tensor y = x.index({-1, None, \"...\", Slice(1, None, 2)});\n"
                    "  x.index_put_({Ellipsis, 1}, 0).index_put_({1, 0}, at::ones({1, 4}));\n"
                    "  std::cout << y.sizes() << y.strides() << y.sum().item<int>();\n"
                    "}\n");
  assert_string_equal(shell("tensormod run a.cpp").out, "[1, 3, 2][12, 4, 2]44");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(code_that_does_not_compile_costs_only_its_callers),
      SCRATCH_TEST(a_header_that_turns_up_is_used),
      SCRATCH_TEST(a_rewrite_may_not_break_other_code),
      SCRATCH_TEST(headers_and_kernels_are_found_in_the_project),
      SCRATCH_TEST(the_search_gets_past_checks_and_indices),
      SCRATCH_TEST(an_access_must_meet_a_strided_tensor),
      SCRATCH_TEST(a_finding_names_the_command_that_confirms_it),
      SCRATCH_TEST(ending_the_process_is_a_way_to_refuse),
      SCRATCH_TEST(halves_groups_and_cub_compute_as_on_a_gpu),
      SCRATCH_TEST(an_autograd_function_runs_forward),
      SCRATCH_TEST(basic_indexing_gives_views),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// `verify --layouts` on code as projects write it: spread over files, picky, and only partly
// within the runtime's reach.
#include "tests/support/scratch.h"

#define HEAD "#include <torch/extension.h>\n"
#define LAYOUTS "tensormod verify --layouts --inputs 60 "
#define PAIR "tensormod verify --inputs 30 --before old.cpp --after new.cpp"

static void code_that_does_not_compile_costs_only_its_callers(void **state) {
  (void)state;
  put("a.cu", "#include <cusparse.h>\n#include <thrust/merge.h>\n#include <no/such.hpp>\n" HEAD
              "#define MAKE_HANDLE() cusparseHandle_t handle\n"
              "static void multiply(cusparseHandle_t handle) {}\n"
              "template <class T> struct Factor { static constexpr int value = 1; };\n"
              "template <> struct Factor<float> { cusparseStatus_t s; enum { value = 2 }; };\n"
              "template <class T> static void order(T *p) {\n"
              "#if 1\n"
              "\t\tthrust::merge(p, p + 1);\n"
              "#endif\n"
              "}\n"
              "at::Tensor macro(at::Tensor x) { MAKE_HANDLE(); return x; }\n"
              "at::Tensor product(at::Tensor x) { multiply(nullptr); return x; }\n"
              "at::Tensor sorted(at::Tensor x) { order(x.data_ptr<float>()); return x; }\n"
              "at::Tensor special(at::Tensor x) { return x * int(Factor<float>::value); }\n"
              "at::Tensor headed(at::Tensor x, cusparseHandle_t h) { return x; }\n"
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

static void agreement_counts_only_if_a_misreading_would_show(void **state) {
  (void)state;
  put("a.cu", HEAD "#define KERNEL(name, arch) \\\n"
                   "  __global__ void name##_on(float *x, float *y) { \\\n"
                   "    if (__CUDA_ARCH__ >= arch) y[blockIdx.x] = x[blockIdx.x]; } \\\n"
                   "  at::Tensor name(at::Tensor x) { \\\n"
                   "    auto y = at::zeros({x.numel()}, x.options()); \\\n"
                   "    name##_on<<<x.numel(), 1>>>(x.data_ptr<float>(), y.data_ptr<float>()); \\\n"
                   "    return y; }\n"
                   "KERNEL(present, 700)\n"
                   "KERNEL(absent, 900)\n"
                   "double idle(at::Tensor &x) { return x.data_ptr<float>() ? x.numel() : 0; }\n"
                   "double right(at::Tensor x) {\n"
                   "  TORCH_CHECK(x.dim() == 1 && x.numel() > 1);\n"
                   "  return x.data_ptr<float>()[x.stride(0)];\n"
                   "}\n");
  Result result = shell(LAYOUTS "a.cu");
  assert_contains(result.out, "present: differs");
  assert_contains(result.out, "absent: inconclusive: it takes the address of `x`");
  assert_contains(result.out, "idle: inconclusive: it takes the address of `x`");
  assert_contains(result.out, "right: same on");
}

static void a_file_of_kernels_is_reached_through_its_callers(void **state) {
  (void)state;
  put("ext/setup.py", "");
  put("ext/gpu/kernel.cu", "__global__ void add(float *x) { x[blockIdx.x] += blockIdx.x; }\n"
                           "void launch(float *x, int n) { add<<<n, 1>>>(x); }\n");
  put("ext/gpu/middle.cpp", "void launch(float *x, int n);\n"
                            "void pass_on(float *x, int n) { launch(x, n); }\n");
  put("ext/bind.cpp", HEAD "void pass_on(float *x, int n);\n"
                           "void bump(at::Tensor x) { pass_on(x.data_ptr<float>(), x.numel()); }\n"
                           "void never(at::Tensor x) { if (x.numel() < 0) pass_on(nullptr, 0); }\n"
                           "at::Tensor unrelated(at::Tensor x) { return x.view(-1); }\n");
  Result result = shell(LAYOUTS "ext/gpu/kernel.cu");
  assert_contains(result.out, "bump: differs");
  assert_contains(result.out, "never: inconclusive: too few accepted inputs reached the access at "
                              "ext/gpu/kernel.cu:");
  assert_null(strstr(result.out, "unrelated"));
}

static void templates_namesakes_and_registrations_are_linked(void **state) {
  (void)state;
  put("ext/setup.py", "");
  put("ext/shared/api.h", HEAD "template <class T> T second(at::Tensor x);\n"
                               "namespace cpu { double pick(at::Tensor x); }\n"
                               "double pick(at::Tensor x);\n"
                               "using Kernel = double (*)(at::Tensor);\n"
                               "inline Kernel table;\n"
                               "#define REGISTER(name, f) \\\n"
                               "  static struct Add { Add() { table = f; } } add;\n");
  put("ext/second.h", "#include \"api.h\"\n"
                      "template <class T> T second(at::Tensor x) { return x.data_ptr<T>()[1]; }\n");
  put("ext/float.cpp", "#include \"second.h\"\ntemplate float second<float>(at::Tensor x);\n");
  put("ext/cpu.cpp", "#include \"api.h\"\nnamespace cpu {\n"
                     "double pick(at::Tensor x) { return x.data_ptr<float>()[1]; }\n}\n");
  put("ext/table.cpp", "#include \"api.h\"\n"
                       "double entered(at::Tensor x) { return x.data_ptr<float>()[1]; }\n"
                       "REGISTER(looked_up, entered);\n");
  put("ext/main.cpp", "#include \"api.h\"\n"
                      "double typed(at::Tensor x) { return second<float>(x); }\n"
                      "double pick(at::Tensor x) { return cpu::pick(x); }\n"
                      "double looked_up(at::Tensor x) { return table(x); }\n"
                      "double outer(at::Tensor x) { return looked_up(x); }\n");
  Result result = shell("ln -s shared/api.h ext; " LAYOUTS "ext/main.cpp");
  assert_contains(result.out, "typed: differs");
  assert_contains(result.out, " pick: differs");
  assert_contains(result.out, "outer: differs");
  assert_contains(shell(LAYOUTS "ext/table.cpp").out, "entered: differs");
}

static void the_search_reads_errors_and_remainders(void **state) {
  (void)state;
  put("a.cu",
      HEAD "double f(at::Tensor x, at::Tensor lengths, at::Tensor y, int n) {\n"
           "  TORCH_CHECK(x.is_cuda() && lengths.is_cpu(), \"lengths must be on the CPU\");\n"
           "  assert(x.dim() == 2 && x.size(1) == 7 * 11);\n"
           "  TORCH_CHECK(y.size(4) > 0 && y.size(4) % (8 * 8) == 0 && n > 0 && n % 48 == 0);\n"
           "  return x.data_ptr<float>()[1];\n"
           "}\n");
  assert_contains(shell(LAYOUTS "a.cu").out, "f: differs");
}

static void cudas_libraries_compute_as_on_a_gpu(void **state) {
  (void)state;
  put("a.cu",
      "#include <ATen/cuda/CUDAContext.h>\n#include <cub/cub.cuh>\n#include <thrust/sort.h>\n"
      "template <class T> __global__ void scale(T *x, short by) { x[threadIdx.x] *= by; }\n"
      "int main() {\n"
      "  float a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 0, 2}, c[] = {1, 1}, one = 1, ten = 10;\n"
      "  auto handle = at::cuda::getCurrentCUDABlasHandle();\n"
      "  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 3, &one, a, 2, b, 3, &ten, c, 2);\n"
      "  printf(\"plain %g %g\\n\", c[0], c[1]);\n"
      "  cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_T, 2, 1, 3, &one, a, 3, b, 1, &one, c, 2);\n"
      "  float *address = c;\n"
      "  short by = 2;\n"
      "  void *kernel = (void *)scale<float>, *arguments[] = {&address, &by};\n"
      "  cudaLaunchKernel(kernel, 1, 2, arguments, 0, nullptr);\n"
      "  printf(\"transposed %g %g\\n\", c[0], c[1]);\n"
      "  int keys[] = {5, -1, 2}, order[3], sorted[3], moved[3];\n"
      "  thrust::sequence(thrust::device, order, order + 3);\n"
      "  size_t bytes;\n"
      "  cub::DeviceRadixSort::SortPairs(keys, bytes, keys, sorted, order, moved, 3);\n"
      "  printf(\"sorted %d%d%d\\n\", moved[0], moved[1], moved[2]);\n"
      "  cub::DeviceRadixSort::SortPairs(keys, bytes, keys, sorted, order, moved, 3, 0, 2);\n"
      "  printf(\"by bits %d%d%d\\n\", moved[0], moved[1], moved[2]);\n"
      "  thrust::sort_by_key(keys, keys + 3, order, thrust::greater<int>());\n"
      "  cub::DeviceScan::ExclusiveSum(keys, bytes, keys, keys, 3);\n"
      "  printf(\"scanned %d %d\\n\", order[1], keys[2]);\n"
      "}\n");
  assert_string_equal(shell("tensormod run a.cu").out,
                      "plain 21 24\ntransposed 56 80\nsorted 120\nby bits 021\nscanned 2 7\n");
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

static void the_codes_own_random_numbers_repeat(void **state) {
  (void)state;
  put("coins.cpp",
      "#include <ATen/ATen.h>\n#include <chrono>\n#include <random>\n"
      "at::Tensor fresh(at::Tensor x) { return x * (std::random_device()() % 8 == 0); }\n"
      "at::Tensor timed(at::Tensor x) {\n"
      "  std::mt19937 bits(std::chrono::steady_clock::now().time_since_epoch().count());\n"
      "  return x * (bits() % 8 == 0);\n"
      "}\n"
      "at::Tensor kept(at::Tensor x) {\n"
      "  static std::mt19937 bits(std::random_device{}());\n"
      "  return x + static_cast<int>(bits() % 2);\n"
      "}\n");
  Result result = shell("tensormod verify --layouts --inputs 50 coins.cpp");
  assert_contains(result.err, "3 same, 0 differ, 0 inconclusive");
}

static void guessed_strings_name_no_file_of_the_users(void **state) {
  (void)state;
  put("notes", "mine");
  put("a.cpp", HEAD "#include <fstream>\n"
                    "at::Tensor saves(at::Tensor x, std::string path) {\n"
                    "  if (path == \"../up\" || path == \"/top\") return x * x.stride(0);\n"
                    "  std::ofstream(path == \"notes\" ? path : \"other\") << 1;\n"
                    "  return x + 1;\n}\n");
  assert_contains(shell(LAYOUTS "a.cpp").out, "saves: same");
  assert_string_equal(shell("cat notes; ls").out, "minea.cpp\nnotes\n");
  assert_contains(shell(LAYOUTS "--hint 'path = \"notes\"' a.cpp").out, "saves: same");
  assert_string_equal(get("notes"), "1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(guessed_strings_name_no_file_of_the_users),
      SCRATCH_TEST(the_codes_own_random_numbers_repeat),
      SCRATCH_TEST(code_that_does_not_compile_costs_only_its_callers),
      SCRATCH_TEST(a_header_that_turns_up_is_used),
      SCRATCH_TEST(a_rewrite_may_not_break_other_code),
      SCRATCH_TEST(headers_and_kernels_are_found_in_the_project),
      SCRATCH_TEST(the_search_gets_past_checks_and_indices),
      SCRATCH_TEST(an_access_must_meet_a_strided_tensor),
      SCRATCH_TEST(agreement_counts_only_if_a_misreading_would_show),
      SCRATCH_TEST(a_file_of_kernels_is_reached_through_its_callers),
      SCRATCH_TEST(templates_namesakes_and_registrations_are_linked),
      SCRATCH_TEST(the_search_reads_errors_and_remainders),
      SCRATCH_TEST(cudas_libraries_compute_as_on_a_gpu),
      SCRATCH_TEST(a_finding_names_the_command_that_confirms_it),
      SCRATCH_TEST(ending_the_process_is_a_way_to_refuse),
      SCRATCH_TEST(halves_groups_and_cub_compute_as_on_a_gpu),
      SCRATCH_TEST(an_autograd_function_runs_forward),
      SCRATCH_TEST(basic_indexing_gives_views),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// No change is "same" unless its effect was seen. Each pair is one text, in which `@old@new@`
// stands for what differs.
#include "tests/support/scratch.h"

typedef struct {
  const char *text;
  const char *said; // part of the verdict
} Pair;

#define F "at::Tensor f(at::Tensor x) "
#define UNSEEN "was not observed: "
#define VALUES "differs: the result has other values"
#define COPY                                                                                       \
  "auto from = x.to(at::kDouble).contiguous(), to = at::zeros_like(from);\n"                       \
  "double *p = from.data_ptr<double>(), *q = to.data_ptr<double>(), sum = 0;\n"

static const Pair seen[] = {
    {F "{ @@at::manual_seed(0);@ return x; }", "differs: the next random number"},
    {"at::Tensor f(at::Tensor x, double by = @1.0@2.0@) { return x * by; }",
     "by is left to its default"},
    {"at::Tensor f(at::Tensor x, int64_t by = @1@2@);\nat::Tensor f(at::Tensor x, int64_t by) { "
     "return x * by; }",
     VALUES},
    {F "{ return x@@.detach()@ * 2; }", "requires grad"},
    {F "{ return x@@.data()@.sum(); }", "requires grad"},
    {F "{ @@torch::NoGradGuard guard;@ return at::cat({x, x}); }", "requires grad"},
    {F "{ TORCH_CHECK(x.scalar_type() == at::kLong); return (x@@.to(at::kInt).to(at::kLong)@ + "
       "0).contiguous().flatten().sum(); }",
     VALUES},
    {F "{ return at::zeros({2}, x.@options@scalar_type@()); }", "on the GPU"},
    {F "{ " COPY "at::parallel_for(0, from.numel(), 2048, [&](int64_t begin, int64_t end) {\n"
       "for (auto i = begin; i < end; i++) q[i] = p[i@@ - begin@]; });\nreturn to; }",
     VALUES},
    {F "{ @@static@ at::Tensor y = at::zeros({1}); return y.fill_(x.numel()); }", "run twice"},
    {"namespace n { static int64_t calls; }\n" F
     "{ auto by = x.@dim@numel@(); n::calls += by; return x; }",
     "differs: the global n::calls"},
    {F "{ @@std::cout << x.dim();@ return x; }", "differs: the output"},
    {F "{ std::@cout@cerr@ << x.dim(); return x; }", "output"},
    {F "{ TORCH_WARN_ONCE(\"slow for \", x.@dim@numel@()); return x; }",
     "differs: the error output"},
    {F "{ @@at::rand_like(x.to(at::kFloat));@ return x; }", "differs: the next random number"},
    {F "{ TORCH_CHECK(x.dim() == 2, \"want 2, not \", x.@dim@numel@()); return x; }",
     "an error with other words"},
    {F "{ if (!x.dim()) throw std::@runtime_error@out_of_range@(\"no rank\"); return x; }",
     "an error of another type"},
    {F "{ if (x.dim() == 1)@@;@ x = x + 1; return x; }", "differs"},
    {F "{ if (x.dim() == 1) { x = x + 1; @x = x * 2; }@} x = x * 2;@ return x; }", "differs"},
    {"int64_t f(at::Tensor x) { int64_t a = x.dim(), b = 1; return a@++ +@ + ++@b; }", VALUES},
    {"typedef @double@float@ real;\n" F "{ return x * static_cast<real>(0.1); }", VALUES},
};

static const Pair unseen[] = {
    {F "{ return x + std::min<int64_t>(x.numel(), @INT16_MAX@INT32_MAX@); }",
     "beyond the sizes tried"},
    {"#define LOW 40\n#define HIGH 50\n" F "{ return x + (x.dim() > @LOW@HIGH@); }",
     "no input showed"},
    {F "{ int64_t low = 40, high = 50; if (x.dim() > @low@high@) x = -x; return x; }",
     "the changed condition"},
    {F "{ @double@float@ n = x.numel(); return x + n; }", "too small to overflow"},
    {F "{ try { return x.t(); } catch (const @c10::Error@std::exception@ &) { return x; } }",
     "not every kind of error"},
    {"static const at::Tensor total = at::zeros({1});\n" F
     "{ total.add_(x.@dim@numel@()); return x; }",
     "what `total`"},
    {"double f(at::Tensor x) { " COPY "\n#pragma omp parallel for @reduction(+ : sum)@@\n"
     "for (int64_t i = 0; i < from.numel(); i++) sum += p[i];\nreturn sum; }",
     UNSEEN "`#pragma omp"},
    {"@@#pragma pack(1)@\nstruct Header { char tag; double scale; };\n" F "{ return x; }",
     UNSEEN "`#pragma pack(1)`"},
    {"@@#define NDEBUG@\n" F "{ return x; }", UNSEEN},
    {"#define FAST\n@@#undef FAST@\n" F "{ return x; }", UNSEEN "`#undef FAST`"},
    {"#if@def@ndef@ WITH_CUDA\nint64_t limit();\n#endif\n" F "{ return x; }", UNSEEN "`#if"},
    {"#ifdef WIDE\nusing real = @double@long double@;\n#else\nusing real = float;\n#endif\n" F
     "{ return x * real(2); }",
     "may be inactive"},
    {F "{ return x.add(\n#ifdef WIDE\n@x.dim()@x.numel()@\n#else\n1\n#endif\n); }",
     "may be inactive"},
    {"#define TRACE(what) (void)0\n" F "{ TRACE(x.@dim@numel@()); return x; }", "a macro drops"},
    {"constexpr int64_t limit = @100000@200000@;\n" F "{ return x.numel() > limit ? x + 1 : x; }",
     "beyond the sizes tried"},
    {F "{ return x + (x.dim() @>@>=@ 40); }", "no input showed"},
    {F "{ @@TORCH_CHECK(x.dim() < 7);@ return x; }", "the changed condition at after.cpp:2 false"},
    {F "{ TORCH_CHECK(x.dim() < 7, \"@too deep@too wide@\"); return x; }", "inconclusive"},
    {F "{ TORCH_CHECK(x.dim() < 7, x.@dim@numel@()); return x; }", "the changed condition"},
    {F "{ @TORCH_CHECK@TORCH_CHECK_INDEX@(x.dim()); return x; }", "kinds of PyTorch's errors"},
    {"using index_t = @int64_t@int@;\n" F "{ index_t n = x.numel(); return x + n; }",
     "too small to overflow"},
    {"template <class T = @double@int64_t@> T half(T v) { return v / 2; }\n" F
     "{ return x * half<double>(1); }",
     "part of a declaration"},
    {"enum Mode { @Sum, Mean@Mean, Sum@ };\n" F "{ return x + (Sum != Mean); }",
     "part of a declaration"},
    {"struct Options { bool keep = @false@true@; };\n" F "{ return x; }", UNSEEN},
    {"at::Tensor f(at::Tensor x, std::vector<int64_t> dims = {@@EOF@}) { return x; }",
     "part of a declaration"},
    {"@@__attribute__((visibility(\"hidden\")))@ " F "{ return x; }", UNSEEN},
    {F "@@noexcept@ { return x; }", "attributes and linkage"},
    {F "{ return x; }\nPYBIND11_MODULE(m, m) { m.def(\"@f@g@\", &f); }", UNSEEN},
    {F "{ return x; }\nat::Tensor g(at::Tensor x) { return -x; }\n"
       "static auto registry = torch::RegisterOperators(\"n::f\", &@f@g@);",
     "known to use this declaration"},
    {"#include <map>\nstatic std::map<int64_t, int64_t> log_;\n" F
     "{ auto n = x.@dim@numel@(); log_[0] = n; return x; }",
     "what `log_` at after.cpp"},
    {F
     "{ static int64_t total = 0; auto n = x.@dim@numel@(); total += n; return x + (total < 0); }",
     "what `total` at after.cpp"},
    {F "{ auto n = x.@dim@numel@(); if (FILE *log = fopen(\"log\", \"w\")) fputc(n, log), "
       "fclose(log); return x; }",
     "what `fopen`"},
    {F "{ return x + (x@@.detach()@ - x).to(at::kBool); }", "gradients are not computed"},
    {F "{ @@at::DeviceGuard guard(x.device());@ return x; }", "further GPUs"},
    {F "{ AT_DISPATCH_FLOATING_@@AND_COMPLEX_@TYPES(x.scalar_type(), \"f\", [&] {}); return x; }",
     "no such tensor"},
    {F "{ return x.to(at::kFloat, @false@true@); }", "no input showed"},
    {F "{ switch (x.dim()) { case 1: break; case @EOF@BUFSIZ@: x = -x; } return x; }",
     "no accepted input reached"},
};

static const Pair harmless[] = {
    {"@@#include <optional>\n#include <ATen/ceil_div.h>@\n"
     "using Bias = @c10@std@::optional<at::Tensor>;\n"
     "at::Tensor f(at::Tensor x, @c10@std@::optional<double> by = @c10@std@::nullopt, Bias bias = "
     "{});\n"
     "#define CHECK_HOST(x) @AT_CHECK@TORCH_CHECK@(!x@.type()@@.is_cuda(), #x \" is not on the "
     "host\")\n"
     "#define CHECK_IDLE(x) @AT_CHECK@TORCH_CHECK@(x@.type()@@.is_cuda())\n"
     "static int64_t calls = 0;\n"
     "@@static at::Tensor twice(at::Tensor x) { return x + x; }@\n"
     "static at::Tensor same(at::Tensor x) { return x; }\n"
     "at::Tensor f(at::Tensor x, @c10@std@::optional<double> by, Bias bias) {\n"
     "#ifndef SLOW\n  CHECK_HOST(x);\n#endif\n"
     "  TORCH_CHECK(!x@.type()@@.is_cuda());\n"
     "  printf(\"call %ld\\n\", ++calls);\n"
     "  TORCH_WARN_ONCE(\"slow\");\n"
     "  return same(@x + x@twice(x)@) * by.value_or(1);\n}\n"
     "PYBIND11_MODULE(m, m) { m.def(\"f\", &f); }",
     "f: same on"},
};

// Writes the two versions of a text.
static void put_versions(const char *before, const char *after, const char *text) {
  const char *versions[2] = {"", ""};
  int turn = 0;
  for (TmStr rest = tm_str(text), part; tm_str_split(&rest, '@', &part); turn = (turn + 1) % 3)
    for (int side = 0; side < 2; side++)
      if (turn != 2 - side) versions[side] = TEXT("%s%.*s", versions[side], TM_FMT(part));
  put(before, versions[0]);
  put(after, versions[1]);
}

static void expect_all(const Pair *pairs, size_t count, int status) {
  int wrong = 0;
  for (const Pair *pair = pairs; pair < pairs + count; pair++) {
    put_versions("before.cpp", "after.cpp", TEXT("#include <torch/extension.h>\n%s\n", pair->text));
    Result result = shell("tensormod verify --inputs %d --before before.cpp --after after.cpp",
                          status == 1 ? 300 : 40);
    if (result.status == status && strstr(result.out, pair->said) &&
        !strstr(result.out, "not compile") && !(status && strstr(result.out, "same on")))
      continue;
    print_error("%s\n%s%s\n", pair->text, result.out, result.err);
    wrong++;
  }
  assert_int_equal(wrong, 0);
}

static void effects_are_observed(void **state) {
  (void)state;
  expect_all(seen, TM_COUNT(seen), 1);
}

static void what_cannot_be_observed_is_inconclusive(void **state) {
  (void)state;
  expect_all(unseen, TM_COUNT(unseen), 2);
}

static void other_spellings_are_the_same(void **state) {
  (void)state;
  expect_all(harmless, TM_COUNT(harmless), 0);
}

static void changes_are_followed_through_headers(void **state) {
  (void)state;
  put_versions("old/k.h", "new/k.h",
               "#ifndef K_H\n#define K_H\n#define PICK(x) x.@dim@ndimension@()\n#endif\n");
  const char *source =
      "#include <torch/extension.h>\n#include \"@k@%s@.h\"\n" F "{ return x + PICK(x); }\n"
      "at::Tensor g(at::Tensor x) { if (x.dim() > %d) return x + PICK(x); return x; }\n";
  const char *command = "tensormod verify --inputs 40 --before old/a.cpp --after new/a.cpp";
  put_versions("old/a.cpp", "new/a.cpp", TEXT(source, "k", 1));
  assert_status(shell("%s", command), 0);
  put_versions("old/a.cpp", "new/a.cpp", TEXT(source, "k", 9));
  assert_contains(shell("%s", command).out, "g: inconclusive: no accepted input reached");
  put("new/other.h", get("old/k.h"));
  put_versions("old/a.cpp", "new/a.cpp", TEXT(source, "other", 1));
  assert_contains(shell("%s", command).out, "f: inconclusive");
}

static void a_chosen_function_answers_for_its_helpers(void **state) {
  (void)state;
  put_versions(
      "before.cpp", "after.cpp",
      "#include <torch/extension.h>\n"
      "static at::Tensor rare(at::Tensor x) { return x.dim() > 9 ? x.@sin@cos@() : x; }\n" F
      "{ return rare(x); }\n");
  Result result =
      shell("tensormod verify --inputs 40 --function f --before before.cpp --after after.cpp");
  assert_status(result, 2);
  assert_contains(result.out,
                  "f: inconclusive: no accepted input reached the change at after.cpp:2");
}

static void what_the_emulation_hides_is_inconclusive(void **state) {
  (void)state;
  put_versions("before.cu", "after.cu",
               "#include <ATen/cuda/CUDAContext.h>\n"
               "__global__ void count(float *n) { *n += 1; }\n"
               "at::Tensor stream(at::Tensor x) {\n"
               "  auto n = at::zeros({1}, x.options().dtype(at::kFloat));\n"
               "  cudaStream_t mine = at::cuda::getCurrentCUDAStream();\n"
               "  count<<<1, 1@, 0, mine@@>>>(n.data_ptr<float>());\n"
               "  return n;\n}\n"
               "at::Tensor race(at::Tensor x) { float n = 0; @atomicAdd(&n, 1)@++n, (void)0@; "
               "return x + n; }\n");
  Result result = shell("tensormod verify --inputs 40 --before before.cu --after after.cu");
  assert_status(result, 2);
  assert_contains(result.out, "streams and further GPUs");
  assert_contains(result.out, "races do not show");
}

static void the_real_library_builds_an_extension(void **state) {
  (void)state;
  put_versions("before.cpp", "after.cpp",
               "#include <torch/extension.h>\n" F
               "{ TORCH_WARN(\"slow\"); return x.@ndimension@dim@() ? x + 1 : x; }\n"
               "at::Tensor g(at::Tensor x) { return x@@.detach()@ * 2; }\n"
               "PYBIND11_MODULE(m, m) { m.def(\"f\", &f); }\n");
  Result result = shell("tensormod verify --libtorch /usr --before before.cpp --after after.cpp");
  assert_contains(result.out, "f: same on");
  assert_contains(result.out, "g: differs");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(effects_are_observed),
      SCRATCH_TEST(what_cannot_be_observed_is_inconclusive),
      SCRATCH_TEST(other_spellings_are_the_same),
      SCRATCH_TEST(changes_are_followed_through_headers),
      SCRATCH_TEST(a_chosen_function_answers_for_its_helpers),
      SCRATCH_TEST(the_real_library_builds_an_extension),
      SCRATCH_TEST(what_the_emulation_hides_is_inconclusive),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

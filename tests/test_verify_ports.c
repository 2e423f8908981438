// `verify` between ATen and the stable ABI. Cases share a file, since building takes the time.
#include "analyzer/clang/clang.h"
#include "rewriters/seal.h"
#include "tests/support/scratch.h"
#include "tests/support/torch.h"
#include "verifier/verify.h"

typedef struct {
  const char *name, *aten, *stable; // the bodies of `Tensor name(Tensor x)`
  const char *said;
} Port;

#define ATEN                                                                                       \
  "#include <ATen/ATen.h>\n#include <ATen/Parallel.h>\n#include <torch/library.h>\nusing "         \
  "at::Tensor;\n"
#define STABLE                                                                                     \
  "#include <torch/csrc/stable/library.h>\n#include <torch/csrc/stable/ops.h>\n"                   \
  "#include <torch/csrc/stable/tensor.h>\n#include <torch/headeronly/core/TensorAccessor.h>\n"     \
  "#include <torch/csrc/stable/accelerator.h>\n"                                                   \
  "using torch::stable::Tensor;\nnamespace ts = torch::stable;\nnamespace ho = "                   \
  "torch::headeronly;\n"
// The tensor that an operator of ATen gives for these arguments.
#define DISPATCH                                                                                   \
  "template <class... T> Tensor call(const char *name, const char *overload, T... all) {\n"        \
  "  StableIValue stack[] = {ts::detail::from(all)...};\n"                                         \
  "  TORCH_ERROR_CODE_CHECK(torch_call_dispatcher(name, overload, stack, TORCH_ABI_VERSION));\n"   \
  "  return ts::detail::to<Tensor>(stack[0]);\n"                                                   \
  "}\n"
#define VERIFY "tensormod verify --format concise --before aten.cpp --after stable.cpp"

static const char aten[] = ATEN
    "// verify: x = [N, C]; bias = [C] | none\n"
    "static std::tuple<Tensor, Tensor> shift(const Tensor &x, const c10::optional<Tensor> &bias, "
    "double by) {\n"
    "  TORCH_CHECK(x.is_cpu(), \"x must be on the CPU\");\n"
    "  TORCH_CHECK(x.size(0) != 3, \"cannot shift \", x.size(0), \" rows\");\n"
    "  Tensor in = x.contiguous(), out = at::zeros(x.sizes(), x.options());\n"
    "  if (bias) out.copy_(*bias);\n"
    "  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), \"shift\", [&] {\n"
    "    for (int64_t i = 0; i < in.numel(); i++)\n"
    "      out.data_ptr<scalar_t>()[i] += in.data_ptr<scalar_t>()[i] + by;\n"
    "  });\n"
    "  return {out, in.transpose(0, 1)};\n"
    "}\n"
    "std::vector<Tensor> totals(std::vector<Tensor> all, at::IntArrayRef dims) {\n"
    "  for (Tensor &x : all) x = x.sum(dims);\n"
    "  return all;\n"
    "}\n"
    "TORCH_LIBRARY(demo, m) { m.def(\"shift(Tensor x, Tensor? bias, float by) -> (Tensor, "
    "Tensor)\"); }\n"
    "TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl(TORCH_SELECTIVE_NAME(\"demo::shift\"), shift); }\n";

static const char stable[] =
    STABLE "// verify: x = [N, C]; bias = [C] | none\n"
           "static std::tuple<Tensor, Tensor> shift(const Tensor &x, const std::optional<Tensor> "
           "&bias, double by) {\n"
           "  STD_TORCH_CHECK(x.is_cpu(), \"x must be on the CPU\");\n"
           "  STD_TORCH_CHECK(x.size(0) != 3, \"cannot shift \", x.size(0), \" rows\");\n"
           "  Tensor in = ts::contiguous(x), out = ts::new_zeros(x, x.sizes());\n"
           "  if (bias) ts::copy_(out, *bias);\n"
           "  THO_DISPATCH_V2(x.scalar_type(), \"shift\", AT_WRAP([&] {\n"
           "    for (int64_t i = 0; i < in.numel(); i++)\n"
           "      out.mutable_data_ptr<scalar_t>()[i] += in.const_data_ptr<scalar_t>()[i] + by;\n"
           "  }), AT_EXPAND(AT_FLOATING_TYPES), ho::ScalarType::Half);\n"
           "  return {out, ts::transpose(in, 0, 1)};\n"
           "}\n"
           "std::vector<ts::Tensor> totals(std::vector<ts::Tensor> all, ho::IntHeaderOnlyArrayRef "
           "dims) {\n"
           "  for (Tensor &x : all) x = ts::sum(x, dims);\n"
           "  return all;\n"
           "}\n"
           "STABLE_TORCH_LIBRARY(demo, m) { m.def(\"shift(Tensor x, Tensor? bias, float by) -> "
           "(Tensor, Tensor)\"); }\n"
           "STABLE_TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl(\"shift\", TORCH_BOX(&shift)); }\n";

static const Port traps[] = {
    {"zeros", "return at::zeros_like(x);", "return ts::new_zeros(x, x.sizes());",
     "differs: the result has other strides"},
    {"packed", "return x.clone(at::MemoryFormat::Contiguous);", "return ts::clone(x);",
     "differs: the result has other strides"},
    {"sevens", "return at::full({1}, 7);", "return ts::full({1}, 7);",
     "differs: the result has another dtype"},
    {"large", "return at::empty({1}, at::kLong).fill_(9007199254740993);",
     "return ts::fill_(ts::empty({1}, ho::ScalarType::Long), 9007199254740993);",
     "differs: the result has other values: 9007199254740993 became 9007199254740992"},
    {"minus", "return x - x;", "return ts::subtract(x, x);", "differs"},
    {"head", "return x.slice(0, 0, 2);", "return ts::narrow(x, 0, 0, 2);", "differs"},
    {"untyped", "x.data_ptr<float>(); return x;", "static_cast<float *>(x.data_ptr()); return x;",
     "differs"},
    {"unranked", "x.accessor<float, 2>(); return x;",
     "ho::HeaderOnlyTensorAccessor<float, 2>(x.mutable_data_ptr<float>(), x.sizes().data(), "
     "x.strides().data()); return x;",
     "differs"},
    {"reworded", "TORCH_CHECK(x.dim(), \"needs a rank\"); return x;",
     "STD_TORCH_CHECK(x.dim(), \"needs a size\"); return x;", "differs"},
    {"threaded", "at::parallel_for(0, 4, 1, [](int64_t, int64_t) {}); return x;",
     "ts::parallel_for(0, 4, 1, [](int64_t, int64_t) {}); return x;", "inconclusive"},
    {"retyped", "TORCH_CHECK_VALUE(x.dim(), \"needs a rank\"); return x;",
     "STD_TORCH_CHECK(x.dim(), \"needs a rank\"); return x;",
     "differs: it throws an error of another type"},
    {"typed", "TORCH_CHECK_VALUE(x.dim(), \"needs a rank\"); return x;",
     "if (!x.dim()) throw std::invalid_argument(\"needs a rank\"); return x;", "same on"},
    {"unfailing", "TORCH_CHECK_INDEX(x.dim() < 9, \"too many\"); return x;",
     "STD_TORCH_CHECK(x.dim() < 9, \"too many\"); return x;", "inconclusive"},
    {"uncaught", "try { x.size(1); } catch (const c10::Error &) {} return x;",
     "try { x.size(1); } catch (const c10::Error &) {} return x;",
     "differs: it returns (before) or throws (after)"},
    {"wordless", "TORCH_CHECK(x.dim()); return x;", "STD_TORCH_CHECK(x.dim()); return x;",
     "differs: it throws an error with other words"},
    {"guarded", "c10::DeviceGuard guard(x.device()); return x;",
     "ts::accelerator::DeviceGuard guard(x.get_device_index()); return x;",
     "differs: it returns (before) or throws (after)"},
    {"product", "return x * x;", "return call(\"aten::mul\", \"Tensor\", x, x);", "same on"},
    {"twice", "return at::cat({x, x}, -1);",
     "return call(\"aten::cat\", \"\", std::vector<Tensor>{x, x}, int64_t{-1});", "same on"},
    {"tail", "return x.slice(0, 1);",
     "return call(\"aten::slice\", \"Tensor\", x, int64_t{0}, std::optional<int64_t>(1), "
     "std::nullopt, int64_t{1});",
     "same on"},
    {"padded", "return at::constant_pad_nd(x, {1, 2});", "return ts::pad(x, {1, 2});", "same on"},
    {"truncated", "return x.unsqueeze(-1);", "return call(\"aten::unsqueeze\", \"\", x, -1);",
     "differs"},
    {"plus", "return x + x;", "return call(\"aten::add\", \"Tensor\", x, x, 1.0);", "differs"},
    {"renumbered", "return x.unsqueeze(x.dim() / 20);", "return ts::unsqueeze(x, x.dim() / 30);",
     "inconclusive: the change at"},
    {"loosened", "return x.unsqueeze(x.dim() > 20);", "return ts::unsqueeze(x, x.dim() >= 20);",
     "inconclusive: the change at"},
    // The rest need the runtime: for its kinds of tensor, or to be sure of the fault.
    {"ordered",
     "int64_t last = 0; at::parallel_for(0, 4, 1, [&](int64_t, int64_t end) { last = end; }); "
     "return at::empty({last});",
     "int64_t last = 0; ts::parallel_for(0, 4, 1, [&](int64_t, int64_t end) { last = end; }); "
     "return ts::empty({last});",
     "differs"},
    {"muffled",
     "at::parallel_for(0, 1, 1, [&](int64_t, int64_t) { TORCH_CHECK(x.dim(), \"no rank\"); }); "
     "return x;",
     "ts::parallel_for(0, 1, 1, [&](int64_t, int64_t) { STD_TORCH_CHECK(x.dim(), \"no rank\"); }); "
     "return x;",
     "differs: it throws an error with other words"},
    {"quantized", "\n// verify: x = quantized\nx.scalar_type(); return x;",
     "\n// verify: x = quantized\nx.scalar_type(); return x;",
     "differs: it returns (before) or throws (after)"},
    {"elsewhere", "return at::empty({0}, x.options());", "return ts::empty({0}, x.scalar_type());",
     "differs"},
    {"dangling", "return x.sum(1);", "return ts::sum(x, 1);", "differs"},
    {"braced", "return x.sum(1);", "return ts::sum(x, {1});", "differs"},
};
enum { NEED_THE_RUNTIME = 6 };

static void expect_traps(size_t count, const char *flags) {
  const char *before = aten, *after = TEXT("%s" DISPATCH, stable);
  for (const Port *port = traps; port < traps + count; port++) {
    before = TEXT("%sTensor %s(Tensor x) { %s }\n", before, port->name, port->aten);
    after = TEXT("%sTensor %s(Tensor x) { %s }\n", after, port->name, port->stable);
  }
  put("aten.cpp", before);
  put("stable.cpp", after);
  Result result = shell(VERIFY " %s", flags);
  assert_status(result, 1);
  for (const Port *port = traps; port < traps + count; port++)
    assert_contains(result.out, TEXT(" %s: %s", port->name, port->said));
  assert_contains(result.out, "totals: same on");
}

static void a_faithful_port_is_the_same(void **state) {
  (void)state;
  put("aten.cpp", aten);
  put("stable.cpp", stable);
  Result result = shell(VERIFY);
  assert_status(result, 0);
  assert_contains(result.out, "shift: same on");
  assert_contains(result.out, "totals: same on");

  assert_status(shell("sed -i 's/demo, CPU/demo, CUDA/' stable.cpp && " VERIFY), 2);
}

static void traps_differ(void **state) {
  (void)state;
  expect_traps(TM_COUNT(traps), "");
}

static void require_stable_library(void) {
  if (!shell("grep -q permute " TORCH_ROOT "/include/torch/csrc/stable/ops.h").status) return;
  print_message("Skipped, since it needs PyTorch 2.14. See TENSORMOD_TEST_TORCH.\n");
  skip();
}

static void traps_differ_on_the_real_library(void **state) {
  (void)state;
  require_stable_library();
  expect_traps(TM_COUNT(traps) - NEED_THE_RUNTIME, "--libtorch " TORCH_ROOT);
}

#define MODULE                                                                                     \
  "PYBIND11_MODULE(demo, m) {\n"                                                                   \
  "  m.def(\"set\", &set, \"Fills x.\", py::arg(\"x\"), py::arg(\"y\"), "                          \
  "py::arg(\"to\") = 1.0, "                                                                        \
  "py::arg(\"why\") = \"no\");\n}"
#define LIBRARY(schema)                                                                            \
  "STABLE_TORCH_LIBRARY(demo, m) { m.def(\"" schema "\"); m.impl(\"set\", TORCH_BOX(&set)); }"
#define KEPT ".op(\"demo::unported\", &rand);"
#define SET "set(Tensor(a!) x, Tensor y, float to=1, str why='no') -> Tensor[]"

static const struct {
  const char *before, *after, *said;
} registrations[] = {
    {MODULE, LIBRARY(SET), "each call leaks its strings"},
    {"TORCH_LIBRARY(demo, m) { m.def(\"set\", &set); }", LIBRARY(SET), "set: same on"},
    {"static auto all = torch::RegisterOperators().op(\"demo::set\", &set)" KEPT,
     "static auto all = torch::RegisterOperators()" KEPT LIBRARY(SET), "set: same on"},
    {"TORCH_LIBRARY(demo, m) { m.def(\"" SET "\"); m.impl(\"set\", c10::DispatchKey::CPU, set); }",
     "STABLE_TORCH_LIBRARY(demo, m) { m.def(\"" SET "\"); }\n"
     "STABLE_TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl(\"set\", TORCH_BOX(&set)); }",
     "set: same on"},
    {MODULE, LIBRARY("set(Tensor(a!) x, Tensor y, float to=2, str why='no') -> Tensor[]"),
     "other keywords"},
    {MODULE, LIBRARY("set(Tensor x, Tensor y, float to=1, str why='no') -> Tensor[]"),
     "it writes `x`"},
    {MODULE, LIBRARY("set(Tensor(a!) x, Tensor y, int to=1, str why='no') -> Tensor[]"),
     "another type for `to`"},
    {MODULE, LIBRARY("set(Tensor(a!) x, Tensor y, float to=1, str why='no') -> Tensor"),
     "other results"},
    {MODULE,
     "STABLE_TORCH_LIBRARY(demo, m) { m.def(\"" SET "\"); }\n"
     "STABLE_TORCH_LIBRARY_IMPL(demo, CompositeExplicitAutograd, m) {\n"
     "  m.impl(\"set\", TORCH_BOX(&set));\n}",
     "autograd treats it otherwise"},
    {MODULE, "", "another function or dispatch key"},
    {"TORCH_LIBRARY(demo, m) { m.def(\"set\", &set); }",
     "STABLE_TORCH_LIBRARY(demo, m) { m.def(\"" SET "\"); }\n"
     "STABLE_TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl(\"set\", TORCH_BOX(&set)); }",
     "another function or dispatch key"},
};

static void expect_registrations(size_t count, const char *flags) {
  const char *set = "std::vector<Tensor> set(Tensor x, Tensor y, double to, std::string why)";
  for (size_t i = 0; i < count; i++) {
    put("aten.cpp", TEXT("#include <torch/extension.h>\nusing at::Tensor;\n"
                         "%s { return {x.fill_(to)}; }\n%s\n",
                         set, registrations[i].before));
    put("stable.cpp",
        TEXT(STABLE "%s { return {ts::fill_(x, to)}; }\n%s\n", set, registrations[i].after));
    Result result = shell(VERIFY " --format text %s", flags);
    assert_contains(result.out, registrations[i].said);
    assert_status(result, i < 4 ? 0 : 2);
  }
}

static void registrations_are_compared_by_what_they_say(void **state) {
  (void)state;
  expect_registrations(TM_COUNT(registrations), "");
}

static void a_module_is_ported_on_the_real_library(void **state) {
  (void)state;
  require_stable_library();
  expect_registrations(1, "--libtorch " TORCH_ROOT);
}

// The new header is not on the disk, and the others there are still the old ones.
static void a_port_is_verified_in_memory(void **state) {
  (void)state;
  const char *paths[] = {"flip.cpp", "flip.h", "helpers.h"},
             *module = "PYBIND11_MODULE(demo, m) { m.def(\"mirror\", &mirror); }\n";
  const char *before[] = {
      TEXT("#include \"flip.h\"\n"
           "Tensor mirror(Tensor x) { return x.flip(0); }\n%s",
           module),
      "#include <torch/extension.h>\nusing at::Tensor;\n#define UNUSED(x) AT_ASSERTM(x)\n", ""};
  const char *after[] = {
      TEXT("#include \"flip.h\"\nTensor mirror(Tensor x) {\n"
           "  return call(\"aten::flip\", \"\", x, std::vector<int64_t>{0});\n}\n%s",
           module),
      "#include <math.h>\n#include \"helpers.h\"\nusing torch::stable::Tensor;\n#define UNUSED(x) "
      "STD_TORCH_CHECK(x)\n",
      tm_seal_code(scratch_arena(),
                   "\n#pragma once\n" STABLE DISPATCH "#ifdef PYBIND11_VERSION_MAJOR\n"
                   "template <> struct type_caster<Tensor> {};\n#endif\n")};
  TmSettings settings = {.jobs = 1, .release = 214};
  TmVerifyJob job = {.settings = &settings, .inputs = 20, .tolerance = -1};
  for (size_t i = 0; i < TM_COUNT(paths); i++) {
    if (*before[i]) put(paths[i], before[i]);
    arrput(job.files,
           ((TmFilePair){{paths[i], tm_str(before[i])}, {paths[i], tm_str(after[i])}, &settings}));
  }
  TmVerification verification;
  TmError err = {0};
  if (!tm_verify(&job, &verification, &err)) fail_msg("%s", err.message);
  TM_EACH(verdict, verification.verdicts)
    if (verdict->kind != TM_SAME) fail_msg("%s", verdict->reason);
  assert_int_equal(arrlen(verification.verdicts), 1);
  tm_verification_free(&verification);
  arrfree(job.files);
}

#define RARELY(value) "x.numel() < 0 ? " value " : x"

// Each helper but the first two is wrong where no input goes.
static void new_headers_are_observed(void **state) {
  (void)state;
  const char *sealed = tm_seal_code(
      scratch_arena(), "\ninline Tensor sealed(Tensor x) { return " RARELY("x") "; }\n");
  put("helpers.h",
      TEXT("#ifndef HELPERS\n#define HELPERS\n" STABLE "%s"
           "namespace my::own {\nusing Idle = int;\n"
           "inline Tensor inner(Tensor x) { return ts::clone(x); }\n"
           "inline Tensor right(Tensor x) { return inner(x); }\n"
           "inline Tensor behind(Tensor x) { return " RARELY(
               "Tensor()") "; }\n"
                           "inline Tensor unused(Tensor x) { return behind(x); }\n}\n#endif\n",
           sealed));
  put("aten.cpp", ATEN "Tensor f(Tensor x) { return x.clone(); }\n");
  put("stable.cpp",
      "#include \"helpers.h\"\nTensor f(Tensor x) { return sealed(my::own::right(x)); }\n");
  assert_status(shell("cp helpers.h kept && " VERIFY), 0);
  assert_status(shell("sed 's/; }/;\\r\\n}/' kept >helpers.h && " VERIFY), 0);
  const char *edits[] = {"s/return inner(x)/return inner(unused(x))/", "s/? x :/? Tensor() :/"};
  for (size_t i = 0; i < TM_COUNT(edits); i++) {
    Result result = shell("sed '%s' kept >helpers.h && " VERIFY, edits[i]);
    assert_status(result, 2);
    assert_contains(result.out, "helpers.h:");
  }
  // Nor can a header hide where includes are not followed.
  assert_status(shell("mkdir -p ../far && mv helpers.h ../far && sed -i '1c #include <helpers.h>\\n"
                      "#include <torch/csrc/stable/ops.h>' stable.cpp && " VERIFY
                      " --cxxflags \"-isystem $PWD/../far\""),
                2);
}

static void a_port_brings_no_unseen_macro_or_overload(void **state) {
  (void)state;
  put("wide.h", "inline bool is_large(long) { return false; }\n");
  const char *code = "#define IS_add(x) (x.dim() > %d)\n#define IS(name) IS_##name\n"
                     "Tensor g(Tensor x) { return x.dim() < 9 || IS(add)(x) ? x : Tensor(); }\n";
  put("aten.cpp", TEXT(ATEN "%s", TEXT(code, 10)));
  put("stable.cpp", TEXT(STABLE "%s", TEXT(code, 11)));
  assert_status(shell(VERIFY), 2);

  code =
      "bool is_large(double n) { return n > 9; }\nbool f(Tensor x) { return is_large(x.dim()); }\n";
  put("aten.cpp", TEXT(ATEN "%s", code));
  put("stable.cpp", TEXT(STABLE "#include <wide.h>\n%s", code));
  put("other.cpp", "#include \"wide.h\"\n");
  assert_contains(shell(VERIFY " other.cpp").out, "`#include <wide.h>`");
}

// Python's header brings the overloads of a plain `abs`, and ATen's do not.
static void a_lost_math_header_differs(void **state) {
  (void)state;
  const char *code = "double f(Tensor x, float y) { return x.dim() + abs(y); }\n";
  put("aten.cpp", TEXT("#include <torch/torch.h>\n" ATEN "%s", code));
  put("stable.cpp", TEXT(STABLE "%s", code));
  assert_contains(shell(VERIFY).out, "f: differs");
  put("stable.cpp", TEXT("#include <math.h>\n" STABLE "%s", code));
  assert_status(shell(VERIFY), 0);
}

static void a_default_option_may_be_dropped(void **state) {
  (void)state;
  const char *own =
      "struct Bag { bool full() { return true; } };\nbool is_full(Bag b) { return b.full(); }\n";
  put("aten.cpp",
      TEXT(ATEN
           "%sTensor f(Tensor x) { return at::zeros({2}, x.options().requires_grad(false)); }\n",
           own));
  put("stable.cpp", TEXT(STABLE "%sTensor f(Tensor x) { return ts::new_zeros(x, {2}); }\n", own));
  assert_status(shell(VERIFY), 0);
}

// They are not among the inputs, which can still show a difference in the others.
static void complex_types_may_be_listed(void **state) {
  (void)state;
  put("aten.cpp",
      ATEN "long f(Tensor x) { return AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(at::kHalf, "
           "x.scalar_type(), \"f\", [&] { return sizeof(scalar_t); }); }\n");
  put("stable.cpp", STABLE
      "#include <torch/headeronly/core/Dispatch_v2.h>\nlong f(Tensor x) { return "
      "THO_DISPATCH_V2(x.scalar_type(), \"f\", [&] { return sizeof(scalar_t); }, "
      "AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), ho::ScalarType::Half); }\n");
  assert_contains(shell(VERIFY).out, "no such tensor is among the inputs");
  assert_contains(shell("sed -i s/Half/BFloat16/ stable.cpp; " VERIFY).out, "f: differs");
}

// Here the two versions are made to find other things beyond their arrays.
static void reading_beyond_an_array_is_no_difference(void **state) {
  (void)state;
  const char *code = "long on_stack(Tensor x) { long all[2][2] = {{1, 2}, {BEYOND, BEYOND}}; "
                     "return all[0][x.dim() % 4]; }\n"
                     "long on_heap(Tensor x) {\n  std::unique_ptr<long[]> all(new long[2]{1, "
                     "2});\n  return all[x.dim() % 3] + (x.dim() % 3 == 2) * BEYOND;\n}\n";
  put("aten.cpp", TEXT(ATEN "#define BEYOND sizeof(at::TensorOptions)\n%s", code));
  put("stable.cpp", TEXT(STABLE "#define BEYOND sizeof(ho::ScalarType)\n%s", code));
  Result result = shell(VERIFY);
  assert_int_equal(count_of(result.out, ": on_"), 2);
  assert_int_equal(count_of(result.out, "differs"), 0);
}

// Users keep sealed headers, so the checksum of given code can never change.
static void a_stored_checksum_still_fits(void **state) {
  (void)state;
  assert_string_equal(
      tm_seal_code(scratch_arena(),
                   "\n#ifndef A\n#define A(x) #x\nint f() { return 1 << 2; } // Four.\n#endif\n"),
      "// Generated code, with checksum 91def3592c25f460.\n#ifndef A\n#define A(x) #x\n"
      "int f() { return 1 << 2; } // Four.\n#endif\n// End of generated code.\n");
}

static void the_functions_in_a_header_are_tried(void **state) {
  (void)state;
  put("old/flat.h", ATEN "inline Tensor flat(Tensor x) { return x.flatten(); }\n");
  put("new/flat.h", STABLE "inline Tensor flat(Tensor x) { return ts::flatten(x); }\n");
  Result result = shell("echo '#include \"flat.h\"' | tee old/a.cpp >new/a.cpp; "
                        "tensormod verify --before old/a.cpp --after new/a.cpp");
  assert_status(result, 0);
  assert_contains(result.out, "flat.h:9: flat: same on");
}

static void a_port_goes_on_where_another_stopped(void **state) {
  (void)state;
  put("done.cpp", STABLE "Tensor g(Tensor x) { return x; }\n");
  put("aten.cpp", ATEN "Tensor f(Tensor x) { TORCH_CHECK(x.dim(), \"no rank\"); return x; }\n");
  put("stable.cpp",
      STABLE "Tensor f(Tensor x) { STD_TORCH_CHECK(x.dim(), \"no rank\"); return x; }\n");
  assert_status(shell(VERIFY " done.cpp"), 0);
}

static void bindings_that_are_not_run_are_inconclusive(void **state) {
  (void)state;
  put("aten.cpp", ATEN "Tensor f(Tensor x, float by) { return x.fill_(by); }\n"
                       "TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl(\"f\", &f); }\n");
  put("stable.cpp",
      STABLE "Tensor f(Tensor x, float by) { return ts::fill_(x, by); }\n"
             "STABLE_TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl(\"f\", TORCH_BOX(&f)); }\n");
  assert_contains(shell(VERIFY).out, "f: inconclusive: TORCH_BOX needs");
  Result result =
      shell("sed -i '$c PYBIND11_MODULE(demo, m) { m.def(\"f\", &f); }' *.cpp && " VERIFY);
  assert_status(result, 2);
  assert_contains(result.out, "cannot pass a stable tensor");
}

static void unqualified_calls_must_be_reached(void **state) {
  (void)state;
  const char *code = "Tensor f(Tensor x) { return empty_like(x); }\n"
                     "Tensor g(Tensor x) { if (x.dim() > 9) return full({1}, 7); return x; }\n";
  put("aten.cpp", TEXT("#include <ATen/ATen.h>\nusing namespace at;\n%s"
                       "void h(Tensor x, Tensor y) {\n"
                       "TensorArg a{x, \"x\", 1}, b{y, \"y\", 2}; CheckedFrom from = \"h\"; "
                       "checkAllSameType(from, {a, b}); }\n",
                       code));
  put("stable.cpp", TEXT("#include <torch/csrc/stable/ops.h>\nusing namespace torch::stable;\n%s"
                         "void h(Tensor x, Tensor y) {\n"
                         "STD_TORCH_CHECK(x.device() == y.device(), \"two devices\");\n"
                         "STD_TORCH_CHECK(x.scalar_type() == y.scalar_type(), \"two dtypes\"); }\n",
                         code));
  Result result = shell(VERIFY);
  assert_contains(result.out, "f: same on");
  assert_contains(result.out, "g: inconclusive: no accepted input reached");
  assert_contains(result.out, "h: same on");
}

// The versions disagree only where both read beyond their own copy, or beyond a vector.
static void reading_beyond_a_temporary_is_no_difference(void **state) {
  (void)state;
  const char *code = "// verify: x = double[4]; row = 0..4\n"
                     "double pick(Tensor x, int64_t row) {\n"
                     "  Tensor copy = %s;\n"
                     "  return copy.mutable_data_ptr<double>()[row] * 0 + row / 4 * sizeof x;\n"
                     "}\n"
                     "int64_t third(Tensor x, std::vector<int64_t> all) {\n"
                     "  all.reserve(3);\n"
                     "  return all[2] * 0 + (all.size() < 3) * sizeof x;\n"
                     "}\n";
  put("aten.cpp", TEXT(ATEN "%s", TEXT(code, "x.contiguous().clone()")));
  put("stable.cpp", TEXT(STABLE "%s", TEXT(code, "ts::clone(ts::contiguous(x))")));
  Result result = shell(VERIFY);
  assert_contains(result.out, "pick: same on");
  assert_contains(result.out, "third: same on");
}

static void layouts_of_stable_code_are_tried(void **state) {
  (void)state;
  put("stable.cpp", TEXT("%sdouble last(Tensor x) { return x.numel() ? "
                         "x.const_data_ptr<double>()[x.numel() - 1] : 0; }\n",
                         stable));
  Result result = shell("tensormod verify --layouts stable.cpp");
  assert_contains(result.out, "last: differs");
  assert_contains(result.out, "shift: same on");
}

static void stable_kernels_are_emulated(void **state) {
  (void)state;
  put("copy.cu", STABLE
      "__global__ void copy(const float *from, float *to) { to[blockIdx.x] = from[blockIdx.x]; }\n"
      "Tensor packed(Tensor x) {\n"
      "  ts::accelerator::DeviceGuard guard(x.get_device_index());\n"
      "  void *stream;\n"
      "  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(x.get_device_index(), "
      "&stream));\n"
      "  Tensor y = ts::new_empty(x, x.sizes());\n"
      "  copy<<<x.numel(), 1, 0, static_cast<cudaStream_t>(stream)>>>(\n"
      "      x.const_data_ptr<float>(), y.mutable_data_ptr<float>());\n"
      "  STD_CUDA_KERNEL_LAUNCH_CHECK();\n"
      "  return y;\n"
      "}\n");
  assert_contains(shell("tensormod verify --layouts copy.cu").out,
                  "packed: differs: the result has other values");
}

int main(int count, char **words) {
  if (count > 1 && strcmp(words[1], TM_CLANG_WORKER_COMMAND) == 0) return tm_clang_worker_main();
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_faithful_port_is_the_same),
      SCRATCH_TEST(traps_differ),
      SCRATCH_TEST(traps_differ_on_the_real_library),
      SCRATCH_TEST(registrations_are_compared_by_what_they_say),
      SCRATCH_TEST(a_module_is_ported_on_the_real_library),
      SCRATCH_TEST(a_port_is_verified_in_memory),
      SCRATCH_TEST(new_headers_are_observed),
      SCRATCH_TEST(a_port_brings_no_unseen_macro_or_overload),
      SCRATCH_TEST(a_lost_math_header_differs),
      SCRATCH_TEST(a_default_option_may_be_dropped),
      SCRATCH_TEST(complex_types_may_be_listed),
      SCRATCH_TEST(reading_beyond_an_array_is_no_difference),
      SCRATCH_TEST(a_stored_checksum_still_fits),
      SCRATCH_TEST(the_functions_in_a_header_are_tried),
      SCRATCH_TEST(a_port_goes_on_where_another_stopped),
      SCRATCH_TEST(bindings_that_are_not_run_are_inconclusive),
      SCRATCH_TEST(unqualified_calls_must_be_reached),
      SCRATCH_TEST(reading_beyond_a_temporary_is_no_difference),
      SCRATCH_TEST(layouts_of_stable_code_are_tried),
      SCRATCH_TEST(stable_kernels_are_emulated),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

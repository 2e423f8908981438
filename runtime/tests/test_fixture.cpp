// What the fixture headers add to the C library: spellings, macros, exceptions and registries.
#include <ATen/AccumulateType.h>
#include <caffe2/core/operator.h>
#include <caffe2/utils/math.h>
#include <torch/extension.h>

#include "support.h"
#undef fail // cmocka's, which hides tmr::fail.

// Only declared: a module definition must not need its functions to be linked.
at::Tensor defined_elsewhere(const at::Tensor &x);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.doc() = "An extension";
  m.def("f", &defined_elsewhere, py::arg("x") = 1, py::call_guard<py::gil_scoped_release>());
}
TORCH_LIBRARY(example, m) { m.def("f(Tensor x) -> Tensor"); }
TORCH_LIBRARY_IMPL(example, CPU, m) { m.impl("f", TORCH_FN(defined_elsewhere)); }

namespace caffe2 {
namespace {

template <class Context> class ScaleOp final : public Operator<Context> {
public:
  USE_OPERATOR_CONTEXT_FUNCTIONS;
  ScaleOp(const OperatorDef &def, Workspace *workspace)
      : Operator<Context>(def, workspace), OP_SINGLE_ARG(float, "by", by_, 1) {}

  bool RunOnDevice() override { return DispatchHelper<TensorTypes<float>>::call(this, Input(0)); }

  template <class T> bool DoRunWithType() {
    const auto &X = Input(0);
    auto *Y = Output(0);
    CAFFE_ENFORCE_EQ(Y == &X, IsInputOutputAlias(0, 0));
    Y->ResizeLike(X);
    math::Scale<float, T, Context>(X.numel(), by_, X.template data<T>(),
                                   Y->template mutable_data<T>(), &context_);
    return true;
  }

private:
  float by_;
};

REGISTER_CPU_OPERATOR(Scale, ScaleOp<CPUContext>);
REGISTER_CPU_OPERATOR(ScaleApart, ScaleOp<CPUContext>);
OPERATOR_SCHEMA(Scale).NumInputs(1).NumOutputs(1).AllowInplace({{0, 0}}).SetDoc("Multiplies.");
OPERATOR_SCHEMA(ScaleApart).NumInputs(1).NumOutputs(1);

} // namespace
} // namespace caffe2

namespace {

template <class Exception, class Call> void assert_throws(const char *words, Call call) {
  std::string message = "nothing was thrown";
  try {
    call();
  } catch (const Exception &error) {
    message = error.what();
  }
  if (message.find(words) == std::string::npos) assert_string_equal(message.c_str(), words);
}
#define THROWS(words, ...) assert_throws<c10::Error>(words, [&] { __VA_ARGS__; })

void errors_become_exceptions(void **) {
  at::Tensor x = at::zeros({2, 3});
  THROWS("not compatible", x.t().view(6));
  THROWS("found Float", x.data_ptr<double>());
  THROWS("size [2, 3] of Float", TORCH_CHECK(x.dim() == 1, "size ", x.sizes(), " of ", x.dtype()));
  THROWS("x.is_cuda()", AT_ASSERT(x.is_cuda()));
  THROWS("undefined", at::Tensor().clone());
  THROWS("expected 1 dims", x.accessor<float, 1>());
  assert_throws<tmr::Fault>("not modelled", [&] { x.to_sparse().exp(); });
}

void old_and_new_spellings_dispatch(void **) {
  at::Tensor x = torch::arange(6, torch::kFloat16).view({2, 3}).t();
  at::Tensor y = at::empty_like(x, LEGACY_CONTIGUOUS_MEMORY_FORMAT);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.type(), "twice", [&] {
    static_assert(sizeof(at::acc_type<scalar_t, true>) >= sizeof(float));
    auto in = x.packed_accessor32<scalar_t, 2, at::RestrictPtrTraits>();
    for (const auto i : c10::irange(x.numel())) y.data<scalar_t>()[i] = in[i / 2][i % 2] * 2;
  });
  assert_true(y.equal(x + x));
  THROWS("\"f\" not implemented for 'Half'", AT_DISPATCH_ALL_TYPES(x.scalar_type(), "f", [] {}));
}

void options_carry_what_was_set(void **) {
  at::Tensor x = at::empty({2, 3, 4, 5}, at::MemoryFormat::ChannelsLast);
  assert_false(x.options().has_memory_format());
  assert_true(x.options().memory_format(at::MemoryFormat::Preserve).has_memory_format());
  assert_true(at::empty(x.sizes(), x.type()).is_contiguous());
  assert_true(at::zeros_like(x, at::kLong).strides() == x.strides());
  THROWS("both", at::ones_like(x, at::MemoryFormat::Contiguous, at::MemoryFormat::Contiguous));
  assert_true(torch::ones_like(x, torch::requires_grad()).requires_grad());
  at::Tensor tracked = torch::ones({2, 2}, torch::requires_grad()), written = at::zeros({2, 2, 2});
  written[0].copy_(tracked);
  for (const at::Tensor &result : {written, tracked.sum(), tracked.mm(tracked), tracked.softmax(0),
                                   at::cat({tracked, tracked})})
    assert_true(result.requires_grad() && !result.detach().requires_grad());
  {
    at::NoGradGuard guard;
    assert_false((tracked * 2).requires_grad());
  }
  THROWS("requires_grad", at::ones_like(x, at::requires_grad()));
  assert_true(at::Device("cuda:1") == at::Device(at::kCUDA, 1));
  THROWS("device", at::Device("gpu"));
}

void indexed_assignment_writes_elements(void **) {
  at::Tensor x = torch::tensor({{1, 2}, {3, 4}});
  x[0] = x[1];
  x[1][1] = 9;
  assert_string_equal(c10::str(x).c_str(), " 3 4\n 3 9\n[ CPULongType{2,2} ]");
}

void operators_are_listed_and_run_by_name(void **) {
  using namespace caffe2;
  assert_true(CPUOperatorRegistry()->Keys() == vector<string>({"Scale", "ScaleApart"}));
  Workspace workspace;
  BlobSetTensor(workspace.CreateBlob("x"), Tensor(at::full({2}, 3.0)));
  auto run = [&](const char *type, const char *input, const char *output) {
    assert_true(workspace.RunOperatorOnce(
        CreateOperatorDef(type, "", {input}, {output}, {MakeArgument("by", 2.0F)})));
    return BlobGetTensor(*workspace.GetBlob(output), CPU).data<float>();
  };
  const float *x = workspace.GetBlob("x")->Get<Tensor>().data<float>();
  assert_ptr_equal(run("Scale", "x", "x"), x);
  assert_true(run("ScaleApart", "x", "y")[1] == 12);
  THROWS("schema", run("ScaleApart", "x", "x"));
  THROWS("no operator", run("Other", "x", "y"));
  THROWS("does not exist", run("Scale", "absent", "y"));
  BlobGetMutableTensor(workspace.GetBlob("x"), {2}, at::dtype<int>());
  assert_throws<EnforceNotMet>("Unsupported type", [&] { run("Scale", "x", "y"); });
}

// The cases in which Output(i) with a resize is not Output(i, sizes, options).
void caffe2_allocates_lazily(void **) {
  using namespace caffe2;
  Workspace workspace;
  Blob *blob = workspace.CreateBlob("y");
  Tensor *y = BlobGetMutableTensor(blob, CPU);
  y->Resize(2, 3);
  assert_false(y->dtype_initialized());
  THROWS("not allocated", y->data<float>());
  void *memory = y->mutable_data<float>();
  assert_ptr_equal(BlobGetMutableTensor(blob, {5}, at::dtype<int>())->raw_data(), memory);
  THROWS("type mismatch", y->data<float>());
  y->Resize(vector<int>{7});
  THROWS("not allocated", y->data<int>());
  THROWS("contiguous", y->ResizeLike(Tensor(at::zeros({2, 3}).t())));
  THROWS("device", ReinitializeTensor(y, {1}, at::dtype<int>()));
}

void caffe2_math_multiplies(void **) {
  caffe2::CPUContext context;
  const float a[] = {1, 2, 3, 4, 5, 6}, x[] = {1, 10};
  float y[] = {1, 1, 1};
  caffe2::math::Gemv<float>(CblasTrans, 2, 3, 1, a, x, 2, y, &context);
  assert_true(y[0] == 43 && y[2] == 65);
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(errors_become_exceptions),
      TEST(old_and_new_spellings_dispatch),
      TEST(options_carry_what_was_set),
      TEST(indexed_assignment_writes_elements),
      TEST(operators_are_listed_and_run_by_name),
      TEST(caffe2_allocates_lazily),
      TEST(caffe2_math_multiplies),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

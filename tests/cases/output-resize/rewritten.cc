#include "caffe2/core/operator.h"

namespace caffe2 {

template <typename T, class Context>
class Shapes : public Operator<Context> {
  bool Moves() {
    auto& X = Input(0);
    auto* Y = Output(0);
    CAFFE_ENFORCE_EQ(X.dim(), 2);
    Y->ResizeLike(X); // <- safe
    math::Neg(X.numel(), X.template data<T>(), Y->template mutable_data<T>());
    return true;
  }

  bool QualifiedAndPointer(const Tensor* source) {
    Tensor* out = Operator<Context>::Output(1); // the second
    out->ResizeLike(*source); // <- safe
    return use(out->template mutable_data<std::complex<T>>());
  }

  bool Guarded() {
    const auto& X = Input(0);
    auto* Y = this->Output(0);
    if (Y != &X) {
      // Not in place.
      Y->ResizeLike(X); // <- safe
    }
    return use(Y->template mutable_data<T>());
  }

  bool OnlyAllocated() {
    auto* Y = Output(0);
    Y->ResizeLike(Input(0)); // <- safe
    Y->template mutable_data<T>();
    Output(1)->Resize(); // <- safe
    return use(Output(1)->template mutable_data<int>());
  }

  bool EachBranchDeclares(int n) {
    auto* Y = Output(0);
    if (n == 0) {
      Y->Resize(0); // <- safe
      Y->template mutable_data<int>();
      return true;
    }
    Y->Resize(n, 2); // <- safe
    use(Y->template mutable_data<T>());
    Y->Resize(1);
    return true;
  }

  bool BranchesJoin(int n) {
    auto* Y = Output(0);
    if (n) Y->Resize(n); // <- safe
    else Y->Resize(1, 1); // <- safe
    return use(Y->template mutable_data<T>());
  }

  bool Sizes(const std::vector<int>& small, std::vector<int64_t> wide, size_t count) {
    auto* A = Output(0);
    auto* B = Output(1);
    auto* C = Output(2);
    auto* D = Output(3);
    auto* E = OperatorBase::Output<Tensor>(4, CPU);
    A->Resize(small); // <- safe
    B->Resize(wide); // <- safe
    C->Resize(count, wide.size(), Input(0).dim32(0)); // <- safe
    D->Resize(shape_); // <- safe
    E->Resize(vector<int>{1, 2}); // <- safe
    return use(A->template mutable_data<T>(), B->template mutable_data<T>(), C->template mutable_data<T>(),
               D->template mutable_data<T>(), E->template mutable_data<T>());
  }

  bool InMacro() {
#define READ_OUTPUT(INDEX, name)              \
  auto name##_out = Output(OUTPUT_##INDEX);   \
  name##_out->ResizeLike(name##_in); /* <- safe */ \
  name##_data = name##_out->template mutable_data<T>();
    READ_OUTPUT(MOMENT, moment)
    return true;
  }

  bool NotOutputs(Context* context) {
    scratch_.Resize(3);
    auto* out = context->Output(0);
    out->Resize(3);
    auto* sized = Output(0, {1}, at::dtype<T>());
    sized->Resize(3);
    return true;
  }

  std::vector<int> shape_;
};

class NeverInPlace : public Operator<CPUContext> {
  bool RunOnDevice() override {
    auto& X = Input(0);
    auto* Y = Output(0);
    Y->Resize(2 * X.numel()); // <- safe
    const int* x = X.data<int>();
    return use(x, Y->mutable_data<float>());
  }
};
REGISTER_CPU_OPERATOR(Widen, NeverInPlace);
OPERATOR_SCHEMA(Widen).NumInputs(2).NumOutputs(1).AllowInplace({{1, 0}});

} // namespace caffe2

bool ByReference::RunOnDevice() {
  auto& Y = *this->Output(0);
  Y.Resize(1); // <- safe
  return use(Y.mutable_data<float>());
}

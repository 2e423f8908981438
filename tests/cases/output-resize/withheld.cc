#include "caffe2/core/operator.h"

namespace caffe2 {

class Differs : public Operator<CPUContext> {
  bool InputOfAnotherType() {
    auto& X = Input(0);
    auto* Y = Output(0);
    Y->ResizeLike(X); // <- unsafe: already be retyped
    const int* x = X.data<int>();
    return use(x, Y->mutable_data<float>());
  }

  bool InputAskedItsType() {
    auto* Y = Output(0);
    Y->ResizeLike(Input(0)); // <- unsafe: already be retyped
    bool is_int = Input(0).IsType<int>();
    return use(is_int, Y->mutable_data<float>());
  }

  bool InputReadThroughPointer() {
    const int* x = Input(0).data<int>();
    auto* Y = Output(0);
    Y->ResizeLike(Input(0)); // <- unsafe: already be retyped
    int first = x[0];
    return use(first, Y->mutable_data<double>());
  }

  bool Grows() {
    auto& X = Input(0);
    auto* Y = Output(0);
    Y->Resize(2 * X.numel()); // <- unsafe: already be reallocated
    const float* x = X.data<float>();
    return use(x, Y->mutable_data<float>());
  }

  bool ReturnsBeforeAllocation(int n) {
    auto* Y = Output(0);
    Y->Resize(n); // <- unsafe: does not reach `mutable_data`
    if (n == 0) return true;
    return use(Y->mutable_data<float>());
  }

  bool AllocatesInLoop(int n) {
    auto* Y = Output(0);
    Y->Resize(n); // <- unsafe: does not reach `mutable_data`
    for (int i = 0; i < n; i++) Y->mutable_data<float>()[i] = 0;
    return true;
  }

  bool TwoTypes(bool wide) {
    auto* Y = Output(0);
    Y->Resize(1); // <- unsafe: different types
    if (wide) use(Y->mutable_data<double>());
    else use(Y->mutable_data<float>());
    return true;
  }

  bool FirstRunTest() {
    auto* Y = Output(0);
    bool is_first = Y->numel() <= 0;
    Y->Resize(4); // <- unsafe: used before it is resized
    return use(is_first, Y->mutable_data<float>());
  }

  bool Conditional(bool wanted) {
    auto* Y = Output(0);
    if (wanted) {
      Y->Resize(4); // <- unsafe: does not reach the resize
      use(Y->mutable_data<float>());
    }
    return true;
  }

  bool ExitBeforeResize(int n) {
    auto* Y = Output(0);
    if (n < 0) return true;
    Y->Resize(n); // <- unsafe: does not reach the resize
    return use(Y->mutable_data<float>());
  }

  bool NotContiguous(at::Tensor matrix) {
    Tensor X(matrix.t());
    auto* Y = Output(0);
    Y->ResizeLike(X); // <- unsafe: not contiguous
    return use(Y->mutable_data<float>());
  }

  bool OnAnotherDevice() {
    auto* Y = Output(0, CUDA);
    Y->Resize(1); // <- unsafe: device index
    return use(Y->mutable_data<float>());
  }

  bool HandedOverUntyped() {
    auto* Y = Output(0);
    Y->Resize(1); // <- unsafe: before `mutable_data` gives it a type
    prepare(Y);
    return use(Y->mutable_data<float>());
  }

  bool UnknownSizes() {
    auto* Y = Output(0);
    Y->Resize(infer_shape()); // <- unsafe: is not known
    return use(Y->mutable_data<float>());
  }

  bool Raw() {
    auto* Y = Output(0);
    Y->Resize(1); // <- unsafe: raw_mutable_data
    return use(Y->raw_mutable_data(meta_));
  }

  bool NoType() {
    auto* Y = Output(0);
    Y->Resize(1); // <- none: gives the element type
    return true;
  }

  bool TypeDeclaredLater() {
    auto* Y = Output(0);
    Y->Resize(1); // <- none: declared after
    using Element = float;
    return use(Y->mutable_data<Element>());
  }

  bool IndexChanges(int i) {
    auto* Y = Output(i);
    i++;
    Y->Resize(1); // <- none: index changes
    return use(Y->mutable_data<float>());
  }
};

} // namespace caffe2

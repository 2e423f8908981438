#include "caffe2/core/operator.h"

namespace caffe2 {

class HalveOp final : public Operator<CPUContext> {
 public:
  using Operator<CPUContext>::Operator;

  bool RunOnDevice() override {
    const auto& X = Input(0);
    auto* Y = Output(0);
    const float* x = X.data<float>();
    Y->ResizeLike(X);
    float* y = Y->mutable_data<float>();
    for (int64_t i = 0; i < X.numel(); ++i) {
      y[i] = x[i] / 2;
    }
    return true;
  }
};

REGISTER_CPU_OPERATOR(Halve, HalveOp);
OPERATOR_SCHEMA(Halve).NumInputs(1).NumOutputs(1).AllowInplace({{0, 0}});

} // namespace caffe2

#include "caffe2/core/operator.h"

namespace caffe2 {

class Pad final : public Operator<CPUContext> {
  bool RunOnDevice() override {
    const auto& X = Input(0);
    auto* Y = Output(0);
    Y->Resize(X.dims()); // <- safe: dims
    CAFFE_ENFORCE_EQ(Input(1).ndim(), 1); // <- safe: ndim
    Copy(Y->size(), X.data<float>()); // <- safe: size
    Copy(scratch_.size(), X.size(0)); // <- safe
    for (const auto& shape : shapes_) Log(shape.dims(), shape.size());
    {
      std::vector<int> X;
      Log(X.size());
    }
    auto& names = OperatorBase::Input<std::vector<std::string>>(2);
    auto sizes = Input(0).sizes();
    return names.size() + sizes.size() + X.sizes().size() > 0;
  }
  Tensor scratch_{CPU};
};

int64_t Count(const Tensor& tensor, const TensorShape& shape) {
  return tensor.size() + shape.dims().size(); // <- safe
}

} // namespace caffe2

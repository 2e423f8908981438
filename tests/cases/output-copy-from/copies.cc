#include "caffe2/core/operator.h"

namespace caffe2 {

bool Direct::RunOnDevice() {
  Output(0)->CopyFrom(Input(0)); // <- safe
  this->Output(1)->CopyFrom(*saved_, true /*async*/); // <- safe
  OperatorBase::Output<Tensor>(2, CPU)->CopyFrom( // <- safe
      Input(2), &context_);
  Output(3)->CopyFrom(NextBatch()); // <- unsafe: twice
  OperatorBase::Output<Tensor>(4, CUDA)->CopyFrom(Input(4)); // <- unsafe: device index
  return true;
}

bool Moved::RunOnDevice() {
  const auto& X = Input(0);
  auto* Y = Output(0);
  auto* Z = Output(1);
  CAFFE_ENFORCE_GT(X.dim(), 0);
  Y->CopyFrom(X); // <- safe
  Z->CopyFrom(X); // <- safe
  Z->Reshape(shape_);
  return true;
}

bool Guarded::RunOnDevice() {
  const auto& in = Input(0);
  auto* out = Output(0);
  if (out != &in) {
    out->CopyFrom(in, true); // <- safe
  }
  return true;
}

bool Branches::RunOnDevice() {
  auto* Y = Output(0);
  if (InputSize() == 1) {
    Y->CopyFrom(Input(0)); // <- safe
    return true;
  }
  if (pass_) Y->CopyFrom(Input(1)); // <- safe
  Finish(Y);
  return true;
}

bool Withheld::RunOnDevice() {
  auto* Y = Output(0);
  if (pass_) Y->CopyFrom(Input(0)); // <- unsafe: unused
  int i = 1;
  auto* Z = Output(i);
  i++;
  Z->CopyFrom(Input(i)); // <- none: index changes
  return true;
}

bool Spared::RunOnDevice() {
  auto* sized = Output(0, Input(0).sizes(), at::dtype<float>());
  sized->CopyFrom(Input(0));
  def_.mutable_device_option()->CopyFrom(option_);
  auto* proto = OperatorBase::Output<TensorProto>(1);
  proto->CopyFrom(other_);
  graph->Output(0)->CopyFrom(Input(0));
  scratch_.CopyFrom(*Output(2));
  return true;
}

} // namespace caffe2

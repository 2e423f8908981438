#include "caffe2/core/operator.h"

namespace caffe2 {

bool Compared::RunOnDevice() {
  const auto& X = Input(0);
  const auto& W = Input(WEIGHT);
  auto* Y = Output(1, X.sizes(), at::dtype<float>());
  if (Y != &X) Copy(X, Y); // <- safe
  bool in_place = &W == Y; // <- safe
  CAFFE_ENFORCE_NE( // <- safe
      &W,
      Y,
      "the weights cannot be updated in place");
  CAFFE_ENFORCE_EQ(Y, &Input(2)); // <- safe
  CAFFE_ENFORCE((void*)&X == (void*)Y); // <- safe
  for (int i = 1; i < InputSize(); ++i) {
    const auto& next = Input(i);
    CAFFE_ENFORCE_NE(&next, Y, "input ", i); // <- safe
    Add(next, Y);
  }
  return in_place && W.numel() > 0;
}

bool Direct::RunOnDevice() {
  CAFFE_ENFORCE_EQ(&Input(0), Output(0), "must run in place"); // <- safe
  return &this->Input(1) == this->Output(1); // <- unsafe: may hold no tensor
}

bool Withheld::RunOnDevice() {
  int i = 0;
  const auto& X = Input(i);
  auto* Y = Output(0);
  for (int step = 0; step < 2; step++) {
    if (Y == &X) Fill(X, Y); // <- none: index may have changed
    i++;
  }
  auto* Z = Output(1);
  const auto& W = Input(1);
  CAFFE_ENFORCE(Z != &Input(0)); // <- unsafe: output's variable
  return Y == &W; // <- unsafe: input's variable
}

bool Spared::RunOnDevice() {
  const auto& X = Input(0);
  auto copy = Input(1);
  auto* Y = Output(0);
  auto* Z = Output(1);
  CAFFE_ENFORCE_NE(&X, &Input(1));
  CAFFE_ENFORCE_NE(Y, Z);
  CAFFE_ENFORCE_NE(Y, &scratch_);
  CAFFE_ENFORCE_NE(Y, &copy);
  CAFFE_ENFORCE_NE(Y->raw_data(), X.raw_data());
  Z = &scratch_;
  return Z == &X;
}

} // namespace caffe2

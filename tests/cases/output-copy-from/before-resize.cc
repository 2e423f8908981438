// flags: --select output-resize,output-alias-check
namespace caffe2 {

bool Total::RunOnDevice() {
  auto& first = Input(0);
  auto* sum = Output(0);
  if (InputSize() == 1) {
    sum->CopyFrom(first, true); // <- safe
    return true;
  }
  sum->ResizeLike(first); // <- unsafe: used before
  Add(sum->mutable_data<float>());
  return true;
}

bool Blend::RunOnDevice() {
  const auto& X = Input(0);
  auto* Y = Output(0);
  if (Y != &X) {
    Y->ResizeLike(X); // <- safe
  }
  float* y = Y->mutable_data<float>();
  if (Y != &X) Copy(X, y); // <- safe
  return true;
}

} // namespace caffe2

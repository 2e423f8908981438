namespace caffe2 {

bool Shared::RunOnDevice() {
  auto* Y = Output(0);
  if (Y != &Input(0)) Fill(Y); // <- unsafe: exported to c10
  return true;
}

} // namespace caffe2

C10_EXPORT_CAFFE2_OP_TO_C10_CPU(Shared, "_caffe2::Shared(Tensor x) -> Tensor", caffe2::Shared)

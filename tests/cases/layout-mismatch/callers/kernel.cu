at::Tensor guarded_cuda(at::Tensor x) {
  auto y = at::empty_like(x);
  external(y.data_ptr(), y.sizes());
  return y;
}

at::Tensor unguarded_cuda(at::Tensor x) {
  auto y = at::empty_like(x); // <- unsafe
  external(y.data_ptr(), y.sizes());
  return y;
}

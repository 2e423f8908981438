namespace grid {
struct Tensor {
  template <class T> T *data();
  Tensor contiguous();
};
struct Holder {
  at::Tensor kept;
  void lazyInitCUDA();
};
} // namespace grid

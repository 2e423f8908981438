#include <torch/extension.h>

#define CHECK_DENSE(x) TORCH_CHECK(x.is_contiguous(), #x " must be contiguous")
#define CHECK_ARGUMENT(x) \
  TORCH_CHECK(x.is_cuda()); \
  CHECK_DENSE(x)

static void fill(at::Tensor &out) { launch(out.data_ptr<float>()); }

at::Tensor nothing_known(at::Tensor x) { return at::zeros_like(x); } // <- if-strided

at::Tensor checked_by_macro(at::Tensor x) {
  CHECK_ARGUMENT(x); // PyTorch 1.13 calls a sparse tensor contiguous
  return at::zeros_like(x); // <- if-strided
}

at::Tensor used_by_helper(at::Tensor x) {
  auto y = at::zeros_like(x); // <- safe
  fill(y);
  return y;
}

at::Tensor from_factory(at::Tensor x, at::TensorOptions options) {
  at::zeros_like(at::ones({3}, at::kFloat).exp() * 2); // <- safe
  at::zeros_like(at::ones({3}, x.options()));          // <- if-strided
  at::zeros_like(at::ones({3}, options));              // <- if-strided
  return at::zeros_like(at::ones({3}) * x);            // <- if-strided
}

at::Tensor other_branch(at::Tensor x) {
  if (x.is_cuda()) {
    launch(x.data_ptr());
  } else {
    return at::zeros_like(x); // <- if-strided
  }
  return at::ones_like(x); // <- safe
}

at::Tensor early_exit(at::Tensor x) {
  if (x.numel() == 0) return at::empty_like(x); // <- if-strided
  return x.contiguous();
}

at::Tensor rebound(at::Tensor x, at::Tensor other) {
  x = x.contiguous();
  x = other;
  return at::zeros_like(x); // <- if-strided
}

at::Tensor rebound_in_loop(at::Tensor other) {
  auto x = at::ones({3});
  for (int i = 0; i < 2; i++) {
    keep(at::zeros_like(x)); // <- if-strided
    x = other;
  }
  return x;
}

at::Tensor only_tested(at::Tensor x) {
  if (x.is_contiguous()) return at::ones_like(x); // <- if-strided
  return at::zeros_like(x);                       // <- if-strided
}

at::Tensor both_kinds(at::Tensor x) {
  auto y = at::zeros_like(x); // <- unsafe: sparse
  if (x.is_sparse()) return y;
  launch(y.data_ptr());
  return at::empty_like(x); // <- safe
}

at::Tensor makes_one(at::Tensor x) {
  x = x.contiguous();
  keep(at::zeros_like(x, x.options().layout(at::kSparse))); // <- unsafe: layout
  return at::zeros_like(x.to_sparse());                     // <- unsafe: sparse
}

at::Tensor sparse_in_name_only(at::Tensor x, at::Tensor y) {
  auto certain = at::zeros_like(x); // <- safe
  auto maybe = at::zeros_like(y);   // <- unsafe: sparse
  launch(certain.data_ptr());
  if (maybe.is_sparse()) maybe = maybe.to_dense();
  launch(maybe.data_ptr());
  return certain;
}

#define LAUNCH(type) launch_for_coordinates((type *)out.data_ptr())

void reached_by_macro_or_index(std::vector<at::Tensor> inputs) {
  auto out = at::empty_like(inputs[0]); // <- safe
  LAUNCH(float);
  launch(inputs[1].data_ptr());
  keep(at::empty_like(inputs[1])); // <- if-strided
  inputs[1] = other();
  keep(at::empty_like(inputs[1])); // <- if-strided
}

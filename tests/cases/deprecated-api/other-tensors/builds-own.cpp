#include <ATen/ATen.h>

#include "grid.h"

using namespace grid;

float *own(Tensor &x) { return x.data<float>(); }
float *packed(Tensor &x) { return x.contiguous().data<float>(); } // <- unsafe: not certain
void start(Holder &holder) { holder.lazyInitCUDA(); }

float *bound(at::Tensor x, std::pair<grid::Tensor, int> pair, grid::Tensor other) {
  {
    auto [x, n] = pair;
    x.data<float>(); // <- unsafe: not certain
  }
  {
    auto &[n, x] = *new std::pair<int, grid::Tensor>;
    x.data<float>(); // <- unsafe: not certain
  }
  {
    grid::Tensor first, x;
    x.data<float>();
  }
  {
    decltype(other) x;
    x.data<float>(); // <- unsafe: not certain
  }
  [x = other]() mutable { x.data<float>(); }();
  [x = x.contiguous()] { x.data<float>(); }(); // <- safe
  return x.data<float>(); // <- safe
}

float *ended(grid::Tensor x, at::Tensor y) {
  if (at::Tensor x = y; x.defined()) {
    x.data<float>(); // <- safe
  }
  return x.data<float>();
}

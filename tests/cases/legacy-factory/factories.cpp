#include <ATen/ATen.h>

void make(at::Tensor x, int64_t rows) {
  auto sums = at::zeros(at::CUDA(at::kFloat), {rows, 2}); // <- unsafe
  auto copy = at::empty(x.type(), x.sizes()); // <- unsafe
  at::ones(at::CPU(at::kLong), /* one */ {1}); // <- none
  auto mask = at::zeros(x.type().toScalarType(at::kByte), {rows}); // <- unsafe
  at::zeros({rows}, x.type());
  other::zeros(x.type(), rows);
}

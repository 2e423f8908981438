#include <ATen/ATen.h>

void make(at::Tensor x, int64_t rows) {
  auto sums = at::zeros(at::CUDA(at::kFloat), {rows, 2}); // <- unsafe
  auto copy = at::empty(x.type(), x.sizes()); // <- unsafe
  at::ones(at::CPU(at::kLong), /* one */ {1}); // <- none
  auto mask = at::zeros(x.type().toScalarType(at::kByte), {rows}); // <- unsafe
  at::zeros({rows}, x.type());
  other::zeros(x.type(), rows);
}

void without_qualifier(at::Tensor x) {
  using namespace at;
  auto counts = zeros(CUDA(kInt), x.sizes()); // <- unsafe
  auto like = zeros(x.sizes(), x.options());
}

void as_methods(at::Tensor x, float *values, Pool pool) {
  auto none = x.type().tensor(); // <- unsafe: method of a type
  auto rows = x.type().toScalarType(at::kLong).tensor({2, 3}); // <- unsafe
  auto columns = x.type().tensor({2, 3}, {1, 2}); // <- unsafe
  auto sums = at::CPU(at::kFloat).zeros({2}); // <- unsafe
  auto shown = at::CUDA(at::kFloat).tensorFromBlob(values, {2, 3}); // <- unsafe
  x.type().tensor(x.storage(), 0, {2}); // <- none
  pool.tensor({2});
}

#include <torch/csrc/stable/ops.h>

namespace ts = torch::stable;
using torch::stable::Tensor;

static void copy_rows(const float *from, float *to, int64_t rows, int64_t width) {
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < width; column++) to[row * width + column] = from[row * width];
}

ts::Tensor keeps_strides(ts::Tensor x) {
  auto packed = ts::contiguous(x);
  auto y = ts::empty_like(x); // <- unsafe: row-major
  copy_rows(packed.const_data_ptr<float>(), y.mutable_data_ptr<float>(), x.size(0), x.size(1));
  return y;
}

Tensor clones(const Tensor &x) {
  auto packed = contiguous(x);
  auto y = clone(x); // <- unsafe: row-major
  copy_rows(packed.const_data_ptr<float>(), y.mutable_data_ptr<float>(), x.size(0), x.size(1));
  return y;
}

Tensor transposes(const Tensor &x) {
  const auto turned = torch::stable::transpose(ts::contiguous(x), 0, 1);
  auto y = torch::stable::new_empty(x, turned.sizes());
  const float *from = turned.const_data_ptr<float>(); // <- unsafe: row-major
  copy_rows(from, y.mutable_data_ptr<float>(), y.size(0), y.size(1));
  return y;
}

void loses_a_write(const float *from, const Tensor &out) {
  auto packed = ts::contiguous(out); // <- unsafe: a copy that is thrown away
  copy_rows(from, packed.mutable_data_ptr<float>(), out.size(0), out.size(1));
}

Tensor checks(const Tensor &x) {
  STD_TORCH_CHECK(x.is_contiguous(), "x must be contiguous");
  auto y = ts::empty_like(x);
  copy_rows(x.const_data_ptr<float>(), y.mutable_data_ptr<float>(), x.size(0), x.size(1));
  return y;
}

// As `tensormod port` spells what has no stable wrapper.
Tensor ported(const Tensor &x) {
  auto y = aten::zeros_like(x); // <- unsafe: row-major
  auto rows = aten::accessor<float, 2>(x);
  copy_rows(aten::contiguous(x).const_data_ptr<float>(), y.mutable_data_ptr<float>(), x.size(0), rows.size(1));
  return y;
}

#include <ATen/ATen.h>

float* chained(at::Tensor& y, int64_t n, int64_t c, int64_t h, int64_t w) {
  if (!y.is_contiguous(at::MemoryFormat::ChannelsLast))
    y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {c * h * w, 1, w * c, c}); // <- if-strided
  return y.data_ptr<float>();
}

void factors(at::Tensor& y, int n, int c, int d, int h, int w) {
  y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {w * (c * h), 1L, c * w, c}); // <- if-strided: quantized or named
  y.resize_({n, 3, h, 2 * w}).as_strided_({n, 3, h, 2 * w}, {6 * h * w, 1, w * 6, 3}); // <- if-strided
  y.resize_({n, c, d, h, w}) // <- if-strided
      // channels first in memory
      .as_strided_({n, c, d, h, w}, {c * d * h * w, 1, h * w * c, w * c, c});
  const int64_t row = static_cast<int64_t>(w) * c;
  y.resize_({n, c, h, w}); // <- if-strided
  y.as_strided_({n, c, h, w}, {h * row, 1, row, c});
}

void interleaved(const at::Tensor& x, at::MemoryFormat format) {
  auto out = at::empty({0}), picks = at::empty({0});
  out.resize_(x.sizes()); // <- safe
  picks.resize_(x.sizes()); // <- safe
  out.unsafeGetTensorImpl()->empty_tensor_restride(format);
  picks.unsafeGetTensorImpl()->empty_tensor_restride(format);
}

void like(at::Tensor& dx, const at::Tensor& x) {
  dx.resize_as_(x); // <- safe
  dx.unsafeGetTensorImpl()->empty_tensor_restride(x.suggest_memory_format());
  dx.resize_as_(x); // <- safe
  dx.unsafeGetTensorImpl()->empty_tensor_restride(at::MemoryFormat::Contiguous);
}

void withheld(at::Tensor& y, at::Tensor& z, const at::Tensor& x, at::MemoryFormat format) {
  y.resize_as_(x); // <- unsafe: reads the tensor
  y.unsafeGetTensorImpl()->empty_tensor_restride(y.suggest_memory_format());
  y.resize_as_(x); // <- unsafe: Preserve
  y.unsafeGetTensorImpl()->empty_tensor_restride(at::MemoryFormat::Preserve);
  y.resize_as_(x); // <- unsafe: effects
  y.unsafeGetTensorImpl()->empty_tensor_restride(next_format());
  y.resize_as_(x); // <- unsafe: between
  report_sizes();
  y.unsafeGetTensorImpl()->empty_tensor_restride(format);
  y.resize_as_(x); // <- none: set after the resize
  auto later = x.suggest_memory_format();
  y.unsafeGetTensorImpl()->empty_tensor_restride(later);
  y.resize_as_(x); // <- unsafe: changes after the resize
  z.resize_as_(x);
  y.unsafeGetTensorImpl()->empty_tensor_restride(z.suggest_memory_format());
}

void quantized(at::Tensor& y, at::MemoryFormat format) {
  TORCH_CHECK(y.is_quantized() && y.is_contiguous());
  y.resize_({1, 2, 3, 4}); // <- unsafe: quantized
  y.unsafeGetTensorImpl()->empty_tensor_restride(format);
}

void spared(at::Tensor& y, at::Tensor& z, int n, int c, int h, int w, at::MemoryFormat format) {
  y.resize_({n, c, h, w});
  z.unsafeGetTensorImpl()->empty_tensor_restride(format);
  y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {c * h * w, h * w, w, 1});
  y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {c * h * w, 1, h * c, c});
  y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {c * h * w, 1, w + c, c});
  y.resize_({n, c, h, w}).as_strided_({n, c, w, h}, {c * h * w, 1, h * c, c});
  y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {c * h * w, 1, w * c, c}, 8);
  y.resize_({n, c, h}).as_strided_({n, c, h}, {c * h, 1, c});
  y.resize_({n, c, h, w});
  y.zero_();
  y.unsafeGetTensorImpl()->empty_tensor_restride(format);
  y.resize_({n, c, h, w});
  if (n > 1) y.unsafeGetTensorImpl()->empty_tensor_restride(format);
  y.resize_({n, c, h, w});
  if (n == 0) return;
  y.unsafeGetTensorImpl()->empty_tensor_restride(format);
  int row = w * c;
  w += 1;
  y.resize_({n, c, h, w}).as_strided_({n, c, h, w}, {h * row, 1, row, c});
}

#include <ATen/ATen.h>

bool asks(const at::Tensor& x, at::TensorOptions given) {
  auto own = x.options().dtype(at::kHalf);
  auto set = x.options().memory_format(at::MemoryFormat::ChannelsLast);
  return x.options().has_memory_format() || // <- none: always false
         own.has_memory_format() || // <- none
         given.has_memory_format() || set.has_memory_format();
}

void preserve(at::Tensor& x, const at::Tensor& y) {
  x.resize_({2, 3}, at::MemoryFormat::Preserve); // <- none: throws on Preserve
  at::empty({2}, x.options(), c10::MemoryFormat::Preserve); // <- none
  at::empty({2}, x.options().memory_format(at::MemoryFormat::Preserve).dtype(at::kInt)); // <- none
  y.contiguous(at::MemoryFormat::Preserve); // <- none: contiguous already
  x.resize_as_(y, at::MemoryFormat::Preserve);
  at::empty_like(y, at::MemoryFormat::Preserve);
  at::empty({2}, x.options(), pick(at::MemoryFormat::Preserve));
}

void twice(const at::Tensor& x, at::MemoryFormat format, c10::optional<at::MemoryFormat> maybe) {
  auto options = x.options().memory_format(format);
  at::empty_like(x, options, at::MemoryFormat::Contiguous); // <- none: twice
  at::zeros_like(x, at::MemoryFormat::Preserve, at::MemoryFormat::Preserve); // <- none: twice
  at::empty_like(x, x.options(), at::MemoryFormat::Contiguous);
  at::empty_like(x, x.options().memory_format(maybe), at::MemoryFormat::Contiguous);
  at::empty_like(x, options.memory_format(c10::nullopt), at::MemoryFormat::Contiguous);
  at::empty_like(x, options.memory_format(at::MemoryFormat::Contiguous));
}

void ranks(at::Tensor x, at::Tensor y, at::Tensor z, int64_t n) {
  at::empty({n, 3, 8}, x.options(), at::MemoryFormat::ChannelsLast); // <- none: of rank 3
  at::empty({n, 3, 8, 8}, x.options(), at::MemoryFormat::ChannelsLast3d); // <- none: rank 5
  at::empty({n, 3, 8, 8}, x.options(), at::MemoryFormat::ChannelsLast);
  auto flat = x.view({n, -1});
  flat.contiguous(at::MemoryFormat::ChannelsLast); // <- none: of rank 2
  flat.is_contiguous(at::MemoryFormat::ChannelsLast);
  TORCH_CHECK(y.dim() == 5, "a volume");
  y.clone(at::MemoryFormat::ChannelsLast); // <- none: of rank 5
  if (z.dim() == 3) {
    z = z.unsqueeze(0);
    z.contiguous(at::MemoryFormat::ChannelsLast);
  }
  if (x.dim() == 3) return;
  x.contiguous(at::MemoryFormat::ChannelsLast);
  auto grown = at::empty({0});
  at::add_out(grown, x, x);
  grown.contiguous(at::MemoryFormat::ChannelsLast);
}

at::Tensor sparse(const at::Tensor& x) {
  if (x.is_sparse()) {
    return x.clone(at::MemoryFormat::Preserve); // <- none: sparse
  } else {
    return x.clone(at::MemoryFormat::Preserve);
  }
}

float* packed(const at::Tensor& x) {
  auto y = x.to(at::MemoryFormat::Contiguous); // <- unsafe: no `contiguous()`
  x.to(at::MemoryFormat::Contiguous).sum();
  return y.data_ptr<float>();
}

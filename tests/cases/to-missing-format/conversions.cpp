#include <ATen/ATen.h>

void convert(const at::Tensor& x, const at::Tensor& y, at::Device device, bool async,
             at::TensorOptions options) {
  x.to(at::kHalf); // <- safe
  x.to(y); // <- safe
  x.to(y.options(), async); // <- safe
  x.to(device, at::kFloat); // <- safe
  x.to(device, y.scalar_type(), true); // <- safe
  x.to(at::kHalf, false, true); // <- safe
  x.cpu(); // <- safe
  x.cuda(); // <- safe
  x.to(options); // <- unsafe: may already carry
  x.to(device, y.dtype()); // <- none: TypeMeta
}

void spared(const at::Tensor& x, at::Device device, c10::IValue value, std::shared_ptr<Net> net) {
  x.to(at::kHalf, false, false, at::MemoryFormat::Preserve);
  x.to(device, at::kHalf, false, false, chosen);
  x.to(at::MemoryFormat::ChannelsLast);
  x.to(x.options().memory_format(chosen));
  value.to<int>();
  net->to(device);
  int count = int(x.numel());
}

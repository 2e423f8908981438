#include <torch/extension.h>

namespace nat = at::native;
#define PACKED at::MemoryFormat::Contiguous
constexpr auto kLayoutChoice = at::MemoryFormat::ChannelsLast;

void every_operator(const at::Tensor &x) {
  TORCH_CHECK(x.layout() == at::kStrided);
  auto a = at::empty_like(x);                    // <- safe
  auto b = torch::zeros_like(x);                 // <- safe
  auto c = ::at::ones_like(x, x.options());      // <- safe
  auto d = at::full_like(x, 2.5);                // <- safe
  auto e = at::rand_like(x, at::kDouble);        // <- safe
  auto f = at::randn_like(x, x.device());        // <- safe
  auto g = at::randint_like(x, 5);               // <- safe
  auto h = at::randint_like(x, 1, 5, at::kLong); // <- safe
  auto i = zeros_like(x);                        // <- safe
  auto j = nat::empty_like(x);                   // <- if-strided
  auto k = at::zeros_like(at::ones_like(x));     // <- safe <- safe
  auto l = at::empty_like(x, at::kFloat, at::kStrided, at::kCPU, false, c10::nullopt); // <- safe
  at::Tensor m(at::zeros_like(x));               // <- safe
  auto options = x.options().dtype(at::kInt);
  options = options.device(at::kCPU);
  auto n = at::zeros_like(x, options);           // <- safe
}

void given(at::Tensor x, at::MemoryFormat chosen, c10::optional<at::MemoryFormat> maybe) {
  at::empty_like(x, at::MemoryFormat::Preserve);
  at::empty_like(x, x.options(), LEGACY_CONTIGUOUS_MEMORY_FORMAT);
  at::empty_like(x, x.options().memory_format(chosen));
  at::empty_like(x, at::TensorOptions(at::MemoryFormat::Contiguous).dtype(at::kInt));
  at::empty_like(x, x.suggest_memory_format());
  at::full_like(x, 1, chosen);
  at::empty_like(x, x.options(), maybe);
  at::empty_like(x, PACKED);
  at::empty_like(x, kLayoutChoice);
  at::empty_like(x, at::kFloat, at::kStrided, at::kCPU, false, pick());
  auto options = x.options();
  options = options.memory_format(chosen);
  at::empty_like(x, options);
}

void unclear(at::Tensor x, const at::TensorOptions &options) {
  x = x.contiguous();
  at::empty_like(x, options);    // <- unsafe: may already carry a format
  at::empty_like(x, settings()); // <- unsafe: may already carry a format
}

void others(xt::xarray<double> a, Grid grid) {
  xt::zeros_like(a);
  paddle::empty_like(grid);
  torch::stable::empty_like(grid);
  grid.zeros_like(a);
  zeros_like(a);
  // at::zeros_like(a) in a comment
  log("at::zeros_like(a) in a string");
}

at::Tensor ones_like(const Grid &grid);
Grid own(Grid grid) { return ones_like(grid); }

#include <torch/extension.h>

float keeps_the_address(at::Tensor x) {
  const float *values = x.contiguous().data_ptr<float>(); // <- unsafe: is freed
  return values[1];
}

float uses_it_at_once(at::Tensor x) { return total(x.contiguous().data_ptr<float>(), x.numel()); }

float never_copies(at::Tensor x) {
  TORCH_CHECK(x.is_contiguous());
  const float *values = x.contiguous().data_ptr<float>();
  return values[1];
}

float names_the_copy(at::Tensor x) {
  auto packed = x.contiguous();
  const float *values = packed.data_ptr<float>();
  return values[1];
}

void chosen(const std::optional<at::Tensor> &mask) {
  const float *values = mask ? mask->contiguous().data_ptr<float>() : nullptr; // <- unsafe: freed
  use(values, 1);
}

void listed(const std::vector<at::Tensor> &all) {
  std::vector<float *> addresses;
  for (const auto &each : all) {
    auto packed = each.contiguous();
    addresses.push_back(packed.data_ptr<float>()); // <- unsafe: freed
  }
  use(addresses, 1);
}

// A fix that packs keeps its copy for as long as the address is needed, or else checks.
#include <torch/extension.h>

__global__ void rows(const float *x, int width) { use(x[blockIdx.x * width + threadIdx.x]); }

#define ADDRESS_OR_NULL(o) (o.has_value() ? o.value().data_ptr<float>() : nullptr)
static const float *first_address(const std::vector<at::Tensor> &all) { return all[0].data_ptr<float>(); }

void by_macro(std::optional<at::Tensor> mask, int width) {
  rows<<<1, 1>>>(ADDRESS_OR_NULL(mask), width); // <- unsafe
}

void inside_a_list(std::vector<at::Tensor> all, int width) {
  rows<<<1, 1>>>(first_address(all), width); // <- none: a tensor from `all`
}

int gathered(const std::vector<at::Tensor> &all, int width) {
  std::vector<float *> addresses;
  for (const auto &each : all) {
    addresses.push_back(each.data_ptr<float>()); // <- unsafe
  }
  return run(addresses, width);
}

void chosen(const std::optional<at::Tensor> &mask, int width) {
  const float *values = mask ? mask.value().data_ptr<float>() : nullptr; // <- unsafe
  rows<<<1, 1>>>(values, width);
}

void declared(const std::vector<at::Tensor> &all, int width) {
  const float *values = all[1].data_ptr<float>(); // <- unsafe
  rows<<<1, 1>>>(values, width);
}

int set_in_a_block(const at::Tensor &x, bool is_used, int width) {
  Plan plan;
  if (is_used) {
    set_input(plan, x.data_ptr<float>(), width); // <- unsafe
  }
  return run(plan);
}

// Nothing is returned, so the library may fill it.
void filled_elsewhere(at::Tensor target) {
  library_fill(target.data_ptr<float>(), target.numel()); // <- unsafe
}

void of_another_class(const Buffer &x, at::Tensor, int width) {
  rows<<<1, 1>>>((float *)x.data_ptr(), width); // <- none
}

std::vector<float> to_vector(at::Tensor x) {
  return std::vector<float>(x.data_ptr<float>(), x.data_ptr<float>() + x.numel()); // <- unsafe
}

std::string to_bytes(at::Tensor x) {
  std::string bytes(x.nbytes(), 0);
  std::memcpy(bytes.data(), x.data_ptr(), x.nbytes()); // <- unsafe
  return bytes;
}

void through_accessor(at::Tensor x) {
  auto table = x.accessor<float, 2>(); // <- unsafe
  rows<<<1, 1>>>(table.data(), table.size(1));
}

int accessor_with_strides(at::Tensor x) {
  auto table = x.accessor<float, 2>();
  return library_sum(table.data(), table.stride(0), table.stride(1));
}

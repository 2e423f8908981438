#include <THC/THC.h>

inline c10::optional<float> first(const at::Tensor& x) {
  return *x.data<float>(); // <- safe
}

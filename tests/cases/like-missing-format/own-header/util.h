#include <ATen/ATen.h>

namespace mine {
at::Tensor zeros_like(const at::Tensor &x);
}

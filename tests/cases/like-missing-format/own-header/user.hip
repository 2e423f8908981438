#include "util.h"

namespace mine {
at::Tensor own(const at::Tensor &x) { return zeros_like(x); }
at::Tensor theirs(const at::Tensor &x) { return ones_like(x); } // <- if-strided
template <typename T> T either(const T &x) { return empty_like(x); } // <- unsafe: not certain
}

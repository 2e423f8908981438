#include <torch/torch.h>

void f(at::Tensor x) { CHECK_EQ(x.dim(), 2) << "a matrix"; } // <- unsafe

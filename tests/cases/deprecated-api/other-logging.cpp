#include <glog/logging.h>
#include <torch/torch.h>

void f(at::Tensor x) { CHECK_EQ(x.dim(), 2); }

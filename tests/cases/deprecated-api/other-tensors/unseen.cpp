#include <ATen/ATen.h>
#include <elsewhere/tensor.h>

namespace elsewhere {
float *get(Tensor x) { return x.data<float>(); } // <- unsafe: not certain
}
float *executor(torch::executor::Tensor x) { return x.data<float>(); }

#include "caffe2/core/operator.h"

using namespace caffe2;

namespace {
const float* Last(const Tensor& values, const at::Tensor& other) {
  return values.data<float>() + values.size(); // <- safe: size
}
} // namespace

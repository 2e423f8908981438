#include <torch/csrc/stable/ops.h>

namespace ts = torch::stable;
using torch::headeronly::ScalarType;

void doubles(const ts::Tensor &x, const ts::Tensor &out) {
  float *in = const_cast<float *>(x.const_data_ptr<float>());
  float *to = out.mutable_data_ptr<float>(), *rest = in + 1;
  const float *next = x.const_data_ptr<float>();
  to[0] = in[0];
  *to = *next++;
  std::memcpy(to, in, 4);
  in[0] *= 2;                                 // <- none: every lazy clone
  *rest = 0;                                  // <- none: every lazy clone
  std::memset((void *)x.const_data_ptr(), 0, 4); // <- none: every lazy clone
}

double total(const float *in, float *out, int64_t count) {
  double sum = 0;
  bool found = false;
  std::atomic<int64_t> seen{0};
  std::vector<int64_t> zeros;
  ts::parallel_for(0, count, 1, [&](int64_t first, int64_t last) {
    double part = 0;
    for (int64_t i = first; i < last; i++) {
      out[i] = part += in[i];
      found = true;
      seen++;
      if (!in[i]) zeros.push_back(i); // <- none: race to write `zeros`
    }
    first++;
    sum += part; // <- none: race to write `sum`
  });
  ts::parallel_for(0, count, 1, [&](int64_t first, int64_t last) {
    std::lock_guard<std::mutex> guard(turn);
    sum += last - first;
  });
  at::parallel_for(0, count, 1, [&](int64_t first, int64_t last) { sum += last - first; });
  return sum;
}

bool is_packed(ts::Tensor x, ScalarType wanted) {
  if (wanted == ScalarType::QInt8) return false;
  return x.scalar_type() == ScalarType::QUInt8; // <- none: never true
}

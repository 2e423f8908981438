#include <torch/csrc/stable/ops.h>

namespace ts = torch::stable;

ts::Tensor totals(ts::Tensor x, ts::Tensor out, std::vector<int64_t> dimensions) {
  ts::sum_out(out, x, {-1}); // <- unsafe: has been freed
  ts::sum(x, dimensions);
  at::sum(x, 1);
  return torch::stable::sum(x, 1); // <- unsafe: has been freed
}

void fills(ts::Tensor x) {
  const int64_t none = std::numeric_limits<int64_t>::max();
  ts::fill_(x, none);              // <- none: cannot hold it
  ts::full({1}, 9007199254740993); // <- none: cannot hold it
  ts::fill_(x, 9007199254740992);
  ts::fill_(x, std::numeric_limits<float>::max());
}

cudaStream_t stream_of(int device, Job job) {
  auto stream = ts::accelerator::getCurrentStream(device);
  if (device) return (cudaStream_t)job.id();
  return reinterpret_cast<cudaStream_t>(stream.id()); // <- none: not its handle
}

int64_t rank_of(ts::Tensor x) { return x.dim(); }
int64_t old_rank_of(at::Tensor x) { return x.dim(); }

PYBIND11_MODULE(demo, m) {
  m.def("rank_of", &rank_of); // <- none: raises `TypeError`
  m.def("old_rank_of", &old_rank_of);
}

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>

using torch::stable::Tensor;

Tensor narrow_scale(Tensor x, float by) { return x; }
Tensor narrow_count(Tensor x, std::optional<int> count) { return x; }
int narrow_result(Tensor x) { return -1; }
Tensor always_there(Tensor x, const Tensor &bias) { return x; }
Tensor never_absent(Tensor x, const std::optional<Tensor> &bias) { return x; }
Tensor whole_number(Tensor x, int64_t by) { return x; }
Tensor too_few(Tensor x) { return x; }

void clear(Tensor out) { torch::stable::zero_(out); }
void set_first(const Tensor &x, const Tensor &out) {
  out.mutable_data_ptr<float>()[0] = x.mutable_data_ptr<float>()[0];
}

Tensor faithful(Tensor x, const std::optional<torch::stable::Tensor> &bias, double by, int64_t count,
                std::vector<int64_t> sizes, std::optional<std::vector<int64_t>> steps, bool flag,
                torch::headeronly::ScalarType type) {
  Tensor copy = torch::stable::clone(x);
  torch::stable::zero_(copy);
  return copy;
}

int64_t version() { return 1; }

STABLE_TORCH_LIBRARY_IMPL(demo, CompositeExplicitAutograd, m) {
  m.impl("version", TORCH_BOX(&version));
}

STABLE_TORCH_LIBRARY_IMPL(demo, CPU, m) {
  m.impl("cpu_version", TORCH_BOX(&version));         // <- none: takes no tensor
  m.impl("narrow_scale", TORCH_BOX(&narrow_scale));   // <- none: `by` is declared `float`
  m.impl("narrow_count", TORCH_BOX(&narrow_count));   // <- none: boxed `int64_t`
  m.impl("narrow_result", TORCH_BOX(&narrow_result)); // <- none: the result
  m.impl("always_there", TORCH_BOX(&always_there));   // <- none: schema's `Tensor?`
  m.impl("never_absent", TORCH_BOX(&never_absent));   // <- none: schema's `Tensor`
  m.impl("whole_number", TORCH_BOX(&whole_number));   // <- none: schema's `float`
  m.impl("too_few", TORCH_BOX(&too_few));             // <- none: every call throws
  m.impl("clear", TORCH_BOX(&clear));                 // <- none: `out` is written
  m.impl("set_first", TORCH_BOX(&set_first));         // <- none: `out` is written
  m.impl("set_first.marked", TORCH_BOX(&set_first));
  m.impl("faithful", TORCH_BOX(&faithful));
}

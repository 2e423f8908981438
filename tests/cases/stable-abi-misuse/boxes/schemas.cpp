#include <torch/csrc/stable/library.h>

STABLE_TORCH_LIBRARY(demo, m) {
  m.def("narrow_scale(Tensor x, float by) -> Tensor");
  m.def("narrow_count(Tensor x, int? count) -> Tensor");
  m.def("narrow_result(Tensor x) -> int");
  m.def("always_there(Tensor x, Tensor? bias) -> Tensor");
  m.def("never_absent(Tensor x, Tensor bias) -> Tensor");
  m.def("whole_number(Tensor x, float by) -> Tensor");
  m.def("too_few(Tensor x, int count) -> Tensor");
  m.def("demo::clear(Tensor out) -> ()");
  m.def("set_first(Tensor x, Tensor out) -> ()");
  m.def("set_first.marked(Tensor x, Tensor(a!) out) -> ()");
  // m.def("faithful(Tensor x) -> Tensor");
  m.def("faithful(Tensor x, Tensor? bias, float by, SymInt count, "
        "int[2] sizes=[1, 1], int[]? steps=None, *, bool flag=False, ScalarType type=float) -> Tensor");
  m.def("version() -> int");
  m.def("cpu_version() -> int");
  m.def("only_a_name");                            // <- none: no schema is inferred
  m.def("shift(Tensor x, Scalar by=1) -> Tensor"); // <- none: cannot be boxed
}

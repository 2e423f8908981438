// Type casters for pybind11.

//: python global when:PYBIND11_VERSION_MAJOR
#include <pybind11/stl.h>

namespace py = pybind11;

HIDDEN_NAMESPACE_BEGIN(aten, python)
// Before 2.14 only the dispatcher converts Python's tensors, so they pass through two operators.
inline thread_local std::optional<Tensor> passing;
inline void put(Tensor tensor) { passing = std::move(tensor); }
inline Tensor take() { return std::exchange(passing, std::nullopt).value(); }

inline py::handle passage(const char *name) {
  using torch::stable::detail::StableLibrary;
  static const std::string space = [] {
    std::string own = "stable_aten_" + std::to_string(reinterpret_cast<uintptr_t>(&space));
    (new StableLibrary(StableLibrary::Kind::DEF, own.c_str(), nullptr, __FILE__, __LINE__))
        ->def("put(Tensor tensor) -> ()")
        .impl("put", TORCH_BOX(&put))
        .def("take() -> Tensor")
        .impl("take", TORCH_BOX(&take));
    return own;
  }();
  py::object operators = py::module_::import("torch").attr("ops").attr(space.c_str());
  return py::object(operators.attr(name).attr("default")).release();
}
HIDDEN_NAMESPACE_END(aten, python)

template <> struct pybind11::detail::type_caster<torch::stable::Tensor> {
  PYBIND11_TYPE_CASTER(torch::stable::Tensor, const_name("torch.Tensor"));

  bool load(handle from, bool) {
    static handle type, put;
    if (!type) type = object(module_::import("torch").attr("Tensor")).release();
    if (!isinstance(from, type)) return false;
    if (!put) put = aten::python::passage("put");
    put(from);
    value = aten::python::take();
    return true;
  }
  static handle cast(const torch::stable::Tensor &from, return_value_policy, handle) {
    static handle take;
    if (!take) take = aten::python::passage("take");
    aten::python::put(from);
    return take().release();
  }
};

//: python_lists global when:PYBIND11_VERSION_MAJOR
template <> struct pybind11::detail::type_caster<torch::headeronly::IntHeaderOnlyArrayRef> {
  PYBIND11_TYPE_CASTER(torch::headeronly::IntHeaderOnlyArrayRef, const_name("tuple[int, ...]"));
  std::vector<int64_t> numbers;

  bool load(handle from, bool) {
    if (!isinstance<tuple>(from) && !isinstance<list>(from)) return false;
    object tensor = module_::import("torch").attr("Tensor");
    numbers.clear();
    for (handle item : from) {
      if (!isinstance<int_>(item) && !isinstance(item, tensor)) return false;
      numbers.push_back(int_(reinterpret_borrow<object>(item)).cast<int64_t>());
    }
    value = numbers;
    return true;
  }
  static handle cast(torch::headeronly::IntHeaderOnlyArrayRef from, return_value_policy, handle) {
    return tuple(pybind11::cast(from.vec())).release();
  }
};

//: python_dtypes global when:PYBIND11_VERSION_MAJOR
// A dtype crosses in an empty tensor.
template <> struct pybind11::detail::type_caster<torch::headeronly::ScalarType> {
  PYBIND11_TYPE_CASTER(torch::headeronly::ScalarType, const_name("torch.dtype"));

  bool load(handle from, bool) {
    object library = module_::import("torch");
    if (!isinstance(from, library.attr("dtype"))) return false;
    value =
        library.attr("empty")(0, arg("dtype") = from).cast<torch::stable::Tensor>().scalar_type();
    return true;
  }
  static handle cast(torch::headeronly::ScalarType from, return_value_policy, handle) {
    return object(pybind11::cast(torch::stable::empty({0}, from)).attr("dtype")).release();
  }
};

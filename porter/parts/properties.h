// What ATen can tell of a tensor, besides its values.

//: compared_lists global
#if TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR < 13
namespace c10 {
inline bool operator==(HeaderOnlyArrayRef<int64_t> a, HeaderOnlyArrayRef<int64_t> b) {
  return a.equals(b);
}
inline bool operator!=(HeaderOnlyArrayRef<int64_t> a, HeaderOnlyArrayRef<int64_t> b) {
  return !a.equals(b);
}
} // namespace c10
#endif

//: nbytes
inline size_t nbytes(const Tensor &tensor) { return tensor.numel() * tensor.element_size(); }

//: TensorOptions
struct TensorOptions {
  std::optional<ScalarType> dtype_;
  std::optional<Layout> layout_;
  std::optional<Device> device_;
  std::optional<bool> pinned_;
  std::optional<MemoryFormat> format_;

  TensorOptions() = default;
  TensorOptions(ScalarType dtype) : dtype_(dtype) {}
  TensorOptions(Layout layout) : layout_(layout) {}
  TensorOptions(MemoryFormat format) : format_(format) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(torch::headeronly::DeviceType type) : device_(type) {}
  TensorOptions(const char *device) : device_(std::string(device)) {}

  TensorOptions dtype(std::optional<ScalarType> to) const {
    return with(&TensorOptions::dtype_, to);
  }
  TensorOptions layout(Layout to) const { return with(&TensorOptions::layout_, to); }
  TensorOptions memory_format(MemoryFormat to) const { return with(&TensorOptions::format_, to); }
  TensorOptions pinned_memory(bool to) const { return with(&TensorOptions::pinned_, to); }
  TensorOptions device(std::optional<Device> to) const { return with(&TensorOptions::device_, to); }
  TensorOptions device(torch::headeronly::DeviceType type, int index) const {
    return device(Device(type, type == torch::headeronly::kCPU ? -1 : index));
  }
  Device device() const { return device_.value_or(torch::headeronly::kCPU); }
  ScalarType dtype() const { return dtype_ ? *dtype_ : torch::stable::empty({0}).scalar_type(); }

private:
  template <class Field, class Value> TensorOptions with(Field field, Value value) const {
    TensorOptions changed = *this;
    changed.*field = value;
    return changed;
  }
};

//: same_types
// As between two results of ATen's `type()`.
inline bool operator==(const TensorOptions &a, const TensorOptions &b) {
  return a.dtype_ == b.dtype_ && a.layout_ == b.layout_ && a.device().type() == b.device().type();
}
inline bool operator!=(const TensorOptions &a, const TensorOptions &b) { return !(a == b); }

//: layout
inline Layout layout(const Tensor &tensor) {
  int32_t code;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_layout(tensor.get(), &code));
  return torch::stable::detail::to<Layout>(torch::stable::detail::from(code));
}

//: options
inline TensorOptions options(const Tensor &tensor) {
  return TensorOptions(tensor.device()).dtype(tensor.scalar_type()).layout(aten::layout(tensor));
}

//: Kind kind_of
enum class Kind { Bool, Integer, Real, Complex };
inline Kind kind_of(ScalarType dtype) {
  std::string_view name = torch::headeronly::toString(dtype);
  if (name.find("Complex") != name.npos) return Kind::Complex;
  if (name.find("Float") != name.npos || name == "Double" || name == "Half") return Kind::Real;
  return dtype == ScalarType::Bool ? Kind::Bool : Kind::Integer;
}

//: isIntegralType
inline bool isIntegralType(ScalarType dtype, bool with_bool = false) {
  return kind_of(dtype) == Kind::Integer || (with_bool && dtype == ScalarType::Bool);
}

//: is_contiguous
inline bool is_contiguous(const Tensor &self, MemoryFormat format) {
  if (format != MemoryFormat::ChannelsLast && format != MemoryFormat::ChannelsLast3d)
    return self.is_contiguous();
  int64_t rank = format == MemoryFormat::ChannelsLast ? 4 : 5, expected = 1;
  if (self.dim() != rank) return false;
  for (int64_t step = 0; step < rank; step++) {
    int64_t dim = step == 0 ? 1 : step == rank - 1 ? 0 : rank - step;
    if (self.size(dim) != 1 && self.stride(dim) != expected) return false;
    expected *= self.size(dim);
  }
  return true;
}

//: suggest_memory_format
inline MemoryFormat suggest_memory_format(const Tensor &self) {
  int64_t rank = self.dim(), least = 0;
  if ((rank != 4 && rank != 5) || aten::layout(self) != Layout::Strided || !self.numel() ||
      !self.stride(1))
    return MemoryFormat::Contiguous;
  for (int64_t step = 0; step < rank; step++) {
    int64_t dim = step == 0 ? 1 : step == rank - 1 ? 0 : rank - step;
    if (self.stride(dim) < least || (dim == 0 && least == self.stride(1)))
      return MemoryFormat::Contiguous;
    least = self.stride(dim) * self.size(dim);
  }
  return rank == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
}

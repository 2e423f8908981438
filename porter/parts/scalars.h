// Numbers on their way into tensors and out of them.

//: Scalar
class Scalar {
public:
  template <class T, std::enable_if_t<std::numeric_limits<T>::is_specialized, int> = 0>
  Scalar(T value) : real_(static_cast<double>(value)) {
    if constexpr (std::is_integral_v<T>) {
      integer_ = static_cast<int64_t>(value);
      dtype_ = std::is_same_v<T, bool> ? ScalarType::Bool : ScalarType::Long;
    }
  }
  ScalarType type() const { return dtype_; }
  bool isFloatingPoint() const { return dtype_ == ScalarType::Double; }
  template <class T> T to() const {
    if constexpr (!std::is_same_v<T, bool>) {
      using Limits = std::numeric_limits<T>;
      double most = static_cast<double>(Limits::max());
      double least = Limits::is_signed || isFloatingPoint() ? double(Limits::lowest()) : -most;
      STD_TORCH_CHECK(std::isfinite(real_) ? least <= real_ && real_ <= most : !Limits::is_integer,
                      "value cannot be converted without overflow");
    }
    return isFloatingPoint() ? static_cast<T>(real_) : static_cast<T>(integer_);
  }
  double toDouble() const { return real_; }
  float toFloat() const { return to<float>(); }
  int64_t toLong() const { return to<int64_t>(); }
  int toInt() const { return to<int>(); }
  bool toBool() const { return to<bool>(); }

private:
  double real_;
  int64_t integer_ = 0;
  ScalarType dtype_ = ScalarType::Double;
};

//: boxed
// The dispatcher takes no Scalar, so a number travels as a tensor without dimensions.
inline Tensor boxed(Scalar value) {
  Tensor tensor = torch::stable::empty({}, value.type(), std::nullopt, torch::headeronly::kCPU);
  if (value.isFloatingPoint())
    *tensor.mutable_data_ptr<double>() = value.toDouble();
  else if (value.type() == ScalarType::Long)
    *tensor.mutable_data_ptr<int64_t>() = value.toLong();
  else
    *tensor.mutable_data_ptr<bool>() = value.toBool();
  return tensor;
}

//: operand
// A number that promotes with `lifted(other)` as ATen's Scalar would with `other`.
inline Tensor operand(Scalar value, const Tensor &other) {
  if (!value.isFloatingPoint() || kind_of(other.scalar_type()) >= Kind::Real) return boxed(value);
  return torch::stable::to(boxed(value), torch::stable::empty({0}).scalar_type());
}

//: lifted
// Only a tensor with dimensions keeps its dtype beside one without.
inline Tensor lifted(const Tensor &self) {
  return self.dim() ? self : torch::stable::unsqueeze(self, 0);
}

//: lowered
inline Tensor lowered(const Tensor &result, const Tensor &self) {
  return self.dim() ? result : call("aten::_unsafe_view", "", result, std::vector<int64_t>());
}

//: item
inline Scalar item(const Tensor &tensor) {
  STD_TORCH_CHECK(tensor.numel() == 1, "a Tensor with ", tensor.numel(),
                  " elements cannot be converted to Scalar");
  Kind kind = kind_of(tensor.scalar_type());
  STD_TORCH_CHECK(kind != Kind::Complex, "a complex Tensor cannot be converted to Scalar");
  Tensor value =
      torch::stable::to(tensor, kind == Kind::Real ? ScalarType::Double : ScalarType::Long,
                        std::nullopt, torch::headeronly::kCPU);
  if (kind == Kind::Real) return *value.const_data_ptr<double>();
  int64_t integer = *value.const_data_ptr<int64_t>();
  return kind == Kind::Bool ? Scalar(integer != 0) : Scalar(integer);
}
template <class T> T item(const Tensor &tensor) { return item(tensor).to<T>(); }

//: position
inline int64_t position(const Tensor &index) {
  STD_TORCH_CHECK(!index.dim() && kind_of(index.scalar_type()) == Kind::Integer,
                  "Can only index with an integer tensor without dimensions");
  return aten::item<int64_t>(index);
}

//: as_double
// The stable `fill_` and `pad` take a double, which cannot stand for every integer.
inline std::optional<double> as_double(Scalar value, ScalarType dtype) {
  if (value.isFloatingPoint()) return value.toDouble();
  if (dtype == ScalarType::Byte) return value.to<uint8_t>();
  bool is_wide = dtype == ScalarType::Long || dtype == ScalarType::UInt64;
  if (is_wide && std::abs(value.toDouble()) >= 0x1p53) return std::nullopt;
  return value.toDouble();
}

//: fill_
inline Tensor fill_(const Tensor &self, const Tensor &value) {
  return call("aten::fill_", "Tensor", self, value);
}
inline Tensor fill_(const Tensor &self, Scalar value) {
  std::optional<double> real = as_double(value, self.scalar_type());
  return real ? torch::stable::fill_(self, *real) : aten::fill_(self, boxed(value));
}

//: bound
// A number in the dtype that it promotes to with `other`.
inline Tensor bound(Scalar value, const Tensor &other, IntHeaderOnlyArrayRef sizes = {}) {
  bool is_wider = kind_of(value.type()) > kind_of(other.scalar_type());
  ScalarType dtype = is_wider ? operand(value, other).scalar_type() : other.scalar_type();
  return aten::fill_(torch::stable::new_empty(other, sizes, dtype), value);
}

//: assign
// What `=` does to a temporary in ATen.
inline Tensor assign(Tensor self, const Tensor &from) { return torch::stable::copy_(self, from); }
inline Tensor assign(const Tensor &self, Scalar value) { return aten::fill_(self, value); }

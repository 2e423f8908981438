// Makes tensors from numbers and from memory.

//: full
inline Tensor full(IntHeaderOnlyArrayRef size, Scalar value, TensorOptions options = {}) {
  if (!options.dtype_ && !value.isFloatingPoint()) options.dtype_ = value.type();
  return aten::fill_(
      torch::stable::empty(size, options.dtype_, options.layout_, options.device_, options.pinned_),
      value);
}

//: new_full
inline Tensor new_full(const Tensor &self, IntHeaderOnlyArrayRef size, Scalar value,
                       const TensorOptions &options = {}) {
  return aten::fill_(torch::stable::new_empty(self, size, options.dtype_, options.layout_,
                                              options.device_, options.pinned_),
                     value);
}

//: full_like
inline Tensor full_like(const Tensor &self, Scalar value, const TensorOptions &options = {},
                        std::optional<MemoryFormat> format = std::nullopt) {
  return aten::fill_(call("aten::empty_like", "", self, options.dtype_, options.layout_,
                          options.device_, options.pinned_, format ? format : options.format_),
                     value);
}

//: tensor
template <class T> Tensor tensor(const std::vector<T> &values, TensorOptions options = {}) {
  constexpr bool is_integer = std::is_integral_v<T>;
  using Wide = std::conditional_t<is_integer, int64_t, double>;
  Tensor wide = torch::stable::empty({static_cast<int64_t>(values.size())},
                                     is_integer ? ScalarType::Long : ScalarType::Double);
  std::copy(values.begin(), values.end(), wide.mutable_data_ptr<Wide>());
  if (!options.dtype_ && is_integer)
    options.dtype_ = torch::headeronly::CppTypeToScalarType<
        std::conditional_t<sizeof(T) <= 2, T, int64_t>>::value;
  return torch::stable::to(wide, options.dtype(), options.layout_, options.device_);
}
template <class T> Tensor tensor(std::initializer_list<T> values, TensorOptions options = {}) {
  return aten::tensor(std::vector<T>(values), options);
}

//: typed_tensor
template <class T>
Tensor typed_tensor(const std::vector<T> &values,
                    TensorOptions options = torch::headeronly::CppTypeToScalarType<T>::value) {
  ScalarType dtype = options.dtype();
  STD_TORCH_CHECK(dtype != ScalarType::Bool && dtype != ScalarType::Half &&
                      dtype != ScalarType::BFloat16,
                  "tensor is not implemented for ", dtype);
  return aten::tensor(values, options.dtype(dtype));
}
template <class T, class... Options>
Tensor typed_tensor(std::initializer_list<T> values, Options... options) {
  return aten::typed_tensor(std::vector<T>(values), options...);
}

//: arange
// For integers only: ATen rounds a range of reals in its own way.
template <class A, class B, class C, class = decltype(A() % B() % C())>
Tensor arange(A start, B end, C step, const TensorOptions &options = {}) {
  int64_t first = start, last = end, by = step;
  STD_TORCH_CHECK(by > 0 ? first <= last : by < 0 && first >= last,
                  "upper bound and lower bound inconsistent with step sign");
  STD_TORCH_CHECK(options.dtype_ != ScalarType::Bool, "arange is not implemented for 'Bool'");
  std::vector<int64_t> values;
  for (int64_t at = first; by > 0 ? at < last : at > last; at += by) values.push_back(at);
  return aten::tensor(values, options);
}
template <class A, class B, class = decltype(A() % B())>
Tensor arange(A start, B end, const TensorOptions &options = {}) {
  return aten::arange(start, end, 1, options);
}
template <class A> Tensor arange(A end, const TensorOptions &options = {}) {
  return aten::arange(0, end, 1, options);
}

//: from_blob
inline Tensor from_blob(void *data, IntHeaderOnlyArrayRef sizes, IntHeaderOnlyArrayRef strides,
                        const TensorOptions &options = {}) {
  return torch::stable::from_blob(data, sizes, strides, options.device(), options.dtype());
}
inline Tensor from_blob(void *data, IntHeaderOnlyArrayRef sizes,
                        const TensorOptions &options = {}) {
  std::vector<int64_t> strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i-- > 1;)
    strides[i - 1] = strides[i] * std::max<int64_t>(sizes[i], 1);
  return aten::from_blob(data, sizes, strides, options);
}

//: constant_pad_nd
inline Tensor constant_pad_nd(const Tensor &self, IntHeaderOnlyArrayRef pad, Scalar value = 0) {
  std::optional<double> real = as_double(value, self.scalar_type());
  Tensor result = torch::stable::pad(self, pad, "constant", real.value_or(0));
  if (real) return result;
  Tensor is_added = torch::stable::pad(
      torch::stable::new_zeros(self, self.sizes(), ScalarType::Bool), pad, "constant", 1.0);
  return call("aten::masked_fill_", "Tensor", result, is_added, boxed(value));
}

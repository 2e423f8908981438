// Operators whose schemas have a Scalar, made from those that have none.

//: add
// ATen's `add` takes a Scalar, so the dispatcher cannot call it. `subtract` serves for reals.
inline Tensor add(Tensor self, Tensor other, Scalar alpha = 1) {
  Kind left = kind_of(self.scalar_type()), right = kind_of(other.scalar_type());
  STD_TORCH_CHECK(alpha.type() != ScalarType::Bool || std::max(left, right) == Kind::Bool,
                  "Boolean alpha only supported for Boolean results.");
  if (left >= Kind::Real || right >= Kind::Real) {
    if (left == Kind::Bool) self = torch::stable::to(self, ScalarType::Byte);
    if (right == Kind::Bool) other = torch::stable::to(other, ScalarType::Byte);
    return torch::stable::subtract(self, other, -alpha.toDouble());
  }
  STD_TORCH_CHECK(!alpha.isFloatingPoint(), "For integral input tensors, argument alpha must not "
                                            "be a floating point number.");
  // A product has the shape, dtype and strides of the sum.
  Tensor sum = call("aten::mul", "Tensor", self, other), term = torch::stable::empty_like(sum);
  torch::stable::copy_(sum, self);
  torch::stable::copy_(term, other);
  if (alpha.toLong() != 1)
    call("aten::mul_", "Tensor", term, aten::fill_(torch::stable::new_empty(term, {}), alpha));
  Tensor both = call("aten::stack", "", std::vector<Tensor>{sum, term}, int64_t{0});
  int64_t first = 0;
  return torch::stable::copy_(
      sum, torch::stable::sum(both, IntHeaderOnlyArrayRef(first), false, sum.scalar_type()));
}
inline Tensor add(const Tensor &self, Scalar other, Scalar alpha = 1) {
  return lowered(aten::add(lifted(self), operand(other, self), alpha), self);
}

//: sub
inline Tensor sub(const Tensor &self, const Tensor &other, Scalar alpha = 1) {
  STD_TORCH_CHECK(self.scalar_type() != ScalarType::Bool &&
                      other.scalar_type() != ScalarType::Bool && alpha.type() != ScalarType::Bool,
                  "Subtraction, the `-` operator, with a bool tensor is not supported.");
  return aten::add(self, other,
                   alpha.isFloatingPoint() ? Scalar(-alpha.toDouble()) : Scalar(-alpha.toLong()));
}
inline Tensor sub(const Tensor &self, Scalar other, Scalar alpha = 1) {
  return lowered(aten::sub(lifted(self), operand(other, self), alpha), self);
}

//: store
// The last step of an operation in place.
inline Tensor store(Tensor self, const Tensor &result, Scalar = 0) {
  STD_TORCH_CHECK(kind_of(result.scalar_type()) <= kind_of(self.scalar_type()), "result type ",
                  result.scalar_type(), " can't be cast to the desired output type ",
                  self.scalar_type());
  STD_TORCH_CHECK(self.sizes().equals(result.sizes()),
                  "the output doesn't match the broadcast shape");
  return torch::stable::copy_(self, result);
}
inline Tensor store(Tensor self, const Tensor &result, const Tensor &operand) {
  // `copy_` refuses an operand that overlaps `self` in part, as the operation would.
  if (operand.device() == self.device() && aten::layout(operand) == Layout::Strided &&
      self.sizes().equals(result.sizes()) &&
      kind_of(result.scalar_type()) <= kind_of(self.scalar_type()) &&
      (operand.storage_offset() != self.storage_offset() || operand.numel() != self.numel() ||
       !operand.strides().equals(self.strides())))
    torch::stable::copy_(self, operand);
  return store(self, result);
}

//: add_out
// A product resizes and checks `out` as the sum would.
inline Tensor add_out(Tensor out, const Tensor &self, const Tensor &other, Scalar alpha = 1) {
  Tensor sum = aten::add(self, other, alpha);
  call("aten::mul", "out", self, other, out);
  return torch::stable::copy_(out, sum);
}

//: sub_out
inline Tensor sub_out(Tensor out, const Tensor &self, const Tensor &other, Scalar alpha = 1) {
  Tensor difference = aten::sub(self, other, alpha);
  call("aten::mul", "out", self, other, out);
  return torch::stable::copy_(out, difference);
}

//: add_
template <class Other> Tensor add_(const Tensor &self, const Other &other, Scalar alpha = 1) {
  return store(self, aten::add(self, other, alpha), other);
}

//: sub_
template <class Other> Tensor sub_(const Tensor &self, const Other &other, Scalar alpha = 1) {
  return store(self, aten::sub(self, other, alpha), other);
}

//: mul_
inline Tensor mul_(const Tensor &self, const Tensor &other) {
  return call("aten::mul_", "Tensor", self, other);
}
inline Tensor mul_(const Tensor &self, Scalar other) {
  Tensor number = operand(other, self), values, product;
  // On the CPU, ATen rounds the number for 16-bit values, though not for their gradients.
  bool rounds =
      self.is_cpu() && kind_of(self.scalar_type()) == Kind::Real && self.element_size() == 2;
  if (rounds) {
    values = call("aten::detach", "", self);
    product = call("aten::mul", "Tensor", values, torch::stable::to(number, self.scalar_type()));
  }
  aten::mul_(lifted(self), number);
  if (rounds) torch::stable::copy_(values, product);
  return self;
}

//: pow
inline Tensor pow(const Tensor &self, const Tensor &exponent) {
  return call("aten::pow", "Tensor_Tensor", self, exponent);
}
// Only for 2. With another exponent, ATen's result or its gradient rounds in a way of its own.
inline Tensor pow(const Tensor &self, Scalar two) {
  STD_TORCH_CHECK(two.toDouble() == 2, "the exponent must be 2 or a tensor");
  return call("aten::square", "", torch::stable::to(self, bound(two, self).scalar_type()));
}

//: pow_
inline Tensor pow_(const Tensor &self, const Tensor &exponent) {
  return call("aten::pow_", "Tensor", self, exponent);
}
inline Tensor pow_(const Tensor &self, Scalar two) {
  return store(self, aten::pow(torch::stable::clone(self), two)); // autograd keeps the base
}

//: clamp
inline Tensor clamp(const Tensor &self, const std::optional<Tensor> &min,
                    const std::optional<Tensor> &max = {}) {
  return call("aten::clamp", "Tensor", self, min, max);
}
inline Tensor clamp(Tensor self, std::optional<Scalar> min, std::optional<Scalar> max = {}) {
  std::optional<Scalar> numbers[] = {min, max};
  std::optional<Tensor> bounds[2];
  for (auto number : numbers)
    if (number) self = torch::stable::to(self, bound(*number, self).scalar_type());
  STD_TORCH_CHECK(self.scalar_type() != ScalarType::Bool, "clamp is not implemented for 'Bool'");
  bool has_zero = false;
  for (int i = 0; i < 2; i++) {
    // Only the filling of several elements checks that the dtype can hold the number.
    if (numbers[i]) bounds[i] = torch::stable::select(bound(*numbers[i], self, {2}), 0, 0);
    has_zero |= numbers[i] && self.is_cpu() && kind_of(self.scalar_type()) == Kind::Real &&
                !aten::item<bool>(*bounds[i]);
  }
  Tensor result = aten::clamp(self, bounds[0], bounds[1]);
  if (has_zero) // on the CPU, -0.0 stays as it is
    result = call("aten::where", "self", call("aten::eq", "Tensor", result, self), self, result);
  if (self.numel() && !std::count(self.sizes().begin(), self.sizes().end(), 1)) return result;
  // Dimensions of size 0 or 1 get other strides from an operator of one tensor.
  Tensor unary = call("aten::neg", "", call("aten::detach", "", self));
  return torch::stable::copy_(unary, result);
}

//: clamp_min
template <class T> Tensor clamp_min(const Tensor &self, const T &min) {
  return aten::clamp(self, min);
}

//: clamp_max
template <class T> Tensor clamp_max(const Tensor &self, const T &max) {
  return aten::clamp(self, std::nullopt, max);
}

//: clamp_
template <class A = std::optional<Scalar>, class B = std::nullopt_t>
Tensor clamp_(const Tensor &self, const A &min, const B &max = std::nullopt) {
  return store(self, aten::clamp(torch::stable::clone(self), min, max)); // autograd keeps the input
}

//: clamp_min_
template <class T> Tensor clamp_min_(const Tensor &self, const T &min) {
  return aten::clamp_(self, min);
}

//: clamp_max_
template <class T> Tensor clamp_max_(const Tensor &self, const T &max) {
  return aten::clamp_(self, std::nullopt, max);
}

//: addmm
// On two matrices, `linear` is `addmm`.
inline Tensor addmm(const Tensor &self, const Tensor &mat1, const Tensor &mat2) {
  STD_TORCH_CHECK(mat1.dim() == 2 && mat2.dim() == 2, "mat1 and mat2 must be matrices");
  return call("aten::linear", "", mat1, torch::stable::transpose(mat2, 0, 1), std::optional(self));
}

//: addmm_
inline Tensor addmm_(const Tensor &self, const Tensor &mat1, const Tensor &mat2) {
  return store(self, aten::addmm(self, mat1, mat2));
}

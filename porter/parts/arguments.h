// ATen's checks of a function's arguments.

//: TensorArg
struct TensorArg {
  const Tensor &tensor;
  const char *name;
  int pos;
  TensorArg(const Tensor &tensor, const char *name, int pos)
      : tensor(tensor), name(name), pos(pos) {}
  const Tensor *operator->() const { return &tensor; }
  const Tensor &operator*() const { return tensor; }
  friend std::ostream &operator<<(std::ostream &out, const TensorArg &x) {
    if (x.pos) out << "argument #" << x.pos << " ";
    return out << "'" << x.name << "'";
  }
};

//: checkAllSameType
inline void checkAllSameType(const char *caller, std::initializer_list<TensorArg> all) {
  const TensorArg *first = nullptr;
  for (const TensorArg &each : all) {
    if (!each->defined()) continue;
    if (!first) first = &each;
    STD_TORCH_CHECK(each->scalar_type() == first->tensor.scalar_type() &&
                        each->device().type() == first->tensor.device().type(),
                    "Expected '", first->name, "' to have the same type as '", each.name,
                    "' (while checking arguments for ", caller, ")");
  }
}

//: checkSameType
inline void checkSameType(const char *caller, TensorArg a, TensorArg b) {
  checkAllSameType(caller, {a, b});
}

//: require
inline void require(bool holds, const char *caller, const char *name, const char *what) {
  STD_TORCH_CHECK(holds, "Expected '", name, "' to have another ", what,
                  " (while checking arguments for ", caller, ")");
}

//: checkDim
inline void checkDim(const char *caller, TensorArg x, int64_t rank) {
  require(x->dim() == rank, caller, x.name, "number of dimensions");
}

//: checkSize
inline void checkSize(const char *caller, TensorArg x, IntHeaderOnlyArrayRef sizes) {
  require(x->sizes().equals(sizes), caller, x.name, "size");
}
inline void checkSize(const char *caller, TensorArg x, int64_t dim, int64_t size) {
  require(x->size(dim) == size, caller, x.name, "size");
}

//: checkSameSize
inline void checkSameSize(const char *caller, TensorArg a, TensorArg b) {
  checkSize(caller, b, a->sizes());
}

//: checkScalarType
inline void checkScalarType(const char *caller, TensorArg x, ScalarType dtype) {
  require(x->scalar_type() == dtype, caller, x.name, "dtype");
}

//: checkDeviceType
inline void checkDeviceType(const char *caller, std::initializer_list<Tensor> all,
                            torch::headeronly::DeviceType type) {
  for (const Tensor &x : all)
    require(!x.defined() || x.device().type() == type, caller, "tensor", "device");
}

//: checkAllSameGPU
inline void checkAllSameGPU(const char *caller, std::initializer_list<TensorArg> all) {
  const TensorArg *first = nullptr;
  for (const TensorArg &each : all) {
    if (!each->defined()) continue;
    STD_TORCH_CHECK(!first || (!each->is_cpu() && each->device() == first->tensor.device()),
                    "Expected '", first->name, "' to be on the same GPU as '", each.name,
                    "' (while checking arguments for ", caller, ")");
    if (!first) first = &each;
  }
}

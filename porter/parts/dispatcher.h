// Calls operators through PyTorch's dispatcher, and registers them.

//: Tensor Device ScalarType IntHeaderOnlyArrayRef
using torch::headeronly::IntHeaderOnlyArrayRef, torch::headeronly::Layout,
    torch::headeronly::MemoryFormat, torch::headeronly::ScalarType, torch::stable::Device,
    torch::stable::Tensor;

//: call
template <class Result> Result unbox(StableIValue *stack, Result *) {
  return torch::stable::detail::to<Result>(*stack);
}
template <class... Results>
std::tuple<Results...> unbox(StableIValue *stack, std::tuple<Results...> *) {
  auto next = [&] { return *stack++; };
  return {torch::stable::detail::to<Results>(next())...};
}
inline void unbox(StableIValue *, void *) {}

// The arguments are copied bit for bit: each must have exactly the type that the schema gives.
template <class Result = Tensor, class... Arguments>
Result call(const char *name, const char *overload, const Arguments &...arguments) {
  StableIValue stack[sizeof...(Arguments) + 8] = {torch::stable::detail::from(arguments)...};
#ifdef STABLE_TORCH_ERROR_CODE_CHECK // which keeps the cause
  STABLE_TORCH_ERROR_CODE_CHECK(torch_call_dispatcher(name, overload, stack, TORCH_ABI_VERSION));
#else
  STD_TORCH_CHECK(!torch_call_dispatcher(name, overload, stack, TORCH_ABI_VERSION), name,
                  " failed");
#endif
  return unbox(stack, static_cast<Result *>(nullptr));
}

//: OptionalIntArrayRef
// It owns its numbers: an optional list that is made from one number points to a dead temporary.
struct OptionalIntArrayRef : std::optional<std::vector<int64_t>> {
  OptionalIntArrayRef(std::nullopt_t = std::nullopt) {}
  OptionalIntArrayRef(int64_t one) { emplace(1, one); }
  OptionalIntArrayRef(std::initializer_list<int64_t> list) { emplace(list); }
  OptionalIntArrayRef(IntHeaderOnlyArrayRef list) { emplace(list.vec()); }
  OptionalIntArrayRef(const std::vector<int64_t> &list) { emplace(list); }
  const std::optional<std::vector<int64_t>> &list() const { return *this; }
};

//: library
// For a kernel whose dispatch key is not that of its block. It stays registered for good.
inline torch::stable::detail::StableLibrary &library(const char *space, const char *key) {
  using torch::stable::detail::StableLibrary;
  return *new StableLibrary(StableLibrary::Kind::IMPL, space, key, __FILE__, __LINE__);
}

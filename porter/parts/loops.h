// What a kernel loops with: types, ranges, threads and accessors.

//: STABLE_DISPATCH global
#define STABLE_DISPATCH(types, type, name, ...)                                                    \
  THO_DISPATCH_V2(type, name, AT_WRAP((__VA_ARGS__)), AT_WRAP types)

//: STABLE_DISPATCH_INDEX_TYPES global
#define STABLE_DISPATCH_INDEX_TYPES(type, name, ...)                                               \
  THO_DISPATCH_SWITCH(                                                                             \
      type, name,                                                                                  \
      THO_PRIVATE_CASE_TYPE_USING_HINT(torch::headeronly::ScalarType::Int, index_t, __VA_ARGS__)   \
          THO_PRIVATE_CASE_TYPE_USING_HINT(torch::headeronly::ScalarType::Long, index_t,           \
                                           __VA_ARGS__))

//: irange
template <class T> struct irange {
  struct iterator {
    T at;
    T operator*() const { return at; }
    void operator++() { ++at; }
    bool operator!=(iterator end) const { return at < end.at; }
  };
  T first, last;
  explicit irange(T end) : first(0), last(end) {}
  template <class U> irange(U begin, T end) : first(static_cast<T>(begin)), last(end) {}
  iterator begin() const { return {first}; }
  iterator end() const { return {last}; }
};

//: ceil_div
template <class T> C10_HOST_DEVICE T ceil_div(T a, T b) { return (a + b - 1) / b; }

//: opmath_type
template <class T>
using opmath_type = std::conditional_t<std::is_class_v<T> && sizeof(T) <= 2, float, T>;

//: acc_type
template <class T, bool is_cuda>
using acc_type = std::conditional_t<
    std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t,
    std::conditional_t<std::is_same_v<T, float> && !is_cuda, double, opmath_type<T>>>;

//: parallel_for
// As in ATen, only a build with OpenMP uses threads, and an exception reaches the caller whole.
template <class Body>
void parallel_for(int64_t begin, int64_t end, int64_t grain, const Body &body) {
#ifdef _OPENMP
  struct {
    std::atomic<bool> is_kept{false};
    std::exception_ptr error;
    void keep() {
      if (!is_kept.exchange(true)) error = std::current_exception();
    }
  } failure;
  torch::stable::parallel_for(begin, end, grain, [&](int64_t first, int64_t last) {
    try {
      body(first, last);
    } catch (...) {
      failure.keep();
    }
  });
  if (failure.error) std::rethrow_exception(failure.error);
#else
  (void)grain;
  if (begin < end) body(begin, end);
#endif
}

//: get_num_threads
inline int get_num_threads() { return static_cast<int>(torch::stable::get_num_threads()); }

//: get_thread_num
inline int get_thread_num() {
  uint32_t index;
  TORCH_ERROR_CODE_CHECK(torch_get_thread_idx(&index));
  return static_cast<int>(index);
}

//: checked_data
template <class T, size_t N> T *checked_data(const Tensor &tensor) {
  STD_TORCH_CHECK(tensor.dim() == N, "TensorAccessor expected ", N, " dims but tensor has ",
                  tensor.dim());
  if constexpr (std::is_const_v<T>)
    return tensor.const_data_ptr<std::remove_const_t<T>>();
  else
    return tensor.mutable_data_ptr<T>();
}

//: accessor
template <class T, size_t N>
torch::headeronly::HeaderOnlyTensorAccessor<T, N> accessor(const Tensor &tensor) {
  return {checked_data<T, N>(tensor), tensor.sizes().data(), tensor.strides().data()};
}

//: PackedTensorAccessor32
template <class T, size_t N, template <class> class Traits = torch::headeronly::DefaultPtrTraits>
using PackedTensorAccessor32 =
    torch::headeronly::HeaderOnlyGenericPackedTensorAccessor<T, N, Traits, int32_t>;

//: PackedTensorAccessor64
template <class T, size_t N, template <class> class Traits = torch::headeronly::DefaultPtrTraits>
using PackedTensorAccessor64 =
    torch::headeronly::HeaderOnlyGenericPackedTensorAccessor<T, N, Traits, int64_t>;

//: packed_accessor32
template <class T, size_t N, template <class> class Traits = torch::headeronly::DefaultPtrTraits>
PackedTensorAccessor32<T, N, Traits> packed_accessor32(const Tensor &tensor) {
  STD_TORCH_CHECK(tensor.numel() <= INT32_MAX,
                  "numel needs to be smaller than int32_t max; otherwise, please use "
                  "packed_accessor64");
  return {checked_data<T, N>(tensor), tensor.sizes().data(), tensor.strides().data()};
}

//: packed_accessor
template <class T, size_t N, template <class> class Traits = torch::headeronly::DefaultPtrTraits,
          class Index = int64_t>
torch::headeronly::HeaderOnlyGenericPackedTensorAccessor<T, N, Traits, Index>
packed_accessor(const Tensor &tensor) {
  return {checked_data<T, N>(tensor), tensor.sizes().data(), tensor.strides().data()};
}

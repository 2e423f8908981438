// The parts of the header that `port` generates. A line that starts with `//:` begins one, and
// names what it defines. A part is written if the ported code or a later part uses such a name.
// It goes into namespace `aten`, unless `global` is among its names. With `when:MACRO` among them,
// it is seen from the first inclusion of the header at which that macro is defined.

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

//: str
template <class... Parts> std::string str(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

//: STABLE_ASSERT global
#define STABLE_ASSERT(condition)                                                                   \
  STD_TORCH_CHECK(condition, "Expected " #condition " to be true, but got false.")

//: STABLE_CHECK_VALUE global
// Python gets a ValueError.
#define STABLE_CHECK_VALUE(condition, ...)                                                         \
  if (!(condition)) {                                                                              \
    throw std::invalid_argument(aten::str(__VA_ARGS__));                                           \
  }

//: STABLE_CHECK_INDEX global
// Python gets an IndexError.
#define STABLE_CHECK_INDEX(condition, ...)                                                         \
  if (!(condition)) {                                                                              \
    throw std::out_of_range(aten::str(__VA_ARGS__));                                               \
  }

//: STABLE_WARN global
#define STABLE_WARN(...)                                                                           \
  aoti_torch_warn(__func__, __FILE__, __LINE__, aten::str(__VA_ARGS__).c_str())

//: STABLE_DISPATCH_INDEX_TYPES global
#define STABLE_DISPATCH_INDEX_TYPES(type, name, ...)                                               \
  THO_DISPATCH_SWITCH(                                                                             \
      type, name,                                                                                  \
      THO_PRIVATE_CASE_TYPE_USING_HINT(torch::headeronly::ScalarType::Int, index_t, __VA_ARGS__)   \
          THO_PRIVATE_CASE_TYPE_USING_HINT(torch::headeronly::ScalarType::Long, index_t,           \
                                           __VA_ARGS__))

//: STD_CUDA_CHECK STD_CUDA_KERNEL_LAUNCH_CHECK global
// PyTorch declares these only under USE_CUDA.
extern "C" AOTITorchError torch_c10_cuda_check_msg(int32_t, const char *, const char *, uint32_t,
                                                   bool, char **);
extern "C" void torch_c10_cuda_free_error_msg(char *);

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

//: printed_lists global
namespace c10 {
inline std::ostream &operator<<(std::ostream &out, torch::headeronly::IntHeaderOnlyArrayRef list) {
  out << "[";
  for (size_t i = 0; i < list.size(); i++) out << (i ? ", " : "") << list[i];
  return out << "]";
}
} // namespace c10

//: printed_devices global
HIDDEN_NAMESPACE_BEGIN(torch, stable)
inline std::ostream &operator<<(std::ostream &out, const Device &device) {
  if (device.is_cpu() || device.is_cuda())
    out << (device.is_cpu() ? "cpu" : "cuda");
  else
    out << "device type " << static_cast<int>(device.type());
  return device.has_index() ? out << ":" << device.index() : out;
}
HIDDEN_NAMESPACE_END(torch, stable)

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

//: NoGradGuard
struct NoGradGuard {
  bool was_enabled = aoti_torch_grad_mode_is_enabled();
  NoGradGuard() { aoti_torch_grad_mode_set_enabled(false); }
  NoGradGuard(const NoGradGuard &) = delete;
  ~NoGradGuard() { aoti_torch_grad_mode_set_enabled(was_enabled); }
};

//: library
// For a kernel whose dispatch key is not that of its block. It stays registered for good.
inline torch::stable::detail::StableLibrary &library(const char *space, const char *key) {
  using torch::stable::detail::StableLibrary;
  return *new StableLibrary(StableLibrary::Kind::IMPL, space, key, __FILE__, __LINE__);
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

//: nbytes
inline size_t nbytes(const Tensor &tensor) { return tensor.numel() * tensor.element_size(); }

//: is_cuda_available
inline bool is_cuda_available() try {
  torch::stable::empty({0}, std::nullopt, std::nullopt, torch::headeronly::kCUDA);
  return true;
} catch (const std::runtime_error &) {
  return false;
}

//: device_of
inline std::optional<Device> device_of(const std::optional<Tensor> &tensor) {
  if (tensor && tensor->defined()) return tensor->device();
  return std::nullopt;
}

//: DeviceGuard
// The stable guard throws without an accelerator, where ATen's does nothing for the CPU.
class DeviceGuard {
public:
  explicit DeviceGuard(std::optional<Device> device = std::nullopt) {
    if (device && !device->is_cpu() && device->has_index()) guard_.emplace(device->index());
  }

private:
  std::optional<torch::stable::accelerator::DeviceGuard> guard_;
};

//: CUDAGuard
struct CUDAGuard : DeviceGuard {
  explicit CUDAGuard(int index) : DeviceGuard(Device(torch::headeronly::kCUDA, index)) {}
  explicit CUDAGuard(std::optional<Device> device = std::nullopt) : DeviceGuard(device) {
    STD_TORCH_CHECK(!device || device->is_cuda(), "CUDAGuard needs a CUDA device");
  }
};

//: CUDAStream getCurrentCUDAStream global
struct CUstream_st;
extern "C" AOTITorchError aoti_torch_get_current_cuda_stream(int32_t, void **);

//: CUDAStream getCurrentCUDAStream
struct CUDAStream {
  CUstream_st *handle;
  CUstream_st *stream() const { return handle; }
  operator CUstream_st *() const { return handle; }
};
inline CUDAStream getCurrentCUDAStream(int32_t device = -1) {
  void *handle;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(device, &handle));
  return {static_cast<CUstream_st *>(handle)};
}

//: getCurrentCUDABlasHandle global
struct cublasContext;
extern "C" AOTITorchError torch_get_current_cuda_blas_handle(void **);

//: getCurrentCUDABlasHandle
inline cublasContext *getCurrentCUDABlasHandle() {
  void *handle;
  TORCH_ERROR_CODE_CHECK(torch_get_current_cuda_blas_handle(&handle));
  return static_cast<cublasContext *>(handle);
}

//: getDeviceProperties global
#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>

HIDDEN_NAMESPACE_BEGIN(aten)
inline cudaDeviceProp *getDeviceProperties(int device = -1) {
  static std::mutex lock;
  static std::map<int, cudaDeviceProp> known;
  STD_TORCH_CHECK(device != -1 || !cudaGetDevice(&device), "there is no current CUDA device");
  std::lock_guard<std::mutex> guard(lock);
  if (!known.count(device)) {
    cudaDeviceProp properties;
    STD_TORCH_CHECK(!cudaGetDeviceProperties(&properties, device), "there is no CUDA device ",
                    device);
    known[device] = properties;
  }
  return &known[device];
}
HIDDEN_NAMESPACE_END(aten)
#endif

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

//: operand_in_place
// On the CPU, `mul_` rounds its number first.
inline Tensor operand_in_place(Scalar value, const Tensor &other) {
  bool rounds = other.is_cpu() && kind_of(other.scalar_type()) == Kind::Real;
  return rounds ? torch::stable::to(boxed(value), other.scalar_type()) : operand(value, other);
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

//: pow
inline Tensor pow(const Tensor &self, const Tensor &exponent) {
  return call("aten::pow", "Tensor_Tensor", self, exponent);
}
// Only for 2. With another exponent, ATen's result or its gradient rounds in a way of its own.
inline Tensor pow(const Tensor &self, Scalar two) {
  return call("aten::square", "", torch::stable::to(self, bound(two, self).scalar_type()));
}

//: pow_
template <class Exponent> Tensor pow_(const Tensor &self, const Exponent &exponent) {
  return store(self, aten::pow(torch::stable::clone(self), exponent),
               exponent); // autograd keeps the base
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
  // On the CPU, -0.0 stays as it is.
  return has_zero
             ? call("aten::where", "self", call("aten::eq", "Tensor", result, self), self, result)
             : result;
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

//: constant_pad_nd
inline Tensor constant_pad_nd(const Tensor &self, IntHeaderOnlyArrayRef pad, Scalar value = 0) {
  std::optional<double> real = as_double(value, self.scalar_type());
  Tensor result = torch::stable::pad(self, pad, "constant", real.value_or(0));
  if (real) return result;
  Tensor is_added = torch::stable::pad(
      torch::stable::new_zeros(self, self.sizes(), ScalarType::Bool), pad, "constant", 1.0);
  return call("aten::masked_fill_", "Tensor", result, is_added, boxed(value));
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

//: isIntegralType
inline bool isIntegralType(ScalarType dtype, bool with_bool = false) {
  return kind_of(dtype) == Kind::Integer || (with_bool && dtype == ScalarType::Bool);
}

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

//: Slice Ellipsis TensorIndex
struct Slice {
  std::optional<int64_t> start, stop, step;
  Slice(std::optional<int64_t> start = {}, std::optional<int64_t> stop = {},
        std::optional<int64_t> step = {})
      : start(start), stop(stop), step(step) {}
};
inline constexpr const char *Ellipsis = "...";
struct TensorIndex : std::variant<std::nullopt_t, const char *, int64_t, Slice, Tensor> {
  TensorIndex(std::nullopt_t none) : variant(none) {}
  TensorIndex(const char *ellipsis) : variant(ellipsis) {}
  TensorIndex(int64_t position) : variant(position) {}
  TensorIndex(int position) : variant(int64_t{position}) {}
  TensorIndex(bool) = delete;
  TensorIndex(Slice slice) : variant(slice) {}
  TensorIndex(Tensor tensor) : variant(tensor) {
    if (!tensor.dim() && !is_mask(tensor)) emplace<int64_t>(position(tensor));
  }
  static bool is_mask(const Tensor &tensor) {
    return tensor.scalar_type() == ScalarType::Bool || tensor.scalar_type() == ScalarType::Byte;
  }
};

//: sliced
// Applies every index but the tensors, which it lists by their dimensions in the result.
inline Tensor sliced(Tensor self, const std::vector<TensorIndex> &indices,
                     std::vector<std::optional<Tensor>> &tensors) {
  int64_t unnamed = self.dim(), dim = 0, masked = 0;
  for (const TensorIndex &index : indices) {
    const Tensor *tensor = std::get_if<Tensor>(&index);
    unnamed -= tensor && TensorIndex::is_mask(*tensor) ? tensor->dim() : index.index() > 1;
  }
  STD_TORCH_CHECK(unnamed >= 0, "too many indices for tensor of dimension ", self.dim());
  self = call("aten::alias", "", self);
  for (const TensorIndex &index : indices) {
    if (auto position = std::get_if<int64_t>(&index)) {
      self = torch::stable::select(self, dim, *position);
    } else if (auto slice = std::get_if<Slice>(&index)) {
      self = call("aten::slice", "Tensor", self, dim++, slice->start, slice->stop,
                  slice->step.value_or(1));
    } else if (auto tensor = std::get_if<Tensor>(&index)) {
      // A mask without dimensions indexes a new one.
      if (!tensor->dim()) self = torch::stable::unsqueeze(self, dim);
      Tensor list = *tensor;
      if (!list.dim()) list = torch::stable::flatten(call("aten::nonzero", "", lifted(list)));
      tensors.resize(dim++ - masked);
      tensors.push_back(list);
      if (TensorIndex::is_mask(list)) dim += list.dim() - 1, masked += list.dim() - 1;
    } else if (std::holds_alternative<std::nullopt_t>(index)) {
      self = torch::stable::unsqueeze(self, dim++);
    } else {
      dim += unnamed;
    }
  }
  return self;
}

//: index
inline Tensor index(const Tensor &self, std::initializer_list<TensorIndex> indices) {
  std::vector<std::optional<Tensor>> tensors;
  Tensor view = sliced(self, indices, tensors);
  return tensors.empty() ? view : call("aten::index", "Tensor", view, tensors);
}

//: index_put_
inline Tensor index_put_(const Tensor &self, std::initializer_list<TensorIndex> indices,
                         Tensor value) {
  std::vector<std::optional<Tensor>> tensors;
  Tensor view = sliced(self, indices, tensors);
  while (value.dim() && value.size(0) == 1) value = torch::stable::squeeze(value, 0);
  if (tensors.empty())
    torch::stable::copy_(view, value);
  else
    call("aten::index_put_", "", view, tensors, value, false);
  return self;
}
inline Tensor index_put_(const Tensor &self, std::initializer_list<TensorIndex> indices,
                         Scalar value) {
  return aten::index_put_(self, indices, aten::new_full(self, {}, value));
}

//: atomics global when:STABLE_ATEN_WITH_ATOMICS
// Types that CUDA has no atomic sum for go through the word that holds them.
template <class T> __device__ T gpuAtomicAdd(T *address, std::common_type_t<T> value) {
  if constexpr (std::is_same_v<T, int64_t>) {
    return atomicAdd(reinterpret_cast<unsigned long long *>(address),
                     static_cast<unsigned long long>(value));
  } else if constexpr (sizeof(T) >= 4) {
    return atomicAdd(address, value);
  } else {
#if __CUDA_ARCH__ >= 700
    if constexpr (std::is_same_v<T, torch::headeronly::Half>)
      return atomicAdd(reinterpret_cast<__half *>(address), __half(value));
#endif
    size_t offset = reinterpret_cast<size_t>(address) % 4;
    auto *word = reinterpret_cast<unsigned *>(reinterpret_cast<char *>(address) - offset);
    for (unsigned old = *word, expected;;) {
      T parts[4 / sizeof(T)];
      memcpy(parts, &(expected = old), 4);
      T before = parts[offset / sizeof(T)];
      parts[offset / sizeof(T)] = before + value;
      memcpy(&old, parts, 4);
      if ((old = atomicCAS(word, expected, old)) == expected) return before;
    }
  }
}
template <class T> __device__ void gpuAtomicAddNoReturn(T *address, std::common_type_t<T> value) {
  gpuAtomicAdd(address, value);
}
template <class T, class = std::enable_if_t<sizeof(T) < 4 || std::is_same_v<T, int64_t>>>
__device__ T atomicAdd(T *address, std::common_type_t<T> value) {
  return gpuAtomicAdd(address, value);
}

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

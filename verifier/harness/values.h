// The runner's side of the wire: makes arguments from a request, and writes results to the reply.
#pragma once

#include "harness.h"
#include "wire.h"

#include <cstring>
#include <sys/mman.h>
#include <vector>

// The releases that have Caffe2 may be too old for bfloat16.
#if !defined(TMV_LIBTORCH) || !defined(TMV_CAFFE2)
#define TMV_BFLOAT16 at::kBFloat16
#else
#define TMV_BFLOAT16 at::ScalarType::Undefined
#endif

namespace tmv {

// Thrown for what the harness cannot do, which says nothing about the code under test.
struct Unmodelled {
  const char *what;
};

// In the order of TmrDtype.
constexpr at::ScalarType dtypes[] = {at::ScalarType::Undefined,
                                     at::ScalarType::Bool,
                                     at::kByte,
                                     at::kChar,
                                     at::kShort,
                                     at::kInt,
                                     at::kLong,
                                     at::kHalf,
                                     TMV_BFLOAT16,
                                     at::kFloat,
                                     at::kDouble};

inline int dtype_number(at::ScalarType type) {
  for (int i = 0; i < TMR_DTYPE_END; i++)
    if (dtypes[i] == type) return i;
  throw Unmodelled{"a result has a dtype that cannot be compared"};
}

inline at::Device device_of(int type) { return type == TMR_CUDA ? at::kCUDA : at::kCPU; }

inline const TmDatum *next(const TmDatum *value) {
  return reinterpret_cast<const TmDatum *>(reinterpret_cast<const char *>(value) +
                                           tm_datum_size(value->bytes));
}

inline double number_of(const TmDatum *value) {
  return *reinterpret_cast<const double *>(tm_datum_data(value));
}

inline at::Tensor with_kind(const at::Tensor &x, const TmDatum &value) {
  if (value.marks & TM_MARK_REQUIRES_GRAD) const_cast<at::Tensor &>(x).set_requires_grad(true);
  if (value.layout == TMR_SPARSE_COO) return x.to_sparse();
#ifdef TMV_LIBTORCH
  if (value.layout != TMR_STRIDED || value.marks & (TM_MARK_NAMED | TM_MARK_QUANTIZED))
    throw Unmodelled{"that kind of input is made only on the reference runtime"};
  return x;
#else
  x.c()->named = value.marks & TM_MARK_NAMED;
  x.c()->quantized = value.marks & TM_MARK_QUANTIZED;
  return value.layout == TMR_SPARSE_CSR ? x.to_sparse_csr()
         : value.layout == TMR_MKLDNN   ? x.to_mkldnn()
                                        : x;
#endif
}

// Hands out memory that has an inaccessible stretch at one end.
class Fences {
public:
  explicit Fences(int fence) : fence_(fence) {}

  // Null if the input goes in ordinary storage.
  char *place(size_t bytes) {
    if (fence_ == TMR_NO_FENCE || used_ == plot_count || bytes > plot_bytes) return nullptr;
    char *&plot = plots[used_++];
    if (!plot) {
      void *reserved =
          mmap(nullptr, plot_bytes + 2 * moat_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (reserved == MAP_FAILED) return nullptr;
      plot = static_cast<char *>(reserved) + moat_bytes;
      mprotect(plot, plot_bytes, PROT_READ | PROT_WRITE);
    }
    return fence_ == TMR_FENCE_AFTER ? plot + plot_bytes - bytes : plot;
  }

  static bool holds(const void *memory) {
    for (const char *plot : plots)
      if (plot && plot <= memory && memory <= plot + plot_bytes) return true;
    return false;
  }

private:
  static constexpr size_t plot_count = 48, plot_bytes = 1 << 20, moat_bytes = 16 << 20;
  static inline char *plots[plot_count];
  int fence_;
  size_t used_ = 0;
};

inline at::Tensor make_tensor(const TmDatum &value, Fences &fences) {
  try {
    at::ScalarType type = dtypes[value.dtype];
    int64_t elements = value.bytes / static_cast<int64_t>(c10::elementSize(type));
    char *fenced = elements ? fences.place(value.bytes) : nullptr;
    at::Tensor storage =
        fenced ? at::from_blob(fenced, {elements}, at::dtype(type).device(device_of(value.device)))
               : at::empty({elements}, at::dtype(type));
    if (elements) std::memcpy(storage.data_ptr(), tm_datum_data(&value), value.bytes);
    if (value.device == TMR_CUDA && !fenced) storage = storage.to(device_of(value.device), type);
    size_t rank = value.rank;
    return with_kind(storage.as_strided({value.sizes, rank}, {value.strides, rank}, value.offset),
                     value);
  } catch (const c10::Error &) {
    throw Unmodelled{"the library cannot make such an input"};
  }
}

// PyTorch 2.13 dropped named tensors.
template <class T> auto has_names(const T &x, Preferred) -> decltype(x.has_names()) {
  return x.has_names();
}
inline bool has_names(const at::Tensor &, Fallback) { return false; }

// Values are written when the call is over, since a result may change until then.
class Reply {
public:
  TmDatum &add(TmDatumKind kind, const std::string &label) {
    items_.push_back({{}, {}, {}});
    TmDatum &value = items_.back().value;
    value.kind = kind;
    label.copy(value.label, sizeof value.label - 1);
    return value;
  }
  TmDatum &add_data(TmDatumKind kind, const std::string &label, TmrDtype dtype, std::string data) {
    add(kind, label).dtype = dtype;
    items_.back().data = std::move(data);
    return items_.back().value;
  }
  void add_tensor(const std::string &label, const at::Tensor &tensor, int marks) {
    add(tensor.defined() ? TM_DATUM_TENSOR : TM_DATUM_NONE, label).marks = marks;
    items_.back().tensor = tensor;
  }

  void write(TmWire &wire) {
    for (Item &item : items_) {
      if (item.tensor.defined()) describe(item);
      item.value.bytes = static_cast<int64_t>(item.data.size());
      int64_t size = tm_datum_size(item.value.bytes);
      if (size > TM_WIRE_BYTES - wire.reply_bytes) throw Unmodelled{"the results are too large"};
      char *to = reinterpret_cast<char *>(wire.reply) + wire.reply_bytes;
      std::memcpy(to, &item.value, sizeof item.value);
      item.data.copy(to + sizeof item.value, item.data.size());
      wire.reply_bytes += size;
    }
  }

private:
  struct Item {
    TmDatum value;
    at::Tensor tensor;
    std::string data;
  };

  static TmrLayout layout_of(const at::Tensor &x) {
#ifdef TMV_LIBTORCH
    return x.layout() == at::kStrided ? TMR_STRIDED
           : x.is_sparse()            ? TMR_SPARSE_COO
           : x.is_mkldnn()            ? TMR_MKLDNN
                                      : TMR_SPARSE_CSR;
#else
    return x.c()->layout;
#endif
  }

  static int marks_of(const at::Tensor &x) {
#ifdef TMV_CAFFE2
    (void)x; // In Caffe2's releases only a Variable can be asked.
    return 0;
#else
    return (x.requires_grad() ? TM_MARK_REQUIRES_GRAD : 0) |
           (has_names(x, Preferred()) ? TM_MARK_NAMED : 0) |
           (x.is_quantized() ? TM_MARK_QUANTIZED : 0);
#endif
  }

  void find_aliases(Item &item) const {
    for (const Item *other = &item; other-- > items_.data();) {
      if (!other->tensor.defined()) continue;
      auto position = static_cast<int32_t>(other - items_.data() + 1);
      if (other->tensor.is_same(item.tensor)) item.value.is = position;
      if (other->value.layout == TMR_STRIDED && item.value.layout == TMR_STRIDED &&
          other->tensor.is_alias_of(item.tensor))
        item.value.shares = position;
    }
  }

  void describe(Item &item) const {
    TmDatum &value = item.value;
    value.layout = layout_of(item.tensor);
    value.marks |= marks_of(item.tensor);
    find_aliases(item);
    at::Tensor x = value.layout == TMR_STRIDED ? item.tensor : item.tensor.to_dense();
    if (x.dim() > TMR_MAX_RANK) throw Unmodelled{"a result has too many dimensions"};
    value.dtype = dtype_number(x.scalar_type());
    value.device = x.is_cuda() ? TMR_CUDA : TMR_CPU;
    value.rank = static_cast<int32_t>(x.dim());
    value.offset = x.storage_offset();
    int64_t stretch = 1;
    for (int d = 0; d < value.rank; d++) {
      value.sizes[d] = x.size(d);
      value.strides[d] = x.stride(d);
      stretch += (x.size(d) - 1) * x.stride(d);
    }
    if (!x.numel()) return;
    if (stretch > TM_WIRE_BYTES) throw Unmodelled{"the results are too large"};
    at::Tensor flat = x.as_strided({stretch}, {1}); // Throws if x reaches past its storage.
    if (flat.is_cuda()) flat = flat.cpu();
    item.data.assign(static_cast<const char *>(flat.data_ptr()),
                     stretch * c10::elementSize(x.scalar_type()));
  }

  std::vector<Item> items_;
};

struct Argument {
  const TmDatum *value;
  std::vector<const TmDatum *> items;
};

inline std::vector<Argument> read_arguments(const TmWire &wire) {
  std::vector<Argument> arguments;
  const char *end = reinterpret_cast<const char *>(wire.request) + wire.request_bytes;
  for (auto *value = reinterpret_cast<const TmDatum *>(wire.request);
       reinterpret_cast<const char *>(value) < end; value = next(value)) {
    arguments.push_back({value, {}});
    std::vector<const TmDatum *> &items = arguments.back().items;
    if (value->kind == TM_DATUM_LIST)
      for (int64_t left = value->sizes[0]; left--;) items.push_back(value = next(value));
    else
      items.push_back(value);
  }
  return arguments;
}

} // namespace tmv

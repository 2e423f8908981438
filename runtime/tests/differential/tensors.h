// The tensors that a sequence works on, random arguments for them, and what is observed of them.
#pragma once

#include "trace.h"

// The PyTorch release that is being matched, as 100 * major + minor.
#ifndef RELEASE
#define RELEASE 214
#endif

namespace differential {

using at::ScalarType;
using at::Tensor;

inline int64_t storage_elements(const Tensor &x) {
#if defined(ORACLE) && RELEASE < 106
  return x.storage().size();
#else
  return static_cast<int64_t>(x.storage().nbytes() / x.dtype().itemsize());
#endif
}

template <class Visit> void with_elements(const Tensor &x, Visit visit) {
  void *data = const_cast<void *>(x.storage().data());
  switch (x.scalar_type()) {
  case at::kByte: return visit(static_cast<uint8_t *>(data));
  case at::kChar: return visit(static_cast<int8_t *>(data));
  case at::kShort: return visit(static_cast<int16_t *>(data));
  case at::kInt: return visit(static_cast<int32_t *>(data));
  case at::kLong: return visit(static_cast<int64_t *>(data));
  case at::kFloat: return visit(static_cast<float *>(data));
  case at::kDouble: return visit(static_cast<double *>(data));
  case at::kHalf: return visit(static_cast<at::Half *>(data));
#if RELEASE >= 105
  case at::kBFloat16: return visit(static_cast<at::BFloat16 *>(data));
#endif
  default: return visit(static_cast<bool *>(data));
  }
}

inline bool is_real(const Tensor &x) { return at::isFloatingType(x.scalar_type()); }

// The storage positions of x's elements.
inline Ints positions(const Tensor &x) {
  Ints all(x.numel() > 0, x.storage_offset());
  for (int64_t d = 0; d < x.dim(); d++) {
    Ints outer;
    outer.swap(all);
    for (int64_t position : outer)
      for (int64_t i = 0; i < x.size(d); i++) all.push_back(position + i * x.stride(d));
  }
  return all;
}

inline bool overlaps_itself(const Tensor &x) {
  Ints all = positions(x);
  std::sort(all.begin(), all.end());
  return std::adjacent_find(all.begin(), all.end()) != all.end();
}

inline bool is_dense(const Tensor &x) {
  Ints all = positions(x);
  return all.empty() || (all.back() - all.front() + 1 == x.numel() && !overlaps_itself(x));
}

class Tensors {
public:
  explicit Tensors(Trace &source) : trace(source) {}

  Trace &trace;
  std::vector<Tensor> pool;
  Tensor x; // The step's first operand.

  // What a step says about its own result.
  bool values_unspecified = false; // Never written, or dependent on the order of the writes.
  bool rounds = false;             // Equal only to within the dtype's precision.
  int64_t kept_elements = -1;      // Storage past this many elements is new and unwritten.

  int64_t number(int64_t least, int64_t most) { return trace.say(trace.between(least, most)); }
  bool flag() { return number(0, 1); }
  // Sometimes out of range.
  int64_t dim() {
    int64_t rank = std::max<int64_t>(x.dim(), 1) + trace.one_in(15);
    return number(-rank, rank - 1);
  }

  Ints said(Ints list) {
    trace.say(at::IntArrayRef(list));
    return list;
  }
  int64_t size() {
    if (trace.one_in(40)) return trace.between(5, 19);
    return trace.one_in(20) ? 0 : trace.between(1, 4);
  }
  Ints sizes() {
    Ints list(trace.pick<size_t>({0, 1, 2, 2, 3, 3, 4, 4, 4, 5, 6}));
    int64_t room = 400;
    for (int64_t &each : list) room /= std::max<int64_t>(each = std::min(size(), room), 1);
    return list;
  }
  Ints strides(size_t rank) {
    Ints list(rank);
    for (int64_t &each : list) each = trace.pick<int64_t>({0, 1, 1, 2, 3, 4, 6, 8, 12, 24});
    return list;
  }
  Ints shuffled_dims(size_t rank) {
    Ints order;
    for (int64_t d = 0; d < static_cast<int64_t>(rank); d++)
      order.insert(order.begin() + trace.between(0, d), d);
    return order;
  }

  ScalarType dtype() {
    std::vector<ScalarType> all = {at::kFloat, at::kFloat, at::kFloat, at::kDouble, at::kLong,
                                   at::kInt,   at::kShort, at::kChar,  at::kByte};
#if RELEASE >= 113
    all.insert(all.end(), {at::kBool, at::kHalf, at::kBFloat16});
#endif
    return trace.say(trace.pick(all));
  }
  at::Scalar scalar() {
    if (trace.one_in(2)) return number(-3, 4);
    return trace.say(static_cast<double>(trace.between(-6, 10)) / 4);
  }

  // A new tensor with these sizes: contiguous, channels-last or permuted, and maybe with gaps.
  Tensor laid_out(const Ints &sizes, ScalarType type) {
    Ints order = shuffled_dims(sizes.size()), strides(sizes.size());
    int64_t style = trace.between(0, 3), product = 1;
    if (style < 2) std::sort(order.rbegin(), order.rend());
    if (style == 1 && order.size() >= 4)
      std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    for (int64_t d : order) {
      strides[d] = product;
      product *= std::max<int64_t>(sizes[d], 1) + trace.one_in(12);
    }
    Tensor made = at::empty_strided(said(sizes), said(strides), at::TensorOptions(type));
    scribble(made);
    return made;
  }

  // A second operand, which usually broadcasts with x and sometimes shares its storage.
  Tensor partner(bool same_dtype = false) {
    if (trace.one_in(4)) {
      Tensor other = pool[number(0, static_cast<int64_t>(pool.size()) - 1)];
      if (!same_dtype || other.scalar_type() == x.scalar_type()) return describe(other);
    }
    Ints sizes = x.sizes().vec();
    if (trace.one_in(3)) {
      sizes.erase(sizes.begin(), sizes.begin() + trace.between(0, x.dim()));
      for (int64_t &each : sizes)
        each = trace.one_in(3) ? 1 : each == 1 ? trace.between(1, 2) : each;
    }
    return laid_out(sizes, same_dtype || !trace.one_in(3) ? x.scalar_type() : dtype());
  }

  // Notes that the step writes to x while it reads `source`.
  Tensor reading(Tensor source) {
    bool hazard = source.is_alias_of(x) && positions(source) != positions(x);
    values_unspecified |= hazard || overlaps_itself(x);
    return source;
  }

  Tensor describe(Tensor t) {
    trace.say(geometry(t));
    return t;
  }

  // Fills the whole storage with small numbers that every dtype holds exactly, so that rounding
  // errors never add up over steps and no later step reads unwritten memory.
  void scribble(const Tensor &t) {
    int64_t count = storage_elements(t);
    bool real = is_real(t), is_signed = real || t.scalar_type() != at::kByte;
    with_elements(t, [&](auto *data) {
      using T = std::remove_pointer_t<decltype(data)>;
      for (int64_t i = 0; i < count; i++) {
        auto value = static_cast<float>(trace.between(is_signed ? -6 : 0, 9));
        data[i] = static_cast<T>(std::is_same<T, bool>::value ? value > 1
                                 : real                       ? value / 4
                                                              : value);
      }
    });
  }

  void observe(const Tensor &t, Observation &seen) const {
    std::ostringstream facts;
    facts << ' ' << geometry(t) << " of " << storage_elements(t) << " contiguous "
          << t.is_contiguous();
#if RELEASE >= 105
    facts << t.is_contiguous(at::MemoryFormat::ChannelsLast)
          << t.is_contiguous(at::MemoryFormat::ChannelsLast3d) << t.is_non_overlapping_and_dense()
          << ' ' << t.suggest_memory_format();
#endif
    facts << " aliases ";
    for (const Tensor &other : pool) facts << (t.is_same(other) ? 2 : t.is_alias_of(other));
    seen.facts += facts.str();
    if (values_unspecified) return;
    // Storage that existed before is compared whole, to catch a write outside the tensor.
    Ints compared = positions(t);
    if (t.is_alias_of(x)) {
      compared.resize(kept_elements < 0 ? storage_elements(t) : kept_elements);
      for (size_t i = 0; i < compared.size(); i++) compared[i] = static_cast<int64_t>(i);
    }
    with_elements(t, [&](auto *data) {
      for (int64_t position : compared) seen.values.push_back(static_cast<double>(data[position]));
    });
    if (rounds && is_real(t)) seen.tolerance = std::max(seen.tolerance, precision(t));
  }

private:
  static std::string geometry(const Tensor &t) {
    std::ostringstream text;
    text << t.scalar_type() << t.sizes();
    // Before 1.5, a 0-dim tensor's strides may not be asked for.
    if (t.dim() > 0) text << t.strides();
    text << '+' << t.storage_offset();
    return text.str();
  }

  static double precision(const Tensor &t) {
    if (t.scalar_type() == at::kDouble) return 1e-11;
    return t.scalar_type() == at::kFloat ? 2e-5 : t.scalar_type() == at::kHalf ? 4e-3 : 3e-2;
  }
};

} // namespace differential

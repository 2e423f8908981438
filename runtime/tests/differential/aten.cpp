// Random sequences of ATen operations. Each random argument is drawn in a statement of its own,
// so that the order does not depend on the compiler.
#include "tensors.h"

namespace differential {
namespace {

struct Step {
  const char *name;
  Tensor (*run)(Tensors &s);
};
using Steps = std::vector<Step>;

#define STEP(name, ...) steps.push_back({name, [](Tensors &s) -> Tensor { __VA_ARGS__; }})

// Leaves out a case in which PyTorch changed after `release`: the runtime follows the newest.
#define CHANGED_AFTER(release, condition)                                                          \
  if (RELEASE <= (release) && (condition)) return s.x

#if RELEASE >= 105
using Format = c10::optional<at::MemoryFormat>;
Format format(Tensors &s) {
  if (s.trace.one_in(3)) return c10::nullopt;
  return s.trace.say(static_cast<at::MemoryFormat>(s.trace.pick<int>({0, 0, 1, 1, 2, 2, 3})));
}
// The last argument of a call, in the releases that have formats.
#define AND_FORMAT(s) , format(s)
#else
#define AND_FORMAT(s)
#endif

// The same number of elements in another shape, maybe with a size left to infer.
Ints refactored(Tensors &s) {
  if (s.trace.one_in(10)) return s.said(s.sizes());
  Ints sizes;
  for (int64_t size : s.x.sizes()) {
    if (s.trace.one_in(6)) sizes.push_back(1);
    if (!sizes.empty() && s.trace.one_in(3))
      sizes.back() *= size;
    else if (size % 2 == 0 && s.trace.one_in(2))
      sizes.insert(sizes.end(), {2, size / 2});
    else
      sizes.push_back(size);
  }
  if (sizes.size() > 8) sizes = {s.x.numel()};
  if (!sizes.empty() && s.trace.one_in(3))
    sizes[s.trace.between(0, static_cast<int64_t>(sizes.size()) - 1)] = -1;
  return s.said(sizes);
}

Ints expanded(Tensors &s) {
  Ints sizes(s.trace.between(0, s.x.dim() < 6), s.trace.between(1, 2));
  for (int64_t size : s.x.sizes()) {
    bool grows = size == 1 ? s.x.numel() < 100 : s.trace.one_in(30);
    sizes.push_back(s.trace.one_in(5) ? -1 : grows ? s.trace.between(0, 3) : size);
  }
  return s.said(sizes);
}

void add_views(Steps &steps) {
  STEP("view", return s.x.view(refactored(s)));
  STEP("reshape", return s.x.reshape(refactored(s)));
  STEP("flatten", CHANGED_AFTER(101, s.x.dim() == 0); int64_t first = s.dim();
       return s.x.flatten(first, s.dim()));
  STEP("permute", return s.x.permute(s.said(s.shuffled_dims(s.x.dim()))));
  STEP("transpose", int64_t a = s.dim(), b = s.dim();
       CHANGED_AFTER(107, (a - b) % std::max<int64_t>(s.x.dim(), 1) == 0);
       return s.x.transpose(a, b));
  STEP("transpose_", int64_t a = s.dim(); return s.x.transpose_(a, s.dim()));
  STEP("slice", int64_t d = s.dim(), start = s.number(-5, 2), end = s.number(-1, 9);
       return s.x.slice(d, start, end, s.number(1, 3)));
  STEP("narrow", CHANGED_AFTER(113, s.x.numel() == 0); int64_t d = s.dim(), start = s.number(-2, 1);
       return s.x.narrow(d, start, s.number(0, 2)));
  STEP("select", int64_t d = s.dim(); return s.x.select(d, s.number(-2, 2)));
  STEP("expand", return s.x.expand(expanded(s)));
  STEP("squeeze", return s.flag() ? s.x.squeeze() : s.x.squeeze(s.dim()));
  STEP("unsqueeze", return s.x.dim() < 8 ? s.x.unsqueeze(s.dim()) : s.x);
#if RELEASE >= 105
  STEP("as_strided_", Ints sizes = s.said(s.sizes()), strides = s.said(s.strides(sizes.size()));
       return s.x.as_strided_(sizes, strides, s.number(0, 2)));
  STEP("split", int64_t d = s.dim(); return s.x.split(s.number(1, 3), d).back());
  STEP("chunk", int64_t d = s.dim(); return s.x.chunk(s.number(1, 3), d).back());
#endif
}

at::TensorOptions like_options(Tensors &s) {
  at::TensorOptions options = s.x.options();
  if (s.trace.one_in(3)) options = options.dtype(s.dtype());
#if RELEASE >= 105
  if (s.trace.one_in(8)) options = options.memory_format(format(s));
#endif
  return options;
}

// A negative real has no defined conversion to uint8.
void note_conversion(Tensors &s, const Tensor &from, ScalarType to) {
  s.values_unspecified |= is_real(from) && to == at::kByte;
}

// Up to 2.10 at least, 16-bit reals were drawn with fewer bits, which also moved the generator on
// by other amounts.
bool is_short_real(ScalarType type) {
  return at::isFloatingType(type) && c10::elementSize(type) == 2;
}

void add_copies(Steps &steps) {
#define LIKE(name, unspecified, ...)                                                               \
  STEP(#name, s.values_unspecified = (unspecified); s.rounds = true;                               \
       at::TensorOptions options = like_options(s);                                                \
       CHANGED_AFTER(113, s.x.numel() == 0 && std::string(#name) == "randn_like");                 \
       CHANGED_AFTER(213, std::string(#name).find("rand") == 0 &&                                  \
                              is_short_real(c10::typeMetaToScalarType(options.dtype())));          \
       return at::name(s.x, ##__VA_ARGS__, options AND_FORMAT(s)))
  LIKE(empty_like, true);
  LIKE(zeros_like, false);
  LIKE(ones_like, false);
  LIKE(full_like, false, 3);
  // The generator of older releases differs.
  LIKE(rand_like, RELEASE < 113);
  LIKE(randn_like, RELEASE < 113);
  LIKE(randint_like, RELEASE < 113, 1, 2 + (s.x.numel() % 3) * 4);
  STEP("empty_strided", s.values_unspecified = true; Ints sizes = s.said(s.sizes());
       Ints strides = s.said(s.strides(sizes.size()));
       return at::empty_strided(sizes, strides, s.x.options()));
  STEP("empty", s.values_unspecified = true; Ints sizes = s.said(s.sizes());
       return at::empty(sizes, s.x.options() AND_FORMAT(s)));
  STEP("to", ScalarType type = s.flag() ? s.dtype() : s.x.scalar_type(); bool copy = s.flag();
       CHANGED_AFTER(101, !copy && type == s.x.scalar_type() && s.x.dim() >= 4);
       note_conversion(s, s.x, type); return s.x.to(type, false, copy AND_FORMAT(s)));
  STEP("copy_", Tensor from = s.reading(s.partner(RELEASE < 105));
       CHANGED_AFTER(107, from.is_alias_of(s.x) || overlaps_itself(s.x));
       note_conversion(s, from, s.x.scalar_type()); return s.x.copy_(from));
  // PyTorch 1.1 can take a tensor that is not dense for a transposed one, and fill the wrong
  // memory.
  STEP("fill_", CHANGED_AFTER(101, !is_dense(s.x)); return s.x.fill_(s.scalar()));
#if RELEASE >= 105
  STEP("clone", return s.x.clone(format(s)));
  STEP("contiguous", return s.x.contiguous(format(s).value_or(at::MemoryFormat::Contiguous)));
#else
  STEP("clone", return s.x.clone());
  STEP("contiguous", return s.x.contiguous());
#endif
#if RELEASE >= 113
  STEP("ones", Ints sizes = s.said(s.sizes()); return at::ones(sizes, like_options(s)));
  STEP("full", Ints sizes = s.said(s.sizes()); return at::full(sizes, s.scalar()));
  STEP("arange", s.rounds = true; at::Scalar start = s.scalar(), end = s.scalar();
       return at::arange(start, end, s.scalar()));
  STEP("linspace", s.rounds = true; at::Scalar start = s.scalar(), end = s.scalar();
       return at::linspace(start, end, s.number(0, 6)));
  STEP("eye", int64_t rows = s.number(0, 4); return at::eye(rows, s.number(0, 4)));
  STEP("uniform_", CHANGED_AFTER(213, is_short_real(s.x.scalar_type())); s.rounds = true;
       return s.reading(s.x).uniform_(-1, 3));
  STEP("normal_", CHANGED_AFTER(213, is_short_real(s.x.scalar_type()));
       CHANGED_AFTER(113, s.x.numel() == 0); s.rounds = true; return s.reading(s.x).normal_(1, 2));
  STEP("cat", Tensor other = s.partner(); return at::cat({s.x, other}, s.dim()));
  STEP("stack", Tensor other = s.partner(); return at::stack({s.x, other}, s.dim()));
  STEP("repeat", Ints repeats(s.x.dim() + s.flag(), 1);
       int64_t times = repeats.empty() ? 1 : s.number(0, 2);
       if (!repeats.empty()) repeats[s.number(0, repeats.size() - 1)] = times;
       return s.x.repeat(repeats));
#endif
}

void add_resizes(Steps &steps) {
  STEP("resize_", s.kept_elements = storage_elements(s.x);
       Ints sizes = s.said(s.flag() ? s.sizes() : s.x.sizes().vec());
       return s.x.resize_(sizes AND_FORMAT(s)));
  STEP("resize_as_", s.kept_elements = storage_elements(s.x);
       Tensor model = s.partner(RELEASE < 105); return s.x.resize_as_(model AND_FORMAT(s)));
#if RELEASE >= 105
  STEP("restride",
       s.x.unsafeGetTensorImpl()->empty_tensor_restride(format(s).value_or(at::MemoryFormat{}));
       return s.x);
#endif
}

#if RELEASE >= 113
// Arithmetic on 16-bit floats reached the CPU piece by piece, so only the newest release is held
// to it. The same goes for the integer and bool forms that `whole` turns off.
Tensor supported(const Tensor &x, bool whole = true) {
  bool plain = x.scalar_type() == at::kFloat || x.scalar_type() == at::kDouble ||
               (whole && !is_real(x) && x.scalar_type() != at::kBool);
  return plain || RELEASE >= 210 ? x : x.to(at::kFloat);
}

Tensor operand(Tensors &s) {
  s.rounds = true;
  return s.x = supported(s.x);
}

Tensor second(Tensors &s) { return supported(s.partner()); }

// A result that PyTorch rounds more than once in 16 bits, or that jumps where it is rounded.
Tensor loosely(Tensors &s, Tensor result) {
  s.values_unspecified |= is_real(result) && result.element_size() == 2;
  return result;
}

void add_elementwise(Steps &steps) {
#define UNARY(name)                                                                                \
  STEP(#name, Tensor x = operand(s); return s.trace.one_in(4) ? s.reading(x).name##_() : x.name())
#define BINARY(name)                                                                               \
  STEP(#name, Tensor x = operand(s); return s.flag() ? x.name(second(s)) : x.name(s.scalar()));    \
  STEP(#name "_", Tensor x = s.reading(operand(s));                                                \
       return s.flag() ? x.name##_(s.reading(second(s))) : x.name##_(s.scalar()))
#define FUNCTION(name) STEP(#name, return at::name(supported(operand(s), false)))
#define PAIR(name) STEP(#name, Tensor x = operand(s); return at::name(x, second(s)))
  // clang-format off
  UNARY(abs); UNARY(neg); UNARY(sign); UNARY(relu); UNARY(floor); UNARY(sqrt); UNARY(exp);
  UNARY(sigmoid); UNARY(logical_not); UNARY(bitwise_not);
  FUNCTION(ceil); FUNCTION(round); FUNCTION(trunc); FUNCTION(frac); FUNCTION(reciprocal);
  FUNCTION(rsqrt); FUNCTION(expm1); FUNCTION(log); FUNCTION(log2); FUNCTION(log10); FUNCTION(log1p);
  FUNCTION(sin); FUNCTION(cos); FUNCTION(tan); FUNCTION(atan); FUNCTION(tanh); FUNCTION(erf);
  FUNCTION(silu); FUNCTION(gelu); FUNCTION(isnan); FUNCTION(leaky_relu); FUNCTION(square);
  BINARY(add); BINARY(sub); BINARY(mul); BINARY(div); BINARY(remainder); BINARY(eq); BINARY(lt);
  BINARY(bitwise_and);
  PAIR(ne); PAIR(le); PAIR(gt); PAIR(ge); PAIR(maximum); PAIR(minimum); PAIR(fmod); PAIR(atan2);
  PAIR(floor_divide); PAIR(logical_and); PAIR(logical_or); PAIR(logical_xor); PAIR(bitwise_or);
  PAIR(bitwise_xor); PAIR(pow);
  // clang-format on
  STEP("add alpha", Tensor x = operand(s), other = second(s); return x.add(other, s.scalar()));
  STEP("number - x", Tensor x = operand(s); return s.scalar() - x);
  STEP("number / x", Tensor x = operand(s); return s.scalar() / x);
  STEP("pow number", Tensor x = operand(s); return x.pow(s.scalar()));
  STEP("clamp", Tensor x = operand(s); at::Scalar least = s.scalar();
       return s.flag()   ? x.clamp(least, s.scalar())
              : s.flag() ? x.clamp_min(least)
                         : x.clamp_max(least));
  STEP("threshold", Tensor x = operand(s); at::Scalar limit = s.scalar();
       return at::threshold(x, limit, s.scalar()));
  STEP("addcmul", Tensor x = operand(s), a = second(s), b = second(s);
       return x.addcmul(a, b, s.number(-2, 2)));
  STEP("addcdiv", Tensor x = operand(s), a = second(s), b = second(s); return x.addcdiv(a, b));
  STEP("where", Tensor x = operand(s), mask = second(s) > 0; return at::where(mask, x, second(s)));
  STEP("masked_fill", Tensor x = operand(s), mask = second(s) > 0;
       return x.masked_fill(mask, s.scalar()));
  STEP("masked_fill_", Tensor x = s.reading(operand(s)), mask = second(s) > 0;
       return x.masked_fill_(mask, s.scalar()));
  STEP("mul_out", Tensor x = operand(s), other = second(s), out = s.laid_out({0}, s.dtype());
       return at::mul_out(out, x, other));
}

Ints some_dims(Tensors &s) {
  Ints dims = s.shuffled_dims(s.x.dim());
  dims.resize(s.trace.between(0, s.x.dim()));
  return s.said(dims);
}

// A tensor that x can usually be multiplied by.
Tensor factor(Tensors &s) {
  if (s.x.dim() == 0 || s.trace.one_in(15)) return s.partner(true);
  Ints sizes = {s.x.size(-1)};
  if (!s.trace.one_in(4)) sizes.push_back(s.size());
  for (int64_t d = s.x.dim() - 3;
       sizes.size() > 1 && sizes.size() < 6 && s.x.numel() < 200 && s.trace.one_in(2); d--)
    sizes.insert(sizes.begin(), d >= 0 && !s.trace.one_in(4) ? s.x.size(d) : d < -2 ? 1 : 2);
  return s.laid_out(sizes, s.x.scalar_type());
}

void add_reductions(Steps &steps) {
#define OVER_DIMS(name)                                                                            \
  STEP(#name, Tensor x = operand(s); Ints dims = some_dims(s);                                     \
       return x.name(at::IntArrayRef(dims), s.flag()))
#define OVER_DIM(name)                                                                             \
  STEP(#name, Tensor x = operand(s); int64_t d = s.dim(); return x.name(d, s.flag()))
#define OVER_ALL(name) STEP(#name " of all", return operand(s).name())
  // clang-format off
  OVER_DIMS(sum); OVER_DIMS(mean); OVER_DIMS(amax); OVER_DIMS(amin);
  OVER_DIM(argmax); OVER_DIM(argmin); OVER_DIM(any); OVER_DIM(all);
  OVER_ALL(sum); OVER_ALL(mean); OVER_ALL(max); OVER_ALL(argmin); OVER_ALL(any); OVER_ALL(norm);
  // clang-format on
  STEP("prod", Tensor x = operand(s); return loosely(s, x.prod(s.dim())));
  STEP("max", Tensor x = operand(s); int64_t d = s.dim(); auto both = x.max(d, s.flag());
       return s.flag() ? std::get<0>(both) : std::get<1>(both));
  STEP("var", Tensor x = operand(s); Ints dims = s.said({s.dim()}); bool unbiased = s.flag();
       return s.flag() ? x.var(dims, unbiased, true) : x.std(dims, unbiased, false));
  STEP("norm", Tensor x = operand(s); Ints dims = s.said({s.dim()});
       return x.norm(s.number(0, 3), dims));
  STEP("nonzero", return operand(s).nonzero());
  STEP("sort", Tensor x = operand(s); int64_t d = s.dim(); auto both = x.sort(true, d, s.flag());
       return s.flag() ? std::get<0>(both) : std::get<1>(both));
  STEP("index_select", Tensor x = operand(s).unsqueeze(0),
       index = s.laid_out({3}, at::kLong).abs() % 2;
       return x.index_select(s.dim(), index));
  STEP("index", Tensor x = operand(s); CHANGED_AFTER(113, x.numel() == 0);
       Tensor chosen =
           s.flag() ? s.laid_out({3}, at::kLong) % 3 - 1 : s.laid_out({2}, at::kLong) > 0;
       return s.flag() ? x.index({chosen}) : x.index({"...", chosen}));
  STEP("index_put_", Tensor x = operand(s).clone(), chosen = at::arange(2) - 1;
       CHANGED_AFTER(113, x.numel() == 0); return x.index_put_({chosen}, s.number(0, 3)));
  STEP("masked_select", Tensor x = operand(s); return x.masked_select(second(s) > 0));
  STEP("flip", Tensor x = operand(s); return x.flip({s.dim()}));
  STEP("pad", Tensor x = operand(s); int64_t before = s.number(-1, 2), after = s.number(0, 2);
       return at::constant_pad_nd(x, {before, after}, 1));
  STEP("scatter_", Tensor x = operand(s).unsqueeze(0).clone(); int64_t d = s.dim();
       if (!x.numel()) return x;
       Tensor order = std::get<1>(x.sort(true, d, false)), source = x.clone();
       return s.flag() ? x.scatter_(d, order, source) : x.scatter_add_(d, order, source));
  STEP("index_add_", Tensor x = operand(s).unsqueeze(0).clone(), index = at::arange(3) % 2;
       int64_t d = s.dim(); return loosely(s, x.index_add_(d, index, x.index_select(d, index))));
  STEP("sum_out", Tensor x = operand(s), out = at::empty({0}, x.options());
       Ints dims = some_dims(s); return at::sum_out(out, x, dims, s.flag()));
  STEP("cumsum_out", Tensor x = operand(s), out = at::empty({0}, x.options());
       return at::cumsum_out(out, x, s.dim()));
  STEP("cumsum", Tensor x = operand(s); return x.cumsum(s.dim()));
  STEP("softmax", Tensor x = operand(s); return x.softmax(s.dim()));
  STEP("log_softmax", Tensor x = operand(s); return x.log_softmax(s.dim()));
  STEP("matmul", Tensor x = operand(s); Tensor other = factor(s);
       CHANGED_AFTER(113, x.dim() == 2 && other.dim() > 2); return x.matmul(other));
  STEP("mm", Tensor x = operand(s), other = factor(s);
       return x.dim() == 3 ? x.bmm(other) : x.mm(other));
  STEP("addmm", Tensor x = operand(s), other = factor(s), bias = s.laid_out({1}, x.scalar_type());
       return bias.addmm(x, other, 2, 3));
}
#endif

// Groups are chosen first, so that the many elementwise steps do not crowd out the layout ones.
const std::vector<Steps> &groups() {
  static const std::vector<Steps> all = [] {
    std::vector<void (*)(Steps &)> adders = {add_views, add_views, add_copies, add_copies,
                                             add_resizes};
#if RELEASE >= 113
    adders.insert(adders.end(), {add_elementwise, add_elementwise, add_reductions});
#endif
    std::vector<Steps> made(adders.size());
    for (size_t i = 0; i < adders.size(); i++) adders[i](made[i]);
    return made;
  }();
  return all;
}

// A format can make a resized tensor reach past its storage; nothing may read it after that.
bool is_usable(const Tensor &t) {
  if (t.numel() > 2000 || t.dim() > 8) return false;
  // PyTorch 1.1 grows the storage of an empty tensor up to its offset.
  if (RELEASE <= 101 && t.numel() == 0 && t.storage_offset() > 0) return false;
  Ints all = positions(t);
  return all.empty() || *std::max_element(all.begin(), all.end()) < storage_elements(t);
}

void take_step(Tensors &s) {
  const Steps &group = groups()[s.trace.between(0, groups().size() - 1)];
  const Step step = s.trace.pick(group);
  Tensor first = s.x = s.trace.one_in(2) ? s.pool.back() : s.trace.pick(s.pool), result;
  s.values_unspecified = s.rounds = false;
  s.kept_elements = -1;
  Observation seen;
  auto run = [&] { result = (s.describe(s.x), step.run(s)); };
  if (s.trace.attempt(step.name, run, seen))
    s.values_unspecified = true; // A step may fail halfway through its writes.
  else
    s.observe(result, seen);
  s.observe(s.x, seen);
  s.trace.record(seen);
  s.scribble(first);
  if (result.defined()) {
    s.scribble(result);
    s.pool.push_back(result);
  }
  s.pool.erase(std::stable_partition(s.pool.begin(), s.pool.end(), is_usable), s.pool.end());
}

int sequence(Trace &trace) {
  Tensors s(trace);
  at::manual_seed(trace.between(0, 1 << 30));
  int steps = 0;
  for (int64_t length = trace.between(4, 12); steps < length && !trace.failed(); steps++) {
    if (s.pool.empty()) {
      Ints sizes = s.sizes();
      s.pool.push_back(s.laid_out(sizes, s.dtype()));
    }
    take_step(s);
  }
  return steps;
}

} // namespace
} // namespace differential

int main(int argc, char **argv) try {
#ifndef ORACLE
  tmr_set_checking(true);
  tmr_set_torch_release(RELEASE < 105   ? TMR_TORCH_BEFORE_1_5
                        : RELEASE < 108 ? TMR_TORCH_1_5_TO_1_7
                                        : TMR_TORCH_CURRENT);
#endif
  int status = differential::run(argc, argv, differential::sequence);
#ifndef ORACLE
  tmr::check(tmr_check_guards(tmr::error()));
#endif
  return status;
} catch (const std::exception &error) {
  std::puts(error.what());
  return 2;
}

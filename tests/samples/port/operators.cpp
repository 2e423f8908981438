// compare.py runs each case before and after the port. A number in a name is one of the known
// rewrites that compile and change behaviour.
#include "inner/helpers.h"
#include <torch/library.h>

using at::Tensor;
using namespace at::indexing;

#define CASE(name, ...) [](Tensor x, Tensor y) -> Tensor { __VA_ARGS__; },

static Tensor (*const cases[])(Tensor, Tensor) = {
    CASE(zeros_like_1, return at::zeros_like(x))
    CASE(like_with_dtype_1, return at::empty_like(x, x.options().dtype(at::kLong)).fill_(2))
    CASE(full_like_1, return at::full_like(x, 3, y.options()))
    CASE(like_contiguous_2, return at::empty_like(x, at::MemoryFormat::Contiguous).zero_())
    CASE(clone_contiguous_2, return x.clone(at::MemoryFormat::Contiguous))
    CASE(clone, return x.clone())
    CASE(device_3, auto far = at::empty({2}, at::kMeta);
         return at::full({1}, at::empty({2}, far.options().dtype(at::kInt)).is_cpu()))
    CASE(sum_one_dim_4, return x.sum(1))
    CASE(sum_list_4, return x.sum({1}) + x.sum(at::IntArrayRef{0, 1}, true))
    CASE(full_integer_5, return at::full({1}, 7))
    CASE(fill_large_5, return x.to(at::kLong).fill_((int64_t{1} << 53) + 1))
    CASE(fill_largest_5, return at::full({2}, INT64_MAX, at::kLong))
    CASE(fill_negative_5, return x.fill_(-1))
    CASE(subtract_6, return x - y)
    CASE(add_6, return x + y)
    CASE(add_alpha_6, return x.add(y, 3))
    CASE(add_in_place_6, x += y; return x.sub_(1))
    CASE(add_broadcast_6, return x.unsqueeze(0) + y.unsqueeze(-1).sum(-1))
    CASE(slice_7, return x.slice(0, 1, 100))
    CASE(typed_pointer_8, return at::full({1}, *x.data_ptr<float>()))
    CASE(copy_on_write_9, Tensor z = at::_lazy_clone(x); *z.data_ptr<float>() = 9; return z)
    CASE(accessor_rank_10, return at::full({1}, trace_of(x.accessor<float, 2>())))
    CASE(serial_without_openmp_11, int64_t calls = 0;
         at::parallel_for(0, 1000, 1, [&](int64_t, int64_t) { calls++; });
         return at::full({1}, calls))
    CASE(message_and_class_13, TORCH_CHECK_VALUE(x.dim(), "sizes ", x.sizes());
         TORCH_CHECK_INDEX(x.dim() < 3, "too many"); return x)
    CASE(message_14, TORCH_CHECK(x.dim() == 2); return x)
    CASE(message_in_macro_14, CHECK_MATRIX(x); return FIRST_ROW(x))
    CASE(message_in_body_15,
         at::parallel_for(0, 1, 1, [&](int64_t, int64_t) { TORCH_CHECK(x.dim(), "no dims"); });
         return x)
    CASE(guard_23, c10::DeviceGuard guard(x.device()); at::OptionalDeviceGuard other(device_of(y));
         return x)
    CASE(times_real, return x * 0.1)
    CASE(times_integer, return 3 * x)
    CASE(plus_real, return x + 0.1)
    CASE(number_minus, return 1 - x)
    CASE(number_over, return 2 / x)
    CASE(over_number, return x / 3)
    CASE(scaled_in_place, x *= 2; return x)
    CASE(compared, return ((x > 0.5) & (2 >= y)) | ~(x == y))
    CASE(negated, return -x)
    CASE(square, return x.pow(2))
    CASE(square_in_place, return x.pow_(2.0))
    CASE(power_in_place, return x.pow_(y))
    CASE(times_large, return x * 1e5)
    CASE(equals_large, return x == 300)
    CASE(over_large, return x.div(1000))
    CASE(scaled_by_real, return x.mul_(0.1))
    CASE(negative_zero, return (x * -0.0).repeat({1, 1, 16}).clamp_min(0) + -0.0)
    CASE(infinite, return x / 0 - y / 0)
    CASE(overlapping, x.slice(0, 1) += x.contiguous().slice(0, 0, -1); return x)
    CASE(sum_out, return at::add_out(y, x, x))
    CASE(clamped_row, return x.as_strided({1, 2}, {1, 1}).clamp_min(1))
    CASE(mixed_bounds, return x.clamp_(-1, 2.5))
    CASE(padded_largest, return at::constant_pad_nd(x.to(at::kLong), {1, 0}, INT64_MAX))
    CASE(indexed_by_real, return x[y.min()])
    CASE(integer_abs, return at::full({1}, abs(x.sum().item<float>())))
    CASE(same_legacy_type, return at::full({1}, x.type() == y.type()))
    CASE(suggested, return at::empty({1, 2, 2, 2}, x.options(), x.unsqueeze(0).permute({0, 1, 3, 2}).suggest_memory_format()).zero_())
    CASE(checked, at::TensorArg a(x, "x", 1), b(y, "y", 2); at::checkDim("f", a, 2); at::checkSameSize("f", a, b); return x)
    CASE(renamed_pointer, return at::full({1}, *x.ELEMENTS<float>()))
    CASE(clamped, return x.clamp(-1, 2.5) + x.clamp_min(1))
    CASE(chosen, return at::where(x > 1, x, 0))
    CASE(masked, return x.masked_fill_(y > 1, 7))
    CASE(assigned_row, x[0] = y[1]; x.select(0, 1) = 5; return x)
    CASE(rebound, Tensor z = x; z = y; return z)
    CASE(indexed_by_tensor, return x[at::full({}, 1)])
    CASE(indexed, return x.index({Slice(1, None), None, "...", -1}))
    CASE(gathered, return x.index({Ellipsis, at::arange(2), Slice(None, None, 2)}))
    CASE(by_mask, return x.unsqueeze(-1).index({y > 1, at::zeros({1}, at::kLong)}))
    CASE(put, return x.index_put_({Slice(), 1}, 4).index_put_({0}, y[0].unsqueeze(0)))
    CASE(put_by_mask, return x.index_put_({y > 1}, 2.5))
    CASE(channels_last, Tensor z = x.unsqueeze(0).permute({0, 2, 3, 1}).unsqueeze(0)[0];
         return at::full({1}, z.is_contiguous(at::MemoryFormat::ChannelsLast)))
    CASE(same_type, at::checkAllSameType("f", {{x, "x", 1}, {y, "y", 2}}); return x.to(y.dtype()))
    CASE(in_template, return filled_row(x, 0, 2.5f) + filled_row(y, int64_t{0}, 2))
    CASE(item, return at::full({1}, x.flatten()[1].item<int>() + x.max().item().toDouble()))
    CASE(tuple, return std::get<1>(x.max(0)))
    CASE(lists, return at::cat({x, x.flip(0)}, 0).split(2)[1])
    CASE(out_variant, return at::mul_out(y, x, x))
    CASE(converted, return x.to(y.options()).toType(at::kDouble).cpu())
    CASE(ranges, return at::arange(1, x.numel(), 2, x.options()) * at::arange(1))
    CASE(default_dtype, return at::randperm(1))
    CASE(stored_options, auto options = at::TensorOptions().dtype(x.dtype()).requires_grad(false);
         return at::ones({2, 3}, options) * at::zeros(3, at::device(at::kCPU).dtype(at::kShort)))
    CASE(blob, int data[] = {1, 2, 3, 4}; return at::from_blob(data, {2, 2}, at::kInt).t().clone())
    CASE(padded, return at::constant_pad_nd(x, {1, 0}, 2))
    CASE(product, return at::addmm(at::ones({1}, x.options()), x, x.t()))
    CASE(same_sizes, return at::full({1}, x.sizes() == y.sizes() && x.is_floating_point()))
    CASE(signed_size, return at::full({1}, -x.element_size() / 2))
    CASE(through_pointer, c10::optional<Tensor> z = x; return z->contiguous().view(-1))
    CASE(lookalike, Lookalike other; return at::full({1}, other.contiguous() + other[2] + other.OWN_PTR()))
    CASE(before_else, if (x.dim() == 0) AT_ERROR("no dims"); else x = y; return x)
    CASE(listed, return at::tensor({1, 0}))
    CASE(listed_reals, return at::tensor(std::vector<double>{0.1, 2}))
    CASE(listed_with_options, return at::tensor({3, 300}, x.options()) * at::tensor({1, 2}, at::device(DEVICE(CPU))))
    CASE(message_with_device, TORCH_CHECK(x.dim(), c10::DeviceTypeName(at::kMeta), at::Device(at::kXPU, 1).has_index()); return x)
    CASE(dispatched_by_macro,
         return FOR_REALS(x.scalar_type(), "size", [&] { int a = 1, b = sizeof(scalar_t); return at::full({a}, b); }))
    CASE(dispatched, Tensor z = x.contiguous();
         AT_DISPATCH_ALL_TYPES_AND(at::kHalf, z.scalar_type(), "twice", [&] {
           scalar_t *data = z.data_ptr<scalar_t>(), two = 2;
           for (auto i : c10::irange(z.numel())) data[i] *= two;
         });
         return z)
};

Tensor run(int64_t index, Tensor x, Tensor y) { return cases[index](x, y); }

void scale_into(const Tensor &x, Tensor &out, double by, const c10::optional<Tensor> &bias) {
  const float *from = x.data_ptr<float>();
  float *to = out.data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); i++) to[i] = from[i] * by + (bias ? bias->item<float>() : 0);
}

Tensor count_up(at::IntArrayRef sizes) { return at::ones(sizes).cumsum(0); }

#define EXPANDED_LIBRARY(space, m) TORCH_LIBRARY(space, m)

EXPANDED_LIBRARY(SPACE, m) {
  m.def("run(int index, Tensor x, Tensor y) -> Tensor", run);
  m.def("inferred_17", &scale_into);
  m.def("without_tensors_19", TORCH_FN(count_up));
  m.def("unmarked_20(Tensor x, Tensor out, float by, Tensor? bias=None) -> ()");
  m.impl("unmarked_20", at::kCPU, &scale_into);
}

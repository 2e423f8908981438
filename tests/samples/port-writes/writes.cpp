// Each kernel writes, or may write, the tensors whose names start with `out`, and no others.
#include "helpers.h"
#include <algorithm>
#include <cstring>
#include <functional>
#include <torch/library.h>

#define KERNEL(name, ...) void name(Tensor x, Tensor out) { __VA_ARGS__; }

KERNEL(pointer, auto *to = out.data_ptr<float>(); *to++ = *x.data_ptr<float>() + 1)
KERNEL(increment, out.data_ptr<int>()[x.data_ptr<int>()[0]]++)
KERNEL(accessor, auto to = out.accessor<float, 2>(), from = x.accessor<float, 2>(); to[0][1] += from[1][0])
KERNEL(reference, float &to = out.accessor<float, 1>()[0]; float from = x.accessor<float, 1>()[0]; to = from += 1)
KERNEL(half, at::Half value = *x.data_ptr<at::Half>(); value += 1; *out.data_ptr<at::Half>() = value)
KERNEL(half_sum, *out.data_ptr<at::Half>() += *x.data_ptr<at::Half>())
KERNEL(dispatched, AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "copy", [&] {
         copy_one(x.data_ptr<scalar_t>(), out.data_ptr<scalar_t>()); }))
KERNEL(in_place, out.add_(x))
KERNEL(plus_equals, out += x * 2)
KERNEL(on_a_view, out.t().select(0, 1).view_as(x).contiguous().copy_(x))
KERNEL(assigned_row, out[0] = x[1])
KERNEL(indexed, out.index_put_({x}, 1))
KERNEL(out_variant, at::mul_out(out, x, x))
KERNEL(resized, out.resize_(x.sizes()))
KERNEL(cloned, x = x.clone(); x.mul_(2); (x + out).zero_(); at::empty_like(x).zero_(); out.copy_(x))
KERNEL(chosen, Tensor to = at::empty_like(x); if (x.dim()) to = out; to.zero_())
KERNEL(helper_result, *address(out) = *address(x); fresh(x).zero_())
KERNEL(other_file, fill_elsewhere(x, out))
KERNEL(unread_file, unread(out))
KERNEL(copied, std::memcpy(out.data_ptr(), x.data_ptr(), 1))
KERNEL(algorithm, std::copy(x.const_data_ptr<float>(), x.const_data_ptr<float>() + 1, out.data_ptr<float>()))
KERNEL(fields, Arguments all; set(all, x, out); all.count = 1; run(all))
KERNEL(listed_fields, Target to{out.data_ptr<float>()}; *to.data = x.item<float>())
KERNEL(object, Row from(x), to(out); to.put(from.get()))
KERNEL(structs, static_cast<Point *>(out.data_ptr())->y = static_cast<Point *>(x.data_ptr())[0].y)
KERNEL(recast, reinterpret_cast<Point &>(*out.data_ptr<float>()) = *(Point *)x.data_ptr())
KERNEL(lambda, auto put = [](float *to, float *from) { *to = *from; }; put(out.data_ptr<float>(), x.data_ptr<float>()))
KERNEL(generic_lambda, auto put = [](auto to) { to.zero_(); }; put(out))
KERNEL(threads, float *to = out.data_ptr<float>();
       at::parallel_for(0, x.numel(), 1, [&](int64_t first, int64_t) { to[first] = 0; }))
KERNEL(function_object, std::function<void(Tensor)> clear = [](Tensor to) { to.zero_(); }; clear(out))
KERNEL(container, std::vector<Tensor> all; all.push_back(out); for (auto &each : all) each.zero_())
KERNEL(bound, auto [to, count] = std::make_tuple(out, x.dim()); to.fill_(count))
KERNEL(global, kept = out; clear_kept())
KERNEL(through_parameter, float *to; take(to, out); *to = 0)
KERNEL(as_number, *(float *)(intptr_t)out.data_ptr() = 0)

void in_other_build(Tensor x, Tensor out) {
  float *to = out.data_ptr<float>();
#ifdef OTHER
  *to = 0;
#endif
}
void optional(std::optional<Tensor> x, const std::optional<Tensor> &out) { if (out) out->copy_(x.value()); }
void list(at::TensorList x, std::vector<Tensor> out) { out[0].copy_(x[0]); }

TORCH_LIBRARY(demo, m) {
  m.def("pointer", &pointer);
  m.def("increment", &increment);
  m.def("accessor", &accessor);
  m.def("reference", &reference);
  m.def("half", &half);
  m.def("half_sum", &half_sum);
  m.def("dispatched", &dispatched);
  m.def("in_place", &in_place);
  m.def("plus_equals", &plus_equals);
  m.def("on_a_view", &on_a_view);
  m.def("assigned_row", &assigned_row);
  m.def("indexed", &indexed);
  m.def("out_variant", &out_variant);
  m.def("resized", &resized);
  m.def("cloned", &cloned);
  m.def("chosen", &chosen);
  m.def("helper_result", &helper_result);
  m.def("other_file", &other_file);
  m.def("unread_file", &unread_file);
  m.def("copied", &copied);
  m.def("algorithm", &algorithm);
  m.def("fields", &fields);
  m.def("listed_fields", &listed_fields);
  m.def("object", &object);
  m.def("structs", &structs);
  m.def("recast", &recast);
  m.def("lambda", &lambda);
  m.def("generic_lambda", &generic_lambda);
  m.def("threads", &threads);
  m.def("function_object", &function_object);
  m.def("container", &container);
  m.def("bound", &bound);
  m.def("global", &global);
  m.def("through_parameter", &through_parameter);
  m.def("as_number", &as_number);
  m.def("in_other_build", &in_other_build);
  m.def("optional", &optional);
  m.def("list", &list);
  m.def("given(Tensor(a) x, *, Tensor(b) out) -> ()", &in_place);
  m.def("trusted(Tensor x, Tensor unknown) -> ()", &unread_file);
}

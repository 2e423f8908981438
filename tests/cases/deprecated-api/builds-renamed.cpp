#include <ATen/ATen.h>

at::Tensor renamed(at::Tensor x, at::IntList sizes) { // <- safe
  AT_ASSERTM(x.dim() == 2, "two dimensions"); // <- safe
  if (at::isIntegralType(x.scalar_type())) // <- safe
    AT_ERROR("not for ", x.scalar_type()); // <- safe
  else
    AT_ASSERT(x.numel()); // <- safe
  AT_DISPATCH_ALL_TYPES_AND_HALF(x.scalar_type(), "renamed", [&] {}); // <- safe
  auto [q, r] = at::qr(at::cholesky(x)); // <- safe <- safe
  return at::max_values(q, 0) + at::min_values(r, 0) + at::zeros(sizes, x.type()); // <- safe <- safe <- unsafe
}

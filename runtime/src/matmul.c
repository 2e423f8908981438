// Matrix products.
#include "backend.h"
#include "tensor.h"

// A contiguous copy of x, in double or int64_t, with its leading dimensions expanded to `batch`.
static TmrTensor *as_batch(const TmrTensor *x, TmrInts batch, TmrError *err) {
  int64_t sizes[TMR_MAX_RANK];
  for (size_t d = 0; d < batch.count; d++) sizes[d] = batch.data[d];
  sizes[batch.count] = x->sizes[x->rank - 2];
  sizes[batch.count + 1] = x->sizes[x->rank - 1];
  TMR_LOCAL expanded = tmr_expand(x, (TmrInts){sizes, batch.count + 2}, err);
  TmrOptions wide = {.dtype = tmr_dtype_is_floating(x->dtype) ? TMR_DOUBLE : TMR_INT64};
  return expanded ? tmr_to(expanded, wide, true, TMR_CONTIGUOUS, err) : NULL;
}

static bool multiply(TmrTensor *out, const TmrTensor *a, const TmrTensor *b, TmrError *err) {
  if (out->numel == 0 || a->numel == 0)
    return tmr_fill(out, (TmrFill){.kind = TMR_FILL_ZEROS}, err);
  int64_t m = a->sizes[a->rank - 2], k = a->sizes[a->rank - 1], n = b->sizes[b->rank - 1];
  TmrProduct product = {.out = tmr_first_element(out),
                        .a = tmr_first_element(a),
                        .b = tmr_first_element(b),
                        .batch = out->numel / (m * n),
                        .m = m,
                        .k = k,
                        .n = n,
                        .real = out->dtype == TMR_DOUBLE};
  return tmr_backend(out->device)->matmul(out->device.index, &product, err);
}

TmrTensor *tmr_matmul(TmrTensor *a, TmrTensor *b, TmrError *err) {
  if (a->rank == 0 || b->rank == 0)
    return TMR_INVALID_NULL(err, "both arguments to matmul need at least 1 dimension");
  // PyTorch returns an empty product of matrices before it looks at the dtype.
  bool computes = (a->numel && b->numel) || a->rank + b->rank == 2;
  if (a->dtype != b->dtype || (a->dtype == TMR_BOOL && computes))
    return TMR_INVALID_NULL(err, "matmul is not implemented for %s and %s",
                            tmr_dtype_name(a->dtype), tmr_dtype_name(b->dtype));
  if (!tmr_check_same_device(a, b, err)) return NULL;
  TMR_LOCAL left = a->rank == 1 ? tmr_unsqueeze(a, 0, err) : tmr_retain(a);
  TMR_LOCAL right = b->rank == 1 ? tmr_unsqueeze(b, 1, err) : tmr_retain(b);
  if (!left || !right) return NULL;
  if (left->sizes[left->rank - 1] != right->sizes[right->rank - 2])
    return TMR_INVALID_NULL(err, "shapes %s and %s cannot be multiplied",
                            tmr_ints_text(tmr_sizes(a)).text, tmr_ints_text(tmr_sizes(b)).text);
  int64_t sizes[TMR_MAX_RANK];
  size_t rank = 0;
  if (!tmr_broadcast(sizes, &rank, (TmrInts){left->sizes, (size_t)left->rank - 2}, err) ||
      !tmr_broadcast(sizes, &rank, (TmrInts){right->sizes, (size_t)right->rank - 2}, err))
    return NULL;
  TMR_LOCAL wide_left = as_batch(left, (TmrInts){sizes, rank}, err);
  TMR_LOCAL wide_right = wide_left ? as_batch(right, (TmrInts){sizes, rank}, err) : NULL;
  if (!wide_right) return NULL;
  if (a->rank > 1) sizes[rank++] = a->sizes[a->rank - 2];
  if (b->rank > 1) sizes[rank++] = b->sizes[b->rank - 1];
  TMR_LOCAL wide =
      tmr_empty((TmrInts){sizes, rank}, tmr_options_on(a->device, wide_left->dtype), err);
  if (!wide || !multiply(wide, wide_left, wide_right, err)) return NULL;
  return tmr_to(tmr_inherit_grad(tmr_inherit_grad(wide, a), b), (TmrOptions){.dtype = a->dtype},
                false, TMR_PRESERVE, err);
}

TmrTensor *tmr_matmul_ranks(TmrTensor *a, int a_rank, TmrTensor *b, int b_rank, TmrError *err) {
  if (a->rank != a_rank || b->rank != b_rank || (a_rank == 3 && a->sizes[0] != b->sizes[0]))
    return TMR_INVALID_NULL(err, "expected matching tensors of rank %d and %d, but got %s and %s",
                            a_rank, b_rank, tmr_ints_text(tmr_sizes(a)).text,
                            tmr_ints_text(tmr_sizes(b)).text);
  return tmr_matmul(a, b, err);
}

TmrTensor *tmr_add_product(TmrTensor *bias, TmrTensor *product, TmrScalar beta, TmrScalar alpha,
                           TmrError *err) {
  if (bias->dtype != product->dtype || (bias->dtype == TMR_BOOL && product->numel))
    return TMR_INVALID_NULL(err, "a tensor of %s cannot be added to a product of %s",
                            tmr_dtype_name(bias->dtype), tmr_dtype_name(product->dtype));
  if (!tmr_dtype_is_floating(bias->dtype)) {
    alpha = tmr_int(alpha.integer);
    beta = tmr_int(beta.integer);
  }
  TMR_LOCAL expanded = tmr_expand(bias, tmr_sizes(product), err);
  if (!expanded) return NULL;
  TmrTensor *out = tmr_filled(tmr_sizes(product), (TmrFill){.kind = TMR_FILL_ZEROS},
                              tmr_options_on(product->device, product->dtype), err);
  TmrMap add_bias = {.op = TMR_OP_add, .inputs = {out, expanded}, .p = beta};
  TmrMap add_product = {.op = TMR_OP_add, .inputs = {out, product}, .p = alpha};
  return tmr_keep_if(out, out && (beta.real == 0 || tmr_map_into(out, add_bias, err)) &&
                              tmr_map_into(out, add_product, err));
}

// Reductions and scans. Both lay their input out as rows of double or int64_t for the kernels.
#include "backend.h"
#include "tensor.h"

#include <math.h>

static TmrTensor *as_contiguous(TmrTensor *x, TmrDtype dtype, TmrError *err) {
  bool copy = !tmr_is_contiguous(x, TMR_CONTIGUOUS);
  if (!tmr_check_elements(x, err)) return NULL;
  return tmr_to(x, (TmrOptions){.dtype = dtype}, copy, TMR_CONTIGUOUS, err);
}

// x as a matrix whose rows run through the dimensions in `mask`, rounded to `dtype` on the way.
static TmrTensor *as_rows(TmrTensor *x, unsigned mask, TmrDtype dtype, TmrError *err) {
  int64_t order[TMR_MAX_RANK], shape[2] = {1, 1};
  size_t count = 0;
  for (unsigned in_row = 0; in_row < 2; in_row++)
    for (int d = 0; d < x->rank; d++)
      if ((mask >> d & 1) == in_row) {
        order[count++] = d;
        shape[in_row] *= x->sizes[d];
      }
  TMR_LOCAL moved = tmr_permute(x, (TmrInts){order, count}, err);
  TMR_LOCAL rounded = moved ? as_contiguous(moved, dtype, err) : NULL;
  TmrDtype wide_dtype = tmr_dtype_is_floating(dtype) ? TMR_DOUBLE : TMR_INT64;
  TMR_LOCAL wide = rounded ? as_contiguous(rounded, wide_dtype, err) : NULL;
  return wide ? tmr_view(wide, (TmrInts){shape, 2}, err) : NULL;
}

static TmrRows describe_rows(const TmrTensor *out, const TmrTensor *rows) {
  return (TmrRows){tmr_first_element(out), tmr_first_element(rows), rows->sizes[0], rows->sizes[1],
                   rows->dtype == TMR_DOUBLE};
}

// The helpers below pass a NULL operand on as a NULL result, so that formulas can be chained.

// A column with one kernel reduction of each row.
static TmrTensor *fold(const TmrTensor *rows, TmrReduceOp op, TmrError *err) {
  if (!rows) return NULL;
  TmrOptions options =
      tmr_options_on(rows->device, op == TMR_ARGMAX || op == TMR_ARGMIN ? TMR_INT64 : rows->dtype);
  TmrInts sizes = TMR_INTS(rows->sizes[0], 1);
  if (rows->numel == 0) return tmr_full(sizes, tmr_int(op == TMR_PROD), options, err);
  TmrTensor *out = tmr_empty(sizes, options, err);
  if (!out) return NULL;
  TmrRows job = describe_rows(out, rows);
  return tmr_keep_if(out, tmr_backend(out->device)->reduce(out->device.index, op, &job, err));
}

static TmrTensor *apply(TmrOp op, TmrTensor *a, double p, TmrError *err) {
  return a ? tmr_map((TmrMap){.op = op, .inputs = {a}, .p = tmr_real(p)}, err) : NULL;
}

static TmrTensor *sum_over(const TmrTensor *rows, double divisor, TmrError *err) {
  TMR_LOCAL sum = fold(rows, TMR_SUM, err);
  TMR_LOCAL number = sum ? tmr_wrap_number(tmr_real(divisor), err) : NULL;
  return number ? tmr_map((TmrMap){.op = TMR_OP_div, .inputs = {sum, number}}, err) : NULL;
}

static TmrTensor *variance(TmrTensor *rows, double correction, TmrError *err) {
  double length = (double)rows->sizes[1];
  TMR_LOCAL mean = sum_over(rows, length, err);
  if (!mean) return NULL;
  TMR_LOCAL centred =
      tmr_map((TmrMap){.op = TMR_OP_sub, .inputs = {rows, mean}, .p = tmr_int(1)}, err);
  TMR_LOCAL squares = apply(TMR_OP_pow_scalar, centred, 2, err);
  return sum_over(squares, fmax(length - correction, 0), err);
}

static TmrTensor *norm(TmrTensor *rows, double order, TmrError *err) {
  TMR_LOCAL sizes = apply(TMR_OP_abs, rows, 0, err);
  if (isinf(order)) return fold(sizes, order > 0 ? TMR_MAX : TMR_MIN, err);
  TMR_LOCAL powers = apply(order == 0 ? TMR_OP_sign : TMR_OP_pow_scalar, sizes, order, err);
  TMR_LOCAL sum = fold(powers, TMR_SUM, err);
  return apply(TMR_OP_pow_scalar, sum, order == 0 ? 1 : 1 / order, err);
}

static TmrTensor *reduce_rows(TmrTensor *rows, const TmrReduction *reduction, TmrError *err) {
  switch (reduction->op) {
  case TMR_MEAN: return sum_over(rows, (double)rows->sizes[1], err);
  case TMR_ANY: return fold(rows, TMR_MAX, err);
  case TMR_ALL: return fold(rows, TMR_PROD, err);
  case TMR_NORM: return norm(rows, reduction->parameter, err);
  case TMR_VARIANCE: return variance(rows, reduction->parameter, err);
  case TMR_DEVIATION: {
    TMR_LOCAL squared = variance(rows, reduction->parameter, err);
    return apply(TMR_OP_sqrt, squared, 0, err);
  }
  default: return fold(rows, reduction->op, err);
  }
}

static bool dims_mask(const TmrTensor *x, TmrInts dims, unsigned *mask, TmrError *err) {
  *mask = dims.count ? 0 : ~0U;
  for (size_t i = 0; i < dims.count; i++) {
    int d;
    if (!tmr_wrap_dim(dims.data[i], x->rank, &d, err)) return false;
    if (*mask >> d & 1) return TMR_INVALID(err, "dimension %d appears more than once", d);
    *mask |= 1U << d;
  }
  return true;
}

static TmrDtype summed_dtype(const TmrTensor *x, TmrDtype asked) {
  return asked ? asked : tmr_dtype_is_floating(x->dtype) ? x->dtype : TMR_INT64;
}

// Finds the dtype that the elements are read as, and the result's.
static bool reduction_dtypes(const TmrTensor *x, const TmrReduction *reduction, TmrDtype *read,
                             TmrDtype *result, TmrError *err) {
  *read = *result = reduction->dtype ? reduction->dtype : x->dtype;
  switch (reduction->op) {
  case TMR_SUM:
  case TMR_PROD: *read = *result = summed_dtype(x, reduction->dtype); return true;
  case TMR_MAX:
  case TMR_MIN: return true;
  case TMR_ARGMAX:
  case TMR_ARGMIN:
    *result = TMR_INT64;
    return *read != TMR_BOOL || TMR_INVALID(err, "argmax and argmin do not support bool");
  case TMR_ANY:
  case TMR_ALL:
    *read = TMR_BOOL;
    *result = x->dtype == TMR_UINT8 ? TMR_UINT8 : TMR_BOOL;
    return true;
  default:
    return tmr_dtype_is_floating(*read) ||
           TMR_INVALID(err, "mean, norm, var and std need a floating point dtype, but got %s",
                       tmr_dtype_name(*read));
  }
}

// A tensor with canonical strides that holds the elements of `values`.
static TmrTensor *result_from(const TmrTensor *values, TmrInts sizes, TmrDtype dtype,
                              TmrError *err) {
  TMR_LOCAL shaped = values ? tmr_reshape(values, sizes, err) : NULL;
  return shaped ? tmr_to(shaped, (TmrOptions){.dtype = dtype}, true, TMR_CONTIGUOUS, err) : NULL;
}

TmrTensor *tmr_reduce(TmrTensor *x, TmrReduction reduction, TmrError *err) {
  unsigned mask;
  TmrDtype read, result;
  if (!dims_mask(x, reduction.dims, &mask, err) ||
      !reduction_dtypes(x, &reduction, &read, &result, err))
    return NULL;
  TMR_LOCAL rows = as_rows(x, mask, read, err);
  if (!rows) return NULL;
  if (rows->sizes[1] == 0 && reduction.op >= TMR_MAX && reduction.op <= TMR_ARGMIN)
    return TMR_INVALID_NULL(err, "cannot take the largest or smallest of no elements");
  int64_t sizes[TMR_MAX_RANK];
  size_t rank = 0;
  for (int d = 0; d < x->rank; d++) {
    sizes[rank] = mask >> d & 1 ? 1 : x->sizes[d];
    rank += !(mask >> d & 1) || reduction.keepdim;
  }
  TMR_LOCAL column = reduce_rows(rows, &reduction, err);
  return tmr_inherit_grad(result_from(column, (TmrInts){sizes, rank}, result, err), x);
}

TmrTensor *tmr_scan(TmrTensor *x, TmrScanOp op, int64_t dim, TmrDtype dtype, TmrError *err) {
  int d;
  if (!tmr_wrap_dim(dim, x->rank, &d, err)) return NULL;
  if (!dtype) dtype = op == TMR_CUMSUM ? summed_dtype(x, dtype) : x->dtype;
  if (x->numel == 0) return result_from(x, tmr_sizes(x), dtype, err);
  if (op != TMR_CUMSUM && !tmr_dtype_is_floating(dtype))
    return TMR_INVALID_NULL(err, "softmax is not implemented for %s", tmr_dtype_name(dtype));
  TMR_LOCAL swapped = tmr_transpose(x, d, -1, err);
  TMR_LOCAL rows = swapped ? as_rows(swapped, 1U << x->rank >> 1, dtype, err) : NULL;
  TMR_LOCAL scanned =
      rows ? tmr_empty(tmr_sizes(swapped), tmr_options_on(x->device, rows->dtype), err) : NULL;
  if (!scanned) return NULL;
  TmrRows job = describe_rows(scanned, rows);
  if (!tmr_backend(x->device)->scan(x->device.index, op, &job, err)) return NULL;
  TMR_LOCAL restored = tmr_transpose(scanned, d, -1, err);
  return tmr_inherit_grad(result_from(restored, tmr_sizes(x), dtype, err), x);
}

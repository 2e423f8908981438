// Constant and random fills.
#include "fill.h"

#include "backend.h"
#include "element.h"
#include "layout.h"
#include "random.h"
#include "tensor.h"

static bool fill_value(TmrTensor *x, TmrScalar value, TmrError *err) {
  if (!tmr_scalar_fits(value, x->dtype, err)) return false;
  if (x->numel == 0) return true;
  TmrLoop loop;
  tmr_loop_build(&loop, (const TmrTensor *[]){x}, 1);
  TmrMapJob job = {.op = TMR_OP_fill, .compute = tmr_compute_dtype(x->dtype), .p = value};
  if (x->dtype == TMR_BOOL) job.p = tmr_bool(value.real != 0);
  return tmr_backend(x->device)->map(x->device.index, &loop, &job, err);
}

static bool check_distribution(TmrDtype dtype, TmrFill fill, TmrError *err) {
  if (fill.kind == TMR_FILL_INTEGER) {
    if (fill.a.integer >= fill.b.integer)
      return TMR_INVALID(err, "random_ expects 'from' to be less than 'to'");
    bool fits = dtype == TMR_BOOL ? fill.a.integer >= 0 && fill.b.integer <= 2
                                  : dtype != TMR_UINT8 || fill.a.integer >= 0;
    if (!fits) return TMR_INVALID(err, "the range is out of bounds for %s", tmr_dtype_name(dtype));
    return tmr_scalar_fits(fill.a, dtype, err) &&
           tmr_scalar_fits(tmr_int(fill.b.integer - 1), dtype, err);
  }
  if (!tmr_dtype_is_floating(dtype))
    return TMR_INVALID(err, "uniform_ and normal_ are not implemented for %s",
                       tmr_dtype_name(dtype));
  if (fill.kind == TMR_FILL_NORMAL)
    return fill.b.real >= 0 || TMR_INVALID(err, "normal_ expects a deviation of at least 0");
  return fill.a.real <= fill.b.real || TMR_INVALID(err, "uniform_ expects from <= to");
}

// The generator is sequential, so the numbers are drawn on the host in x's memory order, and the
// device's copy kernel puts them in their places.
static bool fill_random(TmrTensor *x, TmrFill fill, TmrError *err) {
  if (x->numel == 0 && fill.kind == TMR_FILL_NORMAL && fill.b.real >= 0) return true;
  if (!check_distribution(x->dtype, fill, err) || !tmr_check_no_self_overlap(x, err)) return false;
  if (x->numel == 0) return true;
  int order[TMR_MAX_RANK];
  tmr_order_dims(tmr_sizes(x), (const TmrTensor *[]){x}, 1, order);
  int64_t outermost_first[TMR_MAX_RANK];
  for (int d = 0; d < x->rank; d++) outermost_first[d] = order[x->rank - 1 - d];
  TMR_LOCAL ordered = tmr_permute(x, (TmrInts){outermost_first, (size_t)x->rank}, err);
  if (!ordered) return false;
  TMR_LOCAL drawn = tmr_empty(tmr_sizes(ordered), (TmrOptions){.dtype = x->dtype}, err);
  if (!drawn) return false;
  tmr_draw(drawn->storage->data, x->numel, x->dtype, fill, tmr_is_contiguous(x, TMR_CONTIGUOUS));
  return tmr_copy(ordered, drawn, err);
}

bool tmr_fill_elements(TmrTensor *x, TmrFill fill, TmrError *err) {
  switch (fill.kind) {
  case TMR_FILL_NOTHING: return true;
  case TMR_FILL_ZEROS: return fill_value(x, tmr_int(0), err);
  case TMR_FILL_VALUE: return fill_value(x, fill.a, err);
  default: return fill_random(x, fill, err);
  }
}

bool tmr_fill(TmrTensor *x, TmrFill fill, TmrError *err) {
  return tmr_check_elements(x, err) && tmr_fill_elements(x, fill, err);
}

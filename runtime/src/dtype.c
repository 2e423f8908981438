// Dtypes and scalars.
#include "element.h"
#include "error.h"

#include <float.h>

#define DESCRIBE(dtype, Stored, name, ...) [dtype] = {sizeof(Stored), name},
static const struct {
  size_t size;
  const char *name;
} dtypes[TMR_DTYPE_END] = {[TMR_NO_DTYPE] = {0, "Undefined"}, TMR_DTYPES(DESCRIBE)};

static TmrDtype known(TmrDtype dtype) {
  return (unsigned)dtype < TMR_DTYPE_END ? dtype : TMR_NO_DTYPE;
}

size_t tmr_dtype_size(TmrDtype dtype) { return dtypes[known(dtype)].size; }

const char *tmr_dtype_name(TmrDtype dtype) { return dtypes[known(dtype)].name; }

bool tmr_dtype_is_floating(TmrDtype dtype) { return known(dtype) >= TMR_HALF; }

TmrDtype tmr_promote_types(TmrDtype a, TmrDtype b) {
  TmrDtype low = a < b ? a : b, high = a < b ? b : a;
  if (low == TMR_UINT8 && high == TMR_INT8) return TMR_INT16;
  if (low == TMR_HALF && high == TMR_BFLOAT16) return TMR_FLOAT;
  return high;
}

TmrScalar tmr_bool(bool value) { return (TmrScalar){TMR_BOOL, value, value}; }

TmrScalar tmr_int(int64_t value) { return (TmrScalar){TMR_INT64, value, (double)value}; }

TmrScalar tmr_real(double value) { return (TmrScalar){TMR_DOUBLE, tmr_truncate(value), value}; }

static bool fits(TmrScalar value, TmrDtype dtype) {
  double v = value.real;
  switch (dtype) {
  // A negative integer wraps into uint8, so that x + -1 is x - 1.
  case TMR_UINT8: return v <= UINT8_MAX && v >= (value.dtype == TMR_DOUBLE ? 0 : -UINT8_MAX);
  case TMR_INT8: return v >= INT8_MIN && v <= INT8_MAX;
  case TMR_INT16: return v >= INT16_MIN && v <= INT16_MAX;
  case TMR_INT32: return v >= INT32_MIN && v <= INT32_MAX;
  case TMR_INT64: return fabs(v) <= 0x1p63;
  case TMR_HALF: return !isfinite(v) || fabs(v) <= 65504;
  case TMR_BFLOAT16: return !isfinite(v) || fabs(v) <= 0x1.FEp127;
  case TMR_FLOAT: return !isfinite(v) || fabs(v) <= FLT_MAX;
  default: return true;
  }
}

bool tmr_scalar_fits(TmrScalar value, TmrDtype dtype, TmrError *err) {
  return fits(value, dtype) ||
         TMR_INVALID(err, "value %g cannot be converted to type %s without overflow", value.real,
                     tmr_dtype_name(dtype));
}

#include "verifier/trial/compare.h"

#include <math.h>

// In every floating dtype the first reads as a huge negative number, and the second as a small
// positive one.
const uint8_t tm_poisons[] = {0xFB, 0x41};

const TmCallResult *tm_outcome(const TmObservation *seen) {
  return &seen->results[seen->results[0].ending == TM_RETURNED &&
                        seen->results[1].ending != TM_RETURNED];
}

int64_t tm_datum_numel(const TmDatum *value) {
  if (value->kind == TM_DATUM_TEXT || !value->bytes) return value->bytes;
  int64_t numel = 1;
  for (int d = 0; d < value->rank; d++) numel *= value->sizes[d];
  return numel;
}

int64_t tm_datum_place(const TmDatum *value, int64_t position) {
  if (value->kind == TM_DATUM_TEXT) return position;
  int64_t place = 0;
  for (int d = value->rank; d--; position /= value->sizes[d])
    place += position % value->sizes[d] * value->strides[d];
  return place;
}

static const char *element(const TmDatum *value, int64_t place) {
  return tm_datum_data(value) + place * tm_dtype_size(value->dtype);
}

static bool holds_poison(const TmDatum *value, int64_t place, uint8_t poison) {
  for (size_t i = 0; i < tm_dtype_size(value->dtype); i++)
    if ((uint8_t)element(value, place)[i] != poison) return false;
  return true;
}

double tm_tolerance_for(int dtype, double tolerance) {
  if (tolerance <= 0 || !tm_is_floating(dtype)) return 0;
  return fmax(tolerance, dtype == TMR_HALF ? 4e-3 : dtype == TMR_BFLOAT16 ? 3e-2 : 0);
}

static bool is_close(const TmDatum *a, int64_t a_place, const TmDatum *b, int64_t b_place,
                     double tolerance) {
  if (memcmp(element(a, a_place), element(b, b_place), tm_dtype_size(a->dtype)) == 0) return true;
  if (!tm_is_floating(a->dtype)) return false;
  double x = tm_read_element(tm_datum_data(a), a->dtype, a_place),
         y = tm_read_element(tm_datum_data(b), b->dtype, b_place);
  if (isnan(x) && isnan(y)) return true;
  if (tolerance <= 0 || !isfinite(x) || !isfinite(y)) return false;
  return fabs(x - y) <= tm_tolerance_for(a->dtype, tolerance) * (1 + fmax(fabs(x), fabs(y)));
}

// Sums on a GPU come in any order, so two runs of the same call need not agree exactly.
static double noise_of(const TmDatum *value) { return value->device == TMR_CUDA ? 1e-4 : 0; }

TmElementState tm_element_state(const TmObservation *seen, ptrdiff_t value, int64_t place) {
  if (value >= arrlen(seen->results[1].values)) return TM_GARBAGE;
  const TmDatum *first = seen->results[0].values[value], *second = seen->results[1].values[value];
  if (first->bytes != second->bytes || first->dtype != second->dtype) return TM_GARBAGE;
  if (is_close(first, place, second, place, noise_of(first))) return TM_WRITTEN;
  return holds_poison(first, place, tm_poisons[0]) && holds_poison(second, place, tm_poisons[1])
             ? TM_UNWRITTEN
             : TM_GARBAGE;
}

static bool is_same_reply(const TmCallResult *a, const TmCallResult *b) {
  return tm_str_equal(tm_buffer_str(a->reply), tm_buffer_str(b->reply));
}

static bool is_steady(const TmObservation *seen) {
  const TmDatum **first = seen->results[0].values, **second = seen->results[1].values;
  bool steady = arrlen(first) == arrlen(second);
  for (ptrdiff_t i = 0; steady && i < arrlen(first); i++)
    steady = memcmp(first[i], second[i], sizeof(TmDatum)) == 0;
  return steady;
}

bool tm_is_clean(const TmObservation *seen) {
  if (tm_outcome(seen)->ending != TM_RETURNED) return false;
  if (is_same_reply(&seen->results[0], &seen->results[1])) return true;
  if (!is_steady(seen)) return false;
  const TmDatum **values = seen->results[0].values;
  TM_EACH(value, values)
    for (int64_t i = 0, numel = tm_datum_numel(*value); i < numel; i++)
      if (tm_element_state(seen, value - values, tm_datum_place(*value, i)) == TM_GARBAGE)
        return false;
  return true;
}

static bool places_agree(const TmObservation *a, int64_t a_place, const TmObservation *b,
                         int64_t b_place, ptrdiff_t value, double tolerance) {
  TmElementState state = tm_element_state(a, value, a_place);
  return state == tm_element_state(b, value, b_place) &&
         (state != TM_WRITTEN || is_close(a->results[0].values[value], a_place,
                                          b->results[0].values[value], b_place, tolerance));
}

bool tm_elements_agree(const TmObservation *a, const TmObservation *b, ptrdiff_t value,
                       int64_t position, TmComparison how) {
  return places_agree(a, tm_datum_place(a->results[0].values[value], position), b,
                      tm_datum_place(b->results[0].values[value], position), value, how.tolerance);
}

static bool is_identical(const TmCallResult *a, const TmCallResult *b, ptrdiff_t index) {
  return index < arrlen(a->values) && index < arrlen(b->values) &&
         a->values[index]->bytes == b->values[index]->bytes &&
         memcmp(a->values[index], b->values[index], tm_datum_size(a->values[index]->bytes)) == 0;
}

static TmDifferenceKind compare_value(const TmObservation *a, const TmObservation *b,
                                      ptrdiff_t index, TmComparison how) {
  const TmDatum *x = a->results[0].values[index], *y = b->results[0].values[index];
  if (x->kind != y->kind || x->layout != y->layout || x->device != y->device ||
      x->marks != y->marks)
    return TM_OTHER_KIND;
  if (x->rank != y->rank || memcmp(x->sizes, y->sizes, sizeof x->sizes) != 0) return TM_OTHER_SHAPE;
  if (x->dtype != y->dtype) return TM_OTHER_DTYPE;
  int64_t numel = tm_datum_numel(x), length = x->bytes / (int64_t)tm_dtype_size(x->dtype);
  if (numel != tm_datum_numel(y)) return TM_OTHER_VALUES;
  for (int64_t i = 0; i < numel; i++)
    if (!tm_elements_agree(a, b, index, i, how)) return TM_OTHER_VALUES;
  if (how.values_only) return TM_NO_DIFFERENCE;
  if (x->layout == TMR_STRIDED &&
      (x->offset != y->offset || memcmp(x->strides, y->strides, sizeof x->strides) != 0))
    return TM_OTHER_STRIDES;
  if (x->shares != y->shares || x->is != y->is) return TM_OTHER_ALIASING;
  for (int64_t i = 0;
       x->marks & TM_MARK_INPUT && x->bytes == y->bytes && length > numel && i < length; i++)
    if (!places_agree(a, i, b, i, index, how.tolerance)) return TM_OTHER_GAPS;
  return TM_NO_DIFFERENCE;
}

TmDifference tm_compare(const TmObservation *a, const TmObservation *b, TmComparison how) {
  TmDifference gravest = {TM_NO_DIFFERENCE, 0};
  if (is_same_reply(&a->results[0], &b->results[0]) &&
      is_same_reply(&a->results[1], &b->results[1]))
    return gravest;
  ptrdiff_t count = arrlen(a->results[0].values);
  for (ptrdiff_t i = 0; i < count && i < arrlen(b->results[0].values); i++) {
    if (is_identical(a->results, b->results, i) && is_identical(a->results + 1, b->results + 1, i))
      continue;
    TmDifferenceKind kind = compare_value(a, b, i, how);
    if (kind > gravest.kind) gravest = (TmDifference){kind, i};
    if (kind >= TM_OTHER_SHAPE) return gravest; // what follows may be out of step
  }
  if (!gravest.kind && count != arrlen(b->results[0].values)) gravest.kind = TM_OTHER_ENDING;
  return gravest;
}

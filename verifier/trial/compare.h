// Compares and describes what calls gave.
#pragma once

#include "verifier/inputs/input.h"
#include "verifier/trial/runner.h"

// Each call is made twice, with new memory filled with one of these. An element that holds the
// filling both times was never written; one that varies otherwise came from unwritten memory.
enum { TM_POISONS = 2 };
extern const uint8_t tm_poisons[TM_POISONS];

// The second result is there only if the first returned.
typedef struct {
  TmCallResult results[TM_POISONS];
} TmObservation;

// Its worse result.
const TmCallResult *tm_outcome(const TmObservation *seen);
// Whether it returned, and owes nothing to memory that was never written.
bool tm_is_clean(const TmObservation *seen);

typedef enum {
  TM_NO_DIFFERENCE,
  TM_OTHER_ERROR,
  TM_OTHER_ALIASING,
  TM_OTHER_STRIDES,
  TM_OTHER_GAPS, // the memory between an input's elements
  TM_OTHER_VALUES,
  TM_OTHER_DTYPE,
  TM_OTHER_SHAPE,
  TM_OTHER_KIND,
  TM_OTHER_ENDING,
} TmDifferenceKind;

typedef struct {
  TmDifferenceKind kind;
  ptrdiff_t value; // its index in both results
} TmDifference;

typedef struct {
  double tolerance; // for float; coarser dtypes get more
  bool values_only; // strides and aliasing may differ
} TmComparison;

double tm_tolerance_for(int dtype, double tolerance);
// The gravest difference between two observations, which must both have returned.
TmDifference tm_compare(const TmObservation *a, const TmObservation *b, TmComparison how);

int64_t tm_datum_numel(const TmDatum *value);
// Where the element at a row-major position lies in the value's data.
int64_t tm_datum_place(const TmDatum *value, int64_t position);

typedef enum { TM_WRITTEN, TM_UNWRITTEN, TM_GARBAGE } TmElementState;
TmElementState tm_element_state(const TmObservation *seen, ptrdiff_t value, int64_t place);
bool tm_elements_agree(const TmObservation *a, const TmObservation *b, ptrdiff_t value,
                       int64_t position, TmComparison how);

// A value of a request.
const char *tm_describe_datum(TmArena *arena, const TmDatum *value);
// One line for each argument, as an stb_ds array.
const char **tm_describe_input(TmArena *arena, const TmInputSpace *space, const TmInput *input);
// One value, or all but the inputs if `value` is negative.
const char *tm_describe_result(TmArena *arena, const TmObservation *seen, ptrdiff_t value);
// Sets the verdict's reason, results and picture. Its sides must have their names.
void tm_describe_difference(TmArena *arena, const TmObservation *a, const TmObservation *b,
                            TmDifference difference, TmComparison how, TmVerdict *verdict);

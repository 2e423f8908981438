// The layouts in which a call's tensors are repeated, one tensor at a time.
#pragma once

#include "verifier/inputs/input.h"

typedef struct {
  TmDatum datum;             // a TM_DATUM_LAYOUT
  const char *phrase;        // as in "x is transposed"
  TmArrangement arrangement; // the name that hints know it by
} TmVariation;

enum { TM_MOST_VARIATIONS = 10 };

// Those that differ from the tensor's own layout and from each other, as an stb_ds array with
// the most telling first.
TmVariation *tm_list_variations(const TmDatum *tensor, bool is_gradient);
// The values of an expanded layout, contiguous.
TmDatum tm_packed_layout(const TmDatum *layout);

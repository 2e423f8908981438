// The layout analysis: what is known of each `*_like` and `clone` result, and how it is used.
#pragma once

#include "analyzer/meaning/analysis.h"

// Code in the file at hand or in the library, so valid until the library is trimmed.
typedef struct {
  const TmUnit *unit;
  const TmNode *node;
} TmPlace;

typedef enum {
  TM_HAZARD_NONE,
  TM_HAZARD_INPUT_PACKED, // a kernel pairs it with a packed input
  TM_HAZARD_WRITE_LOST,   // a write goes to a copy that is thrown away
  TM_HAZARD_VIEW_THROWS,
  TM_HAZARD_ROW_MAJOR,     // a kernel indexes it without its strides
  TM_HAZARD_SOME_STRIDES,  // a kernel gets its strides, but not the innermost
  TM_HAZARD_WRONG_STRIDES, // a kernel gets the strides of a copy
  TM_HAZARD_REJECTED,      // a callee or collective needs it contiguous
} TmHazardKind;

typedef struct {
  TmHazardKind kind;
  TmPlace origin; // where other strides come from: a parameter, or a transpose
  TmPlace copy;   // the `contiguous` or `reshape` involved, if any
  TmPlace call;   // the call in the allocating function that leads to the use, if any
  TmPlace use;
  bool is_permuted;         // the origin makes other strides certain
  bool input_needs_packing; // a format alone would not mend it
} TmHazard;

typedef struct TmSiteFacts {
  bool is_strided;  // shown to be an ordinary strided tensor
  bool near_sparse; // otherwise: the code deals in sparse, mkldnn or quantized tensors
  TmHazard hazard;
} TmSiteFacts;

// For a `*_like` or `clone` call of the file at hand. The unit is analysed on first use.
const TmSiteFacts *tm_site_facts(TmAnalysis *analysis, TmUnit *unit, const TmNode *call);
// Whether the function deals in sparse, mkldnn or quantized tensors.
bool tm_is_near_sparse(const TmUnit *unit);

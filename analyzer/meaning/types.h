// The type of an expression, as far as rules need it.
#pragma once

#include "analyzer/meaning/analysis.h"

typedef enum {
  TM_TYPE_UNKNOWN,
  TM_TYPE_OTHER, // known to be none of those below
  TM_TYPE_TENSOR,
  TM_TYPE_TENSOR_HOLDER, // a pointer to a tensor, or an optional one
  TM_TYPE_TENSOR_LIST,
  TM_TYPE_CAFFE2_TENSOR,
  TM_TYPE_OPTIONS,
  TM_TYPE_OPTION, // a dtype, device or layout
  TM_TYPE_FORMAT,
  TM_TYPE_GENERATOR,
  TM_TYPE_INTEGER, // one that int64_t can always hold
  TM_TYPE_NUMBER,  // any other, or one whose type is not known
  TM_TYPE_INT64_LIST,
  TM_TYPE_NUMBER_LIST, // of another integer type
} TmType;

// From declarations, annotations and what is known of the API.
TmType tm_syntactic_type(TmAnalysis *analysis, TmUnit *unit, const TmNode *node);
// For a call's receiver or argument, also from Clang.
TmType tm_type(TmAnalysis *analysis, TmUnit *unit, const TmNode *node);
// These two, for fixes, do not guess that something in C++ is ATen's tensor.
TmType tm_proven_type(TmAnalysis *analysis, TmUnit *unit, const TmNode *node);
TmType tm_proven_type_with_clang(TmAnalysis *analysis, TmUnit *unit, const TmNode *node);
// Whether an object that has a method called on it is an ATen or Python tensor.
TmCertainty tm_receiver_is_tensor(TmAnalysis *analysis, TmUnit *unit, const TmNode *call);

// What a type's spelling in `unit` stands for, going by the headers that `proof` finds.
TmType tm_proven_type_named(TmLibrary *proof, const TmUnit *unit, TmStr spelling, bool is_pointer);
// The same as a guess, from the file alone.
static inline TmType tm_type_named(const TmUnit *unit, TmStr spelling, bool is_pointer) {
  return tm_proven_type_named(NULL, unit, spelling, is_pointer);
}

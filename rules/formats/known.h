// What the tokens of a function show about a value for certain.
#pragma once

#include "analyzer/syntax/phrase.h"

typedef struct {
  int rank;                      // 0 if it is not known
  bool is_sparse, is_compressed; // the second for CSR and its kin
  bool is_reordered;             // a transpose or an expansion that `to` leaves as it is
  bool is_own_options;           // a tensor's `options()`, with no format set since
  bool has_format;               // a format, or options that were given one
} TmKnown;

// From the calls that make the value, and from the tests and assertions that guard its variable.
TmKnown tm_known(const TmUnit *unit, TmPhrase value);
// The number of sizes that a factory or a resize is given, or 0.
int tm_rank_of_sizes(const TmUnit *unit, const TmToken *call);
// The tensor that a method is called on, or else the function's first argument.
TmPhrase tm_operand_of(const TmUnit *unit, const TmToken *call);
// Whether the name is that of a free function, such as `torch.empty` or `at::empty`.
bool tm_is_free_function(const TmUnit *unit, const TmToken *call);

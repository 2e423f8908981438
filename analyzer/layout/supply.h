// Whether any way into a function brings a layout that it cannot handle.
#pragma once

#include "analyzer/layout/layout.h"

typedef struct {
  TmOrigin origin; // never TM_FROM_CALLER
  const TmStep *steps;
} TmSupply;

// Remembers its answers.
typedef struct {
  TmSummaries *summaries;
  TmMemo memo;
  struct TmCallersOf *callers;
  TmArena arena;
  void **open; // stb_ds array: the stack of Tarjan's algorithm
  size_t lowest;
} TmSupplier;

// The gravest supply for the function's demand with this key.
TmSupply tm_supply(TmSupplier *supplier, const TmFunction *function, uint64_t key);
void tm_supplier_free(TmSupplier *supplier);
// Whether a caller's tensor can have one of the layouts, going by the rank that the code shows.
bool tm_is_plausible(TmLayouts layouts, int rank);

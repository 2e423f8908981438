// Walks back from a tensor to where a layout that breaks some use can come from.
#pragma once

#include "analyzer/flow/summary.h"

typedef struct {
  TmOrigin origin;
  TmValue *root;       // the given value, for TM_FROM_CALLER
  TmValue *allocation; // the `*_like` or `clone` that lets the layout through, or NULL
  uint8_t rank;        // that the way shows the source to have at least
  bool is_reshaped, is_resized;
  bool may_be_whole; // the cut that it comes from may leave nothing out
} TmFound;

// Appends to an stb_ds array. Nothing is added if no `bad` layout can arrive.
void tm_find_origins(TmValue *tensor, TmLayouts bad, TmUseKind use, uint32_t time, TmFound **found);

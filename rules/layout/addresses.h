// How long the address that code takes of a tensor is needed. A fix that packs must keep its copy
// for that long.
#pragma once

#include "analyzer/syntax/model.h"

typedef enum {
  TM_ADDRESS_NOT_TAKEN,
  TM_ADDRESS_FOR_STATEMENT,
  TM_ADDRESS_FOR_BLOCK,
  TM_ADDRESS_FOR_FUNCTION,
  TM_ADDRESS_FOR_EVER,
} TmAddressLife;

// With `is_handed_over`, a C++ function that is given the tensor may return its address.
TmAddressLife tm_address_life(const TmNode *tensor, bool is_python, bool is_handed_over);
// The longest life that a variable which is bound at `node` can serve.
TmAddressLife tm_variable_life(const TmNode *node, bool is_python);

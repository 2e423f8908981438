#pragma once

#include "analyzer/syntax/model.h"

// The items of a list of sizes or strides.
typedef struct {
  const TmNode *first;
  size_t count;
} TmItems;

// The items of a list that is written out, there or where its variable is bound. The count is 0
// for anything else.
TmItems tm_items_of(const TmNode *list);
// Whether the strides are the channels-last ones of 4 or 5 sizes, with factors in any order.
bool tm_are_channels_last(TmItems sizes, TmItems strides);

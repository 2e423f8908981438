// Whether an origin that can break a need is evidence of a bug, or leaves the matter undecided.
#pragma once

#include "analyzer/flow/flow.h"
#include "analyzer/flow/origins.h"

// The origin that was found, or else the reason to doubt it.
TmOrigin tm_weigh_origin(const TmNeed *need, const TmFound *found);
// Two tensors that were cut or permuted may have been so alike.
bool tm_partner_may_match(TmNeed *need);

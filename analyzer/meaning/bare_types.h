// What a C++ type's name means when it has no qualifier. Many libraries have a `Tensor`.
#pragma once

#include "analyzer/project/library.h"

// Whether PyTorch's tensor is found in this namespace.
bool tm_is_atens_space(TmStr space);
// Whether a template around the unit, or within it, has a parameter of this name.
bool tm_is_template_parameter(const TmUnit *unit, TmStr name);

// What the file and the project's headers that it includes make of the name. Without a `library`,
// what the file alone does.
typedef struct {
  bool is_atens, is_another;
} TmMeanings;

TmMeanings tm_meanings_of(TmLibrary *library, const TmUnit *unit, TmStr name);

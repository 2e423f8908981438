// Whether a `*_like` or `clone` call is given a memory format, in any of the ways there are.
#pragma once

#include "analyzer/meaning/analysis.h"

typedef enum { TM_FORMAT_OTHER, TM_FORMAT_PRESERVE, TM_FORMAT_CONTIGUOUS } TmFormat;

typedef struct {
  TmCertainty given;
  TmFormat format;    // if given
  const TmNode *node; // the argument that gives it, may give it, or is a null in its place
} TmFormatArgument;

// `function` is PyTorch's name for the callee.
TmFormatArgument tm_format_argument(TmAnalysis *analysis, TmUnit *unit, const TmNode *call,
                                    TmStr function);
// The format that a spelling such as `torch.preserve_format` stands for.
TmFormat tm_format_spelled(TmStr spelling);

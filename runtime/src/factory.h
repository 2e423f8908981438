#ifndef TMR_SRC_FACTORY_H
#define TMR_SRC_FACTORY_H

#include <tmr/tmr.h>

// An unfilled strided tensor shaped as x, in a format that has been decided.
TmrTensor *tmr_empty_as(const TmrTensor *x, TmrOptions options, TmrFormat format, TmrError *err);

#endif

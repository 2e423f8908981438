#ifndef TMR_SRC_FILL_H
#define TMR_SRC_FILL_H

#include <tmr/tmr.h>

// tmr_fill for a tensor that is known to be ordinary and within its storage.
bool tmr_fill_elements(TmrTensor *x, TmrFill fill, TmrError *err);

#endif

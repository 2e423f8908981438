#ifndef TMR_SRC_RANDOM_H
#define TMR_SRC_RANDOM_H

#include <tmr/tmr.h>

// Writes the next `count` numbers of a random fill to host memory. PyTorch draws normal numbers
// differently for a contiguous tensor, so `for_contiguous` says what they are meant for.
void tmr_draw(void *out, int64_t count, TmrDtype dtype, TmrFill fill, bool for_contiguous);

#endif

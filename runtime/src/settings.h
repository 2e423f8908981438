#ifndef TMR_SRC_SETTINGS_H
#define TMR_SRC_SETTINGS_H

#include <tmr/tmr.h>

// Process-wide because PyTorch's API has no context argument to carry them.
typedef struct {
  TmrTorchRelease release;
  bool checking, pretend_gpu, no_grad;
  TmrFence fence;
  uint8_t poison;
  int threads;
} TmrSettings;

extern TmrSettings tmr_settings;

#endif

// The CUDA back end of a build without CUDA. No device opens, so no other entry is reached.
#include "backend.h"
#include "error.h"

static bool open_device(int *gpu, TmrError *err) {
  (void)gpu;
  return TMR_FAIL(err, TMR_ERROR_DEVICE,
                  "CUDA is not available: the runtime was built without -DTENSORMOD_CUDA=ON");
}

const TmrBackend tmr_backend_cuda = {.open = open_device};

int tmr_cuda_device_count(void) { return 0; }

bool tmr_cuda_select(int index, int *previous, TmrError *err) {
  (void)previous;
  return open_device(&index, err);
}

bool tmr_cuda_synchronize(TmrError *err) { return open_device(NULL, err); }

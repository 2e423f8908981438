#include "settings.h"

#include <pthread.h>

TmrSettings tmr_settings = {.poison = 0xFB};

void tmr_set_torch_release(TmrTorchRelease release) { tmr_settings.release = release; }

TmrTorchRelease tmr_torch_release(void) { return tmr_settings.release; }

void tmr_set_checking(bool on) { tmr_settings.checking = on; }

void tmr_set_poison(uint8_t byte) { tmr_settings.poison = byte; }

void tmr_set_fence(TmrFence fence) { tmr_settings.fence = fence; }

void tmr_set_pretend_gpu(bool on) { tmr_settings.pretend_gpu = on; }

void tmr_set_threads(int count) { tmr_settings.threads = count; }

bool tmr_set_no_grad(bool on) {
  bool was = tmr_settings.no_grad;
  tmr_settings.no_grad = on;
  return was;
}

static void use_one_thread(void) { tmr_set_threads(1); }

// OpenMP would wait for ever on threads that a forked child does not have.
__attribute__((constructor)) static void survive_fork(void) {
  pthread_atfork(NULL, NULL, use_one_thread);
}

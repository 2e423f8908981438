#ifndef TMR_SRC_STORAGE_H
#define TMR_SRC_STORAGE_H

#include <sys/queue.h>
#include <tmr/tmr.h>

struct TmrStorage {
  char *data; // NULL if `bytes` is 0.
  size_t bytes;
  size_t forgotten; // Bytes at the end that Caffe2 no longer counts, after a change of dtype.

  int references;
  TmrDevice device;
  bool foreign; // The memory is someone else's, so it cannot grow.
  bool guarded; // Allocated in checking mode.
  bool tracked; // It was written from a tensor that requires gradients.
  uint8_t poison;
  char *plot; // The mapping that it lies in, if it is fenced.
  void (*deleter)(void *context);
  void *context;
  LIST_ENTRY(TmrStorage) guarded_link;
};

TmrStorage *tmr_storage_new(TmrDevice device, size_t bytes, TmrError *err);
// Retains `storage` and then releases what `holder` had, which may be the same.
void tmr_storage_assign(TmrStorage **holder, TmrStorage *storage);
void tmr_storage_release(TmrStorage *storage);
// Grows to at least `bytes`, keeping the contents. Every tensor on the storage sees the change.
bool tmr_storage_reserve(TmrStorage *storage, size_t bytes, TmrError *err);

// Counts one reference less; true if that was the last. A sole owner needs no atomic write.
static inline bool tmr_unreference(int *references) {
  return __atomic_load_n(references, __ATOMIC_ACQUIRE) == 1 ||
         __atomic_sub_fetch(references, 1, __ATOMIC_ACQ_REL) == 0;
}

#endif

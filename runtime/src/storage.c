// Reference-counted memory, and the guards around it in checking mode.
#include "storage.h"

#include "backend.h"
#include "error.h"
#include "settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { GUARD_BYTES = 1024, MOAT_BYTES = 16 << 20, PAGE_MULTIPLE = 64 << 10 };

static struct {
  pthread_mutex_t lock;
  LIST_HEAD(, TmrStorage) live;
  TmrError first_fault; // Its kind is 0 while there is none.
} guards = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Unlike the poison, so that copying unwritten elements past the end shows too.
static uint8_t guard_byte(const TmrStorage *storage) { return storage->poison ^ 0x10; }

static char *guard_start(const TmrStorage *storage, bool after) {
  return after ? storage->data + storage->bytes : storage->data - GUARD_BYTES;
}

static bool paint_guard(const TmrStorage *storage, bool after, TmrError *err) {
  return tmr_backend(storage->device)
      ->set_bytes(storage->device.index, guard_start(storage, after), guard_byte(storage),
                  GUARD_BYTES, err);
}

// Repaints a damaged guard, so that each overrun is reported once.
static bool check_guard(const TmrStorage *storage, bool after, TmrError *err) {
  uint8_t seen[GUARD_BYTES];
  if (!tmr_backend(storage->device)
           ->transfer(storage->device.index, seen, guard_start(storage, after), GUARD_BYTES, err))
    return false;
  if (seen[0] == guard_byte(storage) && memcmp(seen, seen + 1, GUARD_BYTES - 1) == 0) return true;
  return paint_guard(storage, after, err) &&
         TMR_FAIL(err, TMR_ERROR_OUT_OF_BOUNDS, "memory was written %s a storage of %zu bytes",
                  after ? "past the end of" : "before the start of", storage->bytes);
}

// Call with the lock held.
static void note_faults(const TmrStorage *storage) {
  for (int after = 0; after < 2; after++) {
    TmrError fault;
    if (!check_guard(storage, after, &fault) && !guards.first_fault.kind)
      guards.first_fault = fault;
  }
}

bool tmr_check_guards(TmrError *err) {
  pthread_mutex_lock(&guards.lock);
  for (TmrStorage *s = LIST_FIRST(&guards.live); s; s = LIST_NEXT(s, guarded_link)) note_faults(s);
  bool intact = !guards.first_fault.kind;
  if (!intact) *err = guards.first_fault;
  guards.first_fault.kind = 0;
  pthread_mutex_unlock(&guards.lock);
  return intact;
}

static void watch(TmrStorage *storage) {
  if (!storage->guarded) return;
  pthread_mutex_lock(&guards.lock);
  LIST_INSERT_HEAD(&guards.live, storage, guarded_link);
  pthread_mutex_unlock(&guards.lock);
}

static void unwatch(TmrStorage *storage) {
  if (!storage->guarded) return;
  pthread_mutex_lock(&guards.lock);
  note_faults(storage);
  LIST_REMOVE(storage, guarded_link);
  pthread_mutex_unlock(&guards.lock);
}

static size_t open_bytes(const TmrStorage *storage) {
  return (storage->bytes + PAGE_MULTIPLE - 1) / PAGE_MULTIPLE * PAGE_MULTIPLE;
}

static size_t plot_bytes(const TmrStorage *storage) {
  return MOAT_BYTES + open_bytes(storage) + MOAT_BYTES;
}

static bool allocate_fenced(TmrStorage *storage, TmrError *err) {
  char *plot = mmap(NULL, plot_bytes(storage), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (plot == MAP_FAILED ||
      mprotect(plot + MOAT_BYTES, open_bytes(storage), PROT_READ | PROT_WRITE)) {
    if (plot != MAP_FAILED) munmap(plot, plot_bytes(storage));
    return TMR_FAIL(err, TMR_ERROR_NO_MEMORY, "cannot allocate %zu bytes", storage->bytes);
  }
  size_t slack = tmr_settings.fence == TMR_FENCE_AFTER ? open_bytes(storage) - storage->bytes : 0;
  storage->plot = plot;
  storage->data = memset(plot + MOAT_BYTES + slack, tmr_settings.poison, storage->bytes);
  return true;
}

static void free_memory(const TmrStorage *storage) {
  if (storage->deleter) storage->deleter(storage->context);
  if (storage->plot) munmap(storage->plot, plot_bytes(storage));
  if (storage->foreign || storage->plot || !storage->data) return;
  tmr_backend(storage->device)
      ->release(storage->device.index, storage->data - (storage->guarded ? GUARD_BYTES : 0));
}

static bool allocate_memory(TmrStorage *storage, TmrError *err) {
  if (storage->bytes == 0) return true;
  const TmrBackend *backend = tmr_backend(storage->device);
  if (tmr_settings.checking && tmr_settings.fence && backend == &tmr_backend_cpu)
    return allocate_fenced(storage, err);
  size_t guard = tmr_settings.checking ? GUARD_BYTES : 0;
  char *block = backend->allocate(storage->device.index, storage->bytes + 2 * guard, err);
  if (!block) return false;
  storage->data = block + guard;
  if (!guard) return true;
  storage->guarded = true;
  storage->poison = tmr_settings.poison;
  if (backend->set_bytes(storage->device.index, storage->data, storage->poison, storage->bytes,
                         err) &&
      paint_guard(storage, false, err) && paint_guard(storage, true, err))
    return true;
  free_memory(storage);
  return false;
}

TmrStorage *tmr_storage_new(TmrDevice device, size_t bytes, TmrError *err) {
  TmrStorage *storage = tmr_malloc(sizeof *storage, err);
  if (!storage) return NULL;
  *storage = (TmrStorage){.bytes = bytes, .references = 1, .device = device};
  if (!allocate_memory(storage, err)) {
    free(storage);
    return NULL;
  }
  watch(storage);
  return storage;
}

void tmr_storage_assign(TmrStorage **holder, TmrStorage *storage) {
  __atomic_add_fetch(&storage->references, 1, __ATOMIC_RELAXED);
  tmr_storage_release(*holder);
  *holder = storage;
}

void tmr_storage_release(TmrStorage *storage) {
  if (!storage || !tmr_unreference(&storage->references)) return;
  unwatch(storage);
  free_memory(storage);
  free(storage);
}

bool tmr_storage_reserve(TmrStorage *storage, size_t bytes, TmrError *err) {
  if (bytes <= storage->bytes) return true;
  if (storage->foreign) return TMR_INVALID(err, "cannot resize storage that is not resizable");
  TmrStorage grown = {.bytes = bytes, .references = storage->references, .device = storage->device};
  if (!allocate_memory(&grown, err)) return false;
  if (storage->bytes &&
      !tmr_backend(grown.device)
           ->transfer(grown.device.index, grown.data, storage->data, storage->bytes, err)) {
    free_memory(&grown);
    return false;
  }
  unwatch(storage);
  free_memory(storage);
  *storage = grown;
  watch(storage);
  return true;
}

void *tmr_storage_data(const TmrStorage *storage) { return storage->data; }

size_t tmr_storage_bytes(const TmrStorage *storage) { return storage->bytes - storage->forgotten; }

#include "base/watch.h"

#include "base/memo.h"

#include <pthread.h>

// Probes are made deep inside code that knows nothing of caches.
static struct {
  pthread_mutex_t lock;
  _Atomic(TmArena *) arena;
  TmProbe *probes;
  TmMemo seen;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};
static _Thread_local bool paused;

TmStamp tm_stamp(const struct stat *status) {
  uint64_t parts[] = {status->st_dev,         status->st_ino,          status->st_size,
                      status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                      status->st_ctim.tv_nsec};
  return tm_name_hash((TmStr){(const char *)parts, sizeof parts}) | 1;
}

TmStamp tm_stamp_at(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? tm_stamp(&status) : 0;
}

void tm_watch_begin(TmArena *arena) { watch.arena = arena; }

TmProbe *tm_watch_end(void) {
  TmProbe *probes = watch.probes;
  watch.arena = NULL;
  watch.probes = NULL;
  tm_memo_free(&watch.seen);
  return probes;
}

void tm_watch_pause(bool is_paused) { paused = is_paused; }

static void keep(TmProbe probe) {
  if (!watch.arena || paused) return;
  pthread_mutex_lock(&watch.lock);
  // Two answers for one path are both kept, and cannot both hold later.
  uint64_t key[] = {tm_name_hash(tm_str(probe.path)), probe.was_read, probe.answer};
  TmAnswer *seen = tm_memo(&watch.seen, __func__, NULL, (TmStr){(const char *)key, sizeof key});
  if (!seen->is_known && tm_remember(seen, true)) {
    probe.path = tm_copy(watch.arena, tm_str(probe.path));
    arrput(watch.probes, probe);
  }
  pthread_mutex_unlock(&watch.lock);
}

unsigned tm_kind_at(const char *path) {
  struct stat status;
  unsigned kind = stat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
  keep((TmProbe){path, false, kind});
  return kind;
}

void tm_note_read(const char *path, const struct stat *status) {
  keep((TmProbe){path, true, status ? tm_stamp(status) : watch.arena ? tm_stamp_at(path) : 0});
}

bool tm_probe_holds(const TmProbe *probe) {
  return probe->answer == (probe->was_read ? tm_stamp_at(probe->path) : tm_kind_at(probe->path));
}

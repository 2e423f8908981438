// Notes what the process learns of the file system, so that a cache can tell when it is out of
// date.
#pragma once

#include "base/text.h"

#include <sys/stat.h>

// Stands for a file's identity, size and times; 0 for no file.
typedef uint64_t TmStamp;
TmStamp tm_stamp(const struct stat *status);
TmStamp tm_stamp_at(const char *path);

typedef struct {
  const char *path;
  bool was_read;   // or else it was only looked for
  uint64_t answer; // its stamp if it was read, and else its kind, as in `st_mode`; 0 if missing
} TmProbe;

// Between these two, every thread's probes are kept, each once. The second returns them as an
// stb_ds array, with the paths in `arena`. Only one watch can be open.
void tm_watch_begin(TmArena *arena);
TmProbe *tm_watch_end(void);
// While this thread is paused, its probes are not kept.
void tm_watch_pause(bool is_paused);

// The kind of file at a path, as in `st_mode`, or 0.
unsigned tm_kind_at(const char *path);
// `status` may be NULL.
void tm_note_read(const char *path, const struct stat *status);
bool tm_probe_holds(const TmProbe *probe);

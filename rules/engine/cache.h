// Keeps each file's vocabulary and report from one `check` of a folder to the next. A report is
// used again only if nothing that it was worked out from has changed.
#pragma once

#include "analyzer/codebase/codebase.h"
#include "base/watch.h"

typedef struct {
  const char *path; // absolute
  TmStamp stamp;    // 0 if the text must be compared
  uint64_t text_hash;
  TmSketch sketch;
  TmDefinitions old_definitions;
  bool is_wanted;   // it is to be analysed
  bool is_edited;   // or new, or unreadable
  TmStr report;     // packed; empty if there is none that holds
  char *new_report; // a buffer
} TmCachedFile;

typedef struct TmCache TmCache;

// `name` says which cache, and `key` holds all that its contents depend on besides files. `paths`
// is an stb_ds array. Returns NULL if there is nowhere to keep it.
TmCache *tm_cache_open(TmStr name, TmStr key, const char *const *paths, int jobs);
TmCachedFile *tm_cached_file(TmCache *cache, size_t position);
// Notes a file that has been read, or could not be if `source` is NULL. Takes over `vocabulary`.
void tm_cache_note_text(TmCache *cache, TmCachedFile *file, const TmSource *source,
                        TmVocabulary vocabulary);
// Once every file has been looked at, drops the reports that the edits may have changed.
void tm_cache_drop_stale(TmCache *cache, TmCodebase *codebase);
// Notes what the files that have been opened define.
void tm_cache_note_definitions(TmCache *cache, TmCodebase *codebase);
// Saves the cache with what the stb_ds array of `traces` adds, and frees it.
void tm_cache_close(TmCache *cache, const TmTrace *traces);

// Types from libclang. It runs in a worker process, which may crash or time out without harm.
#pragma once

#include "analyzer/text/source.h"
#include "analyzer/text/words.h"

typedef enum { TM_CLANG_AUTO, TM_CLANG_ALWAYS, TM_CLANG_NEVER } TmClangMode;

// One run's compile commands and headers, shared by all threads.
typedef struct TmClang TmClang;

// `database` is the user's folder or file of compile commands, or NULL to look for one. Headers
// that are found on the machine are used only if they are of `release` (0 for any).
// Returns NULL with `err` set if `database` cannot be read.
TmClang *tm_clang_new(const char *database, int release, TmError *err);
void tm_clang_free(TmClang *clang);
// Appends a file's flags to an stb_ds array. Returns why it has none, or NULL.
const char *tm_clang_flags(TmClang *clang, const char ***flags, TmArena *arena,
                           const TmSource *source);

// What Clang knows of one call. Unknown parts are empty strings.
typedef struct {
  uint32_t offset; // of the callee's name
  const char *space;
  const char *receiver;
  const char **arguments; // stb_ds array
} TmTypedCall;

typedef enum {
  TM_CLANG_UNASKED,
  TM_CLANG_UNAVAILABLE, // no flags or headers for this file
  TM_CLANG_FAILED,      // it could not parse the file
  TM_CLANG_PARSED,
} TmClangState;

// One version of one file. It is parsed when first asked about.
typedef struct {
  TmClang *clang;
  const TmSource *source;
  const TmHit *hits; // the calls to describe: a borrowed stb_ds array
  TmClangState state;
  bool was_asked;      // if only for the release
  const char *problem; // why it was not parsed
  TmTypedCall *calls;  // stb_ds arrays
  const char **errors;
  TmArena arena;
} TmClangFile;

// Returns whether the file was parsed.
bool tm_clang_parse(TmClangFile *file);
// The release of the PyTorch headers that the file would be parsed with, or 0.
int tm_clang_release(TmClangFile *file);
// Frees what the file holds.
void tm_clang_file_clear(TmClangFile *file);

// NULL if Clang has nothing on the call at `offset`. With `needed`, parses the file if it has
// not been. `file` may be NULL.
const TmTypedCall *tm_clang_call(TmClangFile *file, const TmSource *source, uint32_t offset,
                                 bool needed);
// An error of `after` that `before` lacks, or NULL.
const char *tm_clang_new_error(const TmClangFile *before, const TmClangFile *after);

// The hidden command that starts a worker, and its entry point.
#define TM_CLANG_WORKER_COMMAND "--clang-worker"
int tm_clang_worker_main(void);

// Builds code, runs it on generated inputs, and compares the results.
#pragma once

#include "rules/engine/settings.h"

typedef enum {
  TM_COMPARE_VERSIONS,
  TM_COMPARE_LAYOUTS,   // one version, on contiguous inputs and on others
  TM_COMPARE_LIBRARIES, // one version, on the runtime and on libtorch
  TM_SHOW_RESULTS,      // one version, on one input
} TmVerifyMode;

typedef struct {
  const char *path;
  TmStr text;
} TmText;

// Modes with one version use `after`. For a file that did not change, the two are the same.
typedef struct {
  TmText before, after;
  const TmSettings *settings; // the file's own
} TmFilePair;

typedef struct {
  TmVerifyMode mode;
  const TmSettings *settings;
  TmFilePair *files;    // stb_ds arrays, these three
  const char **hints;   // "[FUNCTION:] NAME = ...; ..."
  const char **flags;   // for the compiler
  const char *function; // the only one to run, or NULL
  const char *libtorch; // its prefix, or NULL
  bool on_gpu;          // else CUDA is emulated
  const char *python;   // the interpreter, or NULL for the usual one
  // The command whose calls to the Python under `roots` are repeated, or NULL. It ends with NULL.
  const char *const *command;
  const char **roots; // stb_ds array
  int budget;         // seconds for repeating its calls in other layouts, or 0 for the usual
  bool is_partial;    // other files are verified apart from these
  uint64_t seed;
  int inputs;       // how many accepted inputs are enough
  double tolerance; // negative: the mode's own
} TmVerifyJob;

typedef enum { TM_SAME, TM_INCONCLUSIVE, TM_DIFFERS } TmVerdictKind;

typedef struct {
  const char *name; // "before", "after", "contiguous"...
  const char *result;
} TmShownSide;

// A script that shows a difference again. The path is NULL if there is none.
typedef struct {
  const char *python, *path;
} TmShowScript;

// What one layout of one tensor did to a function's calls. Later kinds are graver.
typedef enum {
  TM_LAYOUT_REFUSED,
  TM_LAYOUT_SAME,
  TM_LAYOUT_INCONCLUSIVE,
  TM_LAYOUT_DIFFERS
} TmLayoutKind;

typedef struct {
  const char *tensor, *layout; // as in "x" and "is transposed"
  TmLayoutKind kind;
  const char *reason; // if it is inconclusive or differs
  TmShowScript script;
} TmLayoutVerdict;

typedef struct {
  TmVerdictKind kind;
  const char *path;
  uint32_t line;
  const char *function;     // NULL for a file or a site
  const char *reason;       // unless it is the same
  int inputs;               // how many gave grounds
  double tolerance;         // for float; 0 if the comparison was exact
  TmShowScript script;      // if this command is not the way to repeat it
  const char **notes;       // stb_ds arrays, these three
  const char **example;     // the lines that describe an input
  const char **covers;      // the files that the verdict bears on
  TmLayoutVerdict *layouts; // stb_ds array; only Python's tensors are varied one at a time
  TmShownSide sides[2];
  const char *picture; // of where the elements disagree, or NULL
} TmVerdict;

typedef struct {
  TmVerdict *verdicts; // stb_ds array, by path and line
  TmArena *arenas;     // stb_ds array
} TmVerification;

// Returns false with `err` set if nothing could be judged. Free the verification either way.
bool tm_verify(const TmVerifyJob *job, TmVerification *verification, TmError *err);
void tm_verification_free(TmVerification *verification);

// If one of the files defines `main`, builds them and replaces this process with it. Returns true
// if none does, and false with `err` set on failure.
bool tm_exec_main(const TmVerifyJob *job, TmError *err);

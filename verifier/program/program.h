// One version of the code: its files, and the library that each translation unit becomes.
#pragma once

#include "analyzer/syntax/tokens.h"
#include "base/json.h"
#include "verifier/entry.h"
#include "verifier/program/surroundings.h"
#include "verifier/program/toolchain.h"

typedef struct {
  TmSource *source; // its path is the user's spelling
  const char *real_path;
  TmTokens tokens;
  const TmSettings *settings; // NULL for a header that was not named
  bool has_generated_code;    // as `port` wrote it, which is taken for a library
  char *probed; // a buffer: the text with probes at its changed sites, or NULL if it has none
} TmFile;

static inline TmStr tm_file_name(const TmFile *file) {
  return tm_str_last_part(tm_str(file->real_path), "/");
}

// Code that was left out because it does not compile.
typedef struct {
  const char *error;  // the compiler's words, without their place
  const char *reason; // for the user
  const char *name;   // of a declaration; NULL for a block
} TmOmission;

// A function that is tried because it leads into a named file, which offers nothing to call.
typedef struct {
  TmStr name;
  TmSpan span;
  const TmFile *file;
  TmSpan callee; // the function that it leads to there
} TmWayIn;

// The path by which a header is included, where that goes through a symbolic link.
typedef struct {
  const char *path;
  const TmFile *file;
} TmLinkedHeader;

// Lists are stb_ds arrays.
typedef struct {
  TmFile **files;        // the source, then the project's headers that it includes
  const char **folders;  // where those were found
  const char **defines;  // from the compilation database
  const char **absent;   // the headers of PyTorch and CUDA that it includes and the runtime lacks
  const char **foreign;  // and those of other libraries, which the system may have
  const char *unfound;   // the first header that looks like the project's and is nowhere
  const TmFile **hosted; // the headers whose functions are tried with it
  TmLinkedHeader *links;
  TmOmission *omissions;
  bool is_support; // it was not named, and is there for what it defines
  TmWayIn *ways_in;
  TmFlavour flavour;
  bool cuda;            // it is a .cu file
  TmrDeviceType device; // where its inputs are
  TmEntry *entries;
  const char **callees, **exports; // the names of functions
  const char **globals;            // the variables whose values are compared after each call
  const char *library;             // once built
  const char *problem;             // why it was not
  TmArena arena;
} TmBuildUnit;

typedef struct {
  const TmToolchain *tools;
  bool on_gpu;                         // else its kernels are emulated
  bool is_port;                        // or the code before one
  const struct TmPythonServer *python; // or NULL, if it is compiled
  TmFile **files;
  TmBuildUnit *units;
  const char **flags; // the user's, borrowed
  json_t *commands;   // the compilation database, or NULL
  TmSurroundings around;
  TmArena arena;
} TmProgram;

// Reads one side of the job's files and what they include. Sources become units, and so do
// headers that none of them includes.
bool tm_program_read(TmProgram *program, const TmVerifyJob *job, bool after, TmError *err);
void tm_program_free(TmProgram *program);
// Adds the project's sources that the named files need, or are called from.
void tm_add_relatives(TmProgram *program);
// Returns NULL if the source cannot be read. The unit moves when another is added.
TmBuildUnit *tm_add_support(TmProgram *program, const char *path, const TmSettings *settings);
// The file that stands for one of the job's, or NULL.
TmFile *tm_program_file(const TmProgram *program, const char *path);
bool tm_unit_has(const TmBuildUnit *unit, const TmFile *file);
bool tm_lists(const char **names, TmStr name);
bool tm_is_torch_header(TmStr name);
// PyTorch's, CUDA's, Python's, the compiler's or the system's.
bool tm_is_installed_header(TmStr name);

// Writes a unit's files under `root`, at their own paths: these buffers, or else their sources.
bool tm_copy_unit(TmBuildUnit *unit, const char *root, char **texts);

// Each of these sets the unit's problem if it fails, and may run beside work on other units.
void tm_find_functions(const TmProgram *program, TmBuildUnit *unit);
// With `traced`, the library reports its coverage and can be called by a runner.
void tm_build_unit(const TmProgram *program, TmBuildUnit *unit, bool traced);

// As in a launch, `<<<` and `>>>`.
static inline bool tm_is_triple(const TmToken *token, char symbol) {
  return token->symbol == symbol && token[1].symbol == symbol && token[2].symbol == symbol;
}
// Appends CUDA source as C++ for the emulation.
void tm_append_emulated(char **buffer, TmStr text);
// Appends the flags that stand in for what a unit includes: CUDA, and the absent headers.
void tm_add_stand_in_flags(const char ***flags, const TmProgram *program, TmBuildUnit *unit);

// The command that starts a runner on a unit, as an stb_ds array that ends with NULL.
const char **tm_runner_command(TmArena *arena, const TmProgram *program, const TmBuildUnit *unit,
                               const char *mode);
// The first error in what a compiler said, in plain words if it is about something missing.
const char *tm_explain_errors(TmArena *arena, const TmToolchain *tools, const char *said);
// The same for a unit, with what might help.
const char *tm_explain_failure(const TmToolchain *tools, TmBuildUnit *unit, const char *said);

// The compiler, with the flags for one tensor library, and the cache of what it has built.
#pragma once

#include "verifier/verify.h"

typedef enum { TM_ATEN, TM_CAFFE2, TM_FLAVOURS } TmFlavour;

// The folders of the installation. `sources` holds the runtime's cuda/ and its private headers.
typedef struct {
  const char *harness, *fixture, *include, *library, *sources;
} TmPlaces;

#define TM_NO_NVCC "nvcc was not found: install the CUDA Toolkit or set CUDA_HOME"

// Lists of flags are stb_ds arrays.
typedef struct {
  const char *compiler;
  const char *libtorch; // NULL for the reference runtime
  const char *harness;  // its folder
  const char *headers;  // the folder of the library's ATen/
  const char *standard; // the flag for the C++ that it needs
  const char *cuda;     // the toolkit's folder, or NULL
  const char *nvcc;     // or NULL
  bool on_gpu;          // the runtime has its CUDA back end
  const char *cache;    // a folder that changes with all of these
  const char **header_flags, **user_flags, **link_flags;
} TmToolchain;

bool tm_toolchain_open(TmToolchain *tools, TmArena *arena, const char *libtorch, bool on_gpu,
                       const char **user_flags, TmError *err);
void tm_toolchain_free(TmToolchain *tools);

// Appends the start of a command that compiles C++ for a flavour.
void tm_add_compile_command(const char ***command, TmArena *arena, const TmToolchain *tools,
                            TmFlavour flavour);
// These return NULL, or what the compiler said. The runner needs the header.
const char *tm_build_header(TmArena *arena, const TmToolchain *tools, TmFlavour flavour);
const char *tm_build_runner(TmArena *arena, const TmToolchain *tools, TmFlavour flavour);
void tm_seal(TmArena *arena, const char *output);
// Whether `output` is as it was when it was sealed, which tm_compile_to does.
bool tm_is_built(TmArena *arena, const char *output);
// Runs and frees `command`, so that `output` appears whole or not at all.
const char *tm_compile_to(TmArena *arena, const char **command, const char *output);

const char *tm_runner_path(TmArena *arena, const TmToolchain *tools, TmFlavour flavour);
// Appends to a cache key lines that change when a file under `path` does.
void tm_stamp_tree(char **key, const char *path);
// The folder for what is built from `key`, or NULL. It is removed some days after its last use.
const char *tm_open_cache_folder(TmArena *arena, TmStr key, TmError *err);

void tm_add_flags(const char ***flags, const char *const *more); // which ends with NULL
#define TM_ADD_FLAGS(flags, ...) tm_add_flags(flags, (const char *const[]){__VA_ARGS__, NULL})

// The command line on which libclang parses a file. Flags are stb_ds arrays of arena strings.
#pragma once

#include "base/json.h"

// Reads compile_commands.json. Returns NULL with `err` set if it is not a compilation database.
json_t *tm_read_compile_commands(const char *path, TmError *err);
// The entry for `real_path`, or else that of the nearest file; NULL if there is none.
const json_t *tm_find_compile_command(const json_t *commands, const char *real_path);
// Appends those of an entry's flags that bear on parsing, be they for GCC, Clang or nvcc.
void tm_add_command_flags(const char ***flags, TmArena *arena, const json_t *entry);

// Starts a flag for the preprocessor that PyTorch's precompiled headers need not see.
#define TM_PROJECT_FLAG "-Wp,"

// The first folder on the include path that has any of PyTorch's main headers, or NULL.
const char *tm_torch_folder(TmArena *arena, const char **flags);
// The release of the PyTorch headers in a folder, or 0 if it has none. Those before 1.8 give 1.7.
int tm_release_of_headers(TmArena *arena, const char *include);
// The flag for the C++ standard that those headers demand, and at least C++17. `include` may be
// NULL.
const char *tm_standard_of_headers(TmArena *arena, const char *include);
// Appends the include flags for the machine's PyTorch. Returns false if there is none of that
// `release` (0 for any).
bool tm_add_installed_flags(const char ***flags, TmArena *arena, int release);
// The CUDA Toolkit's folder, or NULL: $CUDA_HOME, $CUDA_PATH, that of the nvcc on the path, or
// /usr/local/cuda.
const char *tm_cuda_toolkit(TmArena *arena);
// Appends the flags for the file's language, with or without a CUDA toolkit.
void tm_add_language_flags(const char ***flags, TmArena *arena, TmStr path, TmStr text);

// The reference runtime with its CUDA back end. No package holds one, since it depends on the
// machine's CUDA Toolkit.
#pragma once

#include "verifier/program/toolchain.h"

// Returns the library's path, having built it into the cache unless it was there, or NULL.
const char *tm_build_cuda_runtime(TmArena *arena, const char *nvcc, const TmPlaces *places,
                                  TmError *err);

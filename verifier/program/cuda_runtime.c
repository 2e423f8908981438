#include "verifier/program/cuda_runtime.h"

#include "base/files.h"
#include "base/process.h"

#include <dirent.h>

static int is_cuda_source(const struct dirent *entry) {
  return tm_str_ends(tm_str(entry->d_name), ".cu");
}

static void add_sources(const char ***command, TmArena *arena, const char *folder) {
  struct dirent **entries = NULL;
  for (int i = 0, count = scandir(folder, &entries, is_cuda_source, alphasort); i < count; i++) {
    arrput(*command, tm_join(arena, folder, entries[i]->d_name));
    free(entries[i]);
  }
  free(entries);
}

// The driver compiles the PTX of the oldest architecture for any newer GPU.
static const char *compile(TmArena *arena, const char *nvcc, const TmPlaces *places,
                           const char *library) {
  const char **command = NULL, *kernels = tm_join(arena, places->sources, "cuda");
  TM_ADD_FLAGS(&command, nvcc, "-std=c++17", "-O2", "-w", "-arch=sm_75", "--fmad=false", "-shared",
               "-Xcompiler", "-fPIC,-fvisibility=hidden", "-Xlinker", "-Bsymbolic-functions", "-I",
               kernels, "-I", tm_join(arena, places->sources, "src"), "-I", places->include,
               tm_join(arena, places->library, TM_CORE_OBJECT), TM_OPENMP, "-lm");
  add_sources(&command, arena, kernels);
  return tm_compile_to(arena, command, library);
}

static TmStr first_complaint(const char *said) {
  for (TmStr rest = tm_str(said), line; tm_str_split(&rest, '\n', &line);)
    if (tm_str_hints(line, "error fatal")) return line;
  return tm_str(said);
}

const char *tm_build_cuda_runtime(TmArena *arena, const char *nvcc, const TmPlaces *places,
                                  TmError *err) {
  char *key = NULL;
  tm_run((TmCommand){.argv = TM_ARGV(nvcc, "--version")}, &key);
  tm_stamp_tree(&key, tm_join(arena, places->sources, "cuda"));
  tm_stamp_tree(&key, tm_join(arena, places->library, TM_CORE_OBJECT));
  const char *folder = tm_open_cache_folder(arena, tm_buffer_str(key), err);
  arrfree(key);
  if (!folder) return NULL;
  const char *library = tm_join(arena, folder, "libtmr_cuda.so");
  const char *said = tm_is_built(arena, library) ? NULL : compile(arena, nvcc, places, library);
  if (!said) return library;
  tm_fail(err, "%s cannot build the CUDA runtime: %.*s", nvcc, TM_FMT(first_complaint(said)));
  return NULL;
}

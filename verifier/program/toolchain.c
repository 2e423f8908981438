#include "verifier/program/toolchain.h"

#include "analyzer/clang/flags.h"
#include "base/files.h"
#include "base/process.h"
#include "verifier/program/cuda_runtime.h"

#include <fts.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

// From the program's folder.
static const TmPlaces known_places[] = {
    {"verifier/harness", "verifier/fixture", "verifier/include", "runtime", "verifier/runtime"},
    {TM_DATADIR "/tensormod/harness", TM_INCLUDEDIR "/tmr/fixture", TM_INCLUDEDIR, TM_LIBDIR,
     TM_DATADIR "/tensormod/runtime"},
};

static const char *const flavour_names[] = {"aten", "caffe2"};

void tm_add_flags(const char ***flags, const char *const *more) {
  for (; *more; more++) arrput(*flags, *more);
}

static bool find_places(TmArena *arena, TmPlaces *found, TmError *err) {
  const char *program = tm_real_path(arena, "/proc/self/exe"),
             *folder = program ? tm_parent(arena, program) : ".";
  for (const TmPlaces *at = known_places; at < known_places + TM_COUNT(known_places); at++) {
    *found = (TmPlaces){tm_real_path(arena, tm_join(arena, folder, at->harness)),
                        tm_real_path(arena, tm_join(arena, folder, at->fixture)),
                        tm_real_path(arena, tm_join(arena, folder, at->include)),
                        tm_real_path(arena, tm_join(arena, folder, at->library)),
                        tm_real_path(arena, tm_join(arena, folder, at->sources))};
    if (found->harness && found->fixture && found->include && found->library && found->sources)
      return true;
  }
  return tm_fail(err, "the reference runtime is not installed beside %s: install tensormod again",
                 folder);
}

void tm_stamp_tree(char **key, const char *path) {
  FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL, NULL);
  for (FTSENT *file; walk && (file = fts_read(walk));)
    if (file->fts_info == FTS_F)
      tm_appendf(key, "%s %lld.%ld %lld\n", file->fts_path,
                 (long long)file->fts_statp->st_mtim.tv_sec, file->fts_statp->st_mtim.tv_nsec,
                 (long long)file->fts_statp->st_size);
  if (walk) fts_close(walk);
}

const char *tm_open_cache_folder(TmArena *arena, TmStr key, TmError *err) {
  const char *root = tm_cache_folder(arena, "verify"),
             *folder =
                 root ? tm_format(arena, "%s/tools-%s", root, tm_cache_name(arena, key)) : NULL;
  if (root && !tm_exists(folder)) tm_remove_unused(arena, root, "tools-*");
  if (!root || !tm_make_folders(folder)) {
    tm_fail(err, "cannot make the cache folder: set TENSORMOD_CACHE_DIR to a writable one");
    return NULL;
  }
  utime(folder, NULL);
  return folder;
}

static bool use_runtime(TmToolchain *tools, TmArena *arena, const TmPlaces *places, bool on_gpu,
                        TmError *err) {
  tools->headers = places->fixture;
  arrput(tools->header_flags, tm_format(arena, "-I%s", places->fixture));
  if (*TM_SANITIZE) arrput(tools->link_flags, "-fsanitize=" TM_SANITIZE);
  if (!on_gpu) {
    TM_ADD_FLAGS(&tools->link_flags, tm_format(arena, "-L%s", places->library), "-Xlinker",
                 "-rpath", "-Xlinker", places->library, "-ltmr");
    return true;
  }
  if (!tools->nvcc) return tm_fail(err, TM_NO_NVCC);
  const char *library = tm_build_cuda_runtime(arena, tools->nvcc, places, err);
  if (library) arrput(tools->link_flags, library);
  return library;
}

static void use_libtorch(TmToolchain *tools, TmArena *arena, const TmPlaces *places) {
  const char *lib = tm_join(arena, tools->libtorch, "lib");
  tools->headers = tm_join(arena, tools->libtorch, "include");
  TM_ADD_FLAGS(&tools->header_flags, "-DTMV_LIBTORCH",
               tm_format(arena, "-DTMV_PYBIND11=\"%s/pybind11/pybind11.h\"", places->fixture),
               tm_format(arena, "-I%s/libtorch", places->harness),
               tm_format(arena, "-I%s", tools->headers),
               tm_format(arena, "-I%s/torch/csrc/api/include", tools->headers));
  TM_ADD_FLAGS(&tools->link_flags, tm_format(arena, "-L%s", lib), "-Xlinker", "-rpath", "-Xlinker",
               lib, "-Wl,--allow-shlib-undefined", "-lc10");
  if (tm_exists(tm_join(arena, lib, "libcaffe2.so")))
    arrput(tools->link_flags, "-lcaffe2");
  else
    TM_ADD_FLAGS(&tools->link_flags, "-ltorch", "-ltorch_cpu");
  if (tm_exists(tm_join(arena, lib, "libtorch_cuda.so")))
    TM_ADD_FLAGS(&tools->link_flags, "-ltorch_cuda", "-lc10_cuda");
}

static bool open_cache(TmToolchain *tools, TmArena *arena, const TmPlaces *places, TmError *err) {
  char *key = NULL;
  bool compiles = tm_run((TmCommand){.argv = TM_ARGV(tools->compiler, "--version")}, &key) == 0;
  TM_EACH(flag, tools->header_flags) tm_appendf(&key, "%s\n", *flag);
  TM_EACH(flag, tools->user_flags) tm_appendf(&key, "%s\n", *flag);
  TM_EACH(flag, tools->link_flags) tm_appendf(&key, "%s\n", *flag);
  tm_stamp_tree(&key, places->harness);
  tm_stamp_tree(&key, tm_join(arena, places->include, "tmr"));
  tm_stamp_tree(&key, tools->libtorch ? tm_join(arena, tools->headers, "c10") : places->fixture);
  if (compiles)
    tools->cache = tm_open_cache_folder(arena, tm_buffer_str(key), err);
  else
    tm_fail(err, "the C++ compiler `%s` cannot be run: install it (g++ on Debian) or set CXX",
            tools->compiler);
  arrfree(key);
  return tools->cache;
}

bool tm_toolchain_open(TmToolchain *tools, TmArena *arena, const char *libtorch, bool on_gpu,
                       const char **user_flags, TmError *err) {
  const char *chosen = getenv("CXX");
  *tools = (TmToolchain){.compiler = chosen && *chosen ? chosen : "c++",
                         .cuda = tm_cuda_toolkit(arena),
                         .on_gpu = on_gpu};
  // nvcc looks for its parts beside the name that it was called by.
  if (tools->cuda) tools->nvcc = tm_real_path(arena, tm_join(arena, tools->cuda, "bin/nvcc"));
  TmPlaces places;
  if (!find_places(arena, &places, err)) return false;
  if (libtorch && !tm_exists(tm_join(arena, libtorch, "include/ATen/ATen.h")))
    return tm_fail(err, "--libtorch: %s has no include/ATen/ATen.h", libtorch);
  tools->libtorch = libtorch ? tm_real_path(arena, libtorch) : NULL;
  tools->harness = places.harness;
  arrput(tools->link_flags, "-Wl,--no-as-needed");
  if (libtorch)
    use_libtorch(tools, arena, &places);
  else if (!use_runtime(tools, arena, &places, on_gpu, err))
    return false;
  tools->standard = tm_standard_of_headers(arena, tools->headers);
  // As PyTorch's own build of an extension does.
  TM_ADD_FLAGS(&tools->header_flags, "-DTORCH_EXTENSION_NAME=extension",
               "-DTORCH_API_INCLUDE_EXTENSION_H", tm_format(arena, "-I%s", places.include));
  TM_EACH(flag, user_flags)
    if (!tm_str_starts(tm_str(*flag), "-I")) arrput(tools->user_flags, *flag);
  return open_cache(tools, arena, &places, err);
}

void tm_toolchain_free(TmToolchain *tools) {
  arrfree(tools->header_flags);
  arrfree(tools->user_flags);
  arrfree(tools->link_flags);
}

// An empty file named for the output's size and time, which any later damage changes.
static const char *seal_of(TmArena *arena, const char *output) {
  struct stat status = {0};
  stat(output, &status);
  return tm_format(arena, "%s.%jd-%jd.%ld.whole", output, (intmax_t)status.st_size,
                   (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void tm_seal(TmArena *arena, const char *output) {
  tm_write_file(seal_of(arena, output), tm_str(""));
}

bool tm_is_built(TmArena *arena, const char *output) {
  return tm_exists(output) && tm_exists(seal_of(arena, output));
}

const char *tm_compile_to(TmArena *arena, const char **command, const char *output) {
  const char *partial = tm_format(arena, "%s.%d", output, (int)gettid()), *complaint = NULL;
  TM_ADD_FLAGS(&command, "-o", partial);
  arrput(command, NULL);
  arrins(command, 0, "LC_ALL=C"); // so that its errors can be read
  arrins(command, 0, "env");
  char *said = NULL;
  if (tm_run((TmCommand){.argv = command, .keep_errors = true}, &said) != 0 ||
      rename(partial, output) != 0) {
    complaint = tm_copy(arena, tm_buffer_str(said));
    unlink(partial);
  } else {
    tm_seal(arena, output);
  }
  arrfree(said);
  arrfree(command);
  return complaint;
}

static void add_base_command(const char ***command, const TmToolchain *tools) {
  TM_ADD_FLAGS(command, tools->compiler, tools->standard, "-w", "-fPIC", "-pipe",
               "-ffp-contract=off");
  TM_EACH(flag, tools->header_flags) arrput(*command, *flag);
  TM_EACH(flag, tools->user_flags) arrput(*command, *flag);
}

static const char *header_path(TmArena *arena, const TmToolchain *tools, TmFlavour flavour) {
  return tm_format(arena, "%s/%s.h", tools->cache, flavour_names[flavour]);
}

void tm_add_compile_command(const char ***command, TmArena *arena, const TmToolchain *tools,
                            TmFlavour flavour) {
  add_base_command(command, tools);
  TM_ADD_FLAGS(command, "-include", header_path(arena, tools, flavour));
}

// Only the runtime's headers are precompiled: libtorch's would take a gigabyte.
const char *tm_build_header(TmArena *arena, const TmToolchain *tools, TmFlavour flavour) {
  const char *header = header_path(arena, tools, flavour),
             *compiled = tm_format(arena, "%s.gch", header), **command = NULL;
  // Without <math.h>, which only the code's own includes may bring.
  static const char torch[] =
      "#include <torch/all.h>\n#include <pybind11/definitions.h>\nnamespace py = pybind11;\n";
  const char *text =
      tm_format(arena, "#include \"%s/bounds.h\"\n%s#include \"%s/harness.h\"\n", tools->harness,
                flavour == TM_CAFFE2 ? "#include <caffe2/core/operator.h>\n"
                : tools->libtorch    ? ""
                                     : torch,
                tools->harness);
  if (!tm_keep_file(header, text)) return "the cache folder cannot be written";
  if (tools->libtorch || tm_is_built(arena, compiled)) return NULL;
  add_base_command(&command, tools);
  TM_ADD_FLAGS(&command, "-c", "-xc++-header", header);
  return tm_compile_to(arena, command, compiled);
}

const char *tm_runner_path(TmArena *arena, const TmToolchain *tools, TmFlavour flavour) {
  return tm_format(arena, "%s/%s-runner", tools->cache, flavour_names[flavour]);
}

const char *tm_build_runner(TmArena *arena, const TmToolchain *tools, TmFlavour flavour) {
  const char *runner = tm_runner_path(arena, tools, flavour), **command = NULL;
  if (tm_is_built(arena, runner)) return NULL;
  const char *object = tm_format(arena, "%s-%d.o", runner, (int)gettid());
  tm_add_compile_command(&command, arena, tools, flavour);
  if (flavour == TM_CAFFE2) arrput(command, "-DTMV_CAFFE2");
  TM_ADD_FLAGS(&command, "-c", tm_join(arena, tools->harness, "runner.cpp"));
  const char *complaint = tm_compile_to(arena, command, object);
  if (complaint) return complaint;
  const char *hooks = tm_format(arena, "%s/coverage.o", tools->cache);
  if (!tm_is_built(arena, hooks)) {
    command = NULL;
    add_base_command(&command, tools);
    TM_ADD_FLAGS(&command, "-O2", "-c", tm_join(arena, tools->harness, "coverage.cpp"));
    if ((complaint = tm_compile_to(arena, command, hooks))) return complaint;
  }
  command = NULL;
  TM_ADD_FLAGS(&command, tools->compiler, "-rdynamic", object, hooks, "-ldl");
  TM_EACH(flag, tools->link_flags) arrput(command, *flag);
  TM_EACH(flag, tools->user_flags) arrput(command, *flag);
  complaint = tm_compile_to(arena, command, runner);
  unlink(seal_of(arena, object));
  unlink(object);
  return complaint;
}

// Finds the PyTorch and CUDA headers that are installed on the machine.
#include "analyzer/clang/flags.h"
#include "base/files.h"
#include "base/process.h"

#include <stdio.h>

enum { LAST_WITHOUT_VERSION = 107, USUAL_STANDARD = 17 };

// Locates the package without importing it, which would take seconds.
static const char ask_python[] =
    "import importlib.util, sysconfig\n"
    "print(sysconfig.get_path('include'))\n"
    "print(importlib.util.find_spec('torch').submodule_search_locations[0])\n"
    "print(sysconfig.get_path('data'))\n"; // conda keeps the headers there

static int defined_number(const char *text, const char *name) {
  const char *at = text ? strstr(text, name) : NULL;
  return at ? (int)strtol(at + strlen(name), NULL, 10) : 0;
}

int tm_release_of_headers(TmArena *arena, const char *include) {
  if (!tm_exists(tm_join(arena, include, "ATen/ATen.h"))) return 0;
  char *text = NULL;
  if (!tm_read_file(tm_join(arena, include, "torch/headeronly/version.h"), &text))
    tm_read_file(tm_join(arena, include, "torch/csrc/api/include/torch/version.h"), &text);
  int found = 100 * defined_number(text, "define TORCH_VERSION_MAJOR") +
              defined_number(text, "define TORCH_VERSION_MINOR");
  arrfree(text);
  return found ? found : LAST_WITHOUT_VERSION;
}

const char *tm_standard_of_headers(TmArena *arena, const char *include) {
  char *text = NULL;
  if (include) tm_read_file(tm_join(arena, include, "ATen/ATen.h"), &text);
  int year = defined_number(text, "__cplusplus <") / 100 % 100; // as in 202002L
  arrfree(text);
  return tm_format(arena, "-std=c++%d", year > USUAL_STANDARD ? year : USUAL_STANDARD);
}

// Headers without a version count as any release up to the last such.
static bool is_torch_of(TmArena *arena, const char *include, int release) {
  int found = tm_release_of_headers(arena, include);
  return found &&
         (!release || found == release || (found == LAST_WITHOUT_VERSION && release < found));
}

bool tm_add_installed_flags(const char ***flags, TmArena *arena, int release) {
  char *answer = NULL;
  tm_run((TmCommand){.argv = TM_ARGV("python3", "-c", ask_python), .folder = "/"}, &answer);
  TmStr lines = tm_buffer_str(answer), python = {0}, package = {0}, environment = {0};
  tm_str_split(&lines, '\n', &python);
  tm_str_split(&lines, '\n', &package);
  tm_str_split(&lines, '\n', &environment);
  const char *prefixes[] = {getenv("LIBTORCH"),
                            tm_copy(arena, package),
                            tm_copy(arena, environment),
                            getenv("CONDA_PREFIX"),
                            "/usr/local",
                            "/usr"};
  const char *include = NULL;
  for (size_t i = 0; !include && i < TM_COUNT(prefixes); i++)
    if (prefixes[i] && *prefixes[i] &&
        is_torch_of(arena, tm_join(arena, prefixes[i], "include"), release))
      include = tm_join(arena, prefixes[i], "include");
  if (include) {
    arrput(*flags, tm_format(arena, "-I%s", include));
    arrput(*flags, tm_format(arena, "-I%s/torch/csrc/api/include", include));
    if (python.len) arrput(*flags, tm_format(arena, "-I%.*s", TM_FMT(python)));
    arrput(*flags, "-DTORCH_EXTENSION_NAME=extension");
  }
  arrfree(answer);
  return include;
}

// conda keeps the toolkit in a folder for each target.
static const char *toolkit_in(TmArena *arena, const char *prefix) {
  static const char *const folders[] = {"", "/targets/x86_64-linux", "/targets/sbsa-linux"};
  for (size_t i = 0; prefix && *prefix && i < TM_COUNT(folders); i++) {
    const char *toolkit = tm_format(arena, "%s%s", prefix, folders[i]);
    if (tm_exists(tm_join(arena, toolkit, "include/cuda_runtime.h"))) return toolkit;
  }
  return NULL;
}

static const char *prefix_of_nvcc(TmArena *arena) {
  const char *path = getenv("PATH");
  for (TmStr rest = tm_str(path ? path : ""), folder; tm_str_split(&rest, ':', &folder);) {
    const char *nvcc = tm_real_path(arena, tm_format(arena, "%.*s/nvcc", TM_FMT(folder)));
    if (nvcc) return tm_parent(arena, tm_parent(arena, nvcc));
  }
  return NULL;
}

const char *tm_cuda_toolkit(TmArena *arena) {
  const char *prefixes[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), prefix_of_nvcc(arena),
                            "/usr/local/cuda"},
             *toolkit = NULL;
  for (size_t i = 0; !toolkit && i < TM_COUNT(prefixes); i++)
    toolkit = toolkit_in(arena, prefixes[i]);
  return toolkit;
}

// Clang before 22 includes a header that CUDA 13 dropped.
static const char *folder_with_missing_header(TmArena *arena) {
  const char *folder = tm_cache_folder(arena, "cuda"),
             *header = folder ? tm_join(arena, folder, "texture_fetch_functions.h") : NULL;
  return header && tm_keep_file(header, "") ? folder : ".";
}

static void add_words(const char ***flags, TmArena *arena, const char *words) {
  for (TmStr rest = tm_str(words), word; tm_str_split(&rest, ' ', &word);)
    arrput(*flags, tm_copy(arena, word));
}

void tm_add_language_flags(const char ***flags, TmArena *arena, TmStr path, TmStr text) {
  TmStr extension = tm_str_last_part(path, ".");
  bool is_cuda = tm_str_in(extension, "cu cuh hip") || tm_str_has(text, "__global__");
  const char *toolkit = tm_cuda_toolkit(arena);
  if (is_cuda && toolkit) {
    add_words(flags, arena, "-xcuda --cuda-host-only -nocudalib");
    arrput(*flags, tm_format(arena, "--cuda-path=%s", toolkit));
    arrput(*flags, tm_format(arena, "-idirafter%s", folder_with_missing_header(arena)));
  } else {
    arrput(*flags, tm_str_is(extension, "mm") ? "-xobjective-c++" : "-xc++");
  }
  if (is_cuda && !toolkit)
    add_words(flags, arena,
              "-D__global__= -D__device__= -D__host__= -D__shared__= -D__constant__= "
              "-D__forceinline__=inline -D__launch_bounds__(...)=");
  if (toolkit) {
    // Debian's is /usr/include, which must stay behind the C++ library's headers.
    arrput(*flags, tm_format(arena, "-idirafter%s/include", toolkit));
    arrput(*flags, tm_format(arena, "-isystem%s/include/cccl", toolkit));
  }
  add_words(flags, arena,
            "-w -ferror-limit=0 -fno-spell-checking -DC10_CUDA_NO_CMAKE_CONFIGURE_FILE");
}

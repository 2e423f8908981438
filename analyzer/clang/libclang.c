#include "analyzer/clang/libclang.h"

#include "base/files.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>

enum { NEWEST_RELEASE = 40, OLDEST_RELEASE = 14 };

static void *open_library(void) {
  const char *chosen = getenv("TENSORMOD_LIBCLANG");
  if (chosen && *chosen) return dlopen(chosen, RTLD_LAZY);
  for (int release = NEWEST_RELEASE; release >= OLDEST_RELEASE; release--) {
    char name[64];
    snprintf(name, sizeof name, "libclang-%d.so.1", release);
    void *handle = dlopen(name, RTLD_LAZY);
    snprintf(name, sizeof name, "libclang-%d.so.%d", release, release);
    if (handle || (handle = dlopen(name, RTLD_LAZY))) return handle;
  }
  void *handle = dlopen("libclang.so.13", RTLD_LAZY);
  return handle ? handle : dlopen("libclang.so", RTLD_LAZY);
}

// libclang looks for its own headers in the wrong place when a distribution moves the library.
static const char *builtin_headers(TmLibclang *lib) {
  const char *version = strstr(tm_libclang_string(lib, lib->getClangVersion()), "version ");
  long release = version ? strtol(version + strlen("version "), NULL, 10) : 0;
  glob_t found;
  const char *flag = "";
  if (glob(tm_format(&lib->arena, "/usr/lib/llvm-%ld/lib/clang/*/include", release), 0, NULL,
           &found) == 0)
    flag = tm_format(&lib->arena, "-resource-dir=%s", tm_parent(&lib->arena, found.gl_pathv[0]));
  globfree(&found);
  return flag;
}

bool tm_libclang_load(TmLibclang *lib, TmError *err) {
  void *handle = open_library();
  if (!handle)
    return tm_fail(
        err,
        "libclang was not found: install it (libclang-dev on Debian) or set TENSORMOD_LIBCLANG");
  *lib = (TmLibclang){0};
#define LOAD(name)                                                                                 \
  if (!(*(void **)&lib->name = dlsym(handle, "clang_" #name)))                                     \
    return tm_fail(err, "libclang lacks clang_" #name);
  TM_LIBCLANG_FUNCTIONS(LOAD)
  lib->builtin_headers = builtin_headers(lib);
  lib->index = lib->createIndex(/*excludeDeclarationsFromPCH=*/1, /*displayDiagnostics=*/0);
  return true;
}

const char *tm_libclang_string(TmLibclang *lib, CXString string) {
  const char *text = lib->getCString(string),
             *copy = tm_copy(&lib->arena, tm_str(text ? text : ""));
  lib->disposeString(string);
  return copy;
}

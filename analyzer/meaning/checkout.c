#include "analyzer/meaning/checkout.h"

#include "base/files.h"

#include <limits.h>
#include <stdio.h>

enum { BEFORE_VERSION_FILE = 101 };

TmRelease tm_read_release(const char *text) {
  size_t major = strspn(text, "0123456789"),
         minor = text[major] == '.' ? strspn(text + major + 1, "0123456789") : 0;
  if (major != 1 || minor < 1 || minor > 2) return 0;
  return 100 * (text[0] - '0') + (int)strtol(text + 2, NULL, 10);
}

static TmRelease release_at(TmArena *arena, const char *root) {
  char *text = NULL;
  tm_read_file(tm_join(arena, root, "version.txt"), &text);
  const char *digits = strpbrk(tm_buffer_str(text).at, "0123456789");
  TmRelease release = digits ? tm_read_release(digits) : 0;
  arrfree(text);
  return release ? release : BEFORE_VERSION_FILE;
}

TmRelease tm_checkout_release(const char *path) {
  // Files come folder by folder, and the search takes a system call for each level.
  static _Thread_local struct {
    char folder[PATH_MAX];
    TmRelease release;
  } last;
  TmArena arena = {0};
  const char *folder = tm_parent(&arena, path);
  if (strcmp(folder, last.folder) != 0) {
    const char *real = tm_real_path(&arena, folder),
               *root = real ? tm_find_upwards(&arena, real, "aten/src/ATen/ATen.h") : NULL;
    snprintf(last.folder, sizeof last.folder, "%s", folder);
    last.release = root ? release_at(&arena, root) : 0;
  }
  tm_arena_free(&arena);
  return last.release;
}

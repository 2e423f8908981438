#include "base/files.h"

#include "base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { DAYS_KEPT = 7, OPEN_FOLDERS = 16 };

bool tm_read_all(int fd, char **buffer) {
  for (;;) {
    size_t len = arrlenu(*buffer);
    if (arrcap(*buffer) < len + 2) arrsetcap(*buffer, len + 4096);
    ssize_t got = read(fd, *buffer + len, arrcap(*buffer) - len - 1);
    if (got > 0) stbds_header(*buffer)->length += got;
    (*buffer)[arrlen(*buffer)] = 0;
    if (got == 0 || (got < 0 && errno != EINTR)) return got == 0;
  }
}

bool tm_read_file(const char *path, char **buffer) {
  tm_note_read(path, NULL);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  bool ok = tm_read_all(fd, buffer);
  close(fd);
  return ok;
}

bool tm_write_all(int fd, TmStr data) {
  while (data.len) {
    ssize_t written = write(fd, data.at, data.len);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) data = tm_str_from(data, written);
  }
  return true;
}

bool tm_write_file(const char *path, TmStr data) {
  char temporary[PATH_MAX];
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0) return false;
  bool ok = tm_write_all(fd, data) && fchmod(fd, 0644) == 0;
  ok = close(fd) == 0 && ok && rename(temporary, path) == 0;
  if (!ok) unlink(temporary);
  return ok;
}

bool tm_keep_file(const char *path, const char *text) {
  char *found = NULL;
  bool is_whole = tm_read_file(path, &found) && tm_str_is(tm_buffer_str(found), text);
  arrfree(found);
  return is_whole || tm_write_file(path, tm_str(text));
}

bool tm_exists(const char *path) { return tm_kind_at(path); }

bool tm_make_folders(const char *path) {
  if (tm_exists(path)) return true;
  TmArena arena = {0};
  bool ok = tm_make_folders(tm_parent(&arena, path)) && (mkdir(path, 0777) == 0 || errno == EEXIST);
  tm_arena_free(&arena);
  return ok;
}

char *tm_parent(TmArena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  return tm_copy(arena, slash ? (TmStr){path, slash == path ? 1 : slash - path} : tm_str("."));
}

char *tm_join(TmArena *arena, const char *folder, const char *path) {
  if (path[0] == '/' || strcmp(folder, ".") == 0) return tm_copy(arena, tm_str(path));
  size_t len = strlen(folder);
  char *joined = tm_arena_alloc(arena, len + strlen(path) + 2), *end = stpcpy(joined, folder);
  if (len && folder[len - 1] != '/') *end++ = '/';
  stpcpy(end, path);
  return joined;
}

char *tm_real_path(TmArena *arena, const char *path) {
  char real[PATH_MAX];
  return realpath(path, real) ? tm_copy(arena, tm_str(real)) : NULL;
}

char *tm_find_upwards(TmArena *arena, const char *folder, const char *name) {
  for (char *at = tm_copy(arena, tm_str(folder));; at = tm_parent(arena, at)) {
    if (tm_exists(tm_join(arena, at, name))) return at;
    if (!at[0] || !at[1]) return NULL;
  }
}

char *tm_cache_folder(TmArena *arena, const char *name) {
  const char *own = getenv("TENSORMOD_CACHE_DIR"), *shared = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  char *folder = own && *own ? tm_join(arena, own, name)
                 : shared && *shared
                     ? tm_format(arena, "%s/tensormod/%s", shared, name)
                     : tm_format(arena, "%s/.cache/tensormod/%s", home ? home : ".", name);
  return tm_make_folders(folder) ? tm_real_path(arena, folder) : NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  remove(path);
  return 0;
}

bool tm_make_temporary_folder(char *path) {
  const char *parent = getenv("TMPDIR");
  snprintf(path, PATH_MAX, "%s/tensormod-XXXXXX", parent && *parent ? parent : "/tmp");
  char made[PATH_MAX];
  return mkdtemp(path) && realpath(memcpy(made, path, strlen(path) + 1), path);
}

void tm_remove_tree(const char *path) {
  nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void tm_remove_unused(TmArena *arena, const char *root, const char *pattern) {
  glob_t found;
  if (glob(tm_join(arena, root, pattern), 0, NULL, &found) != 0) return;
  for (char **path = found.gl_pathv; *path; path++) {
    struct stat status;
    if (stat(*path, &status) == 0 && status.st_mtime < time(NULL) - DAYS_KEPT * 24 * 60 * 60)
      tm_remove_tree(*path);
  }
  globfree(&found);
}

char *tm_cache_name(TmArena *arena, TmStr key) {
  XXH128_hash_t hash = XXH3_128bits(key.at, key.len);
  return tm_format(arena, "%016llx%016llx", (unsigned long long)hash.high64,
                   (unsigned long long)hash.low64);
}

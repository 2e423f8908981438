#include "base/paths.h"

#include "base/files.h"

#include <fnmatch.h>
#include <limits.h>

char *tm_absolute_path(TmArena *arena, const char *folder, const char *path) {
  TmStr rest = tm_str(tm_join(arena, folder, path)), part;
  char *clean = tm_arena_alloc(arena, rest.len + 2), *end = clean;
  while (tm_str_split(&rest, '/', &part)) {
    if (tm_str_is(part, "..")) {
      while (end > clean && *--end != '/') continue;
    } else if (part.len && !tm_str_is(part, ".")) {
      *end++ = '/';
      end = mempcpy(end, part.at, part.len);
    }
  }
  if (end == clean) *end++ = '/';
  *end = 0;
  return clean;
}

char *tm_physical_path(TmArena *arena, const char *path) {
  const char *parent = tm_parent(arena, path), *folder = tm_real_path(arena, parent);
  if (!folder) folder = strcmp(parent, path) != 0 ? tm_physical_path(arena, parent) : "/";
  return tm_absolute_path(arena, folder, tm_str_last_part(tm_str(path), "/").at);
}

const char *tm_path_below(const char *folder, const char *path) {
  size_t len = folder[1] ? strlen(folder) : 0;
  if (strncmp(path, folder, len) != 0 || (path[len] && path[len] != '/')) return NULL;
  return path + len + (path[len] == '/');
}

char *tm_checkout_of(TmArena *arena, const char *path) {
  return tm_find_upwards(arena, tm_physical_path(arena, path), ".git");
}

const char *tm_portable_path(TmArena *arena, const char *path) {
  const char *physical = tm_physical_path(arena, path),
             *top = tm_find_upwards(arena, physical, ".git"), *here = tm_physical_path(arena, ".");
  // A submodule's files are named from the checkout that the user is in.
  const char *own = tm_find_upwards(arena, here, ".git");
  if (own && tm_path_below(own, physical)) top = own;
  const char *below = tm_path_below(top ? top : here, physical);
  return below ? below : physical;
}

static bool name_matches(TmStr pattern, TmStr name) {
  char pattern_text[NAME_MAX + 1] = {0}, name_text[NAME_MAX + 1] = {0};
  if (pattern.len > NAME_MAX || name.len > NAME_MAX) return false;
  return fnmatch(memcpy(pattern_text, pattern.at, pattern.len),
                 memcpy(name_text, name.at, name.len), 0) == 0;
}

static bool matches_from_start(TmStr pattern, TmStr path) {
  TmStr wanted, name;
  // On a mismatch, the last `**` takes one more folder.
  TmStr retry_pattern = {0}, retry_path = {0};
  while (tm_str_split(&pattern, '/', &wanted)) {
    if (!wanted.len || tm_str_is(wanted, ".")) continue;
    if (tm_str_is(wanted, "**")) {
      retry_pattern = pattern, retry_path = path;
    } else if (!tm_str_split(&path, '/', &name) || !name_matches(wanted, name)) {
      if (!tm_str_split(&retry_path, '/', &name)) return false;
      pattern = retry_pattern, path = retry_path;
    }
  }
  return true;
}

bool tm_path_matches(const char *pattern, const char *path) {
  const char *slash = strchr(pattern, '/');
  if (slash && slash[1]) return matches_from_start(tm_str(pattern), tm_str(path));
  TmStr wanted = {pattern, strcspn(pattern, "/")}, name;
  for (TmStr rest = tm_str(path); tm_str_split(&rest, '/', &name);)
    if (name_matches(wanted, name)) return true;
  return false;
}

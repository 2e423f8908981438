#include "verifier/program/surroundings.h"

#include "base/files.h"
#include "base/paths.h"

static void list_files(TmSurroundings *around) {
  TmArena *arena = &around->files.arena;
  if (around->is_listed) return;
  around->is_listed = true;
  TM_EACH(path, around->named) {
    static const char *const marks[] = {".git", "setup.py", "pyproject.toml"};
    const char *root = NULL;
    for (size_t i = 0; !root && i < TM_COUNT(marks); i++)
      root = tm_find_upwards(arena, tm_parent(arena, *path), marks[i]);
    if (!root || tm_surrounds(around, *path)) continue;
    arrput(around->roots, root);
    tm_discover(&around->files, root);
  }
  tm_file_list_sort(&around->files);
}

bool tm_surrounds(TmSurroundings *around, const char *path) {
  list_files(around);
  TM_EACH(root, around->roots)
    if (tm_path_below(*root, path)) return true;
  return false;
}

// A codebase finds a checkout by itself, but must be told the files of any other project.
TmCodebase *tm_surrounding_codebase(TmSurroundings *around) {
  if (around->codebase) return around->codebase;
  list_files(around);
  const char **paths = NULL;
  TM_EACH(path, around->named) arrput(paths, *path);
  if (!tm_checkout_of(&around->files.arena, paths[0]))
    TM_EACH(path, around->files.paths) arrput(paths, *path);
  around->codebase = tm_codebase_new(paths, arrlenu(paths));
  arrfree(paths);
  return around->codebase;
}

const char *tm_surrounding_header(TmSurroundings *around, const char *from, const char *name) {
  list_files(around);
  const char *ending = tm_format(&around->files.arena, "/%s", name), *nearest = NULL;
  size_t most = 0;
  TM_EACH(path, around->files.paths) {
    size_t shared = tm_shared_length(tm_str(from), tm_str(*path));
    if (shared > most && tm_str_ends(tm_str(*path), ending)) most = shared, nearest = *path;
  }
  return nearest;
}

void tm_surroundings_free(TmSurroundings *around) {
  tm_codebase_free(around->codebase);
  tm_file_list_free(&around->files);
  arrfree(around->named);
  arrfree(around->roots);
}

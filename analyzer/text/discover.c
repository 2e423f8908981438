#include "analyzer/text/discover.h"

#include "analyzer/text/source.h"
#include "base/files.h"
#include "base/git.h"
#include "base/process.h"

#include <dirent.h>
#include <errno.h>

static void add_problem(TmFileList *list, const char *path, const char *cause) {
  arrput(list->problems, tm_format(&list->arena, "cannot read %s: %s", path, cause));
}

// Other people's installed packages, which a rewrite must never reach by accident.
static bool is_installed_code(TmStr relative_path) {
  for (TmStr part; tm_str_split(&relative_path, '/', &part);)
    if (tm_str_in(part, ".git .hg .svn site-packages dist-packages node_modules")) return true;
  return false;
}

static void add_folder(TmFileList *list, const char *folder, bool in_checkout, bool is_named);

// macOS keeps the attributes of `op.py` in `._op.py`, in archives and on other systems' disks.
static bool is_source_name(const char *path) {
  return tm_language_of(path) && !tm_str_starts(tm_str_last_part(tm_str(path), "/"), "._");
}

// Links to folders are not followed, and a link to nothing is not a source file.
static void add_entry(TmFileList *list, const char *path, int type) {
  struct stat status;
  if (type == DT_UNKNOWN && lstat(path, &status) == 0) type = IFTODT(status.st_mode);
  if (type == DT_DIR)
    add_folder(list, path, tm_exists(tm_join(&list->arena, path, ".git")), false);
  else if (is_source_name(path) && (type == DT_REG || (type == DT_LNK && stat(path, &status) == 0 &&
                                                       S_ISREG(status.st_mode))))
    arrput(list->paths, path);
}

static void walk(TmFileList *list, const char *folder) {
  DIR *stream = opendir(folder);
  if (!stream) {
    add_problem(list, folder, strerror(errno));
    return;
  }
  for (struct dirent *entry; (entry = readdir(stream));) {
    TmStr name = tm_str(entry->d_name);
    if (!tm_str_in(name, ". ..") && !is_installed_code(name))
      add_entry(list, tm_join(&list->arena, folder, entry->d_name), entry->d_type);
  }
  closedir(stream);
}

// Returns false if git has no say: the `.git` is a leftover, or the user named an ignored folder.
static bool ask_git(TmFileList *list, const char *folder, bool is_named) {
  char *listing = NULL;
  TmError err;
  bool has_say = true;
  if (tm_git(folder, TM_ARGV("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"),
             &listing, &err)) {
    has_say = arrlen(listing) ? strcmp(listing, "./") != 0 : !is_named;
    TmStr name;
    for (TmStr rest = tm_buffer_str(listing); has_say && tm_str_split(&rest, 0, &name);)
      if (!is_installed_code(name))
        add_entry(list, tm_join(&list->arena, folder, name.at), DT_UNKNOWN);
  } else if (tm_str_has(tm_str(err.message), "not a git repository") ||
             tm_str_has(tm_str(err.message), "invalid gitfile")) {
    has_say = false;
  } else {
    add_problem(
        list, folder,
        tm_format(&list->arena, "git does not say which files are ignored (%s)", err.message));
  }
  arrfree(listing);
  return has_say;
}

static void add_folder(TmFileList *list, const char *folder, bool in_checkout, bool is_named) {
  if (!in_checkout || !ask_git(list, folder, is_named)) walk(list, folder);
}

void tm_discover(TmFileList *list, const char *path) {
  while (path[0] == '.' && path[1] == '/' && path[2] && path[2] != '/') path += 2;
  if (strcmp(path, "./") == 0) path = ".";
  struct stat status;
  if (stat(path, &status) != 0) {
    add_problem(list, path, strerror(errno));
  } else if (S_ISDIR(status.st_mode)) {
    const char *real = tm_real_path(&list->arena, path);
    add_folder(list, path, real && tm_find_upwards(&list->arena, real, ".git"), true);
  } else if (tm_language_of(path)) {
    arrput(list->paths, tm_copy(&list->arena, tm_str(path)));
  } else {
    add_problem(list, path, "its extension is not that of C++, CUDA, Python or a notebook");
  }
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void tm_file_list_sort(TmFileList *list) {
  TM_SORT(list->paths, compare_paths);
  size_t kept = 0;
  TM_EACH(path, list->paths)
    if (!kept || strcmp(*path, list->paths[kept - 1]) != 0) list->paths[kept++] = *path;
  arrsetlen(list->paths, kept);
}

void tm_file_list_free(TmFileList *list) {
  arrfree(list->paths);
  arrfree(list->problems);
  tm_arena_free(&list->arena);
}

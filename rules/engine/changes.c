#include "rules/engine/changes.h"

#include "base/files.h"
#include "base/git.h"
#include "base/paths.h"
#include "base/process.h"

// In half lines: 2N is line N, and 2N + 1 the gap after it.
typedef struct {
  uint64_t first, last;
} Hunk;

struct TmChangedFile {
  const char *path; // from the top of the checkout
  Hunk *hunks;      // stb_ds array
};

struct TmChanges {
  const char *root;
  TmChangedFile *files;       // stb_ds arrays: by path,
  TmChangedFile *new_folders; // and the nested checkouts in which everything is new
  TmArena arena;
};

// The top checkout, or a submodule.
typedef struct {
  const char *path; // from the top
  const char *base; // the commit to compare with, or NULL
} Checkout;

static void add_file(TmChangedFile **files, const char *path, bool is_all_new) {
  TmChangedFile file = {path, NULL};
  if (is_all_new) arrput(file.hunks, ((Hunk){0, UINT64_MAX}));
  arrput(*files, file);
}

// git writes an unusual name as a C string, and puts a tab after one that has a space.
static const char *unquote(TmArena *arena, TmStr text) {
  static const char letters[] = "abtnvfr";
  text.len -= tm_str_ends(text, "\t");
  char *name = tm_copy(arena, text), *out = name;
  if (*name != '"') return name;
  for (const char *at = name + 1; *at && *at != '"'; at++) {
    if (*at != '\\' || !at[1]) {
      *out++ = *at;
    } else if (strspn(++at, "01234567") >= 3) {
      *out++ = (at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0');
      at += 2;
    } else {
      *out++ = strchr(letters, *at) ? '\a' + (strchr(letters, *at) - letters) : *at;
    }
  }
  *out = 0;
  return name;
}

// "@@ -1,2 +3,4 @@"
static Hunk read_hunk(TmStr line) {
  const char *plus = memchr(line.at, '+', line.len);
  char *end;
  uint64_t start = strtoull(plus ? plus + 1 : line.at, &end, 10),
           count = *end == ',' ? strtoull(end + 1, NULL, 10) : 1;
  return count ? (Hunk){2 * start, 2 * (start + count - 1)} : (Hunk){2 * start + 1, 2 * start + 1};
}

static const char *folder_of(TmChanges *changes, const char *path) {
  return tm_join(&changes->arena, changes->root, path);
}

static void read_diff(TmChanges *changes, const char *prefix, TmStr diff, Checkout **submodules) {
  static const char old_commit[] = "-Subproject commit ";
  TmArena *arena = &changes->arena;
  bool in_header = false;
  const char *path = NULL, *base = NULL;
  for (TmStr line; tm_str_split(&diff, '\n', &line);) {
    if (tm_str_starts(line, "diff --git ")) {
      in_header = true;
      path = base = NULL;
    } else if (in_header && tm_str_starts(line, "+++ ")) {
      path = tm_join(arena, prefix, unquote(arena, tm_str_from(line, 4)));
      add_file(&changes->files, path, false);
      in_header = false;
    } else if (tm_str_starts(line, "@@ ") && path) {
      arrput(arrlast(changes->files).hunks, read_hunk(line));
    } else if (tm_str_starts(line, old_commit)) {
      base = tm_copy(arena, tm_str_from(line, strlen(old_commit)));
    } else if (tm_str_starts(line, "+Subproject commit ") && path) {
      if (tm_exists(tm_join(arena, folder_of(changes, path), ".git")))
        arrput(*submodules, ((Checkout){path, base}));
    } else if (tm_str_starts(line, "Binary files ") && tm_str_has(line, " and ")) {
      // An attribute can keep git from comparing a source file's lines.
      const char *name = (const char *)memmem(line.at, line.len, " and ", 5) + 5;
      TmStr rest = tm_str_from(line, name - line.at);
      rest.len -= tm_str_ends(rest, " differ") ? strlen(" differ") : 0;
      add_file(&changes->files, tm_join(arena, prefix, unquote(arena, rest)), true);
    }
  }
}

static bool ask_git(TmChanges *changes, const char *path, const char *const *argv, TmStr *answer,
                    TmError *err) {
  char *output = NULL;
  bool ok = tm_git(folder_of(changes, path), argv, &output, err);
  *answer = (TmStr){tm_copy(&changes->arena, tm_buffer_str(output)), arrlenu(output)};
  arrfree(output);
  return ok;
}

static bool add_checkout(TmChanges *changes, Checkout checkout, TmError *err) {
  TmStr diff, untracked, name;
  if (!checkout.base ||
      !ask_git(changes, checkout.path,
               TM_ARGV("git", "diff", "--unified=0", "--inter-hunk-context=0", "--find-renames",
                       "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv",
                       "--submodule=short", "--ignore-submodules=none", checkout.base, "--"),
               &diff, err) ||
      !ask_git(changes, checkout.path,
               TM_ARGV("git", "ls-files", "-z", "--others", "--exclude-standard"), &untracked, err))
    return false;
  while (tm_str_split(&untracked, 0, &name)) {
    bool is_checkout = tm_str_ends(name, "/");
    name.len -= is_checkout;
    add_file(is_checkout ? &changes->new_folders : &changes->files,
             tm_join(&changes->arena, checkout.path, tm_copy(&changes->arena, name)), true);
  }
  Checkout *submodules = NULL;
  read_diff(changes, checkout.path, diff, &submodules);
  // One that is new, or too shallow to hold its old commit, may have changed anywhere.
  TM_EACH(submodule, submodules)
    if (!add_checkout(changes, *submodule, err))
      add_file(&changes->new_folders, submodule->path, true);
  arrfree(submodules);
  return true;
}

static int compare_files(const void *a, const void *b) {
  return strcmp(((const TmChangedFile *)a)->path, ((const TmChangedFile *)b)->path);
}

static bool compare_with(TmChanges *changes, const char *revision, TmError *err) {
  TmStr answer, fork;
  TmError cause;
  if (!ask_git(changes, ".", TM_ARGV("git", "merge-base", "--", revision, "HEAD"), &answer, &cause))
    return tm_fail(err, "cannot compare with `%s` (%s); a shallow clone needs its history fetched",
                   revision, *cause.message ? cause.message : "they share no commit");
  tm_str_split(&answer, '\n', &fork);
  if (!add_checkout(changes, (Checkout){".", tm_copy(&changes->arena, fork)}, &cause))
    return tm_fail(err, "cannot compare %s with `%s` (%s)", changes->root, revision, cause.message);
  TM_SORT(changes->files, compare_files);
  return true;
}

TmChanges *tm_changes_since(const char *revision, const char *path, TmError *err) {
  TmChanges *changes = tm_alloc(sizeof *changes);
  const char *real = tm_real_path(&changes->arena, path);
  changes->root = tm_checkout_of(&changes->arena, real ? real : path);
  if (changes->root ? compare_with(changes, revision, err)
                    : tm_fail(err, "--since needs a git checkout, and %s is in none", path))
    return changes;
  tm_changes_free(changes);
  return NULL;
}

void tm_changes_free(TmChanges *changes) {
  if (!changes) return;
  TM_EACH(file, changes->files) arrfree(file->hunks);
  TM_EACH(folder, changes->new_folders) arrfree(folder->hunks);
  arrfree(changes->files);
  arrfree(changes->new_folders);
  tm_arena_free(&changes->arena);
  free(changes);
}

static const char *name_in_checkout(const TmChanges *changes, TmArena *arena, const char *path) {
  const char *real = tm_real_path(arena, path);
  return real ? tm_path_below(changes->root, real) : NULL;
}

bool tm_changes_cover(const TmChanges *changes, const char *path) {
  TmArena arena = {0};
  bool covers = name_in_checkout(changes, &arena, path);
  tm_arena_free(&arena);
  return covers;
}

const TmChangedFile *tm_changed_file(const TmChanges *changes, const char *path) {
  TmArena arena = {0};
  TmChangedFile key = {name_in_checkout(changes, &arena, path), NULL};
  const TmChangedFile *file =
      key.path && changes->files
          ? bsearch(&key, changes->files, arrlenu(changes->files), sizeof key, compare_files)
          : NULL;
  TM_EACH(folder, changes->new_folders)
    if (key.path &&
        tm_path_below(tm_format(&arena, "/%s", folder->path), tm_format(&arena, "/%s", key.path)))
      file = folder;
  tm_arena_free(&arena);
  return file;
}

bool tm_lines_changed(const TmChangedFile *file, uint32_t first, uint32_t last) {
  if (!file) return false;
  TM_EACH(hunk, file->hunks)
    if (hunk->first <= 2ULL * last && 2ULL * first <= hunk->last) return true;
  return false;
}

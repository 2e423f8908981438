#include "rewriters/save.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char access_list[] = "system.posix_acl_access";

static bool copy_permissions(int from, int to) {
  struct stat status;
  char list[XATTR_SIZE_MAX];
  ssize_t size = fgetxattr(from, access_list, list, sizeof list);
  if (fstat(from, &status) != 0) return false;
  // Only root can give a file away, and only a member can keep its group.
  if (fchown(to, status.st_uid, status.st_gid) != 0 && fchown(to, -1, status.st_gid) != 0 &&
      errno != EPERM)
    return false;
  return (size <= 0 || fsetxattr(to, access_list, list, size, 0) == 0) &&
         fchmod(to, status.st_mode & ALLPERMS) == 0;
}

static bool is_same_file(const struct stat *a, const char *path) {
  struct stat b;
  return stat(path, &b) == 0 && a->st_dev == b.st_dev && a->st_ino == b.st_ino;
}

static bool is_unchanged(const TmSource *original, int fd, const char *path) {
  char *text = NULL;
  bool same = tm_read_all(fd, &text) &&
              tm_str_equal(tm_buffer_str(text), tm_source_all(original)) &&
              is_same_file(&original->status, path);
  arrfree(text);
  return same;
}

static char *temporary_beside(TmArena *arena, const char *path) {
  return tm_join(arena, tm_parent(arena, path), ".tensormod-XXXXXX");
}

// A new text that waits beside its file.
typedef struct {
  const TmRewrite *rewrite;
  const char *path;
  char *temporary;  // NULL unless it exists
  const char *kept; // the old file, until all are replaced
  int old;          // -1 for a file that is to be made
} Staged;

// These two return why they failed, or NULL.
static const char *stage(TmArena *arena, Staged *file) {
  const TmSource *original = file->rewrite->original;
  bool is_new = !original->status.st_nlink;
  file->path = is_new ? original->path : tm_real_path(arena, original->path);
  if (!is_new && (!file->path || (file->old = open(file->path, O_RDONLY | O_CLOEXEC)) < 0))
    return strerror(errno);
  if (!is_new && (!(original->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
                  access(file->path, W_OK) != 0))
    return "it is read-only";
  char *temporary = temporary_beside(arena, file->path);
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0) return tm_format(arena, "no file can be made in its folder: %s", strerror(errno));
  file->temporary = temporary;
  const char *problem = NULL;
  if (!tm_write_all(fd, tm_source_all(file->rewrite->current)) ||
      !(is_new ? fchmod(fd, original->status.st_mode & DEFFILEMODE) == 0
               : copy_permissions(file->old, fd)) ||
      fsync(fd) != 0)
    problem = strerror(errno);
  close(fd);
  if (!is_new) flock(file->old, LOCK_EX); // another run waits here, and then finds the file changed
  if (!problem && (is_new ? tm_exists(file->path) : !is_unchanged(original, file->old, file->path)))
    problem = "it changed after it was read";
  return problem;
}

static const char *commit(Staged *file) {
  if (rename(file->temporary, file->path) != 0) return strerror(errno);
  file->temporary = NULL;
  return NULL;
}

static void release(const Staged *file) {
  if (file->temporary) unlink(file->temporary);
  if (file->kept) unlink(file->kept);
  if (file->old >= 0) close(file->old);
}

// A hard link still leads to the old file after the rename.
static bool link_again(TmArena *arena, const char *target, const char *path) {
  char *temporary = temporary_beside(arena, path);
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0) return false;
  close(fd);
  bool ok = unlink(temporary) == 0 && link(target, temporary) == 0 && rename(temporary, path) == 0;
  if (!ok) unlink(temporary);
  return ok;
}

bool tm_save(const TmRewrite *rewrite, const char *const *other_paths, TmError *err) {
  TmArena arena = {0};
  Staged file = {rewrite, .old = -1};
  const char *name = rewrite->original->path, *problem = stage(&arena, &file);
  if (!problem) problem = commit(&file);
  TM_EACH(other, other_paths) {
    const char *real = problem ? NULL : tm_real_path(&arena, *other);
    if (real && is_same_file(&rewrite->original->status, real) &&
        !link_again(&arena, file.path, real))
      name = *other, problem = strerror(errno);
  }
  release(&file);
  if (problem) tm_fail(err, "cannot write %s: %s", name, problem);
  tm_arena_free(&arena);
  return !problem;
}

// Gives the old file a second name, by which it can be put back.
static const char *replace_undoably(TmArena *arena, Staged *file) {
  const char *kept = tm_format(arena, "%s.old", file->temporary);
  // Not every file system has links. There the file is missing for a moment.
  if (file->old >= 0 && link(file->path, kept) != 0 && rename(file->path, kept) != 0)
    return strerror(errno);
  if (file->old >= 0) file->kept = kept;
  return commit(file);
}

static void undo(Staged *file, TmError *err) {
  bool is_made = file->old < 0 && !file->temporary;
  if (is_made) unlink(file->path);
  if (!file->kept || rename(file->kept, file->path) == 0) return;
  TmError cause = *err;
  tm_fail(err, "%s; %s is now %s", cause.message, file->path, file->kept);
  file->kept = NULL;
}

bool tm_save_together(const TmRewrite *const *rewrites, TmError *err) {
  TmArena arena = {0};
  Staged *files = NULL;
  TM_EACH(rewrite, rewrites) arrput(files, ((Staged){*rewrite, .old = -1}));
  const char *problem = NULL;
  for (int is_staged = 0; is_staged <= 1 && !problem; is_staged++) {
    Staged *next = files;
    for (; !problem && next < files + arrlen(files); next++)
      if ((problem = is_staged ? replace_undoably(&arena, next) : stage(&arena, next)))
        tm_fail(err, "cannot write %s: %s", next->rewrite->original->path, problem);
    while (problem && is_staged && next > files) undo(--next, err);
  }
  TM_EACH(file, files) release(file);
  arrfree(files);
  tm_arena_free(&arena);
  return !problem;
}

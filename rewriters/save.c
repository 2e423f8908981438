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

// Returns why it failed, or NULL.
static const char *replace(TmArena *arena, const TmRewrite *rewrite, const char *path, int old) {
  if (!(rewrite->original->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
      access(path, W_OK) != 0)
    return "it is read-only";
  char *temporary = temporary_beside(arena, path);
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0) return tm_format(arena, "no file can be made in its folder: %s", strerror(errno));
  const char *problem = NULL;
  if (!tm_write_all(fd, tm_source_all(rewrite->current)) || !copy_permissions(old, fd) ||
      fsync(fd) != 0)
    problem = strerror(errno);
  close(fd);
  flock(old, LOCK_EX); // another run waits here, and then finds the file changed
  if (!problem && !is_unchanged(rewrite->original, old, path))
    problem = "it changed after it was read";
  if (!problem && rename(temporary, path) != 0) problem = strerror(errno);
  if (problem) unlink(temporary);
  return problem;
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
  const char *name = rewrite->original->path, *path = tm_real_path(&arena, name);
  int old = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  const char *problem = old < 0 ? strerror(errno) : replace(&arena, rewrite, path, old);
  TM_EACH(other, other_paths) {
    const char *real = problem ? NULL : tm_real_path(&arena, *other);
    if (real && is_same_file(&rewrite->original->status, real) && !link_again(&arena, path, real))
      name = *other, problem = strerror(errno);
  }
  if (old >= 0) close(old);
  if (problem) tm_fail(err, "cannot write %s: %s", name, problem);
  tm_arena_free(&arena);
  return !problem;
}

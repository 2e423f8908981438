#include "cli/patches.h"

#include "base/files.h"
#include "base/git.h"
#include "base/paths.h"
#include "base/process.h"
#include "rewriters/patch.h"

#include <dirent.h>
#include <errno.h>
#include <time.h>

// git wants the file itself, not a link to it.
static const char *real_file(TmArena *arena, const char *path) {
  const char *real = tm_real_path(arena, path);
  return real ? real : tm_physical_path(arena, path);
}

void tm_write_diff(FILE *stream, const TmRun *run) {
  TmArena arena = {0};
  const char *here = tm_physical_path(&arena, ".");
  TM_EACH(file, run->files) {
    if (!file->result.fixed) continue;
    const char *real = real_file(&arena, file->path), *near = tm_path_below(here, real);
    char *patch = NULL;
    tm_append_patch(&patch, &file->result.rewrite, near ? near : real + 1);
    fwrite(patch, 1, arrlenu(patch), stream);
    arrfree(patch);
  }
  tm_arena_free(&arena);
}

typedef struct {
  const char *name; // from the top of the checkout
  const TmFileResult *result;
} Item;

typedef struct {
  TmSeries series;
  const char *top, *author, *suffix;
  Item *items;  // stb_ds array
  size_t count; // of patches
  TmArena arena;
} Writer;

static const char *ask_git(Writer *writer, const char *const *argv) {
  char *output = NULL;
  TmError ignored;
  bool ok = tm_git(writer->top, argv, &output, &ignored);
  const char *answer = ok ? tm_copy(&writer->arena, tm_buffer_str(output)) : "";
  arrfree(output);
  return answer;
}

static bool add_item(Writer *writer, const char *path, const TmFileResult *result, TmError *err) {
  TmArena *arena = &writer->arena;
  const char *real = real_file(arena, path), *top = tm_checkout_of(arena, real);
  if (!top) top = tm_physical_path(arena, ".");
  if (!writer->top) writer->top = top;
  if (strcmp(top, writer->top) != 0)
    return tm_fail(err,
                   "one series cannot change both %s and %s, which are separate repositories; "
                   "leave one out with --exclude",
                   writer->top, top);
  Item item = {tm_path_below(top, real), result};
  if (!item.name)
    return tm_fail(err, "%s is neither in a git checkout nor below this folder", path);
  for (ptrdiff_t i = arrlen(writer->items) - 1; i >= 0 && writer->items[i].result == result; i--)
    if (strcmp(writer->items[i].name, item.name) == 0) return true;
  arrput(writer->items, item);
  return true;
}

static bool list_items(Writer *writer, const TmRun *run, TmError *err) {
  TM_EACH(file, run->files) {
    if (!file->result.fixed) continue;
    if (!add_item(writer, file->path, &file->result, err)) return false;
    TM_EACH(link, file->other_paths)
      if (!add_item(writer, *link, &file->result, err)) return false;
  }
  return true;
}

// Patches of an earlier run would be applied along with the new ones.
static bool prepare_folder(const Writer *writer, TmError *err) {
  const char *folder = writer->series.folder;
  DIR *stream = tm_make_folders(folder) ? opendir(folder) : NULL;
  if (!stream) return tm_fail(err, "cannot write to %s: %s", folder, strerror(errno));
  bool ok = true;
  for (struct dirent *entry; ok && (entry = readdir(stream));)
    if (tm_str_ends(tm_str(entry->d_name), writer->suffix))
      ok = tm_fail(err, "%s already holds %s; remove the old series or name another folder", folder,
                   entry->d_name);
  closedir(stream);
  return ok;
}

static void append_item(Writer *writer, char **body, const Item *item) {
  char *patch = NULL;
  tm_append_patch(&patch, &item->result->rewrite, item->name);
  // Where git converts line ends, the patch must match the file as git stores it.
  bool is_stored_with_lf =
      tm_str_has(tm_buffer_str(patch), "\r\n") &&
      tm_str_starts(tm_str(ask_git(writer, TM_ARGV("git", "--literal-pathspecs", "ls-files",
                                                   "--eol", "--", item->name))),
                    "i/lf");
  TM_EACH(at, patch)
    if (!is_stored_with_lf || at[0] != '\r' || at[1] != '\n') tm_append(body, (TmStr){at, 1});
  arrfree(patch);
}

static void append_rule_counts(char **body, const Item *first, const Item *end) {
  for (size_t i = 0; tm_rules[i]; i++) {
    size_t count = 0;
    for (const Item *item = first; item < end; item++)
      TM_EACH(rule, item->result->fixed_rules) count += *rule == tm_rules[i];
    const char *summary = tm_rules[i]->summary;
    if (count)
      tm_appendf(body, "- %s (%zu): %.*s\n", tm_rules[i]->name, count,
                 (int)strcspn(summary, "\r\n"), summary);
  }
}

// " in" and the folder that the files share, if that can stand in a mail header.
static const char *shared_folder(TmArena *arena, const Item *first, const Item *end) {
  size_t len = strlen(first->name);
  for (const Item *item = first; item < end; item++)
    while (len && (first->name[len] != '/' || strncmp(item->name, first->name, len + 1) != 0))
      len--;
  for (size_t i = 0; i < len; i++)
    if (first->name[i] < ' ' || first->name[i] > '~' || first->name[i] == '=') return "";
  return len ? tm_format(arena, " in %.*s", (int)len, first->name) : "";
}

static bool write_patch(Writer *writer, size_t index, TmError *err) {
  TmArena *arena = &writer->arena;
  size_t size = writer->series.files_per_patch, left = arrlenu(writer->items) - index * size;
  const Item *first = writer->items + index * size, *end = first + (left < size ? left : size);
  char *body = NULL, *mail = NULL, date[64];
  append_rule_counts(&body, first, end);
  tm_append(&body,
            tm_str("\nWritten by `tensormod fix`. It needs no other patch of its series.\n---\n"));
  for (const Item *item = first; item < end; item++) append_item(writer, &body, item);

  // `git am` drops carriage returns unless they are encoded.
  bool is_encoded = tm_str_has(tm_buffer_str(body), "\r");
  strftime(date, sizeof date, "%a, %d %b %Y %T %z",
           localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
  tm_appendf(&mail,
             "From %040d Mon Sep 17 00:00:00 2001\nFrom: %s\nDate: %s\n"
             "Subject: [PATCH %zu/%zu] Apply tensormod's fixes%s (%zu/%zu)\n"
             "MIME-Version: 1.0\nContent-Type: text/plain; "
             "charset=UTF-8\nContent-Transfer-Encoding: %s\n\n",
             0, writer->author, date, index + 1, writer->count, shared_folder(arena, first, end),
             index + 1, writer->count, is_encoded ? "quoted-printable" : "8bit");
  TM_EACH(at, body)
    tm_append(&mail, is_encoded && *at == '\r'  ? tm_str("=0D")
                     : is_encoded && *at == '=' ? tm_str("=3D")
                                                : (TmStr){at, 1});
  int digits = snprintf(NULL, 0, "%04zu", writer->count);
  const char *path =
      tm_format(arena, "%s/%0*zu%s", writer->series.folder, digits, index + 1, writer->suffix);
  bool ok = tm_write_file(path, tm_buffer_str(mail)) ||
            tm_fail(err, "cannot write %s: %s", path, strerror(errno));
  arrfree(mail);
  arrfree(body);
  return ok;
}

bool tm_write_series(const TmRun *run, TmSeries series, TmError *err) {
  Writer writer = {.series = series};
  writer.suffix = series.shard.count
                      ? tm_format(&writer.arena, "-tensormod-shard-%d.patch", series.shard.index)
                      : "-tensormod.patch";
  bool ok = list_items(&writer, run, err) && prepare_folder(&writer, err);
  const char *identity = ask_git(&writer, TM_ARGV("git", "var", "GIT_AUTHOR_IDENT")),
             *end = strchr(identity, '>');
  writer.author = end ? tm_copy(&writer.arena, (TmStr){identity, end + 1 - identity})
                      : "tensormod <tensormod@localhost>";
  writer.count = (arrlenu(writer.items) + series.files_per_patch - 1) / series.files_per_patch;
  for (size_t i = 0; ok && i < writer.count; i++) ok = write_patch(&writer, i, err);
  if (ok && writer.count)
    fprintf(stderr, "Wrote %zu patch%s; apply with `git am %s/*.patch`.\n", writer.count,
            writer.count == 1 ? "" : "es", series.folder);
  arrfree(writer.items);
  tm_arena_free(&writer.arena);
  return ok;
}

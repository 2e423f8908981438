#include "rules/engine/baseline.h"

#include "base/files.h"
#include "base/paths.h"

#include <errno.h>

#define HEADER "# tensormod baseline, version "
#define VERSION "1"

TmBaseline *tm_baseline_new(const char *path) {
  TmBaseline *baseline = tm_alloc(sizeof *baseline);
  TmArena *arena = &baseline->arena;
  const char *checkout = tm_checkout_of(arena, path);
  baseline->path = tm_copy(arena, tm_str(path));
  baseline->root = checkout ? checkout : tm_parent(arena, tm_physical_path(arena, path));
  baseline->is_in_checkout = checkout;
  return baseline;
}

void tm_baseline_free(TmBaseline *baseline) {
  if (!baseline) return;
  arrfree(baseline->entries);
  arrfree(baseline->strays);
  tm_arena_free(&baseline->arena);
  free(baseline);
}

int tm_compare_baseline_entries(const void *left, const void *right) {
  const TmBaselineEntry *a = left, *b = right;
  int order = strcmp(a->path, b->path);
  if (!order) order = strcmp(a->rule, b->rule);
  if (!order) order = strcmp(a->anchor.function, b->anchor.function);
  return order ? order : strcmp(a->anchor.code, b->anchor.code);
}

static TmStr trimmed(TmStr text) {
  while (text.len && strchr(" \t\r", text.at[text.len - 1])) text.len--;
  while (tm_str_starts(text, " ")) text = tm_str_from(text, 1);
  return text;
}

// Returns what is wrong with the line, or NULL.
static const char *read_line(TmBaseline *baseline, TmStr line, uint32_t number, bool *has_header) {
  if (tm_str_starts(line, HEADER)) {
    *has_header = true;
    return tm_str_is(line, HEADER VERSION) ? NULL
                                           : "this release reads only baselines of version " VERSION
                                             "; upgrade tensormod";
  }
  if (!line.len || (line.at[0] == '#' && !tm_str_has(line, "\t"))) return NULL;
  if (tm_str_starts(line, "<<<<<<<")) return "a merge conflict is not resolved";
  const char *fields[4];
  size_t count = 0;
  for (TmStr field; count < TM_COUNT(fields) && tm_str_split(&line, '\t', &field); count++)
    fields[count] = tm_copy(&baseline->arena, trimmed(field));
  if (count < TM_COUNT(fields) || line.len)
    return "this is no line of a baseline: expected path, rule, function and code, between tabs";
  arrput(baseline->entries,
         ((TmBaselineEntry){fields[0], fields[1], {fields[2], fields[3]}, number}));
  return NULL;
}

bool tm_baseline_lost(const TmBaseline *baseline, TmArena *arena, const char *name) {
  return baseline->is_in_checkout && !strchr(name, '?') &&
         !tm_exists(tm_join(arena, baseline->root, name));
}

// A renamed file is known by its findings, since a shallow clone has no history to ask.
static void find_strays(TmBaseline *baseline) {
  bool is_lost = false;
  TM_EACH(entry, baseline->entries) {
    if (entry == baseline->entries || strcmp(entry->path, entry[-1].path) != 0)
      is_lost = tm_baseline_lost(baseline, &baseline->arena, entry->path);
    if (is_lost)
      arrput(baseline->strays, ((TmBaselineEntry){"", entry->rule, entry->anchor, entry->line}));
  }
  TM_SORT(baseline->strays, tm_compare_baseline_entries);
}

bool tm_baseline_read(TmBaseline *baseline, TmError *err) {
  char *text = NULL;
  bool ok = tm_read_file(baseline->path, &text) ||
            tm_fail(err, "cannot read the baseline %s: %s%s", baseline->path, strerror(errno),
                    errno == ENOENT ? "; `tensormod check --write-baseline FILE` makes one" : "");
  TmStr rest = tm_buffer_str(text), line;
  bool has_header = false, has_text = false;
  uint32_t number = 1;
  for (; ok && tm_str_split(&rest, '\n', &line); number++) {
    // Joined files have a byte order mark each.
    line = trimmed(tm_str_from(line, tm_str_starts(line, "\xEF\xBB\xBF") ? 3 : 0));
    has_text |= line.len > 0;
    const char *problem = read_line(baseline, line, number, &has_header);
    if (problem) ok = tm_fail(err, "%s:%u: %s", baseline->path, number, problem);
  }
  if (ok && !has_header && has_text)
    ok = tm_fail(err, "%s is no baseline: it lacks the line `" HEADER VERSION "`", baseline->path);
  arrfree(text);
  TM_SORT(baseline->entries, tm_compare_baseline_entries);
  baseline->uses = tm_arena_alloc(&baseline->arena, number * sizeof *baseline->uses);
  find_strays(baseline);
  return ok;
}

bool tm_baseline_write(TmBaseline *baseline, TmError *err) {
  TM_SORT(baseline->entries, tm_compare_baseline_entries);
  char *text = NULL;
  tm_append(&text, tm_str(HEADER VERSION "\n"));
  TM_EACH(entry, baseline->entries)
    tm_appendf(&text, "%s\t%s\t%s\t%s\n", entry->path, entry->rule, entry->anchor.function,
               entry->anchor.code);
  const char *real = tm_real_path(&baseline->arena, baseline->path);
  bool ok = (tm_make_folders(tm_parent(&baseline->arena, baseline->path)) &&
             tm_write_file(real ? real : baseline->path, tm_buffer_str(text))) ||
            tm_fail(err, "cannot write %s: %s", baseline->path, strerror(errno));
  arrfree(text);
  return ok;
}

const char *tm_baseline_name(const TmBaseline *baseline, TmArena *arena, const char *path) {
  const char *below = baseline->is_in_checkout || !tm_checkout_of(arena, path)
                          ? tm_path_below(baseline->root, tm_physical_path(arena, path))
                          : NULL;
  char *name = tm_copy(arena, trimmed(tm_str(below ? below : tm_portable_path(arena, path))));
  for (char *at = name; (at = strpbrk(at, "\t\r\n"));) *at = '?';
  return name;
}

static size_t first_not_below(const TmBaselineEntry *entries, TmBaselineEntry key) {
  size_t low = 0, high = arrlenu(entries);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (tm_compare_baseline_entries(&entries[middle], &key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// The entries that one file may use.
typedef struct {
  TmBaselineEntry *entries; // a sorted stb_ds array
  size_t *taken;            // how many of each run of equal entries, at its first; made when needed
  atomic_uint *uses;
} Allowance;

static bool take(Allowance *allowance, TmBaselineEntry entry) {
  size_t first = first_not_below(allowance->entries, entry), count = arrlenu(allowance->entries),
         next = first + (allowance->taken && first < count ? allowance->taken[first] : 0);
  if (next == count || tm_compare_baseline_entries(&allowance->entries[next], &entry) != 0)
    return false;
  if (!allowance->taken) allowance->taken = tm_alloc(count * sizeof *allowance->taken);
  allowance->taken[first]++;
  allowance->uses[allowance->entries[next].line]++;
  return true;
}

// The entries that are left and whose function is gone: it may have been renamed.
static Allowance orphans_of(const Allowance *allowance, TmLocator *locator, TmArena *arena) {
  Allowance orphans = {.uses = allowance->uses};
  for (size_t i = 0; i < arrlenu(allowance->entries); i++) {
    TmBaselineEntry entry = allowance->entries[i];
    if (allowance->taken && allowance->taken[i]) {
      i += allowance->taken[i] - 1;
    } else if (!tm_defines_function(locator, arena, entry.anchor.function)) {
      entry.anchor.function = "";
      arrput(orphans.entries, entry);
    }
  }
  TM_SORT(orphans.entries, tm_compare_baseline_entries);
  return orphans;
}

static bool lists_function(const Allowance *allowance, TmBaselineEntry entry) {
  entry.anchor.code = "";
  size_t i = first_not_below(allowance->entries, entry);
  return i < arrlenu(allowance->entries) && strcmp(allowance->entries[i].rule, entry.rule) == 0 &&
         strcmp(allowance->entries[i].anchor.function, entry.anchor.function) == 0;
}

// With `listed`, the allowance is for any function but those that it has.
static size_t hide_allowed(Allowance *allowance, const Allowance *listed, TmLocator *locator,
                           TmArena *arena, TmCandidate *candidates) {
  size_t hidden = 0;
  TM_EACH(candidate, candidates) {
    if (candidate->is_hidden || !allowance->entries) continue;
    TmBaselineEntry entry = {allowance->entries->path, candidate->rule,
                             tm_anchor(locator, arena, candidate->span), 0};
    if (listed && lists_function(listed, entry)) continue;
    if (listed) entry.anchor.function = "";
    hidden += candidate->is_hidden = take(allowance, entry);
  }
  return hidden;
}

size_t tm_baseline_hide(const TmBaseline *baseline, TmLocator *locator, TmCandidate *candidates) {
  TmArena arena = {0};
  const char *name = tm_baseline_name(baseline, &arena, locator->source->path);
  Allowance exact = {.uses = baseline->uses}, strays = {baseline->strays, NULL, baseline->uses};
  for (size_t i = first_not_below(baseline->entries, (TmBaselineEntry){name, "", {"", ""}, 0});
       i < arrlenu(baseline->entries) && strcmp(baseline->entries[i].path, name) == 0; i++)
    arrput(exact.entries, baseline->entries[i]);
  size_t hidden = hide_allowed(&exact, NULL, locator, &arena, candidates);
  Allowance orphans = orphans_of(&exact, locator, &arena);
  hidden += hide_allowed(&orphans, &exact, locator, &arena, candidates);
  hidden += hide_allowed(&strays, NULL, locator, &arena, candidates);
  arrfree(orphans.entries);
  arrfree(exact.entries);
  free(orphans.taken);
  free(exact.taken);
  free(strays.taken);
  tm_arena_free(&arena);
  return hidden;
}

#include "cli/record.h"

#include "base/files.h"
#include "rules/engine/baseline.h"

#include <stdio.h>

typedef struct {
  const char *key;
  const TmRunFile *value;
} NamedFile;

static bool is_out_of_date(TmBaseline *baseline, NamedFile **checked,
                           const TmBaselineEntry *entry) {
  const TmRunFile *file = shget(*checked, entry->path);
  if (file) return !file->problem && tm_runs(file->settings, entry->rule);
  return tm_baseline_lost(baseline, &baseline->arena, entry->path);
}

static void add_findings(TmBaseline *baseline, const char *name, const TmRunFile *file) {
  TmLocator locator = {.source = file->result.rewrite.current};
  TM_EACH(finding, file->result.report.findings) {
    TmBaselineEntry entry = {name, finding->rule->name,
                             tm_anchor(&locator, &baseline->arena, finding->span), 0};
    arrput(baseline->entries, entry);
  }
  tm_locator_free(&locator);
}

static void update(TmBaseline *baseline, const TmRun *run) {
  NamedFile *checked = NULL;
  TM_EACH(file, run->files) {
    const char *name = tm_baseline_name(baseline, &baseline->arena, file->path);
    if (shgeti(checked, name) < 0) shput(checked, name, file);
  }
  size_t kept = 0;
  TM_EACH(entry, baseline->entries)
    if (!is_out_of_date(baseline, &checked, entry)) baseline->entries[kept++] = *entry;
  arrsetlen(baseline->entries, kept);
  for (ptrdiff_t i = 0; i < shlen(checked); i++)
    if (!checked[i].value->problem) add_findings(baseline, checked[i].key, checked[i].value);
  shfree(checked);
}

bool tm_record_baseline(const TmRun *run, const char *path, TmError *err) {
  TmBaseline *baseline = tm_baseline_new(path);
  bool ok = !tm_exists(path) || tm_baseline_read(baseline, err);
  if (ok) update(baseline, run);
  ok = ok && tm_baseline_write(baseline, err);
  if (ok)
    fprintf(stderr,
            "Wrote %s, which lists %zu. Name it with --baseline, or under `baseline:` in "
            ".tensormod.yaml.\n",
            path, arrlenu(baseline->entries));
  tm_baseline_free(baseline);
  return ok;
}

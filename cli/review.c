#include "cli/review.h"

#include "base/files.h"
#include "base/paths.h"
#include "rules/engine/baseline.h"

extern const TmRule tm_rule_stale_baseline;

typedef struct {
  const char *key;
  const TmSettings *value;
} Checked;

typedef struct {
  const TmBaseline *baseline;
  bool is_listed;
  size_t unlisted;
  const char **messages; // stb_ds array, by line
  TmArena arena;
} Review;

static void blame(Review *review, const TmBaselineEntry *entry, const char *message) {
  while (arrlenu(review->messages) <= entry->line) arrput(review->messages, NULL);
  review->messages[entry->line] = message;
}

static void blame_unused(Review *review, const TmBaselineEntry *entry, const TmSettings *settings) {
  if (!settings || !tm_runs(settings, entry->rule)) return;
  if (review->is_listed)
    blame(review, entry, "this line excuses nothing");
  else
    review->unlisted++;
}

// Each file draws on the strays without a look at the others, so only here can they be counted.
// `whole` is NULL unless the run covered the checkout.
static void review_strays(Review *review, const TmSettings *whole) {
  const TmBaselineEntry *strays = review->baseline->strays;
  for (size_t first = 0, end; first < arrlenu(strays); first = end) {
    size_t uses = 0;
    for (end = first;
         end < arrlenu(strays) && tm_compare_baseline_entries(&strays[first], &strays[end]) == 0;
         end++)
      uses += review->baseline->uses[strays[end].line];
    if (uses > end - first)
      blame(review, &strays[first],
            "this line's file is gone, and its finding has been copied to several");
    for (size_t i = first + uses; i < end; i++) blame_unused(review, &strays[i], whole);
  }
}

static void review_files(Review *review, const TmRun *run) {
  const TmBaseline *baseline = review->baseline;
  Checked *checked = NULL;
  TM_EACH(file, run->files)
    if (file->settings->baseline == baseline && !file->problem)
      shput(checked, tm_baseline_name(baseline, &review->arena, file->path), file->settings);
  TM_EACH(entry, baseline->entries)
    if (!baseline->uses[entry->line]) blame_unused(review, entry, shget(checked, entry->path));
  shfree(checked);
}

static bool covers_checkout(Review *review, const TmRun *run, const TmOptions *options) {
  const char *path =
      tm_real_path(&review->arena, options->operand_count ? options->operands[0] : ".");
  return !run->set_aside && !run->input.at && path && strcmp(path, review->baseline->root) == 0;
}

static void add_file(Review *review, TmRun *run, const TmSettings *settings) {
  const char *path = review->baseline->path,
             *below = tm_path_below(tm_physical_path(&review->arena, "."), path);
  TmRunFile file = {.path = tm_copy(&run->list.arena, tm_str(below ? below : path)),
                    .settings = settings};
  TmError err;
  TmSource *source = tm_source_read(file.path, &err);
  if (!source) tm_append(&file.problem, tm_str(err.message));
  file.result.rewrite = tm_rewrite_begin(source);
  TmStr rest = source ? tm_source_all(source) : tm_str(""), line;
  for (size_t number = 1; number < arrlenu(review->messages) && tm_str_split(&rest, '\n', &line);
       number++) {
    uint32_t start = line.at - source->text;
    if (review->messages[number])
      arrput(file.result.report.findings,
             ((TmFinding){.rule = &tm_rule_stale_baseline,
                          .span = {start, start + strcspn(line.at, "\t")},
                          .position = tm_source_position(source, start),
                          .message = review->messages[number],
                          .help = "write the baseline again, with --write-baseline",
                          .fix.grade = TM_FIX_NONE}));
  }
  arrput(run->files, file);
}

size_t tm_review_baselines(TmRun *run, const TmOptions *options) {
  const TmSettings **users = NULL; // the first of each baseline
  TM_EACH(file, run->files) {
    bool is_new = file->settings->baseline;
    TM_EACH(user, users) is_new &= (*user)->baseline != file->settings->baseline;
    if (is_new) arrput(users, file->settings);
  }
  size_t unlisted = 0;
  TM_EACH(user, users) {
    Review review = {.baseline = (*user)->baseline,
                     .is_listed = tm_runs((*user), tm_rule_stale_baseline.name)};
    review_files(&review, run);
    review_strays(&review, covers_checkout(&review, run, options) ? *user : NULL);
    if (review.messages) add_file(&review, run, *user);
    unlisted += review.unlisted;
    arrfree(review.messages);
    tm_arena_free(&review.arena);
  }
  arrfree(users);
  return unlisted;
}

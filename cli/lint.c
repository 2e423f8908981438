#include "cli/lint.h"

#include "base/files.h"
#include "cli/progress.h"
#include "rewriters/patch.h"

// `git apply` wants the real file, named from the current folder.
static const char *patch_path(TmArena *arena, const char *path) {
  const char *real = tm_real_path(arena, path), *here = tm_real_path(arena, ".");
  if (!real || !here) return path;
  size_t len = strlen(here);
  return strncmp(real, here, len) == 0 && real[len] == '/' ? real + len + 1 : real + 1;
}

static void write_patches(const TmRun *run) {
  TmArena arena = {0};
  TM_EACH(file, run->files) {
    char *patch = NULL;
    if (file->result.fixed)
      tm_append_patch(&patch, &file->result.rewrite, patch_path(&arena, file->path));
    if (patch) fwrite(patch, 1, arrlenu(patch), stdout);
    arrfree(patch);
  }
  tm_arena_free(&arena);
}

TmStatus tm_run_lint(const TmOptions *options, TmOutcome outcome) {
  static const char *const here[] = {"."};
  TmProgressLine progress;
  TmJob job = {options->operand_count ? options->operands : here,
               options->operand_count ? options->operand_count : 1, outcome != TM_CHECKED,
               &progress.counts};
  TmRun run;
  TmError err;
  tm_progress_start(&progress);
  bool started = tm_run_job(&run, &options->settings, job, &err);
  tm_progress_stop(&progress);
  if (started && outcome == TM_FIXED) tm_run_save(&run, &options->settings);
  if (started && outcome == TM_PREVIEWED)
    write_patches(&run);
  else if (started)
    options->reporter->write(&(TmOutput){stdout, &options->settings, options->color}, &run);
  TmStatus status =
      started ? tm_summarise(&run, &options->settings, outcome) : tm_complain(err.message);
  tm_run_free(&run);
  return status;
}

#include "cli/lint.h"

#include "base/files.h"
#include "cli/progress.h"

#include <errno.h>
#include <unistd.h>

static bool check_flags(const TmOptions *options, TmError *err) {
  bool has_name = tm_own_flag(options, "stdin-filename");
  for (size_t i = 0; i < options->operand_count; i++)
    if ((strcmp(options->operands[i], "-") == 0) != has_name)
      return tm_fail(err, has_name ? "--stdin-filename takes the place of other paths"
                                   : "standard input needs a name: give --stdin-filename FILE");
  return !tm_own_flag(options, "statistics") ||
         tm_str_in(tm_str(options->reporter->name), "text concise json") ||
         tm_fail(err, "--statistics prints text or json, not %s", options->reporter->name);
}

bool tm_run_lint(const TmOptions *options, bool fixes, TmRun *run, TmError *err) {
  *run = (TmRun){0};
  if (!check_flags(options, err)) return false;
  TmProgressLine progress;
  TmJob job = {.paths = options->operands,
               .path_count = options->operand_count,
               .fixes = fixes,
               .may_cache = !tm_own_flag(options, "no-cache"),
               .progress = &progress.counts};
  const char *name = tm_own_flag(options, "stdin-filename"), *only_path = name ? name : ".";
  if (name || !job.path_count) job.paths = &only_path, job.path_count = 1;
  char *input = NULL;
  bool ok = !name || tm_read_all(STDIN_FILENO, &input) ||
            tm_fail(err, "cannot read standard input: %s", strerror(errno));
  TmStr text = tm_buffer_str(input);
  if (name) job.text = &text;
  tm_progress_start(&progress);
  ok = ok && tm_run_job(run, &options->settings, job, err);
  tm_progress_stop(&progress);
  if (name) run->input = (TmStr){tm_copy(&run->list.arena, text), text.len};
  arrfree(input);
  return ok;
}

void tm_write_findings(const TmOptions *options, const TmRun *run, FILE *stream) {
  TmOutput output = {stream, options->color};
  if (tm_own_flag(options, "statistics"))
    tm_write_statistics(&output, run, strcmp(options->reporter->name, "json") == 0);
  else
    options->reporter->write(&output, run);
}

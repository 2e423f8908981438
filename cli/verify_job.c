#include "cli/verify_job.h"

#include "base/files.h"
#include "cli/choices.h"

#include <errno.h>

enum {
  USUAL_INPUTS = 300,
  MOST_INPUTS = 1000000,
  MOST_BUDGET = 1000000,
  FILES_OF_ONE_EXTENSION = 32
};

static bool read_numbers(TmVerifyJob *job, const TmOptions *options, TmError *err) {
  const char *seed = tm_own_flag(options, "seed"), *inputs = tm_own_flag(options, "inputs"),
             *tolerance = tm_own_flag(options, "tolerance"),
             *budget = tm_own_flag(options, "budget");
  char *end;
  errno = 0;
  if (seed && (job->seed = strtoull(seed, &end, 10),
               errno || *end || *seed < '0' || *seed > '9' || job->seed > INT64_MAX))
    return tm_fail(err, "--seed takes a whole number, not `%s`", seed);
  if (tolerance && (job->tolerance = strtod(tolerance, &end),
                    *end || end == tolerance || !(job->tolerance >= 0 && job->tolerance < 1)))
    return tm_fail(err, "--tolerance takes a number from 0 to below 1, not `%s`", tolerance);
  if (budget && !(job->command && job->mode == TM_COMPARE_LAYOUTS))
    return tm_fail(err, "--budget goes with --layouts and a command");
  if (budget && !tm_parse_count("--budget", budget, MOST_BUDGET, &job->budget, err)) return false;
  return !inputs || tm_parse_count("--inputs", inputs, MOST_INPUTS, &job->inputs, err);
}

bool tm_plan_job(TmJobPlan *plan, const TmOptions *options, TmVerifyMode mode, TmError *err) {
  *plan = (TmJobPlan){.job = {.mode = mode,
                              .settings = &options->settings,
                              .function = tm_own_flag(options, "function"),
                              .libtorch = tm_own_flag(options, "libtorch"),
                              .python = tm_own_flag(options, "python"),
                              .command = options->command,
                              .seed = 1,
                              .inputs = USUAL_INPUTS,
                              .tolerance = -1}};
  TmVerifyJob *job = &plan->job;
  TM_EACH(flag, options->own_flags) {
    if (strcmp(flag->name, "hint") == 0) arrput(job->hints, flag->value);
    if (strcmp(flag->name, "include") == 0)
      arrput(job->flags, tm_format(&plan->arena, "-I%s", flag->value));
    if (strcmp(flag->name, "cxxflags") != 0) continue;
    for (TmStr rest = tm_str(flag->value), word; tm_str_split(&rest, ' ', &word);)
      if (word.len) arrput(job->flags, tm_copy(&plan->arena, word));
  }
  if (job->command && !*job->command) return tm_fail(err, "a command must follow `--`");
  for (size_t i = 0; job->command && i < options->operand_count; i++) {
    if (!tm_exists(options->operands[i]))
      return tm_fail(err, "cannot find %s", options->operands[i]);
    arrput(job->roots, options->operands[i]);
  }
  if (job->command && !job->roots) arrput(job->roots, ".");
  if (job->libtorch && mode == TM_COMPARE_VERSIONS && options->settings.release < 105)
    return tm_fail(err, "only the reference runtime has both the old and the current defaults: "
                        "--libtorch cannot go with a --torch below 1.5");
  const char *device = tm_own_flag(options, "device");
  int chosen = device ? tm_pick("device", device, "cpu cuda", err) : 0;
  job->on_gpu = chosen == 1;
  return chosen >= 0 && read_numbers(job, options, err);
}

void tm_job_plan_free(TmJobPlan *plan) {
  arrfree(plan->job.files);
  arrfree(plan->job.hints);
  arrfree(plan->job.flags);
  arrfree(plan->job.roots);
  tm_arena_free(&plan->arena);
}

bool tm_can_verify(const char *path, TmVerifyMode mode) {
  return tm_language_of(path) == TM_CPP ||
         (tm_str_ends(tm_str(path), ".py") && mode <= TM_COMPARE_LAYOUTS);
}

static bool read_text(TmJobPlan *plan, const char *path, TmText *text, TmError *err) {
  if (!tm_can_verify(path, plan->job.mode))
    return tm_fail(err, "%s is not a C++, CUDA or Python file that this can run", path);
  TmSource *source = tm_source_read(path, err);
  if (!source) return false;
  *text = (TmText){path, {tm_copy(&plan->arena, tm_source_all(source)), source->size}};
  tm_source_free(source);
  return true;
}

bool tm_add_versions(TmJobPlan *plan, const char *before, const char *after,
                     const TmSettings *settings, TmError *err) {
  TmFilePair pair = {.settings = settings};
  if ((tm_language_of(before) == TM_PYTHON) != (tm_language_of(after) == TM_PYTHON))
    return tm_fail(err, "%s and %s are not in the same language", before, after);
  if (!read_text(plan, before, &pair.before, err) || !read_text(plan, after, &pair.after, err))
    return false;
  arrput(plan->job.files, pair);
  return true;
}

static bool is_named(const TmOptions *options, const char *path) {
  for (size_t i = 0; i < options->operand_count; i++)
    if (tm_str_ends(tm_str(options->operands[i]), path)) return true;
  return false;
}

static bool is_source(const TmRunFile *file) {
  return tm_str_in(tm_str_last_part(tm_str(file->path), "."), "cc cpp cxx cu");
}

// Unchanged sources may define what the changed ones call, but a large tree is not built for that.
bool tm_add_run_files(TmJobPlan *plan, const TmRun *run, const TmOptions *options, TmError *err) {
  size_t sources = 0;
  TM_EACH(file, run->files) sources += is_source(file);
  TM_EACH(file, run->set_aside) sources += is_source(file);
  bool takes_all = plan->job.mode != TM_COMPARE_VERSIONS || sources <= FILES_OF_ONE_EXTENSION;
  TM_EACH(file, run->files) {
    const TmRewrite *rewrite = &file->result.rewrite;
    if (!tm_can_verify(file->path, plan->job.mode) || file->problem) continue;
    if (file->result.fixed)
      arrput(plan->job.files, ((TmFilePair){{file->path, tm_source_all(rewrite->original)},
                                            {file->path, tm_source_all(rewrite->current)},
                                            file->settings}));
    else if ((is_named(options, file->path) || (takes_all && is_source(file))) &&
             !tm_add_versions(plan, file->path, file->path, file->settings, err))
      return false;
  }
  // So may those that --shard or --since has left out.
  if (plan->job.mode == TM_COMPARE_VERSIONS && plan->job.files && takes_all)
    TM_EACH(file, run->set_aside)
      if (is_source(file) && !tm_add_versions(plan, file->path, file->path, file->settings, err))
        return false;
  return true;
}

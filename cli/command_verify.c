#include "cli/lint.h"
#include "cli/verify_job.h"

static const char **values_of(const TmOptions *options, const char *name) {
  const char **values = NULL;
  TM_EACH(flag, options->own_flags)
    if (strcmp(flag->name, name) == 0) arrput(values, flag->value);
  return values;
}

// Operands are files that both versions share.
static bool add_given_versions(TmJobPlan *plan, const TmOptions *options, TmError *err) {
  const char **before = values_of(options, "before"), **after = values_of(options, "after");
  bool ok = arrlen(before) == arrlen(after) || tm_fail(err, "each --before needs an --after");
  for (ptrdiff_t i = 0; ok && i < arrlen(before); i++)
    ok = tm_add_versions(plan, before[i], after[i], &options->settings, err);
  for (size_t i = 0; ok && i < options->operand_count; i++)
    ok = tm_add_versions(plan, options->operands[i], options->operands[i], &options->settings, err);
  arrfree(before);
  arrfree(after);
  return ok;
}

static bool add_found_files(TmJobPlan *plan, TmRun *run, const TmOptions *options, TmError *err) {
  if (options->command && plan->job.mode == TM_COMPARE_LAYOUTS) return true;
  if (!options->operand_count && !options->command)
    return tm_fail(err, "name the files to verify, or give --before and --after");
  TmOptions listing = *options;
  bool fixes = plan->job.mode == TM_COMPARE_VERSIONS;
  // No rule's verdict is wanted in the other modes, only the list of files.
  if (!fixes) listing.settings.clang = TM_CLANG_NEVER;
  if (!tm_run_lint(fixes ? options : &listing, fixes, run, err)) return false;
  if (run->list.problems) return tm_fail(err, "%s", run->list.problems[0]);
  TM_EACH(file, run->files) {
    if (file->settings == &listing.settings) file->settings = &options->settings;
    if (file->problem) return tm_fail(err, "%s", file->problem);
  }
  return tm_add_run_files(plan, run, options, err) &&
         (plan->job.files || run->skipped || fixes ||
          tm_fail(
              err,
              "no C++ or CUDA files were found. Name a Python file, or give a command after `--`"));
}

static bool choose_mode(const TmOptions *options, bool versions, TmVerifyMode *mode, TmError *err) {
  bool layouts = tm_own_flag(options, "layouts"),
       libraries = tm_own_flag(options, "against-runtime");
  *mode = layouts ? TM_COMPARE_LAYOUTS : libraries ? TM_COMPARE_LIBRARIES : TM_COMPARE_VERSIONS;
  if (layouts + libraries + versions > 1)
    return tm_fail(err,
                   "--layouts, --against-runtime and --before with --after do not go together");
  if (options->command && (libraries || versions))
    return tm_fail(err, "a command goes with neither --before nor --against-runtime");
  if (libraries && !tm_own_flag(options, "libtorch"))
    return tm_fail(err, "--against-runtime needs --libtorch");
  return tm_str_in(tm_str(options->reporter->name), "text concise json") ||
         tm_fail(err, "verify prints text, concise or json, not %s", options->reporter->name);
}

// What `fix` would rewrite and nothing can run, such as a notebook.
static void add_unrun_files(TmVerification *verification, const TmRun *run) {
  TM_EACH(file, run->files)
    if (file->result.fixed && !tm_can_verify(file->path, TM_COMPARE_VERSIONS))
      arrput(
          verification->verdicts,
          ((TmVerdict){.kind = TM_INCONCLUSIVE, .path = file->path, .reason = TM_CANNOT_VERIFY}));
}

static void say_nothing_changed(const TmRun *run, bool versions) {
  size_t left = 0;
  TM_EACH(file, run->files) left += arrlenu(file->result.report.findings);
  fputs(versions ? "The two versions have the same code, so nothing was run.\n"
        : left
            ? "`fix` changes nothing here with these flags, so nothing was run. `check` says why.\n"
            : "There is nothing to fix, so nothing was run.\n",
        stderr);
}

static TmStatus verify(const TmOptions *options) {
  bool versions = tm_own_flag(options, "before") || tm_own_flag(options, "after");
  TmVerifyMode mode;
  TmError err;
  TmJobPlan plan = {0};
  TmRun run = {0};
  TmVerification verification = {0};
  bool ok = choose_mode(options, versions, &mode, &err) &&
            tm_plan_job(&plan, options, mode, &err) &&
            (versions ? add_given_versions(&plan, options, &err)
                      : add_found_files(&plan, &run, options, &err)) &&
            tm_verify(&plan.job, &verification, &err);
  if (ok) add_unrun_files(&verification, &run);
  TmStatus status = TM_FAILED;
  if (ok || verification.verdicts)
    status = tm_report_verdicts(options, &plan.job, verification.verdicts);
  if (!ok) status = tm_complain(err.message);
  if (ok && !verification.verdicts && mode == TM_COMPARE_VERSIONS)
    say_nothing_changed(&run, versions);
  tm_verification_free(&verification);
  tm_job_plan_free(&plan);
  tm_run_free(&run);
  return status;
}

const TmCliCommand tm_command_verify = {
    "verify", "Run the code before and after a rewrite, and compare",
    "Usage: tensormod verify [FLAGS] [PATH...] [-- COMMAND...]\n"
    "\n"
    "Fixes a copy of the files, builds both versions, and runs their functions and operators on\n"
    "generated inputs. It executes the code that it is given, and writes to no source. It takes\n"
    "the flags with which `fix` chooses its edits, such as --select, --torch and --unsafe-fixes.\n"
    "With a COMMAND, such as `python -m pytest`, the Python under PATH gets the command's own "
    "calls\n"
    "in place of generated inputs.\n"
    "\n"
    "  --before FILE     With --after, compare these two versions instead. Repeat both for more\n"
    "                    files; a PATH is linked into both\n"
    "  --after FILE      The new version\n"
    "  --layouts         Check that each function gives the same values for any input layout\n"
    "  --against-runtime With --libtorch, check that it and the reference runtime agree\n"
    "  --inputs N        How many accepted inputs are enough (default: 300)\n"
    "  --budget SECONDS  How long --layouts repeats a COMMAND's calls (default: half as long as\n"
    "                    the command took, and at least 10)\n"
    "  --tolerance X     Let reals differ by X times 1 plus their size\n" TM_BUILD_FLAGS
    "  --format NAME     text (default), concise or json\n"
    "  -p DIR            Take include folders and macros from compile_commands.json there\n"
    "  -j N              How many builds and runs at once (default: one for each core)\n"
    "\n"
    "Exit status: 0 if the same, 1 if something differs, 2 if inconclusive or on an error.\n",
    verify,
    "before= after= layouts against-runtime inputs= budget= tolerance= " TM_BUILD_OWN_FLAGS};

#include "cli/lint.h"
#include "cli/patches.h"
#include "cli/verify_fixes.h"

enum { FILES_PER_PATCH = 25, MOST_FILES_PER_PATCH = 1000000 };

static bool read_series(const TmOptions *options, TmSeries *series, TmError *err) {
  const char *count = tm_own_flag(options, "files-per-patch");
  *series = (TmSeries){tm_own_flag(options, "patches"), FILES_PER_PATCH, options->settings.shard};
  if (count && !series->folder) return tm_fail(err, "--files-per-patch goes with --patches DIR");
  if (series->folder && (tm_own_flag(options, "diff") || tm_own_flag(options, "stdin-filename")))
    return tm_fail(err, "--patches goes with neither --diff nor --stdin-filename");
  return !count || tm_parse_count("--files-per-patch", count, MOST_FILES_PER_PATCH,
                                  &series->files_per_patch, err);
}

static bool check_verify_flags(const TmOptions *options, TmError *err) {
  if (!tm_own_flag(options, "verify")) {
    TM_EACH(flag, options->own_flags)
      if (tm_str_in(tm_str(flag->name), "hint seed device libtorch python include cxxflags"))
        return tm_fail(err, "--%s goes with --verify", flag->name);
    return true;
  }
  return !tm_own_flag(options, "stdin-filename") ||
         tm_fail(err, "--verify works on files, not on standard input");
}

// An editor replaces its text with ours, so it comes back whole even if it was not analysed.
static void write_fixed_input(const TmOptions *options, const TmRun *run) {
  bool is_fixed = arrlen(run->files) && run->files->result.fixed;
  TmStr text = is_fixed ? tm_source_all(run->files->result.rewrite.current) : run->input;
  fwrite(text.at, 1, text.len, stdout);
  fflush(stdout);
  tm_write_findings(options, run, stderr);
}

static TmStatus fix(const TmOptions *options) {
  TmSeries series;
  TmError err;
  if (!read_series(options, &series, &err) || !check_verify_flags(options, &err))
    return tm_complain(err.message);
  TmRun run;
  TmOutcome outcome = series.folder                  ? TM_PATCHED
                      : tm_own_flag(options, "diff") ? TM_PREVIEWED
                                                     : TM_FIXED;
  bool ok = tm_run_lint(options, true, &run, &err);
  if (ok && tm_own_flag(options, "verify")) tm_verify_fixes(&run, options);
  if (ok && outcome == TM_PATCHED) {
    ok = tm_write_series(&run, series, &err);
  } else if (ok && outcome == TM_PREVIEWED) {
    tm_write_diff(stdout, &run);
  } else if (ok && run.input.at) {
    write_fixed_input(options, &run);
  } else if (ok) {
    tm_run_save(&run, &options->settings);
    tm_write_findings(options, &run, stdout);
  }
  TmStatus status = ok ? tm_summarise(&run, &options->settings, outcome) : tm_complain(err.message);
  tm_run_free(&run);
  return status;
}

const TmCliCommand tm_command_fix = {
    "fix", "Rewrite the sources in place",
    "Usage: tensormod fix [FLAGS] [PATH...]\n"
    "\n"
    "Applies the fixes that cannot change what a program does, and reports what is left. Text "
    "from\n"
    "standard input goes to standard output.\n"
    "\n"
    "  --diff            Print a patch for `git apply`, and write nothing\n"
    "  --patches DIR     Write a numbered series for `git am` there, and leave the sources\n"
    "  --files-per-patch N\n"
    "                    How many files each of those patches changes (default: 25)\n"
    "  --verify          Keep a file's edits only if it runs the same before and after. This\n"
    "                    executes the code, and takes --hint, --seed, --device, --libtorch,\n"
    "                    --python, --include, --cxxflags and `-- COMMAND...` as `tensormod verify` "
    "does\n"
    "  --clang-format    Run the project's clang-format on the changed lines\n" TM_LINT_FLAGS,
    fix,
    "diff patches= files-per-patch= verify hint= seed= device= libtorch= python= include= "
    "cxxflags= " TM_LINT_OWN_FLAGS};

#include "analyzer/text/discover.h"
#include "base/files.h"
#include "base/paths.h"
#include "cli/verify_job.h"
#include "porter/port.h"
#include "rewriters/clang_format.h"
#include "rewriters/patch.h"
#include "rewriters/save.h"

static bool list_files(TmPortJob *job, TmFileList *list, const TmOptions *options, TmError *err) {
  for (size_t i = 0; i < options->operand_count; i++) tm_discover(list, options->operands[i]);
  if (!options->operand_count) tm_discover(list, ".");
  if (list->problems) return tm_fail(err, "%s", list->problems[0]);
  tm_file_list_sort(list);
  TM_EACH(path, list->paths) {
    TmSettings own = options->settings;
    if (own.by_path && !own.by_path->adjust(own.by_path, *path, &own, err)) return false;
    if (tm_language_of(*path) == TM_CPP && !own.is_excluded) arrput(job->paths, *path);
  }
  return job->paths || tm_fail(err, "no C++ or CUDA files were found");
}

static bool read_flags(TmPortJob *job, TmJobPlan *plan, const TmOptions *options, TmError *err) {
  // The configuration's release is the one that the code relies on today.
  TM_EACH(choice, options->config_flags.choices)
    if (strcmp(choice->name, "torch") == 0) job->target = options->settings.release;
  if (job->target < TM_FIRST_STABLE_RELEASE)
    return tm_fail(err,
                   "--torch takes 2.10 or later here: the stable ABI lacks too much before that");
  if (!tm_str_in(tm_str(options->reporter->name), "text concise"))
    return tm_fail(err, "port prints text or concise, not %s", options->reporter->name);
  if (!tm_plan_job(plan, options, TM_COMPARE_VERSIONS, err)) return false;
  TM_EACH(flag, plan->job.flags)
    if (tm_str_starts(tm_str(*flag), "-I"))
      arrput(job->flags, tm_format(&plan->arena, "-iquote%s", *flag + 2)),
          arrput(job->flags, tm_format(&plan->arena, "-idirafter%s", *flag + 2));
    else if (tm_str_hints((TmStr){*flag, 2}, "-d -u") || tm_str_starts(tm_str(*flag), "-std="))
      arrput(job->flags, *flag);
  const char *prefix = plan->job.libtorch;
  if (!prefix) return true;
  // The search for PyTorch starts there.
  setenv("LIBTORCH", tm_physical_path(&plan->arena, prefix), true);
  return tm_exists(tm_join(&plan->arena, prefix, "include/ATen/ATen.h")) ||
         tm_fail(err, "%s has no include/ATen/ATen.h", prefix);
}

static void write_leftovers(const TmPort *port, bool is_concise, FILE *stream) {
  TM_EACH(left, port->leftovers) {
    TmPosition position = tm_source_position(left->source, left->offset);
    tm_write_plain(stream, tm_str(left->source->path));
    fprintf(stream, ":%u:%u: %s: ", position.line, position.column,
            left->is_warning ? "warning" : "error");
    tm_write_plain(stream, tm_str(left->message));
    if (!is_concise) {
      fprintf(stream, "\n%5u | ", position.line);
      tm_write_plain(stream,
                     tm_source_text(left->source, tm_source_line(left->source, left->offset)));
    }
    if (left->advice) fprintf(stream, is_concise ? "; %s" : "\n      = help: %s", left->advice);
    fputc('\n', stream);
  }
  fflush(stream);
}

static void write_diff(const TmRewrite *const *changed) {
  TmArena arena = {0};
  TM_EACH(file, changed) {
    char *patch = NULL;
    const char *path = (*file)->original->path, *real = tm_real_path(&arena, path);
    if (!real) real = tm_physical_path(&arena, path);
    const char *near = tm_path_below(tm_physical_path(&arena, "."), real);
    tm_append_patch(&patch, *file, near ? near : real + 1);
    fwrite(patch, 1, arrlenu(patch), stdout);
    arrfree(patch);
  }
  tm_arena_free(&arena);
}

// Anything short of *same* for every function fails.
static TmStatus verify(TmJobPlan *plan, const TmPort *port, const TmOptions *options) {
  TM_EACH(file, port->files)
    arrput(plan->job.files, ((TmFilePair){{file->original->path, tm_source_all(file->original)},
                                          {file->original->path, tm_source_all(file->current)},
                                          &options->settings}));
  TmError err;
  TmVerification verification = {0};
  TmStatus status = !tm_verify(&plan->job, &verification, &err) ? tm_complain(err.message)
                    : !verification.verdicts
                        ? tm_complain("none of the code was run")
                        : tm_report_verdicts(options, &plan->job, verification.verdicts);
  tm_verification_free(&verification);
  return status;
}

static TmStatus finish(TmPort *port, TmJobPlan *plan, const TmOptions *options,
                       const TmRewrite ***changed) {
  TmError err;
  bool previews = tm_own_flag(options, "diff");
  TM_EACH(file, port->files) {
    if (!tm_rewrite_is_changed(file)) continue;
    if (options->settings.runs_clang_format && !tm_clang_format(file, &err))
      return tm_complain(err.message);
    arrput(*changed, file);
  }
  write_leftovers(port, strcmp(options->reporter->name, "concise") == 0,
                  previews ? stderr : stdout);
  size_t left = 0, count = arrlenu(*changed);
  TM_EACH(leftover, port->leftovers) left += !leftover->is_warning;
  if (left) fprintf(stderr, "%zu line%s a person. ", left, left == 1 ? " needs" : "s need");
  TmStatus status = left ? TM_FINDINGS : TM_CLEAN;
  bool writes = count && (!left || tm_own_flag(options, "partial"));
  // A partial port does not compile, so it cannot be verified.
  if (writes && tm_own_flag(options, "verify"))
    writes = !left && (status = verify(plan, port, options)) == TM_CLEAN;
  if (!writes) {
    fputs(status == TM_CLEAN ? "Nothing here uses ATen.\n" : "Nothing was written.\n", stderr);
    return status;
  }
  if (previews)
    write_diff(*changed);
  else if (!tm_save_together(*changed, &err))
    return tm_complain(err.message);
  fprintf(stderr, "%s %zu file%s%s.\n", previews ? "Would write" : "Wrote", count,
          count == 1 ? "" : "s", left ? "" : ". The result compiles on the stable headers alone");
  return status;
}

static TmStatus port(const TmOptions *options) {
  TmError err;
  TmPortJob job = {.compile_commands = options->settings.compile_commands,
                   .target = TM_FIRST_STABLE_RELEASE,
                   .jobs = options->settings.jobs};
  TmJobPlan plan = {0};
  TmFileList list = {0};
  TmPort result = {0};
  const TmRewrite **changed = NULL;
  TmStatus status = read_flags(&job, &plan, options, &err) &&
                            list_files(&job, &list, options, &err) && tm_port(&job, &result, &err)
                        ? finish(&result, &plan, options, &changed)
                        : tm_complain(err.message);
  arrfree(changed);
  arrfree(job.paths);
  arrfree(job.flags);
  tm_port_free(&result);
  tm_file_list_free(&list);
  tm_job_plan_free(&plan);
  return status;
}

const TmCliCommand tm_command_port = {
    "port", "Move an extension to PyTorch's stable ABI",
    "Usage: tensormod port [FLAGS] [PATH...]\n"
    "\n"
    "Rewrites C++ and CUDA files from ATen to the stable ABI, and adds one header, " TM_PORT_HEADER
    ".\n"
    "It writes all the files or none, and only if they compile on the stable headers alone.\n"
    "Otherwise it lists what needs a person. It needs libclang, and PyTorch 2.10 or later.\n"
    "\n"
    "  --diff            Print a patch for `git apply`, and write nothing\n"
    "  --partial         Write what can be ported, though some lines need a person\n"
    "  --verify          Write only if the code runs the same before and after. This executes it,\n"
    "                    and takes --hint, --seed and --device as `tensormod verify` does\n"
    "  --torch X.Y       The oldest PyTorch that is to load the result (default: 2.10)\n"
    "  --libtorch PREFIX Use the PyTorch whose include and lib folders are there\n"
    "  --include DIR     Look for the project's headers there too\n"
    "  --cxxflags FLAGS  More flags for the compiler, such as -DWITH_FOO, split at spaces\n"
    "  --exclude A,B     Skip the paths that match these patterns\n"
    "  --clang-format    Run the project's clang-format on the changed lines\n"
    "  --format NAME     text (default) or concise\n"
    "  -p DIR            Take include folders and macros from compile_commands.json there\n"
    "  -j N              How many files to parse at once (default: one for each core)\n"
    "\n"
    "Exit status: 0 if ported, 1 if a person is needed or something differs, 2 if a verdict is\n"
    "inconclusive or on an error.\n",
    port, "diff partial verify hint= seed= device= libtorch= include= cxxflags="};

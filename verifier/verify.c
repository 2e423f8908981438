// Runs the trials, and gives a verdict to everything that they do not vouch for.
#include "base/parallel.h"
#include "verifier/python/python.h"

#include <errno.h>
#include <unistd.h>

// How much longer the search goes on while a change or an access has not been reached.
enum { PERSISTENCE = 8, PERSISTENCE_FOR_ACCESS = 4 };

static void run_trial(void *context, size_t index, int worker) {
  (void)worker;
  tm_run_trial(((TmTrial **)context)[index]);
}

static bool is_reached(const TmWorkbench *workbench, const TmChangedSite *site) {
  TM_EACH(trial, workbench->trials)
    if (trial->reached[site - workbench->sites]) return true;
  return false;
}

// Whether a site leaves no doubt of its own. One that only names state never does.
static bool is_settled(const TmWorkbench *workbench, const TmChangedSite *site) {
  return site->kind == TM_SITE_OF_STATE ||
         (site->kind != TM_SITE_UNOBSERVABLE && is_reached(workbench, site));
}

// Whether a site lies in the files that a trial's entry is built from.
static bool is_near(const TmTrial *trial, const TmChangedSite *site) {
  return tm_unit_has(trial->sides[0].unit, site->file) ||
         tm_unit_has(trial->sides[1].unit, site->file);
}

static bool is_in_entry(const TmBuildUnit *unit, const TmEntry *entry, const TmChangedSite *site) {
  return unit->files[entry->file] == site->file && site->line >= entry->first_line &&
         site->line <= entry->last_line;
}

static bool is_within(const TmTrial *trial, const TmChangedSite *site) {
  for (const TmSide *side = trial->sides; side < trial->sides + 2; side++)
    if (side->entry && is_in_entry(side->unit, side->entry, site)) return true;
  return false;
}

// Whether a site could bear on a trial: it is not in the body of another, nor of a function that
// nothing calls.
static bool concerns(const TmWorkbench *workbench, const TmTrial *trial,
                     const TmChangedSite *site) {
  if (is_within(trial, site)) return true;
  TM_EACH(other, workbench->trials)
    if (is_within(other, site)) return false;
  for (const TmSide *side = trial->sides; side < trial->sides + 2; side++)
    TM_EACH(entry, side->unit->entries)
      if (!entry->called && is_in_entry(side->unit, entry, site)) return false;
  return is_near(trial, site);
}

static bool might_reach_more(const TmWorkbench *workbench, const TmTrial *trial) {
  TM_EACH(site, workbench->sites)
    if (site->kind == TM_SITE_OF_ACCESS
            ? !trial->reached[site - workbench->sites] && is_within(trial, site)
            : site->kind != TM_SITE_UNOBSERVABLE && !is_settled(workbench, site) &&
                  concerns(workbench, trial, site))
      return true;
  return false;
}

static void run_trials(TmWorkbench *workbench) {
  for (int round = 0; round < 2; round++) {
    TmTrial **queue = NULL;
    TM_EACH(trial, workbench->trials)
      if (trial->verdict.kind == TM_SAME && !trial->space.skipped &&
          (!round || might_reach_more(workbench, trial)))
        arrput(queue, trial);
    TM_EACH(trial, queue) {
      if (round)
        (*trial)->goal *=
            workbench->job->mode == TM_COMPARE_LAYOUTS ? PERSISTENCE_FOR_ACCESS : PERSISTENCE;
      (*trial)->verdict.inputs = 0;
      arrfree((*trial)->verdict.notes);
    }
    tm_parallel_for(arrlenu(queue), workbench->job->settings->jobs, run_trial, queue);
    arrfree(queue);
  }
}

typedef struct {
  TmWorkbench *workbench;
  TmArena *arena;
  TmVerdict *verdicts;
} Report;

static const char *keep(Report *report, const char *text) {
  return text ? tm_copy(report->arena, tm_str(text)) : NULL;
}

static void cover(Report *report, TmVerdict *verdict, const TmFile *file) {
  TM_EACH(path, verdict->covers)
    if (strcmp(*path, file->source->path) == 0) return;
  arrput(verdict->covers, keep(report, file->source->path));
}

static TmVerdict *add_doubt(Report *report, const TmFile *file, uint32_t line, const char *reason) {
  TmVerdict verdict = {.kind = TM_INCONCLUSIVE,
                       .path = keep(report, file->source->path),
                       .line = line,
                       .reason = keep(report, reason)};
  cover(report, &verdict, file);
  arrput(report->verdicts, verdict);
  return &arrlast(report->verdicts);
}

static const char *doubt_at(Report *report, const TmChangedSite *site) {
  const char *place = tm_format(report->arena, "%s:%u", site->file->source->path, site->line);
  switch (site->kind) {
  case TM_SITE_OF_STATE:
    return tm_format(
        report->arena,
        "the change may alter what `%s` at %s keeps after the call, which is not compared",
        site->detail, place);
  case TM_SITE_OF_ACCESS:
    return tm_format(
        report->arena,
        "too few accepted inputs reached the access at %s with %s strided, and would have "
        "shown its strides ignored. A hint or more --inputs may help",
        site->detail, site->tensor ? tm_format(report->arena, "`%s`", site->tensor) : "a tensor");
  case TM_SITE_UNOBSERVABLE:
    return tm_format(report->arena, "the change at %s was not observed: %s", place, site->detail);
  default:
    return site->detail
               ? tm_format(report->arena, "no input made the changed condition at %s %s", place,
                           site->detail)
               : tm_format(report->arena, "no accepted input reached the change at %s", place);
  }
}

static bool is_compared(const TmTrial *trial, const TmChangedSite *state) {
  for (const TmSide *side = trial->sides; side < trial->sides + 2; side++)
    TM_EACH(name, side->unit->globals)
      if (side->unit->files[0] == state->home &&
          tm_str_is(tm_str_last_part(tm_str(*name), ":"), state->detail))
        return true;
  return false;
}

static bool reaches_a_change(const TmWorkbench *workbench, const TmTrial *trial) {
  TM_EACH(site, workbench->sites)
    if (site->kind != TM_SITE_OF_STATE && trial->reached[site - workbench->sites]) return true;
  return false;
}

// An unobservable change that nothing ran, such as a pragma, may bear on any function near it. So
// may one that was not reached, if one function is chosen and sites get no verdicts of their own.
static bool casts_doubt(const TmWorkbench *workbench, const TmTrial *trial,
                        const TmChangedSite *site) {
  bool was_run = trial->reached[site - workbench->sites];
  if (site->kind == TM_SITE_OF_STATE)
    return was_run && !is_compared(trial, site) && reaches_a_change(workbench, trial);
  if (site->kind == TM_SITE_OF_ACCESS) return !was_run && is_within(trial, site);
  if (is_settled(workbench, site)) return false;
  bool is_anywhere = workbench->job->function ||
                     (site->kind == TM_SITE_UNOBSERVABLE && !is_reached(workbench, site));
  return was_run || is_within(trial, site) || (is_anywhere && concerns(workbench, trial, site));
}

// A site that keeps a trial from vouching for its entry, in the new version if there is one there.
static const TmChangedSite *missed_by(const TmWorkbench *workbench, const TmTrial *trial) {
  const TmChangedSite *missed = NULL;
  TM_EACH(site, workbench->sites)
    if ((!missed ||
         (site->file != missed->file && tm_unit_has(trial->sides[1].unit, site->file))) &&
        casts_doubt(workbench, trial, site))
      missed = site;
  return missed;
}

static void judge_boxes(Report *report, const TmTrial *trial, TmVerdict *verdict) {
  const TmEntry *entry = trial->sides[1].entry;
  bool is_boxed = false, takes_text = false;
  TM_EACH(registration, report->workbench->port.registrations) {
    if (!registration->is_boxed ||
        !tm_entry_is(entry, tm_str_last_part(registration->function, ":")))
      continue;
    is_boxed = true;
    const char *doubt = tm_misboxing(report->arena, registration, entry, trial->uses);
    if (doubt) verdict->kind = TM_INCONCLUSIVE, verdict->reason = doubt;
  }
  TM_EACH(parameter, entry->parameters) takes_text |= parameter->kind == TM_TAKES_TEXT;
  if (is_boxed && takes_text)
    arrput(verdict->notes,
           "built on the headers of PyTorch 2.10 to 2.13, each call leaks its strings");
}

static void report_trial(Report *report, TmTrial *trial) {
  const TmWorkbench *workbench = report->workbench;
  TmVerdict verdict = trial->verdict;
  const TmBuildUnit *unit = trial->sides[trial->side_count > 1].unit;
  const TmEntry *entry = trial->sides[0].entry;
  const TmChangedSite *missed = missed_by(workbench, trial);
  if (trial->space.skipped)
    verdict.kind = TM_INCONCLUSIVE, verdict.reason = "a hint says to skip it";
  if (missed && verdict.kind == TM_SAME)
    verdict.kind = TM_INCONCLUSIVE, verdict.reason = doubt_at(report, missed);
  if (verdict.kind == TM_SAME && trial->is_port) judge_boxes(report, trial, &verdict);
  bool bystander = workbench->job->mode == TM_COMPARE_VERSIONS && !missed &&
                   !reaches_a_change(workbench, trial) && !tm_unit_is_changed(workbench, unit);
  bool vouched_for = !missed && (trial->space.skipped || (entry->called && !entry->exported));
  if (!workbench->job->function && verdict.kind != TM_DIFFERS &&
      (bystander || (verdict.kind && vouched_for))) {
    trial->verdict.notes = verdict.notes;
    return;
  }

  TM_EACH(other, trial->sides[0].program->units)
    if (other->is_support && other->problem && verdict.kind == TM_INCONCLUSIVE &&
        strstr(verdict.reason, "it needs `"))
      arrput(verdict.notes, tm_format(report->arena, "%s was left out: %s",
                                      other->files[0]->source->path, other->problem));
  verdict.path = keep(report, verdict.path);
  verdict.function = keep(report, verdict.function);
  verdict.reason = keep(report, verdict.reason);
  if (unit->cuda && !trial->sides[0].program->on_gpu && verdict.kind != TM_INCONCLUSIVE)
    arrput(verdict.notes, "its kernels were emulated on the CPU; --device cuda runs them on a GPU");
  if (unit->unfound && verdict.kind != TM_INCONCLUSIVE)
    arrput(verdict.notes,
           tm_format(report->arena, "it was built without \"%s\", which was not found",
                     unit->unfound));
  TM_EACH(file, unit->files) cover(report, &verdict, *file);
  TM_EACH(site, workbench->sites)
    if (trial->reached[site - workbench->sites] && site->kind != TM_SITE_OF_STATE)
      cover(report, &verdict, site->file);
  trial->verdict.notes = trial->verdict.example = NULL;
  trial->verdict.layouts = NULL;
  arrput(report->verdicts, verdict);
}

// Whether its verdict says that nothing could run, as where there is no GPU.
static bool is_blocked(const TmTrial *trial) {
  const TmEntry *entry = trial->sides[0].entry;
  return trial->space.entry && !trial->has_run && !trial->space.skipped &&
         (!entry->called || entry->exported);
}

static bool is_explained(const Report *report, const TmChangedSite *site) {
  const TmWorkbench *workbench = report->workbench;
  TM_EACH(trial, workbench->trials)
    if (casts_doubt(workbench, trial, site) ||
        (is_blocked(trial) && concerns(workbench, trial, site)) ||
        (trial->verdict.kind == TM_DIFFERS && is_near(trial, site)))
      return true;
  const TmBuildUnit *old_units = workbench->programs[TM_BEFORE].units,
                    *units = workbench->programs[TM_AFTER].units;
  TM_EACH(after, units) {
    const TmBuildUnit *before = old_units ? &old_units[after - units] : after;
    if ((before->problem || after->problem || after->is_support) &&
        (tm_unit_has(before, site->file) || tm_unit_has(after, site->file)))
      return true;
  }
  // A header that was not named has accesses for its other users too.
  return site->kind == TM_SITE_OF_ACCESS && !site->file->settings;
}

// The old version's sites are the other half of the same edits, unless they are all there is.
static void report_sites(Report *report) {
  const TmWorkbench *workbench = report->workbench;
  for (int side = TM_AFTER, told = 0; side >= TM_BEFORE && !workbench->job->function; side--)
    TM_EACH(file, workbench->programs[side].files) {
      bool has_told = false;
      TM_EACH(verdict, report->verdicts)
        has_told |= told && verdict->kind && strcmp(verdict->path, (*file)->source->path) == 0;
      uint32_t last_line = 0;
      TM_EACH(site, workbench->sites) {
        if (site->file != *file || site->line == last_line || (has_told && side == TM_BEFORE) ||
            is_settled(workbench, site) || is_explained(report, site))
          continue;
        add_doubt(
            report, *file, last_line = site->line,
            site->detail ? doubt_at(report, site)
            : side == TM_AFTER
                ? "no accepted input reached this change"
                : "no accepted input reached this line of the old version, which was changed");
        told = 1;
        if (site->kind == TM_SITE_OF_ACCESS) break; // One says that the file is not vouched for.
      }
    }
}

static bool has_helpers(const TmBuildUnit *unit) {
  TM_EACH(entry, unit->entries)
    if (entry->called) return true;
  return false;
}

static void report_units(Report *report) {
  const TmWorkbench *workbench = report->workbench;
  const TmBuildUnit *old_units = workbench->programs[TM_BEFORE].units,
                    *units = workbench->programs[TM_AFTER].units;
  bool versions = workbench->job->mode == TM_COMPARE_VERSIONS, any = workbench->trials;
  TM_EACH(unit, units) any |= unit->problem && !unit->is_support;
  TM_EACH(unit, units) {
    const char *old_problem = old_units ? old_units[unit - units].problem : NULL;
    const char *problem = old_problem ? old_problem : unit->problem;
    if (unit->is_support || (versions && !tm_unit_is_changed(workbench, unit))) continue;
    bool tried = false;
    TM_EACH(verdict, report->verdicts)
      TM_EACH(file, unit->files)
        TM_EACH(path, verdict->covers) tried |= strcmp(*path, (*file)->source->path) == 0;
    if (problem && versions && !old_problem)
      problem = tm_format(report->arena, "in the new version, %s", problem);
    if (!problem && !workbench->job->function && (versions ? !tried : !any))
      problem = unit->omissions ? unit->omissions->reason
                : workbench->job->mode == TM_COMPARE_LAYOUTS && has_helpers(unit)
                    ? "other code calls its functions, and may check for them; --function tries one"
                : workbench->job->mode == TM_COMPARE_LAYOUTS
                    ? "it defines no free function that takes tensors"
                    : "it defines no free function over tensors, no operator and no main";
    if (!problem) continue;
    TmVerdict *verdict = add_doubt(report, unit->files[0], 0, problem);
    TM_EACH(file, unit->files) cover(report, verdict, *file);
  }
}

static int compare_verdicts(const void *left, const void *right) {
  const TmVerdict *a = left, *b = right;
  int order = strcmp(a->path, b->path);
  if (!order) order = (a->line > b->line) - (a->line < b->line);
  return order ? order : strcmp(a->function ? a->function : "", b->function ? b->function : "");
}

static void write_report(TmWorkbench *workbench, TmVerification *verification) {
  TmArena arena = {0};
  Report report = {workbench, &arena, verification->verdicts};
  TM_EACH(trial, workbench->trials) {
    report_trial(&report, trial);
    arrput(verification->arenas, trial->arena);
    trial->arena = (TmArena){0};
  }
  report_sites(&report);
  report_units(&report);
  TM_SORT(report.verdicts, compare_verdicts);
  verification->verdicts = report.verdicts;
  arrput(verification->arenas, arena);
}

// What differs between the languages.
typedef struct {
  bool (*open)(TmWorkbench *, const TmVerifyJob *, TmError *);
  bool (*build)(TmWorkbench *, TmError *);
  void (*run)(TmWorkbench *);
  bool (*finish)(TmWorkbench *, TmError *); // or NULL
} BackEnd;

static bool build_traced(TmWorkbench *workbench, TmError *err) {
  return tm_workbench_build(workbench, true, err);
}

static void run_python(TmWorkbench *workbench) {
  if (!workbench->job->command) run_trials(workbench);
  tm_sweep_trials(workbench);
}

static const BackEnd compiled = {tm_workbench_open, build_traced, run_trials, NULL},
                     python = {tm_python_open, tm_python_build, run_python, tm_python_close};

static bool verify_with(const BackEnd *back_end, const TmVerifyJob *job,
                        TmVerification *verification, TmError *err) {
  TmWorkbench workbench;
  bool ok = back_end->open(&workbench, job, err);
  if (ok && (job->mode != TM_COMPARE_VERSIONS || workbench.changed || workbench.sites)) {
    ok = back_end->build(&workbench, err) && tm_plan_trials(&workbench, err);
    if (ok) back_end->run(&workbench);
    if (ok) write_report(&workbench, verification);
  }
  if (back_end->finish) ok &= back_end->finish(&workbench, err);
  tm_workbench_close(&workbench);
  return ok;
}

bool tm_verify(const TmVerifyJob *job, TmVerification *verification, TmError *err) {
  *verification = (TmVerification){0};
  TmVerifyJob in_cpp = *job, in_python = *job;
  in_cpp.files = in_python.files = NULL;
  in_cpp.command = NULL;
  TM_EACH(pair, job->files) {
    TmVerifyJob *part = tm_language_of(pair->after.path) == TM_PYTHON ? &in_python : &in_cpp;
    arrput(part->files, *pair);
  }
  bool has_python = in_python.files || job->command;
  // A hint or a function's name need fit only one of the languages.
  in_cpp.is_partial = in_python.is_partial = in_cpp.files && has_python;
  bool ok = (!in_cpp.files || verify_with(&compiled, &in_cpp, verification, err)) &&
            (!has_python || verify_with(&python, &in_python, verification, err));
  arrfree(in_cpp.files);
  arrfree(in_python.files);
  if (ok && job->function && in_cpp.is_partial && !verification->verdicts)
    return tm_fail(err, "there is no function `%s` that can be tried", job->function);
  return ok;
}

void tm_verification_free(TmVerification *verification) {
  TM_EACH(verdict, verification->verdicts) {
    arrfree(verdict->notes);
    arrfree(verdict->example);
    arrfree(verdict->covers);
    arrfree(verdict->layouts);
  }
  TM_EACH(arena, verification->arenas) tm_arena_free(arena);
  arrfree(verification->verdicts);
  arrfree(verification->arenas);
}

static bool defines_main(const TmSource *source, const TmToken *tokens) {
  for (const TmToken *token = tokens + 1; token->kind; token = tm_token_skip(token))
    if (tm_token_is(source, token, "main") && token[1].symbol == '(' &&
        tm_token_skip(token + 1)->symbol != ';')
      return true;
  return false;
}

static const TmBuildUnit *unit_with_main(const TmProgram *program) {
  TM_EACH(unit, program->units)
    if (defines_main(unit->files[0]->source, unit->files[0]->tokens.code)) return unit;
  return NULL;
}

bool tm_exec_main(const TmVerifyJob *job, TmError *err) {
  TmWorkbench workbench;
  bool ok = tm_workbench_open(&workbench, job, err);
  const TmProgram *program = &workbench.programs[TM_AFTER];
  const TmBuildUnit *main_unit = ok ? unit_with_main(program) : NULL;
  if (main_unit) ok = tm_workbench_build(&workbench, false, err);
  TM_EACH(unit, program->units)
    if (ok && unit->problem)
      ok = tm_fail(err, "cannot run %s: %s", unit->files[0]->source->path, unit->problem);
  if (ok && main_unit) {
    const char *release = tm_format(&workbench.arena, "%d",
                                    tm_runtime_release(main_unit->files[0]->settings->release));
    const char **command = tm_runner_command(&workbench.arena, program, main_unit, release);
    execv(command[0], (char *const *)command);
    ok = tm_fail(err, "cannot run %s: %s", command[0], strerror(errno));
    arrfree(command);
  }
  tm_workbench_close(&workbench);
  return ok;
}

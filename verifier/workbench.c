#include "verifier/workbench.h"

#include "base/files.h"
#include "base/parallel.h"
#include "verifier/program/omissions.h"

static bool has_two_programs(const TmVerifyJob *job) {
  return job->mode == TM_COMPARE_VERSIONS || job->mode == TM_COMPARE_LIBRARIES;
}

static bool is_changed(const TmWorkbench *workbench, const TmFile *file) {
  TM_EACH(changed, workbench->changed)
    if (*changed == file) return true;
  return false;
}

bool tm_unit_is_changed(const TmWorkbench *workbench, const TmBuildUnit *unit) {
  TM_EACH(file, unit->files)
    if (is_changed(workbench, *file)) return true;
  return false;
}

static void pair_up(TmFileVersions **pairs, TmFile *before, TmFile *after) {
  TM_EACH(pair, *pairs)
    if ((before && pair->files[TM_BEFORE] == before) || (after && pair->files[TM_AFTER] == after))
      return;
  arrput(*pairs, ((TmFileVersions){.files = {before, after}}));
}

static bool calls(const TmSource *source, const TmToken *tokens, TmStr name) {
  TM_EACH(token, tokens)
    if (token->kind == TM_TOKEN_WORD && tm_str_equal(tm_token_text(source, token), name) &&
        (token[-1].kind != TM_TOKEN_WORD || tm_token_in(source, token - 1, "return else do throw")))
      return true;
  return false;
}

static bool calls_a_namesake(const TmBuildUnit *unit, const TmFile *header) {
  TM_EACH(token, header->tokens.code) {
    TmStr name = tm_token_text(header->source, token);
    if (tm_str_is(name, "operator")) return true;
    TM_EACH(file, token->kind == TM_TOKEN_WORD && token[1].symbol == '(' ? unit->files : NULL)
      if (calls((*file)->source, (*file)->tokens.code, name) ||
          calls((*file)->source, (*file)->tokens.macros, name))
        return true;
  }
  return false;
}

// A port respells the functions in headers too, and a source need not call them.
static void find_host(const TmWorkbench *workbench, const TmFileVersions *header) {
  TmBuildUnit *before = workbench->programs[TM_BEFORE].units,
              *after = workbench->programs[TM_AFTER].units;
  for (ptrdiff_t i = 0; i < arrlen(after); i++) {
    if (!tm_unit_has(&before[i], header->files[TM_BEFORE]) ||
        !tm_unit_has(&after[i], header->files[TM_AFTER]))
      continue;
    if (after[i].files[0] == header->files[TM_AFTER]) return;
    arrput(before[i].hosted, header->files[TM_BEFORE]);
    arrput(after[i].hosted, header->files[TM_AFTER]);
    return;
  }
}

// Headers that were not named are paired by their paths, or else by their names.
static void find_changes(TmWorkbench *workbench) {
  const TmProgram *before = &workbench->programs[TM_BEFORE],
                  *after = &workbench->programs[TM_AFTER];
  TmFileVersions *pairs = NULL;
  TM_EACH(pair, workbench->job->files)
    pair_up(&pairs, tm_program_file(before, pair->before.path),
            tm_program_file(after, pair->after.path));
  for (int by_name = 0; by_name < 2; by_name++)
    TM_EACH(new_file, after->files)
      TM_EACH(old_file, before->files)
        if (by_name ? tm_str_equal(tm_file_name(*old_file), tm_file_name(*new_file))
                    : strcmp((*old_file)->real_path, (*new_file)->real_path) == 0)
          pair_up(&pairs, *old_file, *new_file);
  TM_EACH(file, before->files) pair_up(&pairs, *file, NULL);
  TM_EACH(file, after->files) pair_up(&pairs, NULL, *file);
  TM_EACH(pair, pairs)
    for (ptrdiff_t i = 0; pair->files[0] && pair->files[1] && i < arrlen(after->units); i++) {
      const TmBuildUnit *units[] = {&before->units[i], &after->units[i]};
      for (int side = TM_BEFORE; side <= TM_AFTER; side++)
        pair->may_overload |= tm_unit_has(units[side], pair->files[side]) &&
                              !tm_unit_has(units[!side], pair->files[!side]) &&
                              calls_a_namesake(units[!side], pair->files[side]);
    }
  workbench->port =
      tm_probe_changes(workbench->programs, pairs, &workbench->arena, &workbench->sites);
  workbench->programs[TM_BEFORE].is_port = workbench->programs[TM_AFTER].is_port =
      workbench->port.is_port;
  TM_EACH(pair, pairs)
    if (pair->differ && pair->files[TM_AFTER]) arrput(workbench->changed, pair->files[TM_AFTER]);
  TM_EACH(pair, pairs)
    if (workbench->port.is_port && pair->files[0] && pair->files[1] &&
        pair->files[TM_AFTER]->probed && !pair->files[TM_AFTER]->has_generated_code)
      find_host(workbench, pair);
  arrfree(pairs);
}

// Only the reference runtime can emulate CUDA.
static void choose_devices(const TmVerifyJob *job, TmProgram *program) {
  bool has_kernels = false;
  TM_EACH(unit, program->units) has_kernels |= unit->cuda;
  program->on_gpu = job->on_gpu || (has_kernels && job->libtorch);
  TM_EACH(unit, program->units) {
    TmStr text = tm_source_all(unit->files[0]->source);
    bool takes_gpu = unit->flavour == TM_CAFFE2
                         ? unit->cuda || tm_str_has(text, "REGISTER_CUDA_OPERATOR")
                         : has_kernels;
    unit->device = takes_gpu || job->on_gpu ? TMR_CUDA : TMR_CPU;
  }
}

bool tm_workbench_open(TmWorkbench *workbench, const TmVerifyJob *job, TmError *err) {
  *workbench = (TmWorkbench){.job = job};
  for (int side = has_two_programs(job) ? TM_BEFORE : TM_AFTER; side <= TM_AFTER; side++) {
    const char *libtorch =
        job->mode == TM_COMPARE_LIBRARIES && side == TM_BEFORE ? NULL : job->libtorch;
    TmToolchain *tools = &workbench->tools[side];
    bool shares = side == TM_AFTER && job->mode == TM_COMPARE_VERSIONS;
    workbench->programs[side].tools = shares ? &workbench->tools[TM_BEFORE] : tools;
    const char **flags = libtorch || !job->libtorch ? job->flags : NULL;
    if ((!shares &&
         !tm_toolchain_open(tools, &workbench->arena, libtorch, job->on_gpu, flags, err)) ||
        !tm_program_read(&workbench->programs[side], job,
                         side == TM_AFTER || job->mode != TM_COMPARE_VERSIONS, err))
      return false;
  }
  choose_devices(job, &workbench->programs[TM_BEFORE]);
  choose_devices(job, &workbench->programs[TM_AFTER]);
  if (job->mode == TM_COMPARE_LAYOUTS)
    tm_find_accesses(&workbench->programs[TM_AFTER], &workbench->arena, &workbench->sites);
  if (job->mode != TM_COMPARE_VERSIONS)
    return arrlen(workbench->sites) <= TM_MOST_ACCESSES ||
           tm_fail(err, "there are more than %d accesses: verify fewer files at once",
                   TM_MOST_ACCESSES);
  if (arrlen(workbench->programs[TM_BEFORE].units) != arrlen(workbench->programs[TM_AFTER].units))
    return tm_fail(err, "the two versions must have the same number of source files");
  find_changes(workbench);
  return arrlen(workbench->sites) <= TM_MOST_SITES ||
         tm_fail(err, "there are more than %d changes: verify fewer files at once", TM_MOST_SITES);
}

// Work on a unit, or else on what all units of a flavour share.
typedef struct {
  const TmProgram *program;
  TmBuildUnit *unit;
  TmFlavour flavour;
  const char *complaint;
  TmArena arena;
} Step;

typedef struct {
  Step *steps;
  bool traced;
} Build;

static void prepare(void *context, size_t index, int worker) {
  (void)worker;
  const Build *build = context;
  Step *step = &build->steps[index];
  if (!step->unit)
    step->complaint = tm_build_header(&step->arena, step->program->tools, step->flavour);
  else if (build->traced && (!step->unit->is_support || step->unit->ways_in))
    tm_find_functions(step->program, step->unit);
}

static void compile(void *context, size_t index, int worker) {
  (void)worker;
  const Build *build = context;
  Step *step = &build->steps[index];
  if (step->unit)
    tm_build_unit(step->program, step->unit, build->traced);
  else if (!step->complaint)
    step->complaint = tm_build_runner(&step->arena, step->program->tools, step->flavour);
}

static void list_operators(void *context, size_t index, int worker) {
  (void)worker;
  const Build *build = context;
  TmBuildUnit *unit = build->steps[index].unit;
  if (unit && unit->library && unit->flavour == TM_CAFFE2)
    tm_find_operators(build->steps[index].program, unit);
}

static Step *list_steps(TmWorkbench *workbench) {
  Step *steps = NULL;
  for (TmProgram *program = workbench->programs; program <= &workbench->programs[TM_AFTER];
       program++)
    TM_EACH(unit, program->units) {
      bool shared = false;
      TM_EACH(step, steps)
        shared |= step->program->tools == program->tools && step->flavour == unit->flavour;
      arrput(steps, ((Step){.program = program, .unit = unit, .flavour = unit->flavour}));
      if (!shared) arrins(steps, 0, ((Step){.program = program, .flavour = unit->flavour}));
    }
  return steps;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Only a variable that both versions have can be compared.
static void keep_shared_globals(TmWorkbench *workbench) {
  bool versions = workbench->job->mode == TM_COMPARE_VERSIONS;
  for (int side = TM_BEFORE; side <= TM_AFTER; side++)
    TM_EACH(unit, workbench->programs[side].units) {
      ptrdiff_t index = unit - workbench->programs[side].units;
      const TmBuildUnit *twin = versions ? &workbench->programs[!side].units[index] : NULL;
      for (ptrdiff_t i = arrlen(unit->globals); i--;)
        if (!twin || !tm_lists(twin->globals, tm_str(unit->globals[i]))) arrdel(unit->globals, i);
      TM_SORT(unit->globals, compare_names);
    }
}

bool tm_workbench_build(TmWorkbench *workbench, bool traced, TmError *err) {
  Build build = {list_steps(workbench), traced};
  int jobs = workbench->job->settings->jobs;
  tm_parallel_for(arrlenu(build.steps), jobs, prepare, &build);
  keep_shared_globals(workbench);
  tm_parallel_for(arrlenu(build.steps), jobs, compile, &build);
  TmBuildUnit *before = workbench->programs[TM_BEFORE].units,
              *after = workbench->programs[TM_AFTER].units;
  for (ptrdiff_t i = 0; workbench->job->mode == TM_COMPARE_VERSIONS && i < arrlen(after); i++) {
    tm_require_same_omissions(&after[i], &before[i]);
    tm_require_same_omissions(&before[i], &after[i]);
  }
  bool ok = true;
  TM_EACH(step, build.steps) {
    if (step->complaint)
      ok = tm_fail(err, "cannot build the %s harness: %s",
                   step->flavour == TM_CAFFE2 ? "Caffe2" : "test",
                   tm_explain_errors(&step->arena, step->program->tools, step->complaint));
    tm_arena_free(&step->arena);
  }
  if (ok && traced) tm_parallel_for(arrlenu(build.steps), jobs, list_operators, &build);
  arrfree(build.steps);
  return ok;
}

void tm_workbench_close(TmWorkbench *workbench) {
  TM_EACH(trial, workbench->trials) {
    tm_input_space_free(&trial->space);
    free(trial->reached);
    arrfree(trial->phrases);
    arrfree(trial->accepted);
    arrfree(trial->verdict.layouts);
    arrfree(trial->verdict.notes);
    arrfree(trial->verdict.example);
    tm_arena_free(&trial->arena);
  }
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    tm_program_free(&workbench->programs[side]);
    tm_toolchain_free(&workbench->tools[side]);
  }
  arrfree(workbench->trials);
  arrfree(workbench->sites);
  arrfree(workbench->changed);
  arrfree(workbench->port.registrations);
  tm_arena_free(&workbench->arena);
}

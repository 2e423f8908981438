// Finds the sources that must be built with the named ones: those that define what they call, and
// for a file that offers nothing to call, those that call it.
#include "base/files.h"
#include "verifier/program/anchors.h"
#include "verifier/program/program.h"

enum { MOST_RELATIVES = 12, MOST_CALLERS = 3, MOST_STEPS_UP = 64 };

typedef struct {
  TmProgram *program;
  TmView view;
  ptrdiff_t most_units;
  TmMemo names;
  ptrdiff_t indexed;  // how many of the program's files have their prototypes in `names`
  TmStr *wanted;      // stb_ds array: the words in the code that can be reached
  const TmFile *home; // the named file whose relatives are sought
} Family;

static const char is_wanted[] = "wanted", is_declared[] = "declared", is_followed[] = "followed";

static bool is_first_time(Family *family, const char *question, const void *subject, TmStr name) {
  TmAnswer *answer = tm_memo(&family->names, question, subject, name);
  return !answer->is_known && tm_remember(answer, true);
}

static const TmModule *module_of(const Family *family, const TmFile *file) {
  return tm_module_at(&family->view, file->real_path);
}

static void want(Family *family, TmStr name) {
  if (is_first_time(family, is_wanted, NULL, name)) arrput(family->wanted, name);
}

static void want_words(Family *family, const TmFile *file, const TmFunction *function) {
  const TmToken *code = file->tokens.code;
  bool is_macro = function->kind == TM_UNIT_MACRO;
  for (const TmToken *token = is_macro
                                  ? file->tokens.macros
                                  : tm_token_at(code + 1, &arrlast(code), function->span.start),
                     *end = is_macro ? token + arrlen(file->tokens.macros) : &arrlast(code);
       token < end && (is_macro || token->span.start < function->span.end); token++)
    if (token->kind == TM_TOKEN_WORD && tm_span_has(function->span, token->span.start))
      want(family, tm_token_text(file->source, token));
}

// Follows the definitions that the program has. Returns how many there are.
static int follow(Family *family, TmStr name) {
  int count = 0;
  TM_EACH(file, family->program->files) {
    const TmModule *module = module_of(family, *file);
    if (!module) continue;
    TM_EACH_NAMED(each, tm_functions_named(module, name)) {
      count += !each->function->is_static || *file == family->home || tm_is_header(module);
      if (is_first_time(family, is_followed, each->function, name))
        want_words(family, *file, each->function);
    }
  }
  return count;
}

static int *prototypes_of(Family *family, TmStr name) {
  TmAnswer *answer = tm_memo(&family->names, is_declared, NULL, name);
  if (!answer->found) answer->found = TM_NEW(&family->program->arena, int);
  return (int *)answer->found;
}

static int count_prototypes(Family *family, TmStr name) {
  TmFile **files = family->program->files;
  for (; family->indexed < arrlen(files); family->indexed++) {
    const TmFile *file = files[family->indexed];
    TmProbePoint *anchors = tm_find_anchors(file->source, file->tokens.code, false);
    TM_EACH(token, file->tokens.code) {
      const TmProbePoint *anchor = &anchors[token - file->tokens.code];
      if (anchor->name == token && anchor->role == TM_IN_PROTOTYPE)
        ++*prototypes_of(family, tm_token_text(file->source, token));
    }
    free(anchors);
  }
  return tm_str_is_capitals(name) ? 0 : *prototypes_of(family, name);
}

static TmBuildUnit *unit_for(Family *family, const TmModule *module) {
  TmProgram *program = family->program;
  const TmFile *file = tm_program_file(program, module->path);
  TM_EACH(unit, program->units)
    if (unit->files[0] == file) return unit;
  return !file && arrlen(program->units) < family->most_units
             ? tm_add_support(program, tm_shown_path(&family->view, module), family->home->settings)
             : NULL;
}

static bool is_source_of_project(Family *family, const TmModule *module) {
  return !tm_is_header(module) &&
         !tm_str_in(tm_str_last_part(tm_str(module->path), "."), "hip mm") &&
         tm_surrounds(&family->program->around, module->path);
}

static bool exports(const TmModule *module, TmStr name) {
  TM_EACH_NAMED(each, tm_functions_named(module, name))
    if (!each->function->is_static && each->function->kind == TM_UNIT_FUNCTION) return true;
  return false;
}

static bool includes(const TmModule *module, const TmModule *header) {
  TM_EACH(span, module->includes)
    if (tm_str_equal(
            tm_str_last_part(tm_source_text(module->source, (TmSpan){span->start, span->end - 1}),
                             "/<\""),
            tm_str_last_part(tm_str(header->path), "/")))
      return true;
  return false;
}

static size_t nearness(const Family *family, const TmModule *module) {
  TmStr path = tm_str(module->path), own = tm_file_name(family->home);
  bool is_namesake = strncmp(tm_str_last_part(path, "/").at, own.at, strcspn(own.at, ".")) == 0;
  return 2 * tm_shared_length(tm_str(family->home->real_path), path) + is_namesake;
}

// Links the nearest definition that the program lacks, if its path starts with `folder`. A template
// that a header defines is built by the sources that include that header.
static bool link_definition(Family *family, TmStr name, const char *folder) {
  TmModules holders = tm_modules_with(&family->view, name, TM_CPP);
  const TmModule *nearest = NULL;
  TM_EACH_IN(holder, holders)
    if (exports(*holder, name) && tm_str_starts(tm_str((*holder)->path), folder) &&
        (tm_is_header(*holder) || is_source_of_project(family, *holder)) &&
        (!nearest || nearness(family, *holder) > nearness(family, nearest)) &&
        !tm_program_file(family->program, (*holder)->path))
      nearest = *holder;
  if (!nearest || !tm_is_header(nearest)) return nearest && unit_for(family, nearest);
  TM_EACH_IN(holder, holders)
    if (is_source_of_project(family, *holder) && includes(*holder, nearest))
      unit_for(family, *holder);
  return false;
}

// `REGISTER(name, CPU, target);` puts a function into a table that `name` looks into.
static void link_registrations(Family *family, TmStr name) {
  TmModules holders = tm_modules_with(&family->view, name, TM_CPP);
  TM_EACH_IN(holder, holders)
    TM_EACH(binding, (*holder)->bindings)
      if (binding->is_dispatched && tm_str_equal(binding->name, name) &&
          is_source_of_project(family, *holder) && unit_for(family, *holder))
        want(family, binding->target);
}

static void link_callees(Family *family) {
  const char *folder = tm_parent(&family->program->arena, family->home->real_path);
  for (ptrdiff_t i = 0; i < arrlen(family->wanted); i++) {
    TmStr name = family->wanted[i];
    int defined = follow(family, name), declared = count_prototypes(family, name);
    if (!defined && !declared) continue;
    // More prototypes may be repeats, or else namesakes in other namespaces, which lie close by.
    while (defined < declared && link_definition(family, name, defined ? folder : "")) defined++;
    link_registrations(family, name);
    follow(family, name);
  }
  TM_CLEAR(family->wanted);
}

static TmStr text_of(const TmFunction *function) {
  return tm_source_text(function->module->source, function->span);
}

static bool can_be_called(const TmFunction *function) {
  TmStr head = text_of(function);
  head.len = strcspn(head.at, "{");
  return function->kind == TM_UNIT_FUNCTION && function->tensor_parameters &&
         !function->pointer_parameters && !function->owner.len &&
         !tm_str_starts(head, "template") && !tm_str_hints(head, "cudastream");
}

// Such a block is never run.
static bool is_registration(const TmFunction *function) {
  return tm_str_hints(function->name, "pybind11 torch_library");
}

static bool calls(const Family *family, const TmFunction *caller, const TmFunction *callee) {
  if (caller == callee || !tm_str_has_word(text_of(caller), callee->name)) return false;
  TmMeaning meaning = tm_cpp_meaning(
      &family->view, caller->module,
      (TmCppCall){callee->name, callee->owner, .arguments = callee->least_arguments});
  return meaning.count && meaning.functions[0]->module == callee->module;
}

// A function from which `start`, in the named file, can be reached.
typedef struct {
  const TmFunction *function, *start;
} Ascent;

static void ascend(Family *family, Ascent **steps, Ascent step) {
  TmModules holders = tm_modules_with(&family->view, step.function->name, TM_CPP);
  TM_EACH_IN(holder, holders)
    TM_EACH(caller, (*holder)->functions)
      if (caller->name.len &&
          (!can_be_called(step.function) || *holder == step.function->module ||
           tm_is_header(step.function->module)) &&
          calls(family, caller, step.function) &&
          is_first_time(family, is_wanted, caller, caller->name))
        arrput(*steps, ((Ascent){caller, step.start}));
}

static void link_callers(Family *family, const TmModule *module) {
  Ascent *steps = NULL;
  TM_EACH(function, module->functions)
    if (function->kind == TM_UNIT_FUNCTION && function->name.len &&
        is_first_time(family, is_wanted, function, function->name))
      arrput(steps, ((Ascent){function, function}));
  int room = MOST_CALLERS;
  for (ptrdiff_t i = 0, own = arrlen(steps); i < arrlen(steps) && i < own + MOST_STEPS_UP; i++) {
    Ascent step = steps[i];
    ascend(family, &steps, step);
    const TmModule *home = step.function->module;
    if (!can_be_called(step.function) || !is_source_of_project(family, home) ||
        (!tm_program_file(family->program, home->path) && room-- <= 0))
      continue;
    TmBuildUnit *unit = unit_for(family, home);
    if (!unit || !unit->is_support) continue;
    arrput(unit->ways_in,
           ((TmWayIn){step.function->name, step.function->span, family->home, step.start->span}));
    want(family, step.function->name);
  }
  arrfree(steps);
}

// A function that is bound or registered anywhere is no mere helper.
static bool is_bound(Family *family, const TmFunction *function) {
  TmModules holders = tm_modules_with(&family->view, function->name, TM_CPP);
  TM_EACH_IN(holder, holders)
    TM_EACH(binding, (*holder)->bindings)
      if (tm_str_equal(binding->target, function->name) &&
          (*holder == function->module ||
           !(function->is_static || tm_module_defines(*holder, function->name))))
        return true;
  return false;
}

static bool is_helper(const Family *family, const TmFunction *function) {
  TM_EACH(other, function->module->functions)
    if (!is_registration(other) && calls(family, other, function)) return true;
  return false;
}

// Returns false if the file has no function that would be tried.
static bool note_entries(Family *family, const TmModule *module) {
  bool has_entries = false;
  TM_EACH(function, module->functions) {
    if (!is_registration(function)) want_words(family, family->home, function);
    if (!can_be_called(function)) continue;
    bool is_exported = is_bound(family, function);
    TM_EACH(unit, family->program->units)
      if (is_exported && unit->files[0] == family->home)
        arrput(unit->exports, tm_copy(&unit->arena, function->name));
    has_entries = has_entries || is_exported || !is_helper(family, function);
  }
  return has_entries;
}

void tm_add_relatives(TmProgram *program) {
  ptrdiff_t named = arrlen(program->around.named);
  Family family = {
      .program = program,
      .view = tm_view_open(tm_surrounding_codebase(&program->around), program->files[0]->source),
      .most_units = arrlen(program->units) + MOST_RELATIVES};
  for (ptrdiff_t i = 0; i < named; i++) {
    family.home = program->files[i];
    const TmModule *module = module_of(&family, family.home);
    if (module && !note_entries(&family, module)) link_callers(&family, module);
    link_callees(&family);
  }
  arrfree(family.wanted);
  tm_memo_free(&family.names);
  tm_view_close(&family.view);
}

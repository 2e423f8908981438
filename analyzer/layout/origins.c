// Whether strides other than row-major can reach a value: within a trace, and from its callers.
#include "analyzer/layout/trace.h"
#include "analyzer/meaning/names.h"

enum { FARTHEST_CALLER = 3, MOST_CALLER_FILES = 12, MOST_CALLS = 16 };

typedef struct {
  uint32_t time, later;
  TmRisk risk;
} Search;

// Names that, by firm custom, belong to vectors.
static bool is_named_as_vector(const TmValue *input) {
  TmStr name = input->place.node->name;
  if (tm_str_hints(name, "bias gamma beta rstd invstd rsigma running_ seqlen lengths indptr"))
    return true;
  return tm_str_in(name, "mean var scale") ||
         (tm_str_hints(input->place.unit->name, "norm prelu") &&
          (tm_str_hints(name, "weight") || tm_str_in(name, "w W b B g")));
}

static bool find_origin(TmValue *value, void *context) {
  Search *search = context;
  if (value->is_flat || value->maybe_checked || tm_is_asserted(value, TM_FACT_CONTIGUOUS) ||
      tm_holds(value, TM_FACT_CONTIGUOUS, search->time) ||
      tm_holds(value, TM_FACT_CONTIGUOUS, search->later))
    return false;
  search->risk.layout_tested |= value->layout_tested;
  search->risk.has_unknown |= value->kind == TM_VALUE_UNKNOWN;
  if (value->kind == TM_VALUE_INPUT && !search->risk.origin && !is_named_as_vector(value))
    search->risk.origin = value;
  if (value->kind == TM_VALUE_PERMUTED) {
    // A second transpose may undo the first, and so may the caller's.
    const TmValue *below = value->of;
    while (below->kind == TM_VALUE_KEPT || below->kind == TM_VALUE_ALIAS) below = below->of;
    if (below->kind != TM_VALUE_PERMUTED && below->kind != TM_VALUE_OPAQUE)
      search->risk.origin = value;
    return false;
  }
  // A part has fewer dimensions, perhaps one; a reshape packs most layouts.
  return value->kind == TM_VALUE_KEPT || value->kind == TM_VALUE_RESHAPED ||
         (tm_shares_memory(value) && value->kind != TM_VALUE_PART);
}

TmRisk tm_risk(TmValue *value, uint32_t time, uint32_t later) {
  Search search = {time, later, {0}};
  tm_visit_sources(value, find_origin, &search);
  return search.risk;
}

typedef struct {
  TmAnalysis *analysis;
  int depth; // in callers
  bool needs_proof;
} Inquiry;

static bool is_shielded(Inquiry inquiry, const TmValue *input);

// Which argument of a call is asked about.
typedef struct {
  TmStr keyword;
  size_t position;
} Slot;

static TmValue *argument_in(const TmCallRecord *record, Slot slot) {
  // C++ saves a list, and Python its arguments.
  if (record->count == 1 && record->arguments[0]->kind == TM_VALUE_ITEMS && !slot.keyword.len)
    return slot.position < record->arguments[0]->count ? record->arguments[0]->items[slot.position]
                                                       : NULL;
  size_t position = 0;
  TM_EACH_ARGUMENT(argument, record->node) {
    if (argument->kind == TM_SPLAT) return NULL;
    if (argument->kind == TM_KEYWORD ? tm_str_equal(argument->name, slot.keyword)
                                     : position == slot.position)
      return record->arguments[position];
    position++;
  }
  return NULL;
}

// Whether the calls of `name` in `caller` pass nothing that can be shown to have other strides.
static bool passes_harmless(Inquiry inquiry, TmUnit *caller, TmStr name, Slot slot) {
  if (!tm_model(caller)->root) return true;
  TmTrace trace = {.analysis = inquiry.analysis, .follows_inputs = true};
  tm_trace_unit(&trace, caller);
  bool harmless = true;
  TM_EACH(record, trace.calls) {
    TmValue *argument =
        harmless && tm_str_equal(record->node->name, name) ? argument_in(record, slot) : NULL;
    if (!argument) continue;
    TmRisk risk = tm_risk(tm_is_address(argument) ? argument->of : argument, record->moment.time,
                          record->moment.time);
    if (risk.has_unknown && inquiry.needs_proof)
      harmless = false;
    else if (risk.origin && !risk.layout_tested)
      harmless = risk.origin->kind == TM_VALUE_INPUT && is_shielded(inquiry, risk.origin);
  }
  tm_trace_free(&trace);
  return harmless;
}

static bool saved_is_harmless(Inquiry inquiry, const TmValue *input) {
  const TmUnit *backward = input->place.unit;
  TmUnit **forwards = tm_units_named(backward->outline, tm_str("forward"));
  TM_EACH(forward, forwards)
    if (tm_str_equal((*forward)->owner, backward->owner))
      return passes_harmless(inquiry, *forward, tm_str("save_for_backward"),
                             (Slot){{0}, input->count - 1});
  return true;
}

typedef struct {
  Inquiry inquiry;
  const TmUnit *callee;
  TmStr name;       // by which it is mentioned
  bool is_autograd; // called as `name.apply(...)`
  Slot slot;
  int calls;
  bool is_exposed;
} Callers;

static bool is_import(const TmToken *token, const TmSource *source) {
  while (!token->indent && token->kind) token--;
  return tm_token_in(source, token, "import from");
}

static void read_mention(Callers *callers, TmOutline *outline, const TmToken *token,
                         TmUnit **last_caller) {
  const TmSource *source = outline->source;
  TmUnit *unit = tm_unit_at(outline, token->span.start);
  bool is_python = outline->language == TM_PYTHON;
  if (!unit || unit->first == callers->callee->first ||
      (unit->kind == TM_UNIT_FUNCTION && token < unit->body) ||
      tm_token_in(source, token - 1, "class def") || (is_python && is_import(token, source)))
    return;
  const TmToken *next = token + 1;
  if (callers->is_autograd && !(next->symbol == '.' && tm_token_is(source, next + 1, "apply")))
    return;
  if (callers->is_autograd) next += 2;
  if (next->symbol == '<' && tm_closing_angle(next)) next = tm_closing_angle(next) + 1;
  if (next->symbol != '(') {
    // In Python it may be a local of the same name, or the module.
    callers->is_exposed |= !is_python ||
                           (tm_token_among(next, ",)]}") && tm_token_among(token - 1, ",(:=") &&
                            unit->kind != TM_UNIT_FUNCTION) ||
                           callers->is_autograd;
  } else if ((is_python || unit->kind == TM_UNIT_FUNCTION) && unit != *last_caller &&
             callers->calls++ < MOST_CALLS) {
    *last_caller = unit;
    callers->is_exposed |=
        !passes_harmless(callers->inquiry, unit,
                         callers->is_autograd ? tm_str("apply") : callers->name, callers->slot);
  }
}

// Python has many functions of one name: the import says which is meant.
static bool imports_another(const Callers *callers, TmOutline *outline) {
  if (outline->language != TM_PYTHON || callers->is_autograd) return false;
  TmUnit **meant = tm_library_definitions(callers->inquiry.analysis->library, outline,
                                          callers->name, (TmStr){0});
  return meant && meant[0]->outline->source->status.st_ino !=
                      callers->callee->outline->source->status.st_ino;
}

static void read_file(Callers *callers, TmOutline *outline) {
  if (!outline || (outline != callers->callee->outline && imports_another(callers, outline)))
    return;
  // A file with a function of its own by that name means that one.
  TmUnit **own = tm_units_named(outline, callers->name), *last_caller = NULL;
  if (own &&
      own[0]->outline->source->status.st_ino != callers->callee->outline->source->status.st_ino &&
      outline != callers->callee->outline)
    return;
  for (const TmToken *token = outline->tokens.code + 1; token->kind && !callers->is_exposed;
       token++)
    if (token->kind == TM_TOKEN_WORD &&
        tm_str_equal(tm_token_text(outline->source, token), callers->name) &&
        (outline->language == TM_CPP || callers->callee->owner.len || token[-1].symbol != '.' ||
         tm_alias_at(outline, tm_token_text(outline->source, token - 2), token->span.start)) &&
        !(token[-1].symbol == '.' && tm_token_in(outline->source, token - 2, "torch np F tl math")))
      read_mention(callers, outline, token, &last_caller);
}

// Tests and benchmarks show how a function can be called, not how it may be.
static bool is_sample_code(const char *path, const char *callee_path) {
  size_t shared = 0;
  for (size_t i = 0; path[i] && path[i] == callee_path[i]; i++)
    if (path[i] == '/') shared = i + 1;
  for (TmStr rest = tm_str(path + shared), part; tm_str_split(&rest, '/', &part);)
    if (tm_str_starts(part, "test") || tm_str_starts(part, "bench") ||
        tm_str_starts(part, "example") || tm_str_has(part, "_test"))
      return true;
  return false;
}

static bool parameter_is_harmless(Inquiry inquiry, const TmValue *input) {
  const TmUnit *unit = input->place.unit;
  const TmNode *parameter = input->place.node;
  bool is_python = unit->outline->language == TM_PYTHON;
  inquiry.depth++;
  TmLibrary *library = inquiry.analysis->library;
  Callers callers = {inquiry, unit, unit->name, false, {parameter->name, 0}, 0, false};
  TM_EACH_CHILD(other, parameter->parent)
    callers.slot.position +=
        other < parameter && other->kind == TM_PARAMETER &&
        !(is_python && unit->owner.len && tm_str_in(other->name, "self cls ctx"));
  if (is_python && tm_str_is(unit->name, "forward") && tm_str_has(unit->bases, "Function"))
    callers.name = unit->owner, callers.is_autograd = true;
  // Anyone can call a nested function that escapes, or a public method.
  else if (parameter->parent->parent ||
           (unit->owner.len &&
            (!is_python || !tm_str_starts(unit->name, "_") || tm_str_starts(unit->name, "__"))))
    return false;

  read_file(&callers, unit->outline);
  const char **paths = tm_library_files_with(library, unit->outline, callers.name);
  int opened = 0;
  TM_EACH(path, paths)
    if (!callers.is_exposed && !is_sample_code(*path, unit->outline->source->path) &&
        opened++ < MOST_CALLER_FILES)
      read_file(&callers, tm_library_open(library, *path));
  arrfree(paths);
  return callers.calls && !callers.is_exposed;
}

static bool is_shielded(Inquiry inquiry, const TmValue *input) {
  if (input->count) return saved_is_harmless(inquiry, input);
  if (inquiry.depth >= FARTHEST_CALLER) return !inquiry.needs_proof; // too far to tell
  // Many allocations share a source, and many sources a caller.
  char how[] = {inquiry.depth, inquiry.needs_proof};
  TmAnswer *answer = tm_memo(input->place.unit->outline->memo, __func__, input->place.node,
                             (TmStr){how, sizeof how});
  return answer->is_known ? answer->yes
                          : tm_remember(answer, parameter_is_harmless(inquiry, input));
}

bool tm_is_shielded(TmAnalysis *analysis, const TmValue *input, bool needs_proof) {
  return is_shielded((Inquiry){analysis, 0, needs_proof}, input);
}

#include "analyzer/layout/callers.h"

#include "base/deadline.h"

#include <ctype.h>

enum { MOST_NAMES = 12 };

// A function that calls one of some name, or hands it on.
typedef struct {
  const char *path; // of the callee's file
  TmStr callee;
  const TmFunction *caller;
} Edge;

// How the saved files use one name.
typedef struct {
  TM_SLICE_OF(const Edge) edges;           // by path
  TM_SLICE_OF(const TmStr) other_names;    // under which they import it or bind it
  TM_SLICE_OF(const TmBoundName) bindings; // of which it is the target
  bool is_exported, is_mentioned;
} Uses;

typedef struct {
  Edge *edges; // stb_ds arrays
  TmStr *other_names;
  TmBoundName *bindings;
  bool is_exported, is_mentioned, has_calls;
} Survey;

static void add_edges(Survey *survey, const TmFunction *caller, const TmSummary *summary) {
  TM_EACH_IN(callee, summary->callees)
    arrput(survey->edges, ((Edge){(*callee)->module->path, (*callee)->name, caller}));
  TM_EACH_IN(callee, summary->mentioned)
    arrput(survey->edges, ((Edge){(*callee)->module->path, (*callee)->name, caller}));
}

static bool is_word_at(const TmSource *source, const char *at, size_t len) {
  return !tm_is_word_byte(at[len]) && (at == source->text || !tm_is_word_byte(at[-1]));
}

typedef enum { UNRELATED, HANDED_ON, CALLED } Mention;

// A module's function is reached through an import, unlike `x.sum()`, `torch.sum` and Python's own.
static Mention python_mention_at(const TmModule *module, TmStr name) {
  const char *text = module->source->text;
  TmStr root = name;
  while (root.len && root.at > text && root.at[-1] == '.')
    for (root = (TmStr){root.at - 1, 0}; root.at > text && tm_is_word_byte(root.at[-1]); root.at--)
      root.len++;
  if (!root.len) return UNRELATED;
  const TmImport *import = tm_first_import(module, root);
  TmStr package = {import ? import->target : "", import ? strcspn(import->target, ".") : 0};
  bool is_own = import ? !tm_str_in(package, "torch triton")
                       : tm_module_defines(module, root) ||
                             tm_methods_of(module, root).first != tm_methods_of(module, root).end ||
                             tm_first_import(module, tm_str("*"));
  return is_own ? CALLED : UNRELATED;
}

// In C++, a function of the project's is called, has its address taken, or is a macro's first
// argument. A library's function may have its name, and so may a word in a string.
static Mention cpp_mention_at(const TmSource *source, TmStr name, TmSense kind) {
  bool is_method = kind == TM_AS_METHOD;
  TmStr before = {source->text, name.at - source->text};
  if ((!is_method && (tm_str_ends(before, ".") || tm_str_ends(before, "->"))) ||
      tm_str_ends(before, "std::"))
    return UNRELATED;
  before = tm_text_before(source, before.len);
  char next = *tm_text_after(source, name.at + name.len - source->text);
  if (tm_str_is_capitals(name) || next == '(' || next == '<' || (is_method && next == ':') ||
      (tm_str_ends(before, "=") && next == ';') || tm_str_ends(before, "&") ||
      (before.len > 1 && tm_str_ends(before, "(") &&
       isupper((unsigned char)before.at[before.len - 2])))
    return CALLED;
  return strchr(",);}>", next) ? HANDED_ON : UNRELATED;
}

static Mention mention_at(const TmModule *module, TmStr name, TmSense kind) {
  const TmSource *source = module->source;
  if (source->language != TM_CPP)
    return kind == TM_AS_FUNCTION ? python_mention_at(module, name) : CALLED;
  return tm_str_ends((TmStr){source->text, name.at - source->text}, "at::") &&
                 !tm_module_defines(module, name)
             ? UNRELATED
             : cpp_mention_at(source, name, kind);
}

// False only where survey_module would find nothing.
static bool may_use(const TmSource *source, TmSought name) {
  for (const char *at = source->text; (at = tm_source_find(source, at, name.text)); at++)
    if (is_word_at(source, at, name.text.len) &&
        (source->language != TM_CPP ||
         cpp_mention_at(source, (TmStr){at, name.text.len}, name.kind)))
      return true;
  return false;
}

// Searching the file at hand once for each of its functions would take quadratic time.
static const char *next_mention(TmSummaries *summaries, const TmModule *module, const char *from,
                                TmStr name) {
  enum { MANY_FUNCTIONS = 256 };
  const TmSource *source = module->source;
  if (!summaries || module != summaries->view.module || module->function_count < MANY_FUNCTIONS)
    return tm_source_find(source, from, name);
  if (!summaries->words) {
    for (uint32_t at = 0, len; at < source->size; at += len + 1) {
      for (len = 0; tm_is_word_byte(source->text[at + len]);) len++;
      if (len) arrput(summaries->words, tm_name_hash((TmStr){source->text + at, len}) << 32 | at);
    }
    TM_SORT(summaries->words, tm_compare_hashes);
  }
  uint64_t key = tm_name_hash(name) << 32 | (from - source->text);
  for (size_t i = TM_COUNT_BELOW(summaries->words, &key, tm_hash_is_below);
       i < arrlenu(summaries->words) && summaries->words[i] >> 32 == key >> 32; i++) {
    const char *at = source->text + (uint32_t)summaries->words[i];
    if (strncmp(at, name.at, name.len) == 0) return at;
  }
  return NULL;
}

// Without `summaries`, it finds no edges.
static void survey_module(TmSummaries *summaries, const TmModule *module, TmSought sought,
                          Survey *survey) {
  TmStr name = sought.text;
  const TmSource *source = module->source;
  const TmFunction *last = NULL;
  for (const char *at = source->text; (at = next_mention(summaries, module, at, name)); at++) {
    const TmFunction *function =
        is_word_at(source, at, name.len) ? tm_function_at(module, at - source->text) : NULL;
    if (!function || function == last || function->kind == TM_UNIT_STATEMENTS ||
        (function->name.at == at && sought.kind != TM_AS_BINDING))
      continue;
    Mention mention = mention_at(module, (TmStr){at, name.len}, sought.kind);
    survey->is_mentioned |= mention && !tm_str_equal(function->name, name);
    survey->has_calls |= mention == CALLED;
    if (mention != CALLED || !summaries) continue;
    last = function;
    add_edges(survey, function, tm_summary(summaries, function));
  }
  survey->is_exported |= tm_module_exports(module, name);
  TM_EACH(import, module->imports)
    if ((import->renames || import->is_assigned) && !tm_str_equal(import->name, name) &&
        (tm_str_equal(tm_str_last_part(tm_str(import->target), "."), name) ||
         (import->is_assigned && tm_str_has_word(tm_str(import->target), name))))
      arrput(survey->other_names, import->name);
  TM_EACH(binding, module->bindings)
    if (tm_str_equal(binding->target, name) && !binding->is_fake &&
        (source->language != TM_CPP || cpp_mention_at(source, binding->target, sought.kind)))
      arrput(survey->bindings, *binding);
}

static void survey_free(Survey *survey) {
  arrfree(survey->edges);
  arrfree(survey->other_names);
  arrfree(survey->bindings);
}

static int compare_edges(const void *left, const void *right) {
  const Edge *a = left, *b = right;
  int order = strcmp(a->path, b->path);
  if (!order) order = strcmp(a->caller->module->path, b->caller->module->path);
  return order ? order : (a->caller > b->caller) - (a->caller < b->caller);
}

static bool defines_outside_classes(const TmModule *module, TmStr name) {
  TM_EACH_NAMED(each, tm_functions_named(module, name))
    if (!each->function->owner.len) return true;
  return false;
}

// A file that defines a name uses its own, so many namesakes cost no more than one.
bool tm_bears_on_callers(const TmModule *module, TmSought name) {
  if (module->is_sample ||
      (name.kind != TM_AS_BINDING && defines_outside_classes(module, name.text)))
    return false;
  Survey survey = {0};
  survey_module(NULL, module, name, &survey);
  bool bears = survey.has_calls || survey.is_mentioned || survey.is_exported ||
               survey.other_names || survey.bindings;
  survey_free(&survey);
  return bears;
}

static const Uses *uses_of(TmSummaries *summaries, TmSought name) {
  static const char questions[TM_AS_WORD][TM_HOST];
  const char *question = &questions[name.kind][name.language];
  TmView view = tm_saved_view(&summaries->view);
  TmTopic topic = tm_topic(TM_USES_OF, tm_name_hash(name.text) + name.language);
  tm_depend(TM_ON_TOPIC, topic);
  const Uses *known = tm_recall(&view, question, name.text);
  if (known) return known;
  TmTopic outer = tm_enter_topic(topic);
  TmSummaries saved;
  tm_summaries_open(&saved, view, summaries->options);
  saved.stack_base = summaries->stack_base;
  Survey survey = {0};
  const TmModule **modules = tm_modules_where(&view, name, may_use);
  TM_EACH(module, modules) {
    if (!tm_bears_on_callers(*module, name)) continue;
    tm_consult(*module);
    survey_module(&saved, *module, name, &survey);
  }
  arrfree(modules);
  tm_summaries_close(&saved);
  tm_leave_topic(outer);
  TM_SORT(survey.edges, compare_edges);
  Uses *uses = TM_NEW(view.lasting, Uses);
  TM_KEEP_SLICE(view.lasting, uses->edges, survey.edges);
  TM_KEEP_SLICE(view.lasting, uses->other_names, survey.other_names);
  TM_KEEP_SLICE(view.lasting, uses->bindings, survey.bindings);
  uses->is_exported = survey.is_exported;
  uses->is_mentioned = survey.is_mentioned;
  survey_free(&survey);
  return tm_deadline_passed() ? uses : tm_keep(&view, question, name.text, uses);
}

typedef struct {
  TmSummaries *summaries;
  const TmFunction *function;
  TmCallers callers;
  TmSought names[MOST_NAMES];
  size_t name_count;
  bool is_mentioned, has_wrapper, is_imported;
  bool has_twin; // its binding's callers were taken to mean a namesake in another file
} Search;

static void add_name(Search *search, TmSought name) {
  for (size_t i = 0; i < search->name_count; i++)
    if (tm_str_equal(search->names[i].text, name.text) &&
        search->names[i].language == name.language)
      return;
  if (search->name_count < MOST_NAMES && name.text.len) search->names[search->name_count++] = name;
}

static bool lists(const TmFunction *const *functions, uint32_t count, const TmFunction *function) {
  for (uint32_t i = 0; i < count; i++)
    if (functions[i] == function) return true;
  return false;
}

static void add_caller(Search *search, const TmFunction *caller) {
  TmCallers *callers = &search->callers;
  if (arrlen(callers->functions) && arrlast(callers->functions) == caller) return;
  const TmSummary *summary = tm_summary(search->summaries, caller);
  callers->is_entry |= lists(summary->mentioned.at, summary->mentioned.count, search->function);
  if (caller == search->function ||
      !lists(summary->callees.at, summary->callees.count, search->function))
    return;
  search->has_wrapper |= caller->module->source->language == TM_PYTHON;
  search->is_imported |= caller->module != search->function->module;
  arrput(callers->functions, caller);
}

typedef TM_SLICE_OF(const TmStr) Prefixes;

static const Prefixes *prefixes_of(const TmView *from) {
  TmView view = tm_saved_view(from);
  // Asked first, since a recalled answer rests on them too.
  TmModules modules = tm_modules_binding_by(&view, tm_str("getattr"), TM_PYTHON);
  const Prefixes *known = tm_recall(&view, __func__, (TmStr){0});
  if (known) return known;
  TmStr *all = NULL;
  TM_EACH_IN(module, modules)
    TM_EACH(prefix, (*module)->prefixes) arrput(all, *prefix);
  Prefixes *prefixes = TM_NEW(view.lasting, Prefixes);
  TM_KEEP_SLICE(view.lasting, *prefixes, all);
  arrfree(all);
  return tm_keep(&view, __func__, (TmStr){0}, prefixes);
}

static void add_binding(Search *search, const TmBoundName *binding) {
  search->callers.is_bound |=
      !binding->is_dispatched || tm_str_equal(binding->name, binding->target);
  add_name(search, (TmSought){binding->name, TM_PYTHON, TM_AS_BINDING});
  if (!binding->is_dispatched && search->function->module->source->language == TM_CPP)
    TM_EACH_IN(prefix, *prefixes_of(&search->summaries->view))
      if (prefix->len < binding->name.len && memcmp(prefix->at, binding->name.at, prefix->len) == 0)
        add_name(search, (TmSought){*prefix, TM_PYTHON, TM_AS_BINDING});
  if (binding->is_dispatched) add_name(search, (TmSought){binding->name, TM_CPP, TM_AS_BINDING});
}

static bool path_is_below(const void *item, const void *key) {
  return strcmp(((const Edge *)item)->path, key) < 0;
}

static void follow_name(Search *search, TmSought name) {
  const TmModule *home = search->function->module;
  const TmView *view = &search->summaries->view;
  Survey near = {0};
  if (home->source->language == name.language) survey_module(search->summaries, home, name, &near);
  if (tm_view_is_edited(view) && home != view->module &&
      view->module->source->language == name.language && !view->module->is_sample)
    survey_module(search->summaries, view->module, name, &near);
  TM_EACH(edge, near.edges)
    if (edge->path == home->path) add_caller(search, edge->caller);
  TM_EACH(other, near.other_names)
    add_name(search, (TmSought){*other, name.language, TM_AS_FUNCTION});
  TM_EACH(binding, near.bindings) add_binding(search, binding);
  search->callers.is_entry |= near.is_exported && name.kind != TM_AS_BINDING;
  search->is_mentioned |= near.is_mentioned;
  survey_free(&near);
  // No other file can name a static function, unless it includes this one.
  if (home->host ||
      (search->function->is_static && !tm_is_header(home) && name.kind != TM_AS_BINDING))
    return;

  const Uses *uses = uses_of(search->summaries, name);
  for (size_t i = tm_count_below(uses->edges.at, uses->edges.count, sizeof(Edge), home->path,
                                 path_is_below);
       i < uses->edges.count && strcmp(uses->edges.at[i].path, home->path) == 0; i++) {
    const TmModule *module = uses->edges.at[i].caller->module;
    if (strcmp(module->path, home->path) != 0 &&
        !(module == view->saved && tm_view_is_edited(view)))
      add_caller(search, uses->edges.at[i].caller);
  }
  for (size_t i = 0; name.kind == TM_AS_BINDING && !search->has_wrapper && i < uses->edges.count;
       i++)
    search->has_twin |= tm_str_equal(uses->edges.at[i].callee, search->function->name) &&
                        tm_language_of(uses->edges.at[i].path) == TM_CPP;
  TM_EACH_IN(other, uses->other_names)
    add_name(search, (TmSought){*other, name.language, TM_AS_FUNCTION});
  TM_EACH_IN(binding, uses->bindings)
    if (!binding->function) add_binding(search, binding);
  search->callers.is_entry |= uses->is_exported && name.kind != TM_AS_BINDING;
  search->is_mentioned |= uses->is_mentioned && name.kind != TM_AS_BINDING;
}

TmCallers tm_callers_of(TmSummaries *summaries, const TmFunction *function) {
  Search search = {.summaries = summaries, .function = function};
  const TmModule *module = function->module;
  TmLanguage language = module->source->language;
  bool is_autograd = tm_serves_autograd(function);
  if (is_autograd && tm_str_in(function->name, "backward setup_context")) {
    TM_EACH_NAMED(each, tm_methods_of(module, function->owner))
      if (tm_str_is(each->function->name, "forward")) add_caller(&search, each->function);
    search.callers.is_hidden = !search.callers.functions;
    return search.callers;
  }
  // These are called through their class.
  bool is_special = function->owner.len && tm_str_in(function->name, "forward __call__ __init__");
  add_name(&search,
           (TmSought){is_special ? function->owner : function->name, language,
                      function->owner.len && (language == TM_CPP || !is_special) ? TM_AS_METHOD
                                                                                 : TM_AS_FUNCTION});
  TM_EACH(binding, module->bindings)
    if (binding->function == function && !binding->is_fake) add_binding(&search, binding);
  for (size_t i = 0; i < search.name_count; i++) follow_name(&search, search.names[i]);

  TmCallers callers = search.callers;
  if (language == TM_PYTHON) {
    // The project may call a method through an object whose class we do not know.
    callers.is_hidden = function->owner.len && !is_autograd && search.is_mentioned &&
                        (is_special || !callers.functions);
    bool is_private = tm_str_starts(function->name, "_") && !tm_str_ends(function->name, "__") &&
                      !callers.is_bound && !tm_summary(summaries, function)->is_decorated;
    callers.is_interface =
        (callers.is_hidden && !is_private) || callers.is_bound || is_special || search.is_imported;
    callers.is_hidden |= !callers.functions && is_private;
    callers.is_entry |= !callers.functions && !callers.is_hidden;
  } else if (callers.is_bound) {
    callers.is_hidden = !search.has_wrapper && search.has_twin;
    callers.is_bound = callers.is_interface = !callers.is_hidden;
    callers.is_entry = !search.has_wrapper && !search.has_twin;
  } else if (!callers.functions) {
    callers.is_hidden = search.is_mentioned || function->is_static ||
                        function->kind == TM_UNIT_MACRO || tm_str_is(function->name, "operator()");
    callers.is_entry = !callers.is_hidden;
  }
  return callers;
}

// Finds C++ functions and macros by name, and the functions that are registered under one. There
// is no build to say what is linked, so among namesakes the nearest wins.
#include "analyzer/codebase/codebase.h"

#include <limits.h>

enum { NEIGHBOURS = 16 };

static bool path_is_below(const void *item, const void *key) {
  return strcmp((*(const TmModule *const *)item)->path, key) < 0;
}

// The holders whose paths sort next to that of `from`.
static size_t neighbours(TmModules holders, const TmModule *from, size_t *end) {
  size_t at =
      tm_count_below(holders.at, holders.count, sizeof *holders.at, from->path, path_is_below);
  *end = at + NEIGHBOURS < holders.count ? at + NEIGHBOURS : holders.count;
  return at > NEIGHBOURS ? at - NEIGHBOURS : 0;
}

static bool includes(const TmModule *from, const TmModule *header) {
  TM_EACH(span, from->includes) {
    TmStr name = tm_source_text(from->source, (TmSpan){span->start + 1, span->end - 1});
    while (name.len && strchr("./", *name.at)) name = tm_str_from(name, 1);
    size_t len = strlen(header->path);
    if (len > name.len && header->path[len - name.len - 1] == '/' &&
        memcmp(header->path + len - name.len, name.at, name.len) == 0)
      return true;
  }
  return false;
}

static bool accepts(const TmFunction *function, TmCppCall call, bool has_other_defaults) {
  size_t least = has_other_defaults && function->kind == TM_UNIT_FUNCTION
                     ? function->least_arguments / 2 + 1
                     : function->least_arguments;
  return least <= call.arguments && call.arguments <= function->most_arguments &&
         !(function->tensor_parameters & call.pointers) &&
         !(function->pointer_parameters & call.numbers) &&
         !(function->pointer_parameters & ~function->tensor_parameters & call.tensors) &&
         (call.is_method ? function->owner.len && !(call.tensors & ~function->tensor_parameters)
                         : !function->owner.len || tm_str_equal(function->owner, call.owner));
}

static TmMeaning defined_in(const TmModule *module, TmCppCall call, bool is_visible) {
  TmMeaning meaning = {.asked = tm_consult(module)};
  TmNamedRange named = tm_functions_named(module, call.name);
  // Default arguments may stand on a declaration, which we do not read.
  for (int has_other_defaults = 0; has_other_defaults < 2 && !meaning.count; has_other_defaults++)
    TM_EACH_NAMED(each, named)
      if (accepts(each->function, call, has_other_defaults) &&
          (is_visible || (!each->function->is_static && each->function->kind != TM_UNIT_MACRO)))
        tm_add_function(&meaning, each->function);
  return meaning;
}

static const TmModule *in_view(const TmView *view, const TmModule *module) {
  return module == view->saved ? view->module : module;
}

TmMeaning tm_cpp_meaning(const TmView *view, const TmModule *module, TmCppCall call) {
  TmMeaning best = defined_in(module, call, true);
  if (best.count || module->host) return best;
  TmModules holders = tm_modules_defining(view, call.name, false, TM_CPP);
  size_t scores[2 * NEIGHBOURS], end, first = neighbours(holders, module, &end);
  for (size_t i = first; i < end; i++)
    scores[i - first] = 1 + tm_shared_length(tm_str(module->path), tm_str(holders.at[i]->path)) +
                        (includes(module, holders.at[i]) ? PATH_MAX : 0);
  // Nearest first, so that the answer rests on as few files as it can.
  for (size_t left = end - first; left && !best.count; left--) {
    size_t nearest = 0;
    for (size_t i = 1; i < end - first; i++)
      if (scores[i] > scores[nearest]) nearest = i;
    const TmModule *other = in_view(view, holders.at[first + nearest]);
    uint64_t asked = best.asked;
    best = defined_in(other, call, scores[nearest] > PATH_MAX || tm_is_header(other));
    best.asked |= asked;
    scores[nearest] = 0;
  }
  return best;
}

// An extension is usually named after its namespace or its file.
static size_t affinity(const TmModule *module, const TmBoundName *binding, TmStr space) {
  if (!space.len) return 0;
  if (tm_str_equal(binding->space, space)) return PATH_MAX;
  TmStr file = tm_str_last_part(tm_str(module->path), "/");
  size_t shared = tm_shared_length(space, file);
  return 2 * shared + (shared < file.len && file.at[shared] == '.');
}

static TmMeaning target_of(const TmView *view, const TmModule *module, const TmBoundName *binding,
                           size_t arguments) {
  if (binding->function) return (TmMeaning){{binding->function}, 1, .asked = tm_consult(module)};
  return module->source->language == TM_PYTHON
             ? tm_python_meaning(view, module, binding->target, 0)
             : tm_cpp_meaning(view, module,
                              (TmCppCall){binding->target, binding->owner, .arguments = arguments});
}

typedef struct {
  TmBindingKind kind;
  TmStr space, name;
  size_t arguments;
  size_t best_score;
  TmMeaning best;
} BindingSearch;

static void search_bindings(const TmView *view, const TmModule *module, BindingSearch *search) {
  search->best.asked |= tm_consult(module);
  TM_EACH(binding, module->bindings) {
    TmBindingKind kind = binding->is_dispatched ? TM_DISPATCHED
                         : binding->is_fake     ? TM_BOUND_FAKE
                                                : TM_BOUND;
    TmStr name = binding->name;
    if (search->kind == TM_BOUND_BY_PREFIX && kind == TM_BOUND && name.len > search->name.len)
      name.len = search->name.len;
    // A macro may export a function to Python as well as register it.
    bool fits =
        kind == search->kind || (search->kind <= TM_BOUND_BY_PREFIX && kind != TM_BOUND_FAKE);
    if (!fits || !tm_str_equal(name, search->name)) continue;
    size_t score = affinity(module, binding, search->space);
    if (score < search->best_score) continue;
    // Bindings can give defaults of their own.
    TmMeaning target = {0};
    for (size_t more = 0; !target.count && more <= (kind == TM_BOUND ? 8 : 0); more++)
      target = target_of(view, module, binding, search->arguments + more);
    search->best.asked |= target.asked;
    if (target.count && score > search->best_score)
      search->best.count = 0, search->best_score = score;
    for (size_t i = 0; i < target.count; i++) tm_add_function(&search->best, target.functions[i]);
  }
}

TmMeaning tm_bound_meaning(const TmView *view, const TmModule *from, TmBindingKind kind,
                           TmStr space, TmStr name, size_t arguments) {
  BindingSearch search = {kind, space, name, .arguments = arguments};
  if (kind == TM_BOUND_BY_PREFIX) {
    TmModules modules = tm_modules_binding_by(view, tm_str("def"), TM_CPP);
    TM_EACH_IN(module, modules) search_bindings(view, in_view(view, *module), &search);
    return search.best;
  }
  search_bindings(view, from, &search);
  for (TmLanguage language = TM_CPP; language <= (kind == TM_DISPATCHED ? TM_CPP : TM_PYTHON);
       language++) {
    TmModules holders = tm_modules_defining(view, name, true, language);
    for (size_t end, i = neighbours(holders, from, &end); i < end; i++) {
      const TmModule *module = in_view(view, holders.at[i]);
      if (module != from) search_bindings(view, module, &search);
    }
  }
  return search.best;
}

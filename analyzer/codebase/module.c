#include "analyzer/codebase/module.h"

#include "analyzer/syntax/embedded.h"
#include "analyzer/syntax/phrase.h"
#include "analyzer/text/words.h"

static void read_cpp_parameters(TmFunction *function, const TmUnit *unit) {
  const TmSource *source = unit->outline->source;
  const TmToken *close = unit->parameters + unit->parameters->partner;
  uint32_t position = 0, angles = 0;
  bool has_default = false, is_variadic = false;
  // Python has no state to pass, so such a function is one of TH's own.
  bool is_in_th =
      tm_str_starts(unit->name, "TH") || tm_token_is(source, unit->parameters + 1, "THCState");
  for (const TmToken *token = unit->parameters + 1; token <= close && unit->parameters->partner > 1;
       token = tm_token_skip(token)) {
    uint32_t bit = position < 32 && !angles ? 1U << position : 0;
    angles += (token->symbol == '<') - (token->symbol == '>' && angles);
    has_default |= token->symbol == '=';
    is_variadic |= token->symbol == '.' && token[1].symbol == '.';
    if (token->symbol == '*' && !has_default) function->pointer_parameters |= bit;
    bool is_th = !is_in_th && tm_is_th_tensor(tm_token_text(source, token));
    if (is_th || tm_token_is(source, token, "Tensor")) function->tensor_parameters |= bit;
    function->takes_th_tensors |= is_th;
    function->takes_context |= tm_token_is(source, token, "AutogradContext");
    if (token != close && (token->symbol != ',' || angles)) continue;
    position++;
    function->least_arguments += !has_default && !is_variadic;
  }
  function->most_arguments = is_variadic ? UINT16_MAX : position;
}

static void add_function(TmModule *module, const TmUnit *unit) {
  const TmSource *source = module->source;
  TmFunction function = {.module = module,
                         .kind = unit->kind,
                         .name = unit->name,
                         .owner = unit->owner,
                         .bases = unit->bases,
                         .span = tm_unit_span(unit),
                         .most_arguments = UINT16_MAX};
  if (source->language == TM_CPP && unit->parameters) {
    read_cpp_parameters(&function, unit);
    for (const TmToken *token = unit->first; token < unit->parameters && !unit->owner.len; token++)
      function.is_static |= tm_token_is(source, token, "static");
    function.is_static |= unit->is_anonymous;
    const TmToken *type = unit->parameters - 2;
    if (type > unit->first && type->symbol == '>' && tm_opening_angle(type))
      type = tm_opening_angle(type) - 1;
    function.returns_object =
        type >= unit->first && type->kind == TM_TOKEN_WORD &&
        !tm_str_ends(tm_token_text(source, type), "_t") &&
        !tm_token_in(source, type,
                     "void Tensor int long bool float double vector tuple object string bytes");
  }
  arrput(module->functions, function);
}

// `m.def("name", [](Tensor x) {...})` is as good as a function with a name.
static void add_bound_lambdas(TmModule *module, const TmUnit *unit) {
  const TmSource *source = module->source;
  for (const TmToken *token = unit->body; token + 8 < unit->end; token++) {
    if (token->kind != TM_TOKEN_STRING || token[1].symbol != ',' || token[2].symbol != '[' ||
        token[2].partner != 1 || token[4].symbol != '(' || !token[4].partner ||
        !tm_token_in(source, token - 2, "def impl op"))
      continue;
    TmPhrase lambda = tm_item(unit, token - 1, 1);
    if (!lambda.first || lambda.end[-1].symbol != '}') continue;
    add_function(module,
                 &(TmUnit){unit->outline, TM_UNIT_FUNCTION, lambda.first, lambda.end, token + 4,
                           .name = tm_token_text(source, token), .is_anonymous = true});
    TmFunction *function = &arrlast(module->functions);
    function->is_lambda = true;
    function->returns_object = false;
    function->takes_object = function->most_arguments && !(function->tensor_parameters & 1) &&
                             (token[-4].symbol == ')' || tm_unit_has_word(unit, "class_")) &&
                             tm_str_has(tm_phrase_text(unit, tm_item(unit, token + 4, 0)), "&");
    token = lambda.end;
  }
}

static int compare_starts(const void *left, const void *right) {
  const TmFunction *a = left, *b = right;
  return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

static int compare_named(const void *left, const void *right) {
  const TmNamed *a = left, *b = right;
  return a->hash != b->hash ? tm_compare_hashes(left, right)
                            : (a->function > b->function) - (a->function < b->function);
}

static int compare_names(TmStr a, TmStr b) {
  return a.len != b.len ? (a.len > b.len) - (a.len < b.len) : memcmp(a.at, b.at, a.len);
}

static int compare_imports(const void *left, const void *right) {
  const TmImport *a = left, *b = right;
  int order = compare_names(a->name, b->name);
  return order ? order : (a->name.at > b->name.at) - (a->name.at < b->name.at);
}

static void index_names(TmModule *module) {
  TM_EACH(function, module->functions) {
    if (function->name.len)
      arrput(module->by_name, ((TmNamed){tm_name_hash(function->name), function}));
    if (function->owner.len && function->kind == TM_UNIT_FUNCTION)
      arrput(module->by_owner, ((TmNamed){tm_name_hash(function->owner), function}));
  }
  TM_FIT(module->by_name);
  TM_FIT(module->by_owner);
  TM_SORT(module->by_name, compare_named);
  TM_SORT(module->by_owner, compare_named);
}

static void read_imports(TmModule *module, const TmOutline *outline) {
  TM_EACH(alias, outline->aliases) {
    TmStr name = alias->name, target = tm_str(alias->target);
    if (outline->language == TM_CPP) {
      if (!tm_str_in(target, "torch::stable ::torch::stable")) continue;
      name.at = tm_copy(&module->arena, name); // It may belong to the outline.
    }
    arrput(module->imports, ((TmImport){name, tm_copy(&module->arena, target), alias->scope,
                                        alias->statement[1].symbol == '=',
                                        !tm_str_is(name, "*") &&
                                            !tm_str_equal(name, tm_str_last_part(target, "."))}));
  }
  TM_SORT(module->imports, compare_imports);
}

// A name in `__all__`, in a table or in a script's own code may be called from anywhere, and so
// may what a package's `__init__.py` imports.
static void read_exports(TmModule *module, const TmOutline *outline) {
  const TmSource *source = module->source;
  bool is_package = tm_str_ends(tm_str(module->path), "/__init__.py"), is_alias = false;
  const TmUnit *unit = outline->units, *units_end = unit ? unit + arrlen(unit) : NULL;
  for (const TmToken *token = outline->module.first; token->kind; token++) {
    if (unit != units_end && token >= unit->first) {
      token = unit++->end - 1;
      continue;
    }
    TmStr text = tm_token_text(source, token);
    if (token->indent) {
      const TmImport *import = tm_first_import(module, text);
      is_alias = (import && import->name.at == text.at) || tm_str_is(text, "class") ||
                 (!is_package && tm_str_in(text, "import from"));
    }
    if (token->kind == TM_TOKEN_STRING && text.len > 2) text = (TmStr){text.at + 1, text.len - 2};
    if (!is_alias && tm_is_word_byte(*text.at)) arrput(module->exported, tm_name_hash(text));
  }
  TM_SORT(module->exported, tm_compare_hashes);
}

TmModule *tm_module_new(TmSource *source, TmPurpose purpose) {
  TmModule *module = tm_alloc(sizeof *module);
  if (source->language == TM_HOST) {
    module->host = source;
    source = tm_hosted_code(source, NULL);
    if (!source) source = tm_source_new("unreadable.py", (TmStr){0});
  }
  module->source = source;
  module->path = (module->host ? module->host : source)->path;
  module->hash = tm_name_hash(tm_str(module->path));
  module->is_sample = purpose != TM_PRODUCT;
  TmOutline *outline = tm_outline_of_file(source);
  TM_EACH(unit, outline->units)
    if (unit->kind == TM_UNIT_FUNCTION) add_function(module, unit);
  module->function_count = arrlenu(module->functions);
  TM_EACH(macro, outline->macros)
    if (macro->end - macro->body > 2 || macro->parameters) add_function(module, macro);
  if (source->language == TM_CPP && tm_source_has(source, ".def(")) {
    TM_EACH(unit, outline->units)
      if (unit->kind == TM_UNIT_FUNCTION) add_bound_lambdas(module, unit);
    if (module->functions)
      qsort(module->functions + module->function_count,
            arrlenu(module->functions) - module->function_count, sizeof(TmFunction),
            compare_starts);
  }
  if (source->language == TM_PYTHON) {
    if (outline->module.first < outline->module.end) add_function(module, &outline->module);
    read_exports(module, outline);
  }
  read_imports(module, outline);
  TM_EACH(include, outline->tokens.includes) arrput(module->includes, *include);
  // These are kept for the whole run.
  TM_FIT(module->functions);
  TM_FIT(module->imports);
  TM_FIT(module->includes);
  TM_FIT(module->exported);
  index_names(module);
  tm_read_bindings(module, outline);
  tm_outline_free(outline);
  return module;
}

void tm_module_free(TmModule *module) {
  if (!module) return;
  tm_source_free(module->source);
  tm_source_free(module->host);
  arrfree(module->functions);
  arrfree(module->by_name);
  arrfree(module->by_owner);
  arrfree(module->imports);
  arrfree(module->includes);
  arrfree(module->bindings);
  arrfree(module->prefixes);
  arrfree(module->exported);
  tm_arena_free(&module->arena);
  free(module);
}

static TmNamedRange find_named(const TmNamed *names, TmStr name) {
  if (!names) return (TmNamedRange){0};
  uint64_t hash = tm_name_hash(name);
  const TmNamed *first = names + TM_COUNT_BELOW(names, &hash, tm_hash_is_below), *end = first;
  while (end < names + arrlen(names) && end->hash == hash) end++;
  return (TmNamedRange){first, end};
}

TmNamedRange tm_functions_named(const TmModule *module, TmStr name) {
  return find_named(module->by_name, name);
}

TmNamedRange tm_methods_of(const TmModule *module, TmStr owner) {
  return find_named(module->by_owner, owner);
}

static bool ends_before(const void *item, const void *key) {
  return ((const TmFunction *)item)->span.end <= *(const uint32_t *)key;
}

TmFunction *tm_function_at(const TmModule *module, uint32_t offset) {
  // Macros come first, since one can stand inside a function.
  size_t ends[] = {arrlenu(module->functions), module->function_count};
  TmFunction *own_code = NULL;
  for (size_t part = 0; part < 2 && module->functions; part++) {
    TmFunction *first = module->functions + (part ? 0 : module->function_count);
    size_t count = module->functions + ends[part] - first,
           at = tm_count_below(first, count, sizeof *first, &offset, ends_before);
    if (at == count || !tm_span_has(first[at].span, offset)) continue;
    if (first[at].kind != TM_UNIT_STATEMENTS) return &first[at];
    own_code = &first[at];
  }
  return own_code;
}

static bool import_is_below(const void *item, const void *key) {
  return compare_names(((const TmImport *)item)->name, *(const TmStr *)key) < 0;
}

const TmImport *tm_first_import(const TmModule *module, TmStr name) {
  size_t at = TM_COUNT_BELOW(module->imports, &name, import_is_below);
  return at < arrlenu(module->imports) && tm_str_equal(module->imports[at].name, name)
             ? &module->imports[at]
             : NULL;
}

bool tm_module_exports(const TmModule *module, TmStr name) {
  uint64_t hash = tm_name_hash(name);
  return module->exported && bsearch(&hash, module->exported, arrlenu(module->exported),
                                     sizeof hash, tm_compare_hashes);
}

TmUnit *tm_function_unit(const TmFunction *function) {
  TmSource *source = function->module->source;
  TmSpan region = function->span;
  // Python needs the indentation, and a macro its directive.
  if (source->language == TM_PYTHON)
    region.start = tm_source_line(source, region.start).start;
  else if (function->kind == TM_UNIT_MACRO)
    region.start = (const char *)memrchr(source->text, '#', region.start) - source->text;
  TmOutline *outline = tm_outline_new(source, source->language, region, NULL);
  TmUnit *unit = function->kind == TM_UNIT_STATEMENTS ? &outline->module
                 : function->kind == TM_UNIT_MACRO    ? outline->macros
                 : outline->units                     ? &arrlast(outline->units)
                                                      : NULL;
  if (unit && unit->kind == function->kind) return unit;
  tm_outline_free(outline);
  return NULL;
}

// Finds where a file registers functions: with pybind11 or nanobind, as operators, or as their
// fakes.
#include "analyzer/codebase/module.h"
#include "analyzer/syntax/phrase.h"

// Reads "space::name.overload(schema)".
static TmBoundName binding_named(const TmSource *source, const TmToken *string) {
  TmStr text = tm_token_text(source, string);
  text = tm_str_from(text, strcspn(text.at, "\"'") + 1);
  size_t len = 0;
  while (len < text.len && (tm_is_word_byte(text.at[len]) || text.at[len] == ':')) len++;
  TmStr name = tm_str_last_part((TmStr){text.at, len}, ":");
  return (TmBoundName){.name = name,
                       .space = {text.at, name.at > text.at ? strcspn(text.at, ":") : 0}};
}

static const TmToken *first_string(const TmToken *first, const TmToken *end) {
  while (first < end && first->kind != TM_TOKEN_STRING) first++;
  return first < end ? first : NULL;
}

// The `f` of `&ns::f<T>`, `TORCH_FN(f)`, `wrap<&f>` or `wrap(module.f)`; NULL for a lambda.
static const TmToken *function_in(TmPhrase phrase) {
  const TmToken *name = NULL;
  for (const TmToken *token = phrase.first; token < phrase.end && token->symbol != '['; token++) {
    const TmToken *close =
        token->symbol == '<' && token[1].symbol != '&' ? tm_closing_angle(token) : NULL;
    if (close) token = close;
    if (token->kind == TM_TOKEN_WORD) name = token;
    if (token->symbol == ',') break;
  }
  return phrase.first->symbol == '[' ? NULL : name;
}

static void set_target(TmBoundName *binding, const TmSource *source, const TmToken *target) {
  binding->target = tm_token_text(source, target);
  const TmToken *owner = target[-1].symbol == TM_SYMBOL_SCOPE ? tm_word_before(target - 1) : NULL;
  if (owner) binding->owner = tm_token_text(source, owner);
}

static bool is_dispatch_key(const TmSource *source, TmPhrase item) {
  return tm_token_in(source, item.end - 1,
                     "kCPU kCUDA kXPU kMPS kHIP kPrivateUse1 CPU CUDA XPU MPS HIP PrivateUse1") ||
         (item.end - item.first > 2 && tm_token_is(source, item.end - 3, "DispatchKey"));
}

static bool names_meta(const TmUnit *unit, const TmToken *first, const TmToken *end) {
  for (; first < end; first++)
    if (tm_str_in(tm_token_text(unit->outline->source, first), "Meta kMeta \"Meta\" 'Meta'"))
      return true;
  return false;
}

// `m.def("name", f)`, `library.impl("name", f, "CUDA")`, `op.register_fake(f)`.
static void read_call(TmModule *module, const TmUnit *unit, const TmToken *verb) {
  const TmSource *source = module->source;
  const TmToken *open = verb + 1, *close = open + open->partner;
  TmPhrase first = tm_item(unit, open, 0);
  if (!first.first) return;
  const TmToken *string = first_string(first.first, first.end), *target = NULL;
  bool is_lambda = false;
  TM_EACH_ITEM(item, unit, open)
    if (!target && !is_lambda &&
        (item.first->symbol == '[' || !first_string(item.first, item.end)) &&
        !names_meta(unit, item.first, item.end) && !is_dispatch_key(source, item) &&
        (item.first != first.first || !tm_item(unit, open, 1).first))
      target = function_in(item),
      is_lambda |= item.first->symbol == '[' && item.first != first.first;
  const TmFunction *lambda =
      is_lambda && string ? tm_function_at(module, tm_item(unit, open, 1).first->span.start) : NULL;
  if (lambda && lambda->is_lambda) {
    TmBoundName binding = binding_named(source, string);
    binding.function = lambda;
    binding.is_fake = names_meta(unit, unit->first, unit->body);
    arrput(module->bindings, binding);
  }
  const TmToken *object = tm_phrase_is_word(first) && first.first != target ? first.first
                          : verb[-2].kind == TM_TOKEN_WORD                  ? verb - 2
                                                                            : NULL;
  if (!target || (!string && (!object || source->language == TM_CPP))) return;
  TmBoundName binding =
      string ? binding_named(source, string) : (TmBoundName){.name = tm_token_text(source, object)};
  set_target(&binding, source, target);
  binding.is_fake = tm_token_in(source, verb, "register_fake impl_abstract") ||
                    names_meta(unit, open, close) ||
                    (source->language == TM_CPP && names_meta(unit, unit->first, unit->body));
  if (!binding.space.len && source->language == TM_CPP && unit->parameters)
    binding.space = tm_token_text(source, unit->parameters + 1);
  if (binding.name.len) arrput(module->bindings, binding);
}

// `@custom_op("space::name")`, under any name that a project wraps it in, and `@op.register_fake`.
static void read_decorator(TmModule *module, const TmUnit *unit, const TmToken *at) {
  const TmSource *source = module->source;
  const TmToken *verb = at + 1;
  while (verb[1].symbol == '.' && verb[2].kind == TM_TOKEN_WORD) verb += 2;
  const TmToken *open = verb + 1, *close = open->symbol == '(' ? open + open->partner : open,
                *string = first_string(open, close);
  bool is_fake = tm_str_hints(tm_token_text(source, verb), "fake impl_abstract register_meta") ||
                 names_meta(unit, open, close);
  TmBoundName binding = string ? binding_named(source, string) : (TmBoundName){0};
  if (!binding.space.len && !tm_token_is(source, verb, "impl")) {
    if (!is_fake && !tm_token_is(source, verb, "register_kernel")) return;
    const TmToken *object = close - 1;
    if (open->symbol != '(' || object->kind != TM_TOKEN_WORD) object = verb - 2;
    if (tm_token_is(source, object, "default")) object -= 2;
    binding = (TmBoundName){.name = tm_token_text(source, object)};
  }
  binding.target = unit->name;
  binding.function = tm_function_at(module, unit->first->span.start);
  binding.is_fake = is_fake;
  if (binding.name.len) arrput(module->bindings, binding);
}

// The file defines it, or declares it just above.
static bool is_function(const TmModule *module, const TmToken *name) {
  enum { FARTHEST = 16384 };
  TmStr text = tm_token_text(module->source, name);
  TmNamedRange defined = tm_functions_named(module, text);
  const char *from =
      module->source->text + (name->span.start > FARTHEST ? name->span.start - FARTHEST : 0);
  const char *first = memmem(from, text.at + text.len - from, text.at, text.len);
  return defined.first != defined.end ||
         (first > from && first[text.len] == '(' && first[-1] == ' ');
}

// `REGISTER(stub, ..., &f);` outside functions. Its first argument is what callers name.
static void read_registration(TmModule *module, const TmUnit *unit) {
  const TmToken *open = unit->first + 1;
  if (unit->owner.len || unit->first->kind != TM_TOKEN_WORD || open->symbol != '(' ||
      !open->partner)
    return;
  TmPhrase key = tm_item(unit, open, 0), last = key;
  TM_EACH_ITEM(item, unit, open) last = item;
  const TmToken *target =
      tm_phrase_is_word(key) && last.first != key.first ? function_in(last) : NULL;
  if (target && is_function(module, target))
    arrput(module->bindings, ((TmBoundName){.name = tm_token_text(module->source, key.first),
                                            .target = tm_token_text(module->source, target),
                                            .is_dispatched = true}));
}

static void read_calls(TmModule *module, TmOutline *outline, const char *text) {
  const TmSource *source = module->source;
  for (const char *at = source->text; (at = tm_source_find(source, at, tm_str(text))); at++) {
    uint32_t offset = at + (*at == '.') - source->text;
    const TmUnit *unit = tm_unit_at(outline, offset);
    const TmToken *verb = unit ? tm_unit_token(unit, offset) : NULL;
    if (verb && verb->span.start == offset && verb[1].partner > 0) read_call(module, unit, verb);
  }
}

// `REGISTER("name", f)`, at the top level or in a library's block.
static void read_named_registrations(TmModule *module, const TmUnit *unit) {
  if (unit->kind != TM_UNIT_STATEMENTS && !tm_str_has(unit->name, "LIBRARY") &&
      !tm_str_ends(unit->name, "_MODULE"))
    return;
  for (const TmToken *token = unit->first; token + 1 < unit->end; token++) {
    if (token->kind != TM_TOKEN_WORD || token[1].symbol != '(' || token[1].partner < 4 ||
        !tm_str_is_capitals(tm_token_text(module->source, token)))
      continue;
    TmPhrase name = {0}, last = {0};
    TM_EACH_ITEM(item, unit, token + 1)
      if (!is_dispatch_key(module->source, item)) name = last, last = item;
    const TmToken *target =
        name.first && name.first->kind == TM_TOKEN_STRING && !first_string(last.first, last.end)
            ? function_in(last)
            : NULL;
    TmBoundName binding = target ? binding_named(module->source, name.first) : (TmBoundName){0};
    if (!binding.name.len) continue;
    set_target(&binding, module->source, target);
    binding.is_fake = names_meta(unit, unit->first, token) ||
                      tm_str_has(tm_token_text(module->source, token), "META");
    arrput(module->bindings, binding);
  }
}

// `getattr(extension, "name" + suffix)` may mean any function whose name starts so.
static void read_prefixes(TmModule *module, const TmOutline *outline) {
  const TmSource *source = module->source;
  if (!tm_source_has(source, "getattr(")) return;
  for (const TmToken *token = outline->module.first; token->kind; token++) {
    if (token->symbol != '(' || !tm_token_is(source, token - 1, "getattr")) continue;
    TmPhrase name = tm_item(&outline->module, token, 1);
    TmStr prefix = name.first && name.first->kind == TM_TOKEN_STRING
                       ? binding_named(source, name.first).name
                       : (TmStr){0};
    if (prefix.len >= TM_SHORTEST_PREFIX &&
        (name.first + 1 < name.end || name.first->symbol == TM_SYMBOL_F_STRING))
      arrput(module->prefixes, prefix);
  }
}

void tm_read_bindings(TmModule *module, TmOutline *outline) {
  bool is_python = outline->language == TM_PYTHON;
  for (TmStr rest = tm_str(is_python ? ".impl( .register_fake( .register_kernel("
                                     : ".def( .impl( .op( RegisterOperators("),
             verb;
       tm_str_split(&rest, ' ', &verb);)
    read_calls(module, outline, tm_copy(&outline->arena, verb));
  if (is_python) read_prefixes(module, outline);
  TM_EACH(function, module->functions)
    if (function->takes_th_tensors && !function->is_static)
      arrput(module->bindings,
             ((TmBoundName){function->name, function->name, .function = function}));
  TM_EACH(unit, outline->units) {
    if (!is_python) read_named_registrations(module, unit);
    if (unit->kind == TM_UNIT_STATEMENTS) read_registration(module, unit);
    for (const TmToken *token = unit->first; is_python && token < unit->parameters; token++)
      if (token->indent && token->symbol == '@') read_decorator(module, unit, token);
  }
}

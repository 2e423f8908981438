#include "rules/stable/registrations.h"

#include "rules/stable/schema.h"

typedef struct {
  TmLint *lint;
  TmSummaries *summaries;
  TmSchemas schemas;
} Checker;

// The one definition of the `f` in `&f`, or NULL.
static const TmFunction *function_named(const Checker *checker, TmPhrase address) {
  if (!address.first || address.end[-1].kind != TM_TOKEN_WORD) return NULL;
  const TmView *view = &checker->summaries->view;
  TmStr name = tm_token_text(checker->lint->source, address.end - 1);
  const TmModule *module = view->module;
  if (!tm_module_defines(module, name)) {
    TmModules modules = tm_modules_defining(view, name, false, TM_CPP);
    TM_EACH_IN(each, modules) tm_consult(*each);
    if (modules.count != 1) return NULL;
    module = modules.at[0];
  }
  TmNamedRange named = tm_functions_named(module, name);
  return named.first + 1 == named.end && named.first->function->kind == TM_UNIT_FUNCTION
             ? named.first->function
             : NULL;
}

static bool project_has(const Checker *checker, const char *word) {
  TmModules holders = tm_modules_with(&checker->summaries->view, tm_str(word), TM_CPP);
  TM_EACH_IN(module, holders)
    if (tm_str_has_word(tm_source_all((*module)->source), tm_str(word))) return true;
  return false;
}

// How a schema spells a C++ type, or NULL unless it is a single value that we know.
static const char *schema_type_of(TmLint *lint, TmStr type) {
  bool is_optional =
      tm_str_starts(tm_str_last_part((TmStr){type.at, strcspn(type.at, "<")}, ": "), "optional") &&
      tm_str_ends(type, ">");
  TmStr name =
      tm_str_last_part((TmStr){type.at, type.len - is_optional}, is_optional ? "<: " : ": ");
  const char *plain = tm_str_is(name, "double")        ? "float"
                      : tm_str_is(name, "int64_t")     ? "int"
                      : tm_str_in(name, "bool Tensor") ? TM_TEXT(lint, "%.*s", TM_FMT(name))
                                                       : NULL;
  return plain ? TM_TEXT(lint, "%s%s", plain, is_optional ? "?" : "") : NULL;
}

static bool is_boxed_alike(TmStr given, const char *taken) {
  TmStr name = {given.at, strcspn(given.at, "(?[ ,")};
  if (tm_str_is(name, "SymInt")) name = tm_str("int");
  // Other types may be boxed as integers, and a comparison of lists is left out.
  if (!taken || !tm_str_in(name, "float int bool Tensor") || tm_str_has(given, "[")) return true;
  return tm_str_equal(name, (TmStr){taken, strcspn(taken, "?")}) &&
         tm_str_ends(given, "?") == tm_str_ends(tm_str(taken), "?");
}

static bool writes_parameter(const TmSummary *summary, int position) {
  TM_EACH_IN(outcome, summary->outcomes)
    if (outcome->is_written && outcome->given->kind == TM_VALUE_PARAMETER &&
        outcome->given->number == position)
      return true;
  return false;
}

typedef struct {
  TmSpan site;
  const TmFunction *function;
  const TmSchema *schema; // or NULL
} Box;

static void check_parameter(const Checker *checker, Box box, const TmNode *parameter, int position,
                            TmStr given) {
  TmLint *lint = checker->lint;
  TmStr name = tm_source_text(box.function->module->source, parameter->name_span);
  const char *wide = tm_wide_type_for(parameter->type);
  TmFinding *finding;
  if (wide) {
    finding = tm_report(lint, box.site,
                        "`%.*s` is declared `%.*s`, so it gets only some bits of the boxed `%s`",
                        TM_FMT(name), TM_FMT(parameter->type), wide);
    finding->help = TM_TEXT(lint, "take `%s`", wide);
  } else if (given.len && !is_boxed_alike(given, schema_type_of(lint, parameter->type))) {
    finding = tm_report(lint, box.site,
                        "`%.*s` is declared `%.*s`, but gets the bits of the schema's `%.*s`",
                        TM_FMT(name), TM_FMT(parameter->type), TM_FMT(given));
    finding->help = "take the schema's type, with `std::optional` for `?`";
  } else if (tm_str_starts(given, "Tensor") && !tm_str_has(given, "!") &&
             writes_parameter(tm_summary(checker->summaries, box.function), position)) {
    finding =
        tm_report(lint, box.site,
                  "`%.*s` is written, but the schema does not say so: `torch.compile` may drop "
                  "the write",
                  TM_FMT(name));
    finding->help = "mark it in the schema, as `Tensor(a!)`";
  } else {
    return;
  }
  tm_note(lint, finding, (TmPlace){box.function->module, parameter->name_span}, "the parameter");
  if (!wide) tm_note(lint, finding, box.schema->place, "the schema");
}

static void check_signature(const Checker *checker, Box box, TmUnit *unit) {
  const TmNode *root = tm_model(unit)->root;
  if (!root || tm_str_starts(tm_unit_text(unit), "template")) return;
  TmStr arguments = box.schema ? box.schema->arguments : tm_str(""), given;
  size_t count = 0;
  for (TmStr rest = arguments; tm_next_schema_type(&rest, &given);) count++;
  if (box.schema && count != box.function->most_arguments) {
    TmFinding *finding = tm_report(checker->lint, box.site,
                                   "the function and its schema differ in their number of "
                                   "arguments, %u and %zu, so every call throws",
                                   box.function->most_arguments, count);
    tm_note(checker->lint, finding, box.schema->place, "the schema");
    return;
  }
  int position = 0;
  TM_EACH_CHILD(child, root) {
    if (child->kind != TM_PARAMETER) continue;
    tm_next_schema_type(&arguments, &given);
    check_parameter(checker, box, child, position++, given);
  }
  TmSpan result = {unit->first->span.start, unit->parameters[-1].span.start};
  const char *wide = tm_wide_type_for(tm_source_text(unit->outline->source, result));
  if (!wide) return;
  TmFinding *finding =
      tm_report(checker->lint, box.site, "the result fills only some bits of the boxed `%s`", wide);
  finding->help = TM_TEXT(checker->lint, "return `%s`", wide);
  tm_note(checker->lint, finding, (TmPlace){box.function->module, result}, "the result");
}

// The dispatcher chooses a device by the tensors among the arguments.
static void check_key(const Checker *checker, Box box) {
  TmLint *lint = checker->lint;
  const TmToken *head = lint->unit->first + 1;
  TmPhrase key = tm_str_ends(lint->unit->name, "_IMPL") && head->symbol == '('
                     ? tm_item(lint->unit, head, 1)
                     : (TmPhrase){0};
  if (!box.schema || !key.first || !tm_token_in(lint->source, key.first, "CPU CUDA XPU MPS") ||
      tm_str_has(box.schema->arguments, "Tensor") || tm_str_has(box.schema->arguments, "Generator"))
    return;
  if (project_has(checker, "BackendSelect")) return;
  TmFinding *finding =
      tm_report(lint, box.site, "`%.*s` takes no tensor, so no call reaches its `%.*s` kernel",
                TM_FMT(box.schema->name), TM_FMT(tm_phrase_text(lint->unit, key)));
  finding->help = "register it under `CompositeExplicitAutograd`";
  tm_note(lint, finding, box.schema->place, "the schema");
}

// `m.impl("name", TORCH_BOX(&function))`.
static void check_box(Checker *checker, const TmToken *open) {
  TmLint *lint = checker->lint;
  TmPhrase boxed = tm_item(lint->unit, open, 1);
  if (!boxed.first || !tm_token_is(lint->source, boxed.first, "TORCH_BOX") ||
      boxed.first[1].symbol != '(')
    return;
  Box box = {tm_phrase_span(boxed),
             .function = function_named(checker, tm_item(lint->unit, boxed.first + 1, 0))};
  TmUnit *unit = box.function ? tm_function_unit(box.function) : NULL;
  if (!unit) return;
  TmStr name = tm_schema_in(&lint->report->arena, lint->unit, open).name;
  if (name.len) box.schema = tm_schema_named(&checker->schemas, name);
  check_signature(checker, box, unit);
  check_key(checker, box);
  tm_outline_free(unit->outline);
}

static void check_schema(TmLint *lint, const TmToken *open) {
  TmSchema schema = tm_schema_in(&lint->report->arena, lint->unit, open);
  if (schema.name.len && !schema.arguments.at)
    tm_report(lint, schema.place.span, "no schema is inferred here, so `%.*s` is never defined",
              TM_FMT(schema.name))
        ->help = "write its arguments and results after the name";
  for (TmStr type; schema.arguments.at && tm_next_schema_type(&schema.arguments, &type);)
    if (tm_str_has_word(type, tm_str("Scalar")))
      tm_report(lint, schema.place.span,
                "a `Scalar` cannot be boxed, so every call of `%.*s` throws", TM_FMT(schema.name))
          ->help = "take a `float` or an `int`";
}

static void check_python_binding(const Checker *checker, const TmToken *open) {
  TmPhrase address = tm_item(checker->lint->unit, open, 1);
  const TmFunction *function = function_named(checker, address);
  if (!function || !function->tensor_parameters ||
      !tm_is_stable_code(function->module->source, function->span))
    return;
  if (project_has(checker, "type_caster")) return;
  tm_report(checker->lint, tm_phrase_span(address),
            "pybind11 cannot convert a stable tensor, so every call of `%.*s` raises `TypeError`",
            TM_FMT(function->name))
      ->help = "register it with `STABLE_TORCH_LIBRARY`, or write a type caster";
}

void tm_check_stable_registrations(TmLint *lint) {
  Checker checker = {lint, .summaries = tm_file_summaries(lint->layouts)};
  checker.schemas.view = &checker.summaries->view;
  TM_EACH(unit, tm_lint_outline(lint)->units) {
    bool is_library = tm_str_starts(unit->name, "STABLE_TORCH_LIBRARY");
    if (!is_library && !tm_str_is(unit->name, "PYBIND11_MODULE")) continue;
    lint->unit = unit;
    for (const TmToken *token = unit->first + 1; token + 1 < unit->end; token++) {
      if (token[-1].symbol != '.' || token[1].symbol != '(') continue;
      bool is_definition = tm_token_is(lint->source, token, "def");
      if (is_library && is_definition) check_schema(lint, token + 1);
      if (is_library && tm_token_is(lint->source, token, "impl")) check_box(&checker, token + 1);
      if (!is_library && is_definition) check_python_binding(&checker, token + 1);
    }
  }
  tm_schemas_free(&checker.schemas);
}

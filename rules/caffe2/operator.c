#include "rules/caffe2/operator.h"

enum { MOST_FILES = 8, LONGEST_ALIAS_CHAIN = 8 };

static bool is_own_method(const TmNode *call) {
  return call[1].kind == TM_MEMBER
             ? tm_str_is(call[2].name, "this")
             : call[1].kind == TM_NAME && !(call[1].variable && call[1].variable->declaration);
}

bool tm_is_plain_output(const TmUnit *unit, const TmNode *node) {
  if (!tm_is_call(node, "Output") || !is_own_method(node)) return false;
  size_t count = tm_argument_count(node);
  if (count < 1 || count > 2 || tm_argument(node, 0)->kind == TM_STRING) return false;
  if (node->type.len) return count == 2 && tm_str_is(tm_str_last_part(node->type, ":"), "Tensor");
  // Another framework's `Output`, unless this is a copy of Caffe2's own header.
  return !tm_units_named(unit->outline, node->name) ||
         tm_outline_mentions(unit->outline, tm_str("caffe2"));
}

const TmNode *tm_input_behind(const TmNode *node) {
  for (int step = 0; node && step < LONGEST_ALIAS_CHAIN; step++) {
    if (tm_is_call(node, "Input")) return node;
    const TmNode *definition = tm_definition(node);
    if (node->kind == TM_UNARY || node->kind == TM_CAST ||
        (node->kind == TM_LIST && node->size > 1))
      node++;
    else
      node = definition == node ? NULL : definition;
  }
  return NULL;
}

// The nearest other files that hold both words. Free the stb_ds array.
static TmOutline **files_with(TmLint *lint, TmStr macro, TmStr name) {
  TmLibrary *library = lint->analysis.library;
  const char **paths = tm_library_files_with_both(library, lint->unit->outline, macro, name);
  TmOutline **outlines = NULL;
  TM_EACH(path, paths)
    if (arrlen(outlines) < MOST_FILES) arrput(outlines, tm_library_open(library, *path));
  arrfree(paths);
  return outlines;
}

// The next `MACRO(...)` after `token` whose name holds `hint` and whose arguments hold `word`.
static const TmToken *next_macro(const TmOutline *outline, const TmToken *token, const char *hint,
                                 TmStr word) {
  for (token = token ? token + 1 : outline->tokens.code + 1; token->kind; token++)
    if (token[1].symbol == '(' && token->span.end - token->span.start > 12 &&
        tm_str_has(tm_token_text(outline->source, token), hint) &&
        tm_str_has_word(
            tm_source_text(outline->source,
                           (TmSpan){token[1].span.end, token[1 + token[1].partner].span.end}),
            word))
      return token;
  return NULL;
}

static bool exports(const TmSource *source) {
  TmStr text = tm_source_all(source);
  return tm_str_has(text, "EXPORT_CAFFE2_OP_TO_C10") ||
         tm_str_has(text, "C10_REGISTER_CAFFE2_OPERATOR") ||
         tm_str_has(text, "C10_DECLARE_CAFFE2_OPERATOR");
}

// The macros stand in the operator's own header and source. A typedef may hide which class they
// mean, so they count for the whole file.
bool tm_is_exported_to_c10(TmLint *lint) {
  const TmUnit *unit = lint->unit;
  TmLibrary *library = lint->analysis.library;
  TmAnswer *answer = tm_memo(unit->outline->memo, __func__, NULL, (TmStr){0});
  if (answer->is_known) return answer->yes;
  bool is_exported = exports(unit->outline->source);
  const char **companions =
      tm_library_companions(library, &lint->analysis.arena, unit->outline->source);
  TM_EACH(path, companions) is_exported |= exports(tm_library_read(library, *path));
  // `conv_op_impl.h` and `conv_op_gpu.cu` belong to `conv_op.h`.
  TmStr own_name = tm_str_last_part(tm_str(unit->outline->source->path), "/");
  TM_EACH(include, unit->outline->tokens.includes) {
    TmStr name = tm_str_last_part(
        tm_source_text(unit->outline->source, (TmSpan){include->start + 1, include->end - 1}), "/");
    if (name.len < 3 ||
        !tm_str_starts(own_name, tm_copy(&lint->analysis.arena, (TmStr){name.at, name.len - 2})))
      continue;
    const TmSource *header = tm_library_read(
        library, TM_TEXT(lint, "%.*s%.*s", (int)(own_name.at - unit->outline->source->path),
                         unit->outline->source->path, TM_FMT(name)));
    is_exported |= header && exports(header);
  }
  arrfree(companions);
  return tm_remember(answer, is_exported);
}

typedef struct {
  int64_t input, output; // -1 if not known
} Pair;

// Reads `({{0, 0}, {1, 1}})`. Anything else, such as a lambda, may allow any pair.
static bool list_allows(const TmSource *source, const TmToken *open, Pair pair) {
  for (const TmToken *token = open + 1; token < open + open->partner; token++) {
    if (token->kind == TM_TOKEN_PUNCTUATION && tm_token_among(token, "{},")) continue;
    if (token->kind != TM_TOKEN_NUMBER || token[1].symbol != ',' ||
        token[2].kind != TM_TOKEN_NUMBER)
      return true;
    if ((pair.input < 0 || pair.input == strtol(source->text + token->span.start, NULL, 10)) &&
        (pair.output < 0 || pair.output == strtol(source->text + token[2].span.start, NULL, 10)))
      return true;
    token += 2;
  }
  return false;
}

static bool schema_allows(const TmOutline *outline, const TmToken *token, Pair pair) {
  for (; token->kind && token->symbol != ';'; token = tm_token_skip(token)) {
    TmStr word = tm_token_text(outline->source, token);
    if (token->kind != TM_TOKEN_WORD) continue;
    if (tm_str_in(word, "AllowInplace EnforceInplace")
            ? list_allows(outline->source, token + 1, pair)
            : tm_str_ends(word, "Inplace") || tm_str_is(word, "FillUsing"))
      return true;
  }
  return false;
}

// Without a schema, Caffe2 allows every pair.
static bool name_allows(TmLint *lint, const TmOutline *registrar, TmStr name, Pair pair) {
  static const char *const macros[] = {"OPERATOR_SCHEMA", "GRADIENT_OPERATOR_SCHEMA"};
  const TmOutline *home = registrar;
  const TmToken *schema = next_macro(home, NULL, macros[0], name);
  if (!schema) schema = next_macro(home = lint->unit->outline, NULL, macros[0], name);
  for (size_t i = 0; i < TM_COUNT(macros) && !schema; i++) {
    TmOutline **outlines = files_with(lint, tm_str(macros[i]), name);
    for (ptrdiff_t k = 0; k < arrlen(outlines) && !schema; k++)
      schema = next_macro(home = outlines[k], NULL, macros[0], name);
    arrfree(outlines);
  }
  return !schema || schema_allows(home, schema, pair);
}

static bool is_derived_from(const TmOutline *outline, TmStr class) {
  TM_EACH(unit, outline->units)
    if (tm_str_has_word(unit->bases, class)) return true;
  return false;
}

bool tm_may_run_in_place(TmLint *lint, const TmNode *input_index, const TmNode *output_index) {
  Pair pair;
  if (!tm_integer(input_index, &pair.input)) pair.input = -1;
  if (!tm_integer(output_index, &pair.output)) pair.output = -1;
  TmStr class = lint->unit->owner;
  TmOutline **outlines = files_with(lint, class, class);
  arrput(outlines, lint->unit->outline);
  bool is_registered = false, allows = false;
  TM_EACH(outline, outlines) {
    allows |= is_derived_from(*outline, class);
    for (const TmToken *macro = NULL;
         !allows && (macro = next_macro(*outline, macro, "REGISTER_", class));) {
      is_registered = true;
      allows = name_allows(lint, *outline, tm_token_text((*outline)->source, macro + 2), pair);
    }
  }
  arrfree(outlines);
  return allows || !is_registered;
}

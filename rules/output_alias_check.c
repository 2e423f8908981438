#include "analyzer/syntax/phrase.h"
#include "rules/caffe2/alias_test.h"

// Whether the `&` at `offset` may take an address for `==`, `!=` or a check of either.
static bool is_compared(const TmSource *source, uint32_t offset) {
  TmStr before = tm_text_before(source, offset);
  if (tm_str_ends(before, "==") || tm_str_ends(before, "!=") || tm_str_ends(before, "*)"))
    return true;
  const char *at = source->text + offset + 1;
  if (!tm_is_word_byte(*at) ||
      (before.len && tm_is_word_byte(before.at[before.len - 1]) && !tm_str_ends(before, "return")))
    return false;
  if (tm_str_starts((TmStr){at, 6}, "Input") || tm_str_starts((TmStr){at, 6}, "this->"))
    return true;
  while (tm_is_word_byte(*at)) at++;
  at = tm_text_after(source, at - source->text);
  if (*at && strchr("=!", at[0]) && at[1] == '=') return true;
  size_t start = before.len;
  while (start && !strchr("(;{", before.at[start - 1])) start--;
  TmStr call = {before.at, start};
  return tm_str_ends(call, "ENFORCE_EQ(") || tm_str_ends(call, "ENFORCE_NE(");
}

static bool compares_address(const TmSource *source, TmSpan span) {
  const char *end = source->text + span.end;
  for (const char *at = source->text + span.start; (at = memchr(at, '&', end - at)); at++)
    if (is_compared(source, at - source->text)) return true;
  return false;
}

static void sift(TmSieve sieve) {
  if (sieve.settings->release >= TM_OUTPUT_HELPERS &&
      compares_address(sieve.source, tm_source_body(sieve.source)))
    return;
  TM_EACH(hit, sieve.hits) hit->tags &= ~sieve.bit;
}

static bool is_in_test(const TmUnit *unit, TmPhrase value) {
  const TmToken *call = tm_call_around(unit, value.first);
  return value.first[-1].symbol == TM_SYMBOL_OPERATOR || value.end->symbol == TM_SYMBOL_OPERATOR ||
         (call && tm_token_among(value.end, ",)") &&
          tm_token_in(unit->outline->source, call, "CAFFE_ENFORCE_EQ CAFFE_ENFORCE_NE"));
}

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  const TmToken *open = tm_call_parenthesis(unit, name);
  if (!open) return false;
  TmPhrase call = tm_phrase_ending_at(unit, open + open->partner);
  if (call.first[-1].symbol != '=') return is_in_test(unit, call);
  for (const TmToken *token = call.end; token < unit->end; token++)
    if (tm_same_word(unit, token, call.first - 2) && token[-1].symbol != '*' &&
        (is_in_test(unit, (TmPhrase){token, token + 1}) ||
         (token[-1].symbol == ')' && token[-2].symbol == '*')))
      return true;
  return false;
}

// The rules that rewrite the guarded call take the guard with it.
static bool is_left_to_others(const TmLint *lint, const TmAliasTest *alias) {
  const TmNode *statement = tm_guarded_statement(alias),
               *call = statement ? tm_first(statement) : NULL;
  return tm_is_call(call, "ResizeLike") && tm_argument_count(alias->output) < 3 &&
         tm_runs(lint->settings, "output-resize");
}

// Whether the blob gets its tensor elsewhere, before the test or on every path after it.
static bool is_fetched_anyway(const TmLint *lint, const TmAliasTest *alias) {
  if (tm_is_call(alias->test, "CAFFE_ENFORCE_EQ") ||
      (tm_str_is(alias->test->name, "==") && tm_is_call(alias->test->parent, "CAFFE_ENFORCE")))
    return tm_argument_count(alias->output) == 1;
  TM_EACH_NODE(node, lint->unit->model->root)
    if (tm_is_call(node, "Output") && node != alias->output && tm_argument(node, 0) &&
        node->parent->kind != TM_BINARY &&
        !tm_is_call(node->parent, "CAFFE_ENFORCE_EQ CAFFE_ENFORCE_NE") &&
        tm_same_expression(tm_argument(node, 0), tm_argument(alias->output, 0)) &&
        tm_contains(tm_enclosing(node, TM_BLOCK), alias->test))
      return tm_argument_count(alias->output) == 1;
  return false;
}

// Whether the input's variable serves only to be compared.
static bool is_only_compared(const TmNode *side) {
  while (side->kind == TM_CAST || side->kind == TM_UNARY) side++;
  if (!side->variable) return false;
  for (const TmNode *use = side->variable->first_use; use; use = use->next_use) {
    const TmNode *user = use->parent;
    while (user->kind == TM_CAST || (user->kind == TM_UNARY && tm_str_is(user->name, "&")))
      user = user->parent;
    if (!tm_str_in(user->name, "== != CAFFE_ENFORCE_EQ CAFFE_ENFORCE_NE")) return false;
  }
  return true;
}

static void check_use(TmLint *lint, const TmNode *use) {
  TmAliasTest alias;
  if (!tm_read_alias_test(use, &alias) || is_left_to_others(lint, &alias)) return;
  const TmNode *test = alias.test;
  TmFinding *finding =
      tm_report(lint, test->kind == TM_CALL ? test->name_span : tm_bare_span(lint->unit, test),
                "an input and an output are compared by address");
  finding->help = "ask `IsInputOutputAlias(input, output)`, which needs neither tensor";
  if (use->variable ? !tm_has_lasting_use(use->variable) : !is_fetched_anyway(lint, &alias))
    tm_withhold(&finding->fix, TM_FIX_UNSAFE,
                use->variable ? "the output's variable may be left unused"
                              : "without this `Output` call the blob may hold no tensor");
  if (is_only_compared(alias.input_side))
    tm_withhold(&finding->fix, TM_FIX_UNSAFE, "the input's variable may be left unused");
  tm_rewrite_alias_test(lint, &alias, &finding->fix);
}

static void check(TmLint *lint, const TmNode *output) {
  const TmNode *binding = output->parent;
  if (binding->kind != TM_DECLARE || !binding->variable) {
    check_use(lint, output);
    return;
  }
  for (const TmNode *use = binding->variable->first_use; use; use = use->next_use)
    check_use(lint, use);
}

const TmRule tm_rule_output_alias_check = {
    .name = "output-alias-check",
    .summary = "A Caffe2 input and output compared by address",
    .details = "`IsInputOutputAlias(input, output)` compares the blobs, so it works before the "
               "output has a size or a type.\n"
               "\n"
               "```diff\n"
               "-if (Y != &X) copy(X, Y);\n"
               "+if (!IsInputOutputAlias(0, 0)) copy(X, Y);\n"
               "-CAFFE_ENFORCE_NE(&W, Y, \"cannot run in place\");\n"
               "+CAFFE_ENFORCE(!IsInputOutputAlias(1, 0), \"cannot run in place\");\n"
               "```\n"
               "\n"
               "The fix is unsafe in an operator that is exported to c10, where the new call "
               "throws, and where it would leave a\n"
               "variable unused or drop the only `Output` call. A failed check no longer prints "
               "the two addresses. A test that\n"
               "only guards `ResizeLike` is left to `output-resize`, which removes it.\n",
    .group = "upgrade",
    .languages = TM_CPP,
    .words = "Output",
    .sift = sift,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
    .needs_function = true,
};

#include "analyzer/meaning/names.h"
#include "analyzer/syntax/phrase.h"
#include "rules/table/table.h"

enum { OPTIONS_FROM = 100 };

// `empty` is in every file, but seldom with such a first argument.
static void sift(TmSieve sieve) {
  TM_EACH(hit, sieve.hits) {
    if (!(hit->tags & sieve.bit)) continue;
    const char *open = tm_text_after(sieve.source, hit->span.end);
    TmStr first = {open,
                   *open == '(' && sieve.source->language == TM_CPP ? strcspn(open, ",;") : 0};
    if (open[first.len] != ',' ||
        (!tm_str_has(first, "type(") && !tm_str_has(first, "CUDA(") && !tm_str_has(first, "CPU(")))
      hit->tags &= ~sieve.bit;
  }
}

// The options for `x.type()` or `at::CUDA(dtype)`, also with a `toScalarType`; or NULL.
static const char *options_for(TmLint *lint, const TmNode *type) {
  if (tm_is_call(type, "toScalarType") && tm_receiver(type) && tm_argument_count(type) == 1 &&
      tm_is_call(tm_receiver(type), "type CPU CUDA")) {
    const char *options = options_for(lint, tm_receiver(type));
    return options ? TM_TEXT(lint, "%s.dtype(%.*s)", options,
                             TM_FMT(tm_node_text(lint->unit, tm_last(type))))
                   : NULL;
  }
  TmStr text = tm_node_text(lint->unit, type);
  if (tm_is_call(type, "type") && tm_receiver(type) && tm_str_ends(text, "type()"))
    return TM_TEXT(lint, "%.*soptions()", (int)(text.len - strlen("type()")), text.at);
  if (!tm_is_call(type, "CPU CUDA") || tm_argument_count(type) != 1) return NULL;
  return TM_TEXT(lint, "at::device(at::k%.*s).dtype(%.*s)", TM_FMT(type->name),
                 TM_FMT(tm_node_text(lint->unit, tm_last(type))));
}

static void check(TmLint *lint, const TmNode *call) {
  const TmNode *type = tm_argument(call, 0), *sizes = tm_argument(call, 1);
  if (tm_argument_count(call) != 2 ||
      tm_spelled_callee(&lint->analysis, lint->unit, call).is_torch != TM_YES ||
      tm_target_release(lint->settings, lint->unit->outline->source) < OPTIONS_FROM)
    return;
  const char *options = options_for(lint, type);
  if (!options) return;
  TmFinding *finding = tm_report(
      lint, call->name_span, "`%.*s` no longer takes a type before its sizes", TM_FMT(call->name));
  finding->help = "pass the sizes first, and then the options";
  TmEditor editor = tm_editor(lint, &finding->fix);
  TmSpan before = {type->span.start, sizes->span.start};
  tm_edit_replace(editor, before, "");
  tm_edit_append_argument(editor, call, NULL, options);
  tm_withhold(
      &finding->fix, TM_FIX_UNSAFE,
      "the code is from before 1.0, and may rely on more that has changed, such as masks of bytes");
  if (*tm_comments_within(editor, before, before.start) || tm_has_directive(lint->unit, before))
    tm_withhold(&finding->fix, TM_FIX_NONE, "a comment or an #if lies inside the call");
}

const TmRule tm_rule_legacy_factory = {
    .name = "legacy-factory",
    .summary = "A C++ factory that is given a type first, as in PyTorch 0.4",
    .details = "```diff\n"
               "-auto sums = at::zeros(at::CUDA(at::kFloat), {rows});\n"
               "+auto sums = at::zeros({rows}, at::device(at::kCUDA).dtype(at::kFloat));\n"
               "-auto copy = at::empty(x.type(), x.sizes());\n"
               "+auto copy = at::empty(x.sizes(), x.options());\n"
               "```\n",
    .group = "upgrade",
    .severity = TM_ERROR_SEVERITY,
    .languages = TM_CPP,
    .words = "zeros ones empty rand randn",
    .sift = sift,
    .on_call = check,
};

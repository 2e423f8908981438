#include "analyzer/meaning/names.h"
#include "analyzer/syntax/phrase.h"
#include "rules/table/match.h"

enum { OPTIONS_FROM = 100, LONGEST_TYPE = 80 };

// `empty` is in every file, but seldom with such an object or first argument.
static void sift(TmSieve sieve) {
  TM_EACH(hit, sieve.hits) {
    if (!(hit->tags & sieve.bit)) continue;
    const char *open = tm_text_after(sieve.source, hit->span.end);
    TmStr type = {open, 0}, before = tm_text_before(sieve.source, hit->span.start);
    if (*open == '(' && sieve.source->language == TM_CPP)
      type = tm_str_ends(before, ".")
                 ? tm_str_from(before, before.len > LONGEST_TYPE ? before.len - LONGEST_TYPE : 0)
                 : (TmStr){open, strcspn(open, ",;")};
    if (!tm_str_has(type, "type(") && !tm_str_has(type, "CUDA(") && !tm_str_has(type, "CPU("))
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

// `gone` is what the fix removes.
static TmFix *report(TmLint *lint, const TmNode *call, const char *change, TmSpan gone) {
  TmFinding *finding = tm_report(lint, call->name_span, "`%.*s` %s", TM_FMT(call->name), change);
  finding->help =
      "call `at::empty`, `at::zeros`, `at::from_blob` or the like, with the options last";
  tm_withhold(
      &finding->fix, TM_FIX_UNSAFE,
      "the code is from before 1.0, and may rely on more that has changed, such as masks of bytes");
  if (*tm_comments_within(tm_editor(lint, &finding->fix), gone, gone.start) ||
      tm_has_directive(lint->unit, gone))
    tm_withhold(&finding->fix, TM_FIX_NONE, "a comment or an #if lies inside the call");
  return &finding->fix;
}

// `type.zeros(sizes)`
static void check_method(TmLint *lint, const TmNode *call) {
  const char *options = options_for(lint, tm_receiver(call));
  if (!options || !tm_uses_torch(lint->unit->outline)) return;
  TmSpan callee = {call[1].span.start, call->name_span.end};
  TmEditor editor = tm_editor(lint, report(lint, call, "is no longer a method of a type", callee));
  size_t count = tm_argument_count(call);
  bool is_empty = tm_is_call(call, "tensor");
  const char *name = tm_is_call(call, "tensorFromBlob") ? "from_blob"
                     : !is_empty                        ? TM_TEXT(lint, "%.*s", TM_FMT(call->name))
                     : count == 2                       ? "empty_strided"
                                                        : "empty";
  if (is_empty && count > 2) return; // it takes a storage
  tm_edit_replace(editor, callee, TM_TEXT(lint, "at::%s", name));
  tm_edit_append_argument(editor, call, NULL, count ? options : TM_TEXT(lint, "{0}, %s", options));
}

// `zeros(type, sizes)`. Without a qualifier it is ATen's too, since the type is.
static void check_function(TmLint *lint, const TmNode *call) {
  TmCertainty is_torch = tm_spelled_callee(&lint->analysis, lint->unit, call).is_torch;
  if (tm_argument_count(call) != 2 || tm_is_call(call, "tensor tensorFromBlob") || !is_torch ||
      (is_torch == TM_MAYBE &&
       (!tm_uses_torch(lint->unit->outline) || tm_project_defines(lint, call->name, false))))
    return;
  const TmNode *type = tm_argument(call, 0);
  const char *options = options_for(lint, type);
  if (!options) return;
  TmSpan before = {type->span.start, tm_argument(call, 1)->span.start};
  TmEditor editor =
      tm_editor(lint, report(lint, call, "no longer takes a type before its sizes", before));
  tm_edit_replace(editor, before, "");
  tm_edit_append_argument(editor, call, NULL, options);
}

static void check(TmLint *lint, const TmNode *call) {
  if (tm_target_release(lint->settings, lint->unit->outline->source) >= OPTIONS_FROM)
    (tm_receiver(call) ? check_method : check_function)(lint, call);
}

const TmRule tm_rule_legacy_factory = {
    .name = "legacy-factory",
    .summary = "A C++ factory that is given a type first, or is its method, as in PyTorch 0.4",
    .details = "```diff\n"
               "-auto sums = at::zeros(at::CUDA(at::kFloat), {rows});\n"
               "+auto sums = at::zeros({rows}, at::device(at::kCUDA).dtype(at::kFloat));\n"
               "-auto copy = x.type().tensor(x.sizes());\n"
               "+auto copy = at::empty(x.sizes(), x.options());\n"
               "```\n",
    .group = "upgrade",
    .severity = TM_ERROR_SEVERITY,
    .languages = TM_CPP,
    .words = "zeros ones empty rand randn tensor tensorFromBlob",
    .sift = sift,
    .on_call = check,
};

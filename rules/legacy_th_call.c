#include "analyzer/meaning/checkout.h"
#include "analyzer/syntax/phrase.h"
#include "rewriters/includes.h"
#include "rules/table/match.h"

enum { CLONE_WITH_FORMAT = 104, WITHOUT_TH = 111 };

// TH's generic macro stamps out each function once for every type.
#define TYPED(prefix, name)                                                                        \
  prefix "ByteTensor_" name " " prefix "CharTensor_" name " " prefix "ShortTensor_" name           \
         " " prefix "IntTensor_" name " " prefix "LongTensor_" name " " prefix "HalfTensor_" name  \
         " " prefix "DoubleTensor_" name " " prefix "BoolTensor_" name " " prefix                  \
         "BFloat16Tensor_" name " "
#define SPELLINGS(name)                                                                            \
  name " THTensor_" name " THCTensor_" name " THFloatTensor_" name " THCudaTensor_" name           \
       " " TYPED("TH", name) TYPED("THCuda", name)

typedef struct {
  TmPhrase callee;
  const TmToken *open;
  TmPhrase tensor, model;
  bool is_cuda;
} Call;

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

// `THTensor_(name)(...)`, `THFloatTensor_name(...)` or `at::native::legacy::cpu::_th_name(...)`.
static bool read_call(const TmLint *lint, const TmToken *word, size_t tensors, Call *call) {
  const TmUnit *unit = lint->unit;
  bool is_generic = tm_token_in(source_of(lint), word, "resizeAs newClone");
  if (is_generic && (word[-1].partner != 2 ||
                     !tm_token_in(source_of(lint), word - 2,
                                  "THTensor_ THCTensor_ THIndexTensor_ THCIndexTensor_")))
    return false;
  const TmToken *name = is_generic ? word - 2 : word;
  call->callee = (TmPhrase){tm_phrase_ending_at(unit, name).first, word + 1 + is_generic};
  call->open = tm_call_parenthesis(unit, call->callee.end - 1);
  TmStr text = tm_token_text(source_of(lint), name);
  call->is_cuda = tm_str_starts(text, "THC") && !tm_str_starts(text, "THChar");
  if (!call->open || tm_member_operator(unit, name) || call->open == unit->parameters ||
      (unit->kind == TM_UNIT_STATEMENTS && !tm_str_has(tm_unit_text(unit), "=")) ||
      (unit->kind != TM_UNIT_STATEMENTS && name < unit->body) ||
      tm_item_count(unit, call->open) != tensors + call->is_cuda)
    return false;
  call->tensor = tm_item(unit, call->open, call->is_cuda);
  call->model = tm_item(unit, call->open, call->is_cuda + 1);
  return call->tensor.first < call->tensor.end;
}

// As the object of a method.
static const char *spell_object(TmLint *lint, TmPhrase tensor) {
  bool is_plain = lint->unit->kind != TM_UNIT_MACRO &&
                  tm_phrase_ending_at(lint->unit, tensor.end - 1).first == tensor.first;
  return TM_TEXT(lint, is_plain ? "%.*s" : "(%.*s)", TM_FMT(tm_phrase_text(lint->unit, tensor)));
}

static TmFix *replace(TmLint *lint, const TmToken *word, const Call *call, const char *form) {
  TmFinding *finding =
      tm_report(lint, word->span, "`%.*s` is TH's, and ATen has the same operation",
                TM_FMT(tm_token_text(source_of(lint), word)));
  finding->help = TM_TEXT(lint, "use `%s`", form);
  TmSpan span = {call->callee.first->span.start, call->open[call->open->partner].span.end};
  TmEditor editor = tm_editor(lint, &finding->fix);
  tm_edit_replace(editor, span, form);
  if (tm_has_directive(lint->unit, span) || *tm_comments_within(editor, span, span.start))
    tm_withhold(&finding->fix, TM_FIX_NONE, "a comment or an #if lies inside the call");
  if (tm_is_c(source_of(lint)))
    tm_withhold(&finding->fix, TM_FIX_NONE, "ATen is C++, so this file must become C++ first");
  return &finding->fix;
}

static const char *clone_of(TmLint *lint, const char *tensor) {
  return TM_TEXT(lint, "%s.clone(%s)", tensor,
                 lint->settings->release < CLONE_WITH_FORMAT ? "" : "at::MemoryFormat::Contiguous");
}

// Made by `new` and not touched since: no autograd, no names, and on the current device.
static bool is_fresh(const TmUnit *unit, TmPhrase tensor) {
  TmBinding binding =
      tm_phrase_is_word(tensor) ? tm_binding_of(unit, tensor.first) : (TmBinding){0};
  TmStr value = tm_phrase_text(unit, binding.value);
  if (!tm_str_starts(value, "TH") ||
      (!tm_str_has(value, "(new)(") && !tm_str_has(value, "Tensor_new(")))
    return false;
  for (const TmToken *token = binding.value.end; token < tensor.first; token++)
    if (tm_same_word(unit, token, tensor.first) &&
        !tm_token_is(unit->outline->source, token - 2, "THTensor_wrap"))
      return false;
  return true;
}

static size_t count_uses(const TmUnit *unit, const TmToken *word) {
  size_t count = 0;
  for (const TmToken *token = unit->body; token < unit->end; token++)
    count += tm_same_word(unit, token, word);
  return count;
}

static void check_resize_as(TmLint *lint, const TmToken *word, const Call *call) {
  const TmUnit *unit = lint->unit;
  TmFix *fix = replace(lint, word, call,
                       TM_TEXT(lint, "THTensor_wrap(%.*s).resize_as_(THTensor_wrap(%.*s))",
                               TM_FMT(tm_phrase_text(unit, call->tensor)),
                               TM_FMT(tm_phrase_text(unit, call->model))));
  const TmToken *next = tm_token_skip(call->open);
  if (next->kind && next->symbol != ';')
    tm_withhold(fix, TM_FIX_NONE, "the call is not a statement of its own");
  if (!is_fresh(unit, call->tensor))
    tm_withhold(fix, TM_FIX_UNSAFE, "ATen throws if the tensor requires grad, and TH does not");
  if (call->is_cuda && count_uses(unit, call->open + 1) == 1)
    tm_withhold(fix, TM_FIX_UNSAFE, "the state would be left unused");
  if (tm_target_release(lint->settings, source_of(lint)) >= WITHOUT_TH)
    tm_withhold(fix, TM_FIX_UNSAFE,
                "`THTensor_wrap` is gone from PyTorch 1.11 on; `--torch` with an older release "
                "applies it");
  // A generic file is included once for each type, by one that has the header.
  if (!tm_source_has(source_of(lint), "THTensor_wrap") &&
      !tm_source_has(source_of(lint), "_GENERIC_FILE") &&
      !tm_is_included(unit->outline, "TH/THTensor.hpp", word->span.start))
    tm_edit_add_include(tm_editor(lint, fix), "TH/THTensor.hpp", word->span.start);
}

static void report_new_clone(TmLint *lint, const TmToken *word, const Call *call) {
  TmFinding *finding = tm_report(
      lint, word->span,
      "`newClone` is TH's; its ATen form is `%s`, which owns its result, so no `free` may follow",
      clone_of(lint, TM_TEXT(lint, "THTensor_wrap(%.*s)",
                             TM_FMT(tm_phrase_text(lint->unit, call->tensor)))));
  finding->help =
      "make the variable an `at::Tensor`, change its uses, and remove each `free` of it";
  tm_withhold(&finding->fix, TM_FIX_NONE,
              "the ownership changes: TH returns a raw pointer that the caller frees");
}

// ATen's operation may be built on the function that holds the call.
static bool implements(const TmUnit *unit, const char *names) {
  return unit->parameters &&
         tm_str_hints(tm_phrase_text(unit, (TmPhrase){unit->first, unit->parameters}), names);
}

static void check(TmLint *lint, const TmToken *word) {
  TmStr name = tm_token_text(source_of(lint), word);
  bool resizes = tm_str_has(name, "resize");
  Call call;
  if (!read_call(lint, word, 1 + resizes, &call) ||
      implements(lint->unit, resizes ? "resizeas resize_as_" : "newclone _th_clone") ||
      (tm_str_starts(name, "_th_") && !tm_checkout_release(source_of(lint)->path) &&
       tm_project_defines(lint, name, false)))
    return;
  if (tm_str_ends(name, "resizeAs")) {
    check_resize_as(lint, word, &call);
  } else if (tm_str_ends(name, "newClone")) {
    report_new_clone(lint, word, &call);
  } else {
    const char *tensor = spell_object(lint, call.tensor);
    TmFix *fix = replace(lint, word, &call,
                         resizes ? TM_TEXT(lint, "%s.resize_as_(%.*s)", tensor,
                                           TM_FMT(tm_phrase_text(lint->unit, call.model)))
                                 : clone_of(lint, tensor));
    if (tm_str_is(lint->unit->name, "clone"))
      tm_withhold(fix, TM_FIX_UNSAFE, "this function may be what ATen's `clone` calls");
  }
}

const TmRule tm_rule_legacy_th_call = {
    .name = "legacy-th-call",
    .summary = "TH's and THC's `resizeAs` and `newClone`, and their `_th_` wrappers",
    .details = "ATen has had `resize_as_` and `clone` of its own since PyTorch 1.2.\n"
               "\n"
               "```diff\n"
               "-THTensor_(resizeAs)(result, self);\n"
               "+THTensor_wrap(result).resize_as_(THTensor_wrap(self));\n"
               "-auto copy = at::_th_clone(x);\n"
               "+auto copy = x.clone(at::MemoryFormat::Contiguous);\n"
               "```\n"
               "\n"
               "ATen's `resize_as_` throws on a tensor that requires grad, so the fix of "
               "`resizeAs` is safe only on one that\n"
               "the function has just made, and for a release that still has TH.\n`newClone` is "
               "only reported: it returns a raw pointer "
               "that the caller frees, so\n"
               "the variable's type, its uses and every `free` must change together.\n",
    .group = "upgrade",
    .languages = TM_CPP,
    .words = SPELLINGS("resizeAs") SPELLINGS("newClone") "_th_clone _th_resize_as_",
    .on_word = check,
};

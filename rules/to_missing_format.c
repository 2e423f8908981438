#include "analyzer/meaning/types.h"
#include "rules/formats/add_format.h"

#define SHORTHANDS "float double half bfloat16 int long short char byte bool"

// `int` and its kin are in every file, but seldom after a dot.
static void sift(TmSieve sieve) {
  TM_EACH(hit, sieve.hits) {
    if (!(hit->tags & sieve.bit)) continue;
    TmStr before = tm_text_before(sieve.source, hit->span.start);
    if (!tm_str_ends(before, ".") && !tm_str_ends(before, "->")) hit->tags &= ~sieve.bit;
  }
}

static bool is_worth_parsing(const TmUnit *unit, const TmToken *name) {
  return name[1].symbol == '(' && !tm_named_format(unit, name);
}

static bool is_flag(const TmNode *argument) {
  const TmNode *declaration = argument->variable ? argument->variable->declaration : NULL;
  return argument->kind == TM_LITERAL || (declaration && tm_str_is(declaration->type, "bool")) ||
         tm_str_hints(argument->name, "blocking async");
}

// The C++ format comes after `non_blocking` and `copy`. Returns how many of those are missing, or
// -1 if the call has a format.
static int missing_flags(TmLint *lint, const TmNode *call, TmFix *fix) {
  size_t count = tm_argument_count(call), targets = 1;
  const TmNode *first = tm_argument(call, 0), *second = tm_argument(call, 1);
  if (!tm_str_is(call->name, "to")) return count ? -1 : 2;
  if (!first) return -1;
  if (second && !is_flag(second)) {
    TmType type = tm_type(&lint->analysis, lint->unit, second);
    targets += type != TM_TYPE_INTEGER;
    if (type != TM_TYPE_INTEGER && type != TM_TYPE_OPTION && count < 4)
      tm_withhold(fix, TM_FIX_UNSAFE, "its second argument may be a dtype or `non_blocking`");
    const TmNode *declaration = second->variable ? second->variable->declaration : NULL;
    if (tm_is_call(tm_definition(second), "dtype") ||
        (declaration && tm_str_has(declaration->type, "TypeMeta")))
      tm_withhold(fix, TM_FIX_NONE, "`to(device, TypeMeta)` takes no format: pass `scalar_type()`");
  }
  if (count > targets + 2) return -1;
  TmType type = tm_syntactic_type(&lint->analysis, lint->unit, first);
  if (targets == 1 && type != TM_TYPE_OPTION && type != TM_TYPE_TENSOR &&
      !tm_is_call(first, "options")) {
    TmCertainty given = tm_format_argument(&lint->analysis, lint->unit, call, call->name).given;
    if (given == TM_YES ||
        tm_str_has(tm_node_text(lint->unit, tm_definition(first)), "memory_format"))
      return -1;
    if ((given || count > 2) && first->kind != TM_STRING)
      tm_withhold(fix, TM_FIX_UNSAFE,
                  "the options may already carry a format, and a second one throws");
  }
  return (int)(targets + 2 - count);
}

static bool write_cpp(TmLint *lint, const TmNode *call, TmFix *fix) {
  static const char *const flags[] = {"", "/*copy=*/false, ",
                                      "/*non_blocking=*/false, /*copy=*/false, "};
  int missing = missing_flags(lint, call, fix);
  if (missing < 0 || tm_str_in(call->name, SHORTHANDS)) return false;
  TmSpelling spelling = lint->settings->spelling;
  // The shorthands take no format in C++.
  const char *device = tm_str_is(call->name, "cpu")    ? "at::kCPU, "
                       : tm_str_is(call->name, "cuda") ? "at::kCUDA, "
                                                       : "";
  if (*device) tm_edit_replace(tm_editor(lint, fix), call->name_span, "to");
  spelling.cpp = TM_TEXT(lint, "%s%s%s", device, flags[missing], spelling.cpp);
  tm_write_format(lint, fix, call, (TmCallee){TM_YES, call->name, false}, (TmFormatArgument){0},
                  spelling);
  return true;
}

// TorchScript takes a format only in a `to` that has a dtype.
static void judge_script(TmLint *lint, const TmNode *call, TmFix *fix) {
  const TmOutline *outline = lint->unit->outline;
  if (tm_str_is(call->name, "to"))
    TM_EACH_ARGUMENT(argument, call) {
      const char *full = tm_python_name(&lint->analysis, lint->unit, argument);
      if (tm_str_hints(argument->name, "dtype") || (full && tm_str_starts(tm_str(full), "torch.")))
        return;
    }
  if (outline->source->language == TM_CPP || tm_unit_has_word(lint->unit, "script script_method"))
    tm_withhold(fix, TM_FIX_NONE, "TorchScript takes no format in this form of the call");
  else if (tm_str_has(lint->unit->bases, "Module") || tm_source_has(outline->source, "script("))
    tm_withhold(
        fix, TM_FIX_UNSAFE,
        "the code may be scripted, and TorchScript takes no format in this form of the call");
}

static bool write_python(TmLint *lint, const TmNode *call, TmFix *fix) {
  TmFormatArgument argument = tm_format_argument(&lint->analysis, lint->unit, call, call->name);
  if (argument.given == TM_YES ||
      (tm_str_is(call->name, "to") ? !tm_argument_count(call)
                                   : tm_argument(call, 0) && !tm_str_is(call->name, "cuda")))
    return false;
  if (argument.given)
    tm_withhold(fix, TM_FIX_UNSAFE, "the unpacked arguments may already hold a format");
  judge_script(lint, call, fix);
  tm_write_format(lint, fix, call, (TmCallee){TM_YES, call->name, false}, argument,
                  lint->settings->spelling);
  return true;
}

static void check(TmLint *lint, const TmNode *call) {
  const TmNode *object = tm_receiver(call);
  TmCertainty is_tensor = object ? tm_receiver_is_tensor(&lint->analysis, lint->unit, call) : TM_NO;
  // Modules have the same methods.
  if (!is_tensor ||
      (is_tensor == TM_MAYBE && tm_str_hints(object->name, "model module net layer criterion")))
    return;
  TmFix fix = {0};
  if (!(tm_is_python(lint) ? write_python : write_cpp)(lint, call, &fix)) return;
  TmFormat current = tm_default_spelling(lint->settings->release).format,
           chosen = lint->settings->spelling.format;
  if (is_tensor == TM_MAYBE)
    tm_withhold(&fix, TM_FIX_UNSAFE, "it is not certain that this is a tensor");
  if (chosen != current)
    tm_withhold(&fix, TM_FIX_UNSAFE, "the chosen format is not the one that the call gets now");
  if (chosen != TM_FORMAT_PRESERVE) {
    TmSiteFacts facts = tm_facts_of_call(lint, call);
    tm_judge_tensor_kind(&fix, &facts);
  }

  TmFinding *finding = tm_report(
      lint, call->name_span, "`%.*s` has no memory format, so a copy %s", TM_FMT(call->name),
      current == TM_FORMAT_PRESERVE ? "keeps its input's strides"
                                    : "will keep its input's strides from PyTorch 1.5");
  finding->help =
      chosen == TM_FORMAT_PRESERVE ? "say that the strides are kept" : "ask for a contiguous copy";
  finding->fix = fix;
}

const TmRule tm_rule_to_missing_format = {
    .name = "to-missing-format",
    .summary = "A tensor's `to`, `cuda`, `cpu` or dtype shorthand without a memory format",
    .details = "Before PyTorch 1.5 a converted tensor was contiguous; since then it keeps its "
               "source's strides. The rule is\n"
               "on by default below `--torch 1.5`, for code that still has to make that move.\n"
               "\n"
               "```diff\n"
               "-y = x.half()\n"
               "+y = x.half(memory_format=torch.contiguous_format)\n"
               "-auto y = x.to(at::kHalf);\n"
               "+auto y = x.to(at::kHalf, /*non_blocking=*/false, /*copy=*/false, "
               "at::MemoryFormat::Contiguous);\n"
               "```\n"
               "\n"
               "In C++, `cpu()` and `cuda()` become `to`. Preserve is safe on every tensor; "
               "Contiguous waits for\n"
               "`--assume-strided` unless the code shows a strided one. The fix is unsafe where "
               "the object may be a module,\n"
               "and where the code may be scripted, since TorchScript takes a format only in a "
               "`to` that has a dtype.\n",
    .group = "explicit",
    .languages = TM_CPP | TM_PYTHON,
    .default_below = TM_PRESERVE_BY_DEFAULT,
    .words = "to cuda cpu " SHORTHANDS,
    .sift = sift,
    .is_worth_parsing = is_worth_parsing,
    .on_call = check,
};

#include "rules/formats/add_format.h"

#include "analyzer/meaning/types.h"

// From this release on, at::native functions take dtype, layout, device and pinning one by one.
enum { UNPACKED_NATIVE_OPTIONS = 109 };

static const TmSpelling preserve = {TM_FORMAT_PRESERVE, "at::MemoryFormat::Preserve",
                                    "preserve_format"};
static const TmSpelling contiguous = {TM_FORMAT_CONTIGUOUS, "at::MemoryFormat::Contiguous",
                                      "contiguous_format"};
static const TmSpelling legacy = {TM_FORMAT_CONTIGUOUS, "LEGACY_CONTIGUOUS_MEMORY_FORMAT",
                                  "legacy_contiguous_format"};

TmSpelling tm_default_spelling(TmRelease release) {
  return release < TM_PRESERVE_BY_DEFAULT ? contiguous : preserve;
}

bool tm_parse_spelling(const char *text, TmSpelling *spelling, TmError *err) {
  TmStr name = tm_str(text);
  bool is_name = true;
  for (const char *at = text; *at; at++)
    is_name &= tm_is_word_byte(*at) || *at == ':' || *at == '.';
  if (!is_name || !tm_str_hints(name, "preserve contiguous legacy"))
    return tm_fail(err,
                   "`%s` is not a memory format: use preserve, contiguous, legacy, or a C++ name "
                   "with one of those words",
                   text);
  *spelling = tm_str_hints(name, "preserve") ? preserve
              : tm_str_hints(name, "legacy") ? legacy
                                             : contiguous;
  if (tm_str_has(name, "."))
    spelling->python = tm_format_spelled(name) ? tm_str_last_part(name, ".").at : spelling->python;
  else if (!tm_str_in(name, "preserve contiguous legacy"))
    spelling->cpp = text;
  return true;
}

void tm_sift_tensor_calls(TmSieve sieve) {
  const char *text = sieve.source->text;
  bool lacks_torch = sieve.source->language == TM_PYTHON && !tm_source_has(sieve.source, "torch");
  TM_EACH(hit, sieve.hits) {
    bool is_clone = text[hit->span.start] == 'c';
    if (lacks_torch ||
        (is_clone &&
         !strchr("(/\\\r\na", text[hit->span.end + strspn(text + hit->span.end, " \t")])))
      hit->tags &= ~sieve.bit;
  }
}

const TmToken *tm_named_format(const TmUnit *unit, const TmToken *name) {
  const TmSource *source = unit->outline->source;
  if (name[1].partner < 2) return NULL;
  const TmToken *last = name + name[1].partner, *first = last -= last->symbol == ',';
  while (first[-1].symbol == '.' || first[-1].symbol == TM_SYMBOL_SCOPE) first -= 2;
  if (unit->outline->language == TM_PYTHON)
    return first[-1].symbol == '=' && tm_token_is(source, first - 2, "memory_format") &&
                   first < last
               ? last
               : NULL;
  bool is_format = tm_token_is(source, last, "LEGACY_CONTIGUOUS_MEMORY_FORMAT") ||
                   (first < last && tm_token_is(source, last - 2, "MemoryFormat"));
  return is_format && tm_token_among(first - 1, "(,") ? last : NULL;
}

bool tm_is_numpy_call(const TmUnit *unit, const TmToken *name) {
  const TmSource *source = unit->outline->source;
  if (name[-1].symbol != '.' || !tm_token_in(source, name - 2, "np numpy jnp")) return false;
  const TmAlias *alias =
      tm_alias_at(unit->outline, tm_token_text(source, name - 2), name->span.start);
  return !alias || !tm_str_starts(tm_str(alias->target), "torch");
}

// Adds `import torch` before the import that brings in something of PyTorch's.
static bool import_torch(TmLint *lint, TmFix *fix, const TmNode *call) {
  TmOutline *outline = lint->unit->outline;
  bool is_script = outline->language != outline->source->language;
  if (is_script || tm_alias_at(outline, tm_str("torch"), call->span.start)) return is_script;
  // A module that has the name without importing it got it from a star import.
  if (tm_str_starts(tm_node_text(lint->unit, call + 1), "torch.")) return true;
  if (tm_unit_has_word(lint->unit, "torch") && !tm_unit_has_word(lint->unit, "import"))
    return false;
  TM_EACH(alias, outline->aliases) {
    if (!tm_str_starts(tm_str(alias->target), "torch") ||
        !tm_span_has(alias->scope, call->span.start) || !alias->statement->indent)
      continue;
    if (alias->statement->indent > 1 && alias->statement->span.start > call->span.start) continue;
    tm_edit_insert_line(tm_editor(lint, fix), alias->statement->span.start, "import torch");
    return true;
  }
  return false;
}

static const char *python_format(TmLint *lint, TmFix *fix, const TmNode *call,
                                 TmSpelling spelling) {
  const TmNode *object = tm_receiver(call);
  const char *object_name = object ? tm_python_name(&lint->analysis, lint->unit, object) : NULL;
  TmStr module = object_name && strcmp(object_name, "torch") == 0 && object->kind == TM_NAME
                     ? object->name
                     : tm_torch_module_name(lint->unit, call);
  if (!module.len && !import_torch(lint, fix, call))
    tm_withhold(fix, TM_FIX_NONE, "the name `torch` is not available here");
  // TorchScript knows only the main names.
  const char *name = spelling.format == TM_FORMAT_CONTIGUOUS &&
                             (lint->unit->outline->source->language == TM_CPP ||
                              tm_unit_has_word(lint->unit, "jit script script_method"))
                         ? contiguous.python
                         : spelling.python;
  return TM_TEXT(lint, "%.*s.%s", TM_FMT(module.len ? module : tm_str("torch")), name);
}

// The nulls that must come before the format in the unpacked form, which has four options.
static const char *cpp_format(TmLint *lint, const TmNode *call, TmCallee callee,
                              TmSpelling spelling) {
  static const char nulls[] = "c10::nullopt, c10::nullopt, c10::nullopt, c10::nullopt, ";
  size_t required = 1 + tm_str_in(callee.name, "full_like randint_like"),
         count = tm_argument_count(call);
  const TmNode *bound = tm_str_is(callee.name, "randint_like") ? tm_argument(call, required) : NULL;
  TmType type = bound ? tm_type(&lint->analysis, lint->unit, bound) : TM_TYPE_UNKNOWN;
  required += type == TM_TYPE_INTEGER || type == TM_TYPE_NUMBER;
  if (!callee.is_native || tm_str_is(callee.name, "clone") || count < required ||
      count >= required + 4)
    return spelling.cpp;
  bool has_options = count == required + 1 &&
                     tm_type(&lint->analysis, lint->unit, tm_last(call)) == TM_TYPE_OPTIONS;
  bool is_unpacked =
      count > required + 1 || (!has_options && lint->settings->release >= UNPACKED_NATIVE_OPTIONS);
  return is_unpacked
             ? TM_TEXT(lint, "%s%s", nulls + (count - required) * (sizeof nulls / 4), spelling.cpp)
             : spelling.cpp;
}

// Whether the #if arms that were not read hold only what cannot be or carry a format.
static bool other_arms_are_plain(const TmUnit *unit, const TmNode *call) {
  const TmSource *source = unit->outline->source;
  bool is_plain = true;
  TM_EACH(arm, unit->outline->tokens.dropped) {
    if (arm->end < call->span.start || arm->start > call->span.end + TM_LINE_REACH ||
        arm->start < call->span.start)
      continue;
    TmTokens tokens = tm_lex_cpp(source, *arm, NULL);
    is_plain &= arm->start > call->span.end
                    ? !tokens.unpaired
                    : !tokens.unpaired && !tm_str_hints(tm_source_text(source, *arm), "format");
    for (const TmToken *token = tokens.code + 1; token->kind && arm->start < call->span.end;
         token++) {
      TmStr word = tm_token_text(source, token);
      is_plain &= token->kind != TM_TOKEN_WORD || token[1].symbol == '.' ||
                  token[1].symbol == TM_SYMBOL_SCOPE ||
                  tm_str_in(word, "options dtype device scalar_type") ||
                  (word.at[0] == 'k' && token[-1].symbol == TM_SYMBOL_SCOPE);
    }
    tm_tokens_free(&tokens);
  }
  return is_plain;
}

// Hazards that lie in how the call is written, rather than in what it does.
static void judge_spelling(TmLint *lint, TmFix *fix, const TmNode *call) {
  const TmUnit *unit = lint->unit;
  if (tm_has_directive(unit, call->span) && !other_arms_are_plain(unit, call))
    tm_withhold(fix, TM_FIX_NONE,
                "its arguments depend on an #if whose other arms may give a format");
  const TmNode *string = tm_enclosing(call, TM_STRING), *last = tm_last(call);
  if (string && (tm_str_has(tm_node_text(unit, string), "=}") ||
                 tm_str_has(tm_node_text(unit, string), "= }") ||
                 tm_str_has(tm_node_text(unit, string), "=!") ||
                 tm_str_has(tm_node_text(unit, string), "=:")))
    tm_withhold(fix, TM_FIX_UNSAFE, "the f-string prints the call's own text");
  if (last->kind == TM_COMPREHENSION && last->span.end == call->span.end)
    tm_withhold(fix, TM_FIX_NONE, "its argument is a generator");
}

void tm_write_format(TmLint *lint, TmFix *fix, const TmNode *call, TmCallee callee,
                     TmFormatArgument argument, TmSpelling spelling) {
  TmEditor editor = tm_editor(lint, fix);
  bool is_python = tm_is_python(lint);
  judge_spelling(lint, fix, call);
  if (argument.node && argument.given != TM_MAYBE) {
    if (argument.given &&
        tm_syntactic_type(&lint->analysis, lint->unit, argument.node) != TM_TYPE_FORMAT)
      tm_withhold(fix, TM_FIX_NONE, "the format is set inside the options");
    tm_edit_replace(editor, argument.node->span,
                    is_python ? python_format(lint, fix, call, spelling) : spelling.cpp);
  } else if (is_python) {
    tm_edit_append_argument(editor, call, "memory_format",
                            python_format(lint, fix, call, spelling));
  } else {
    tm_edit_append_argument(editor, call, NULL, cpp_format(lint, call, callee, spelling));
  }
}

TmSiteFacts tm_facts_of_call(TmLint *lint, const TmNode *call) {
  return tm_site_facts(lint->layouts, call->name_span.start);
}

void tm_judge_tensor_kind(TmFix *fix, const TmSiteFacts *facts) {
  if (facts->is_strided) return;
  if (facts->is_near_sparse)
    tm_withhold(fix, TM_FIX_UNSAFE,
                "this code deals in sparse, mkldnn or quantized tensors, or chooses a layout, and "
                "there a format can throw or change the result");
  else
    tm_withhold(
        fix, TM_FIX_IF_STRIDED,
        "nothing here shows that the tensor is strided, and a format throws on a sparse one");
}

TmFinding *tm_report_missing_format(TmLint *lint, const TmNode *call, TmCallee callee) {
  TmFormatArgument argument = tm_format_argument(&lint->analysis, lint->unit, call, callee.name);
  if (argument.given == TM_YES) return NULL;
  TmSiteFacts facts = tm_facts_of_call(lint, call);
  TmSpelling spelling = lint->settings->spelling;
  TmFormat current = tm_default_spelling(lint->settings->release).format;
  TmFinding *finding =
      tm_report(lint, call->name_span, "`%.*s` %s no memory format, so it %s", TM_FMT(callee.name),
                argument.given ? "may have" : "has",
                current == TM_FORMAT_PRESERVE ? "keeps its input's strides"
                                              : "will keep its input's strides from PyTorch 1.5");
  finding->help = spelling.format == TM_FORMAT_PRESERVE ? "say that the strides are kept"
                                                        : "ask for a contiguous result";
  TmFix *fix = &finding->fix;
  if (argument.given)
    tm_withhold(fix, TM_FIX_UNSAFE,
                TM_TEXT(lint, "`%.*s` may already carry a format, and a second one throws",
                        TM_FMT(tm_node_text(lint->unit, argument.node))));
  if (spelling.format != current)
    tm_withhold(fix, TM_FIX_UNSAFE, "the chosen format is not the one that the call gets now");
  tm_judge_tensor_kind(fix, &facts);
  if (facts.bug && spelling.format == TM_FORMAT_PRESERVE)
    tm_withhold(
        fix, TM_FIX_NONE,
        facts.bug->kind == TM_BUG_UNDECIDED
            ? "the result is used as if contiguous and its source's layout is not known, so "
              "Preserve may not be meant: see undecided-layout"
            : "the result is used as if contiguous, and Preserve would make that look "
              "deliberate: see layout-mismatch");
  if (facts.bug && facts.bug->claim.source_is_misread)
    tm_withhold(fix, TM_FIX_NONE, "a format alone would hide a layout bug: see layout-mismatch");
  tm_write_format(lint, fix, call, callee, argument, spelling);
  return finding;
}

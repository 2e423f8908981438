// Calls of ATen's functions, methods and macros, and subscripts of tensors.
#include "porter/porter.h"

typedef struct {
  TmPlaceInPort at;
  const TmToken *name, *open, *close;
  const char *key;             // as in the spellings, without its parameters
  const TmReference *function; // or NULL
  TmPhrase object;             // of a method
  TmSpan span;
  size_t count; // of its arguments, the object among them
} Call;

static TmPhrase phrase_before(TmPlaceInPort at, const TmToken *token) {
  TmPhrase phrase = tm_phrase_ending_at(at.unit, token - 1);
  if (at.unit->kind == TM_UNIT_MACRO && phrase.first < at.unit->body) phrase.first = at.unit->body;
  return phrase;
}

// As an argument, it needs no parentheses. Comments before the dot stay with it.
static const char *object_text(TmPlaceInPort at, TmPhrase object) {
  TmSpan span = tm_phrase_span(object), gap = {span.end, object.end->span.start};
  if (object.end->symbol == TM_SYMBOL_ARROW) return TM_SAY(at, "*%s", tm_ported_text(at, span));
  if (tm_str_has(tm_source_text(at.file->source, gap), "/"))
    span.end = gap.end;
  else if (object.first->symbol == '(' && tm_token_skip(object.first) == object.end &&
           at.unit->kind != TM_UNIT_MACRO && tm_item_count(at.unit, object.first) == 1)
    span = (TmSpan){span.start + 1, span.end - 1};
  return tm_ported_text(at, span);
}

static const char *parameter_list(const Call *call, const char *object, bool by_name) {
  const char *list = call->object.first ? object : "";
  for (size_t i = 0; i < call->count - (call->object.first != NULL); i++) {
    const char *name = by_name ? tm_parameter_name(call->function, i) : "_";
    if (!name) return "?";
    bool is_list =
        strcmp(name, "dim") == 0 && tm_str_has(tm_parameter_type(call->function, i), "ArrayRef");
    list = TM_SAY(call->at, "%s%s%s%s", list, *list ? ", " : "", name, is_list ? "[]" : "");
  }
  return list;
}

static const char *row_for(const Call *call) {
  TmPorter *porter = call->at.porter;
  const char *lists[3], *row = NULL;
  size_t count = 0;
  if (call->function && call->function->is_on_variable)
    lists[count++] = parameter_list(call, "variable", true);
  if (call->function) lists[count++] = parameter_list(call, "self", true);
  if (!tm_token_is(call->at.file->source, call->close - 1, "__VA_ARGS__"))
    lists[count++] = parameter_list(call, "_", false);
  for (size_t i = 0; i < count && !row; i++)
    row = tm_stable_spelling(porter->arena, porter->spellings, "calls",
                             TM_SAY(call->at, "%s(%s)", call->key, lists[i]));
  if (!row && call->name + 1 != call->open)
    row = tm_stable_spelling(porter->arena, porter->spellings, "calls",
                             TM_SAY(call->at, "%s<>", call->key));
  return row ? row : tm_stable_spelling(porter->arena, porter->spellings, "calls", call->key);
}

static void apply(const Call *call, const char *template) {
  TmPlaceInPort at = call->at;
  if (*template == '.') {
    tm_respell(at, call->name->span, template + 1);
    return;
  }
  const char *object = call->object.first ? object_text(at, call->object) : NULL;
  TmArguments arguments = {{object}, .types = ""};
  if (call->name + 1 != call->open)
    arguments.types = tm_ported_text(at, tm_phrase_span((TmPhrase){call->name + 1, call->open}));
  size_t count = object != NULL;
  TM_EACH_ITEM(item, at.unit, call->open)
    if (count < TM_COUNT(arguments.numbered))
      arguments.numbered[count++] = tm_ported_text(at, tm_phrase_span(item));
  const char *comma = call->open + 1 == call->close                                   ? ""
                      : strchr("\r\n\\", at.file->source->text[call->open->span.end]) ? ","
                                                                                      : ", ";
  arguments.all = object ? TM_SAY(at, "%s%s", object, comma) : "";
  TmSpan span = call->span;
  // Where the arguments stay in their order, they keep their own edits.
  const char *all = strstr(template, "$*");
  if (all && strcmp(all, "$*)") == 0) {
    template = TM_SAY(at, "%.*s$*", (int)(all - template), template);
    span.end = call->open->span.end;
  } else {
    arguments.all =
        TM_SAY(at, "%s%s", arguments.all,
               tm_ported_text(at, (TmSpan){call->open->span.end, call->close->span.start}));
  }
  const char *text = tm_fill_template(at.porter->arena, template, &arguments);
  if (text) tm_respell(at, span, text);
}

static bool respell_whole(const Call *call, const char *section) {
  TmPorter *porter = call->at.porter;
  const char *text =
      tm_respelled(porter->arena, porter->spellings, section, tm_ported_text(call->at, call->span));
  if (text) tm_respell(call->at, call->span, text);
  return text;
}

// Each expansion of a macro, and each instance of a template, may call another overload.
static bool add_wrappers(const Call *call) {
  bool ok = call->function;
  for (const TmReference *each = call->function; ok && each;
       each = tm_next_reference(call->at, each))
    if (strcmp(each->name, call->function->name) == 0)
      ok = tm_is_torch_scope(each->scope) &&
           tm_add_wrapper(call->at.porter, each, call->object.first, call->count);
  return ok;
}

// The header takes a number for 2, so any other exponent must be known to be a tensor.
static bool is_inexact_power(const Call *call) {
  size_t count = tm_item_count(call->at.unit, call->open);
  if (!count || !tm_str_in(tm_str(call->key), "pow pow_") ||
      tm_str_in(tm_phrase_text(call->at.unit, tm_item(call->at.unit, call->open, count - 1)),
                "2 2. 2.0 2.f 2.0f"))
    return false;
  for (const TmReference *each = call->function; each; each = tm_next_reference(call->at, each))
    if (tm_parameter_name(each, count - 1) &&
        tm_str_has(tm_parameter_type(each, count - 1), "Scalar"))
      return true;
  return !call->function;
}

static void port_operator(const Call *call) {
  if (tm_has_part(tm_str(call->key)) ? !is_inexact_power(call) : add_wrappers(call))
    apply(call, TM_SAY(call->at, "aten::%s$T($*)", call->key));
  else
    tm_leave_unported(call->at, call->name, call->key);
}

static void port_method(Call *call) {
  TmPlaceInPort at = call->at;
  TmStr name = tm_word_at(at, call->name);
  const char *same = tm_spellings_section(at.porter->spellings, "same")->text;
  call->key = tm_copy(at.porter->arena, name);
  const TmToken *around = tm_call_around(at.unit, call->object.first);
  if (tm_str_is(name, "type") && around && tm_str_has(tm_word_at(at, around), "DISPATCH") &&
      tm_token_among(call->close + 1, ",)") &&
      !(call->function && strcmp(call->function->scope, "at::Tensor") != 0)) {
    apply(call, ".scalar_type");
    return;
  }
  if (!call->function) {
    if (!respell_whole(call, "untyped") && !at.file->is_compiled[call->name->span.start] &&
        !tm_str_has_word(tm_str(same), name) &&
        (tm_str_is(name, "impl") || tm_is_operator_name(at.porter, name)))
      tm_leave_unported(at, call->name, call->key);
    return;
  }
  if (!tm_is_torch_scope(call->function->scope)) return;
  TmStr owner = tm_str_last_part(tm_str(call->function->scope), ":");
  if (tm_str_is(owner, "Library") && tm_str_in(name, "def impl"))
    tm_port_registration(at, call->name);
  bool of_tensor = tm_str_in(owner, "Tensor TensorBase");
  if (!of_tensor) call->key = TM_SAY(at, "%.*s::%s", TM_FMT(owner), call->key);
  // The stable `is_contiguous` takes no format.
  if (of_tensor && tm_str_has_word(tm_str(same), name) &&
      !(tm_str_is(name, "is_contiguous") && call->count > 1))
    return;
  const char *row = row_for(call);
  if (row)
    apply(call, row);
  else if (of_tensor)
    port_operator(call);
  respell_whole(call, "shorter");
}

// In ATen these are statements that `else` can follow.
static void brace_check(const Call *call) {
  const TmToken *end = call->close + 1;
  if (end->symbol != ';' || !tm_token_is(call->at.file->source, end + 1, "else")) return;
  TmSpan statement = {call->span.start, end->span.end};
  tm_respell(call->at, statement, TM_SAY(call->at, "{ %s }", tm_ported_text(call->at, statement)));
}

// ATen adds overloads to `std`, without which the call still compiles, in float.
static bool is_half_math(const Call *call) {
  for (const TmReference *each = call->function; each; each = tm_next_reference(call->at, each))
    if (strcmp(each->scope, "std") == 0 &&
        tm_str_in(tm_str(each->result), "c10::Half c10::BFloat16") && tm_parameter_name(each, 0) &&
        *tm_parameter_name(each, 0) != '_')
      return true;
  return false;
}

static void port_function(Call *call) {
  TmPlaceInPort at = call->at;
  TmPorter *porter = at.porter;
  if (is_half_math(call))
    tm_refuse(at, call->name, "this is ATen's overload, which rounds its result to 16 bits",
              "call it on a `float`, and cast the result");
  TmTorchName name = tm_torch_name(at, call->name);
  if (!name.key || strcmp(name.key, "RegisterOperators") == 0 || tm_port_dispatch(at, call->name))
    return;
  call->key = name.key;
  call->span.start = name.span.start;
  if (call->function && !*call->function->result) call->function = NULL; // a type
  bool is_macro = tm_str_is_capitals(tm_str(name.key));
  const char *row = row_for(call);
  bool is_renamed = tm_stable_spelling(porter->arena, porter->spellings, "names", name.key);
  if (row)
    apply(call, row);
  else if (!is_macro && !is_renamed)
    port_operator(call);
  else if (tm_stable_spelling(porter->arena, porter->spellings, "advice", name.key))
    tm_leave_unported(at, call->name, name.key);
  if (!is_macro) respell_whole(call, "shorter");
  if (tm_str_hints(tm_str(name.key), "check assert error") && is_macro) brace_check(call);
}

// A message may print what the stable headers cannot.
static void note_printed(const Call *call) {
  const TmToken *first = call->object.first;
  if (call->count > 1) return;
  bool follows_shift = first[-1].symbol == '<' && first[-2].symbol == '<';
  const TmToken *around = tm_call_around(call->at.unit, first);
  if (!follows_shift && !(first[-1].symbol == ',' && tm_token_among(call->close + 1, ",)") &&
                          around && tm_str_is_capitals(tm_word_at(call->at, around))))
    return;
  if (tm_token_in(call->at.file->source, call->name, "sizes strides"))
    tm_want_part(call->at.porter, "printed_lists");
  if (tm_token_is(call->at.file->source, call->name, "device"))
    tm_want_part(call->at.porter, "printed_devices");
}

void tm_port_call(TmPlaceInPort at, const TmToken *close) {
  const TmToken *open = close + close->partner, *name = tm_word_before(open);
  if (!name || (at.unit->kind == TM_UNIT_MACRO && name < at.unit->body)) return;
  Call call = {at,
               name,
               open,
               close,
               .function = tm_reference_at(at, name),
               .span = {name->span.start, close->span.end},
               .count = tm_item_count(at.unit, open)};
  const TmToken *joint = tm_member_operator(at.unit, name);
  if (!joint) {
    port_function(&call);
    return;
  }
  call.object = phrase_before(at, joint);
  if (call.object.first >= joint) return;
  call.span.start = call.object.first->span.start;
  call.count++;
  note_printed(&call);
  port_method(&call);
}

void tm_port_subscript(TmPlaceInPort at, const TmToken *close) {
  const TmToken *open = close + close->partner;
  const TmReference *function = tm_reference_at(at, open);
  if (!function) function = tm_reference_at(at, close);
  if (!function || strcmp(function->scope, "at::Tensor") != 0) return;
  TmPhrase object = phrase_before(at, open);
  tm_respell(at, (TmSpan){object.first->span.start, open->span.end},
             TM_SAY(at, "torch::stable::select(%s, 0, ", object_text(at, object)));
  if (!tm_str_has(tm_parameter_type(function, 0), "Tensor")) {
    tm_respell(at, close->span, ")");
    return;
  }
  TmSpan index = {open->span.end, close->span.end};
  tm_respell(at, index,
             TM_SAY(at, "aten::position(%s))",
                    tm_ported_text(at, (TmSpan){index.start, close->span.start})));
}

void tm_port_assignment(TmPlaceInPort at, const TmToken *equals, const TmToken *end) {
  TmPhrase target = phrase_before(at, equals);
  TmSpan value = {equals->span.end, end[-1].span.end};
  tm_respell(at, (TmSpan){target.first->span.start, value.end},
             TM_SAY(at, "aten::assign(%s,%s)", tm_ported_text(at, tm_phrase_span(target)),
                    tm_ported_text(at, value)));
}

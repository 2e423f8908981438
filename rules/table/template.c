// An entry's `write`: new Python code, made from the arguments of the old call.
#include "rules/table/match.h"

typedef struct {
  TmParameter parameter;
  const TmNode *first, *last; // the arguments that it takes; NULL if the call gives none
  const char *mapped;         // its code under `values`, or NULL
  int uses;
} Slot;

typedef struct {
  TmLint *lint;
  const TmMatch *match;
  const TmNode *call;
  const TmNode *kept; // the target that takes the kept item, or the index or member that picks it
  Slot slots[TM_MOST_PARAMETERS];
  size_t count;
} Binding;

static const TmSource *source_of(const Binding *b) { return b->lint->unit->outline->source; }

static Slot *slot_named(Binding *b, TmStr name) {
  for (size_t i = 0; i < b->count; i++)
    if (tm_str_equal(b->slots[i].parameter.name, name)) return &b->slots[i];
  return NULL;
}

static TmStr text_of(const Binding *b, const Slot *slot) {
  return slot->first
             ? tm_source_text(source_of(b), (TmSpan){slot->first->span.start, slot->last->span.end})
             : slot->parameter.fallback;
}

static bool bind_arguments(Binding *b) {
  size_t position = 0;
  TM_EACH_ARGUMENT(argument, b->call) {
    bool is_keyword = argument->kind == TM_KEYWORD;
    Slot *slot = is_keyword            ? slot_named(b, argument->name)
                 : position < b->count ? &b->slots[position]
                                       : NULL;
    if (!slot || argument->kind == TM_SPLAT || argument->kind == TM_COMPREHENSION ||
        (is_keyword && (slot->first || slot->parameter.is_variadic || !tm_first(argument))))
      return false;
    slot->last = argument + is_keyword;
    if (!slot->first) slot->first = slot->last;
    position += !is_keyword && !slot->parameter.is_variadic;
  }
  for (size_t i = 0; i < b->count; i++)
    if (b->slots[i].parameter.is_required && !b->slots[i].first) return false;
  return true;
}

static bool has_values(Binding *b, const TmYaml *values) {
  TM_EACH_YAML(allowed, values) {
    Slot *slot = slot_named(b, tm_str(allowed->key));
    TmStr given = text_of(b, slot);
    TM_EACH_YAML(value, allowed)
      if (tm_str_is(given, value->key)) slot->mapped = value->text;
    if (allowed->kind == TM_YAML_MAP ? !slot->mapped : !tm_str_is(given, allowed->text))
      return false;
  }
  return true;
}

// `call[0]`, `call.field` or `x, _ = call`.
static const TmNode *kept_item(const TmNode *call, const char *keeps) {
  char *field;
  int64_t wanted = strtol(keeps, &field, 10), index = 0;
  const TmNode *user = call->parent, *kept = NULL;
  if (user + 1 == call)
    return (user->kind == TM_MEMBER && tm_str_in(user->name, field)) ||
                   (user->kind == TM_INDEX && tm_child_count(user) == 2 &&
                    tm_integer(tm_last(user), &index) && index == wanted)
               ? user
               : NULL;
  if (user->kind != TM_ASSIGN || !tm_str_is(user->name, "=") || user[1].kind != TM_LIST ||
      user->parent->kind != TM_STATEMENT)
    return NULL;
  TM_EACH_CHILD(target, user + 1) {
    if (index++ == wanted && target->kind != TM_SPLAT)
      kept = target;
    else if (target->kind != TM_NAME || !tm_str_is(target->name, "_"))
      return NULL;
  }
  return kept;
}

static bool bind(Binding *b, TmLint *lint, const TmMatch *match) {
  const TmEntry *entry = match->pattern->entry;
  *b = (Binding){.lint = lint, .match = match, .call = tm_call_at(lint->unit, match->name.end - 1)};
  TmParameter parameter;
  for (TmStr rest = tm_str(entry->parameters ? entry->parameters : "");
       tm_next_parameter(&rest, &parameter);)
    b->slots[b->count++].parameter = parameter;
  return b->call && tm_argument_count(b->call) == tm_item_count(lint->unit, match->open) &&
         bind_arguments(b) && (!entry->values || has_values(b, entry->values)) &&
         (!entry->keeps || (b->kept = kept_item(b->call, entry->keeps)));
}

bool tm_template_fits(TmLint *lint, const TmMatch *match) {
  Binding binding;
  return bind(&binding, lint, match);
}

static bool may_have_effect(const Slot *slot) {
  for (const TmNode *node = slot->first; node && node < tm_after(slot->last); node++)
    if (node->kind == TM_CALL || node->kind == TM_ASSIGN || node->flags & TM_YIELD) return true;
  return false;
}

// Whether it matters which of two arguments is computed first.
static bool affects(const Slot *slot, const Slot *other) {
  return may_have_effect(slot) && other->first->kind != TM_LITERAL;
}

// Whether the argument can stand before a dot or an operator, outside the call's parentheses.
static bool is_operand(const Binding *b, const TmNode *node, bool is_object) {
  const TmToken *token = tm_unit_token(b->lint->unit, node->span.start);
  bool is_whole = token->partner > 0 && token[token->partner].span.end == node->span.end;
  for (const TmToken *next;
       (next = tm_token_skip(token))->kind && next->span.start < node->span.end; token = next)
    if (strcspn(source_of(b)->text + next[-1].span.end, "\r\n") <
        next->span.start - next[-1].span.end)
      return false;
  return is_whole || node->kind == TM_NAME || node->kind == TM_MEMBER || node->kind == TM_CALL ||
         node->kind == TM_INDEX || (node->kind == TM_LITERAL && !is_object);
}

static void write_code(Binding *b, TmStr code, char **out, TmFix *fix);

// Returns where the template goes on.
static const char *write_slot(Binding *b, Slot *slot, const char *after, char **out, TmFix *fix) {
  TmStr before = tm_buffer_str(*out);
  if (slot->mapped || !slot->first) {
    TmStr code = slot->mapped ? tm_str(slot->mapped) : slot->parameter.fallback;
    write_code(b, code, out, fix);
    if (code.len || !tm_str_ends(before, "=")) return after;
    // A keyword without a value is left out, with a comma.
    for (before.len--; before.len && tm_is_word_byte(before.at[before.len - 1]);) before.len--;
    bool is_first = !tm_str_ends(before, ", ");
    arrsetlen(*out, before.len - (is_first ? 0 : 2));
    return is_first ? after + strspn(after, ", ") : after;
  }
  bool is_item =
      *after && strchr(",)]", *after) &&
      (tm_str_ends(before, ", ") || (before.len && strchr("([=", before.at[before.len - 1])));
  bool is_plain =
      is_item ? slot->first->kind != TM_ASSIGN : is_operand(b, slot->first, *after == '.');
  tm_appendf(out, is_plain ? "%.*s" : "(%.*s)", TM_FMT(text_of(b, slot)));
  slot->uses++;
  for (const Slot *other = b->slots; other < b->slots + b->count; other++)
    if (other->uses && other->first > slot->first && (affects(slot, other) || affects(other, slot)))
      tm_withhold(fix, TM_FIX_UNSAFE, "the arguments would be computed in another order");
  return after;
}

// Dotted names are spelled through the file's imports.
static void write_code(Binding *b, TmStr code, char **out, TmFix *fix) {
  for (const char *at = code.at, *end = at + code.len; at < end;) {
    // Defaults and values hold no arguments, or they could hold themselves.
    bool is_slot = *at == '$' && code.at == b->match->pattern->entry->written;
    TmStr part = tm_leading_word(at + is_slot);
    Slot *slot = is_slot ? slot_named(b, part) : NULL;
    if (slot) {
      part.len = write_slot(b, slot, part.at + part.len, out, fix) - part.at;
    } else if (part.len && part.at[part.len] == '.' && *at > '9' &&
               (at == code.at || at[-1] != '.')) {
      while (part.at[part.len] == '.' && tm_is_word_byte(part.at[part.len + 1]))
        part.len += 1 + tm_leading_word(part.at + part.len + 1).len;
      tm_append(out, tm_str(tm_python_spelling(
                         b->lint, b->match, tm_copy(&b->lint->report->arena, part), false, fix)));
    } else {
      const char *quote = *at == '"' || *at == '\'' ? memchr(at + 1, *at, end - at - 1) : NULL;
      part = (TmStr){at, quote ? (size_t)(quote + 1 - at) : part.len ? part.len : 1};
      if (tm_str_in(part, "bool bytes complex float int object str") &&
          (at == code.at || at[-1] != '.'))
        tm_check_builtin(b->lint, b->match, part, fix);
      tm_append(out, part);
    }
    at = part.at + part.len;
  }
}

static bool has_operator(const char *code) {
  for (int depth = 0; *code; code++) {
    depth += !!strchr("([{", *code) - !!strchr(")]}", *code);
    if (!depth && !tm_is_word_byte(*code) && !strchr("$.)]}", *code)) return true;
  }
  return false;
}

static const char *new_code(Binding *b, TmFix *fix) {
  const char *written = b->match->pattern->entry->written;
  char *out = NULL;
  write_code(b, tm_str(written), &out, fix);
  const char *code =
      TM_TEXT(b->lint, has_operator(written) ? "(%.*s)" : "%.*s", TM_FMT(tm_buffer_str(out)));
  arrfree(out);
  return code;
}

const char *tm_symbol_code(TmLint *lint, const TmMatch *match, TmFix *fix) {
  return new_code(&(Binding){.lint = lint, .match = match}, fix);
}

static bool loses_comment(const Binding *b, TmEditor editor, TmSpan span) {
  TM_EACH_ARGUMENT(argument, b->call) {
    if (*tm_comments_within(editor, (TmSpan){span.start, argument->span.start}, span.start))
      return true;
    span.start = argument->span.end;
  }
  return *tm_comments_within(editor, span, span.start);
}

void tm_write_template(TmLint *lint, const TmMatch *match, TmFix *fix) {
  TmEditor editor = tm_editor(lint, fix);
  TmSpan span = tm_phrase_span(match->name);
  Binding b;
  if (!match->open || !bind(&b, lint, match)) {
    tm_edit_replace(editor, span, tm_symbol_code(lint, match, fix));
    return;
  }
  span.end = match->open[match->open->partner].span.end;
  tm_edit_replace(editor, span, new_code(&b, fix));
  if (b.kept == b.call->parent)
    tm_edit_replace(editor, (TmSpan){b.call->span.end, tm_bare_span(lint->unit, b.kept).end}, "");
  else if (b.kept)
    tm_edit_replace(editor, b.kept->parent->span,
                    tm_copy(editor.arena, tm_node_text(lint->unit, b.kept)));
  for (size_t i = 0; i < b.count; i++)
    if (b.slots[i].uses != 1 && may_have_effect(&b.slots[i]))
      tm_withhold(fix, TM_FIX_UNSAFE,
                  "an argument that may have an effect would not be computed just once");
  if (loses_comment(&b, editor, span))
    tm_withhold(fix, TM_FIX_NONE, "a comment lies between the arguments");
}

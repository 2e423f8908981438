#include "analyzer/syntax/phrase.h"

// Searches give up here, so that a huge function costs no more per question than a large one.
enum { LONGEST_CALL = 1024, FARTHEST_BINDING = 8192 };

static const char operator_words[] = "return else do throw co_return and or not in is if while "
                                     "assert yield await new delete case sizeof";

static bool is_python(const TmUnit *unit) { return unit->outline->language == TM_PYTHON; }

static bool is_name(const TmUnit *unit, const TmToken *token) {
  return token->kind == TM_TOKEN_WORD && !tm_token_in(unit->outline->source, token, operator_words);
}

const TmToken *tm_call_parenthesis(const TmUnit *unit, const TmToken *name) {
  const TmToken *last =
      name[1].symbol == '<' && !is_python(unit) ? tm_closing_angle(name + 1) : name;
  return last && last[1].symbol == '(' && last[1].partner && !last[1].indent ? last + 1 : NULL;
}

static const TmToken *name_before(const TmToken *open) {
  const TmToken *angle = open[-1].symbol == '>' ? tm_opening_angle(open - 1) : open;
  return angle && !open->indent && angle[-1].kind == TM_TOKEN_WORD ? angle - 1 : NULL;
}

const TmToken *tm_phrase_callee(TmPhrase phrase) {
  if (phrase.first == phrase.end || phrase.end[-1].symbol != ')' || !phrase.end[-1].partner)
    return NULL;
  const TmToken *name = name_before(phrase.end - 1 + phrase.end[-1].partner);
  return name && name >= phrase.first ? name : NULL;
}

const TmToken *tm_call_around(const TmUnit *unit, const TmToken *token) {
  for (int step = 0; step < LONGEST_CALL && token > unit->first && !token->indent; step++) {
    token--;
    if (token->symbol == ';') break;
    if (token->partner > 0) return token->symbol == '(' ? name_before(token) : NULL;
    token += token->partner;
  }
  return NULL;
}

const TmToken *tm_member_operator(const TmUnit *unit, const TmToken *name) {
  const TmToken *before = name - 1;
  before -= !is_python(unit) && tm_token_is(unit->outline->source, before, "template");
  return before->symbol == '.' || before->symbol == TM_SYMBOL_ARROW ? before : NULL;
}

TmPhrase tm_phrase_ending_at(const TmUnit *unit, const TmToken *last) {
  const TmToken *first = last;
  for (int step = 0; step < LONGEST_CALL && first > unit->first; step++) {
    if (first->partner < 0) {
      first += first->partner;
      const TmToken *name = name_before(first);
      bool follows_call =
          !first->indent && first[-1].partner < 0 && first[-1].symbol != '}' &&
          !tm_token_in(unit->outline->source, first + first[-1].partner - 2, "if for while");
      if (!follows_call && !(name && is_name(unit, name))) break;
      first = follows_call ? first - 1 : name;
      continue;
    }
    const TmToken *joint =
        first[-1].symbol == TM_SYMBOL_SCOPE ? first - 1 : tm_member_operator(unit, first);
    if (!joint || joint == unit->first) break;
    const TmToken *owner = joint[-1].symbol == '>' ? name_before(joint) : joint - 1;
    if (!owner || (owner->partner >= 0 && !is_name(unit, owner)))
      return (TmPhrase){joint, last + 1};
    first = owner;
  }
  return (TmPhrase){first, last + 1};
}

TmPhrase tm_object_of(const TmUnit *unit, const TmToken *name) {
  const TmToken *joint = tm_member_operator(unit, name);
  return joint && joint > unit->first ? tm_phrase_ending_at(unit, joint - 1) : (TmPhrase){0};
}

bool tm_is_declarator(const TmUnit *unit, const TmToken *name) {
  if (is_python(unit)) return tm_token_in(unit->outline->source, name - 1, "def class");
  const TmToken *start = tm_phrase_ending_at(unit, name).first, *open = name + 1;
  if (unit->kind == TM_UNIT_MACRO && start <= unit->body) return start < unit->body;
  if (open == unit->parameters) return true;
  if (start[-1].kind == TM_TOKEN_WORD) return is_name(unit, start - 1);
  if (!tm_token_among(start - 1, "&*>")) return false;
  // After an operator, only a parameter list has two words in a row.
  for (const TmToken *token = open + 1; token + 1 < open + open->partner;
       token = tm_token_skip(token))
    if (token->kind == TM_TOKEN_WORD && token[1].kind == TM_TOKEN_WORD) return true;
  return unit->kind == TM_UNIT_STATEMENTS &&
         !tm_str_has(tm_phrase_text(unit, (TmPhrase){unit->first, start}), "=");
}

TmUnit *tm_fragment_of(const TmUnit *unit, TmPhrase phrase) {
  TmUnit *fragment = tm_arena_copy(&unit->outline->arena, unit, sizeof *fragment);
  fragment->kind = TM_UNIT_FRAGMENT;
  fragment->parameters = fragment->initializers = NULL;
  fragment->first = fragment->body = phrase.first;
  fragment->end = phrase.end;
  fragment->model = NULL;
  return fragment;
}

static int compare_calls(const void *left, const void *right) {
  uint32_t a = (*(const TmNode *const *)left)->name_span.start,
           b = (*(const TmNode *const *)right)->name_span.start;
  return (a > b) - (a < b);
}

typedef struct {
  size_t count;
  const TmNode *nodes[];
} Calls;

// Those with a name, by its place.
static const Calls *calls_of(const TmUnit *unit, const TmNode *root) {
  TmAnswer *answer = tm_memo(unit->outline->memo, __func__, root, (TmStr){0});
  if (answer->found) return answer->found;
  Calls *calls =
      tm_arena_alloc(&unit->outline->arena, sizeof *calls + root->size * sizeof *calls->nodes);
  TM_EACH_NODE(node, root)
    if (node->kind == TM_CALL && node->name.len) calls->nodes[calls->count++] = node;
  qsort(calls->nodes, calls->count, sizeof *calls->nodes, compare_calls);
  return answer->found = calls;
}

const TmNode *tm_call_at(TmUnit *unit, const TmToken *name) {
  const TmNode *root = tm_model(unit)->root, *key = &(TmNode){.name_span = name->span};
  if (!root) return NULL;
  const Calls *calls = calls_of(unit, root);
  const TmNode *const *found = bsearch(&key, calls->nodes, calls->count, sizeof key, compare_calls);
  return found ? *found : NULL;
}

TmSpan tm_bare_span(const TmUnit *unit, const TmNode *node) {
  TmSpan span = node->span;
  for (const TmToken *open = tm_unit_token(unit, span.start);
       open->symbol == '(' && open->partner > 1 && open[open->partner].span.end == span.end; open++)
    span = tm_phrase_span((TmPhrase){open + 1, open + open->partner});
  return span;
}

// Passes over brackets, and over the commas of template arguments and of a lambda's parameters.
static const TmToken *skip_part(const TmUnit *unit, const TmToken *token, const TmToken *end,
                                bool in_type) {
  if (is_python(unit) && tm_token_is(unit->outline->source, token, "lambda"))
    while (token + 1 < end && token->symbol != ':') token = tm_token_skip(token);
  const TmToken *close = token->symbol == '<' && !is_python(unit) ? tm_closing_angle(token) : NULL;
  bool is_template =
      close && close < end &&
      (in_type || tm_token_among(close + 1, "({") || close[1].symbol == TM_SYMBOL_SCOPE);
  return is_template ? close + 1 : token < end ? tm_token_skip(token) : end;
}

bool tm_next_item(const TmUnit *unit, const TmToken *open, TmPhrase *item) {
  const TmToken *close = open->symbol == '<' ? tm_closing_angle(open) : open + open->partner,
                *first = (item->end ? item->end : open) + 1, *end = first;
  if (!close || first >= close) return false;
  while (end < close && end->symbol != ',') end = skip_part(unit, end, close, open->symbol == '<');
  *item = (TmPhrase){first, end};
  return true;
}

TmPhrase tm_item(const TmUnit *unit, const TmToken *open, size_t position) {
  TM_EACH_ITEM(item, unit, open) {
    if (!position--) return item;
  }
  return (TmPhrase){0};
}

size_t tm_item_count(const TmUnit *unit, const TmToken *open) {
  size_t count = 0;
  TM_EACH_ITEM(item, unit, open) {
    count++;
  }
  return count;
}

TmPhrase tm_keyword_item(const TmUnit *unit, const TmToken *open, const char *keyword) {
  TM_EACH_ITEM(item, unit, open) {
    if (tm_is_keyword_item(item) && tm_token_is(unit->outline->source, item.first, keyword))
      return (TmPhrase){item.first + 2, item.end};
  }
  return (TmPhrase){0};
}

// The type that stands before `name`, if that is a declaration.
static TmPhrase type_before(const TmUnit *unit, const TmToken *name) {
  const TmToken *first = name - 1;
  while (tm_token_among(first, "&*") || tm_token_is(unit->outline->source, first, "const")) first--;
  if (first->symbol == '>') first = name_before(first + 1);
  if (!first || !is_name(unit, first)) return (TmPhrase){0};
  while (first[-1].symbol == TM_SYMBOL_SCOPE && first[-2].kind == TM_TOKEN_WORD) first -= 2;
  bool starts = first[-1].kind != TM_TOKEN_PUNCTUATION || tm_token_among(first - 1, ";{}(,:");
  return starts && tm_token_among(name + 1, "=;,({[:)") ? (TmPhrase){first, name} : (TmPhrase){0};
}

static TmPhrase value_after(const TmUnit *unit, const TmToken *name) {
  if (name[1].symbol != '=') return (TmPhrase){0};
  const TmToken *end = name + 2;
  while (end < unit->end && !end->indent && end->symbol != ';' && end->partner >= 0)
    end = tm_token_skip(end);
  return (TmPhrase){name + 2, end};
}

// Whether the name is declared with no type right before it: in `auto [a, b]`, in a lambda's
// `[a = b]`, after `decltype(...)`, or as the `b` of `T a, b;`.
static bool is_declared_apart(const TmUnit *unit, const TmToken *name) {
  const TmToken *before = name - 1, *end = name;
  while (tm_token_among(before, "&*")) before--;
  if (before->symbol == ')')
    return tm_token_is(unit->outline->source, before + before->partner - 1, "decltype");
  if (!tm_token_among(before, "[,") || !tm_token_among(name + 1, ",;=({[]")) return false;
  for (int step = 0; step < LONGEST_CALL && end->kind && end->symbol != ';' && end->partner >= 0;
       step++)
    end = tm_token_skip(end);
  if (end->symbol != ']') return end->symbol == ';' || name[1].symbol == '=';
  const TmToken *open = end + end->partner;
  return tm_token_among(name + 1, "=({") || open[-1].symbol == '&' ||
         tm_token_in(unit->outline->source, open - 1, "auto const");
}

static TmBinding cpp_binding(const TmUnit *unit, const TmToken *use) {
  for (const TmToken *token = use - 1; token > unit->first && use - token < FARTHEST_BINDING;
       token--) {
    if (token->symbol == '}') {
      token += token->partner;
      // What the head of that block declares has ended too.
      if (token[-1].symbol == ')' && token[-1].partner) token += token[-1].partner - 1;
    }
    if (token->kind != TM_TOKEN_WORD || !tm_same_word(unit, token, use)) continue;
    TmPhrase type = type_before(unit, token);
    if (!type.first) {
      if (is_declared_apart(unit, token)) break;
      continue;
    }
    // What a loop or a lambda declares in its parentheses may be out of scope.
    if (token > unit->body && tm_token_among(token + 1, ",:)")) break;
    return (TmBinding){token, type, token > unit->body ? value_after(unit, token) : (TmPhrase){0}};
  }
  return (TmBinding){0};
}

static TmBinding python_binding(const TmUnit *unit, const TmToken *use) {
  const TmSource *source = unit->outline->source;
  const TmToken *token = use;
  while (!token->indent && token > unit->first) token--;
  for (uint16_t indent = token->indent; token-- > unit->first && use - token < FARTHEST_BINDING;) {
    if (!token->indent) continue;
    bool is_outer = token->indent <= indent;
    if (is_outer && token->indent < indent && tm_token_in(source, token, "def class")) break;
    if (is_outer) indent = token->indent;
    if (token[1].symbol == '=' && tm_same_word(unit, token, use))
      return is_outer ? (TmBinding){token, {0}, value_after(unit, token)} : (TmBinding){0};
  }
  return (TmBinding){0};
}

TmBinding tm_binding_of(const TmUnit *unit, const TmToken *use) {
  return (is_python(unit) ? python_binding : cpp_binding)(unit, use);
}

TmBinding tm_member_binding_of(const TmUnit *unit, const TmToken *use) {
  TM_EACH(other, unit->outline->units) {
    if (other->kind != TM_UNIT_STATEMENTS || !unit->owner.len ||
        !tm_str_equal(other->owner, unit->owner))
      continue;
    for (const TmToken *token = other->first + 1; token < other->end; token = tm_token_skip(token))
      if (tm_same_word(unit, token, use) && type_before(other, token).first)
        return (TmBinding){token, type_before(other, token), {0}};
  }
  return (TmBinding){0};
}

#include "analyzer/focus.h"

#include "analyzer/tensor_api.h"
#include "analyzer/words.h"

enum { SHORTEST_UNIT = 60, MOST_ROUNDS = 8, FILTER_WORDS = 32 };

typedef struct {
  TmTokenRange tokens;
  const TmToken *equals; // of an assignment, or NULL
  bool can_go, has_site, is_related;
} Statement;

typedef struct {
  const TmSource *source;
  Statement *statements;        // stb_ds array
  uint64_t names[FILTER_WORDS]; // a Bloom filter: a false hit only keeps more
  bool grew;
} Focus;

static const char control_words[] = "if elif else for while do switch case default try except "
                                    "finally catch with match def class async "
                                    "return raise throw break continue goto yield global nonlocal "
                                    "using typedef AT_ERROR CAFFE_THROW";

// A word that can name a value, be it a variable or an attribute of `self`.
static bool is_value_name(const Focus *focus, const TmToken *token) {
  if (token->kind != TM_TOKEN_WORD || token[1].symbol == TM_SYMBOL_SCOPE ||
      token[-1].symbol == TM_SYMBOL_SCOPE)
    return false;
  if (token[-1].symbol == '.' || token[-1].symbol == TM_SYMBOL_ARROW)
    return token[1].symbol != '(' && tm_token_in(focus->source, token - 2, "self ctx this");
  return !(token[1].symbol == '=' && tm_token_among(token - 1, "(,") &&
           token[1].span.start == token->span.end) &&
         !(token[1].kind == TM_TOKEN_WORD && !token[1].indent &&
           !tm_token_in(focus->source, token + 1, "in if else for and or is not as"));
}

static uint64_t *filter_word(Focus *focus, const TmToken *token, uint64_t *bit) {
  uint64_t hash = tm_word_hash(tm_token_text(focus->source, token));
  *bit = 1ULL << (hash >> 58);
  return &focus->names[(hash >> 32) % FILTER_WORDS];
}

static bool is_followed(Focus *focus, const TmToken *token) {
  uint64_t bit;
  return token->kind == TM_TOKEN_WORD && *filter_word(focus, token, &bit) & bit &&
         is_value_name(focus, token);
}

// Whether the name is only asked for its size, which says nothing of its layout.
static bool is_measured(const Focus *focus, const TmToken *name) {
  return name[1].symbol == '.' &&
         tm_token_in(focus->source, name + 2,
                     "size sizes shape numel dim dtype device scalar_type");
}

static void follow_names(Focus *focus, const TmToken *token, const TmToken *end) {
  for (; token < end; token++) {
    if (token->kind != TM_TOKEN_WORD) continue;
    TmStr word = tm_token_text(focus->source, token);
    // A factory's sizes do not matter, but its options do.
    if (token[1].partner > 0 && tm_api(word) == TM_API_FACTORY &&
        !tm_str_hints(tm_source_text(focus->source, (TmSpan){token->span.end,
                                                             token[1 + token[1].partner].span.end}),
                      "opt"))
      token += token[1].partner + 1;
    if (!is_value_name(focus, token) || is_measured(focus, token) ||
        tm_str_in(word, "self ctx this torch None True False auto const dtype device"))
      continue;
    uint64_t bit, *filter = filter_word(focus, token, &bit);
    focus->grew |= !(*filter & bit);
    *filter |= bit;
  }
}

static bool mentions(Focus *focus, const TmToken *token, const TmToken *end) {
  for (; token < end; token++)
    if (is_followed(focus, token) && !is_measured(focus, token)) return true;
  return false;
}

static void spread(Focus *focus, Statement *statement) {
  const TmToken *first = statement->tokens.first, *end = statement->tokens.end,
                *equals = statement->equals;
  bool binds = equals && mentions(focus, first, equals),
       uses = statement->has_site || mentions(focus, equals ? equals : first, end);
  statement->is_related = binds || uses;
  if (binds) follow_names(focus, equals, end);
  if (uses && equals) follow_names(focus, first, equals);
  // `outputs.append(y)` puts it in a list.
  if (uses && !equals && first[1].symbol == '.' &&
      tm_token_in(focus->source, first + 2, "append push_back emplace_back"))
    follow_names(focus, first, first + 1);
}

static const TmToken *add_statement(Focus *focus, const TmToken *first, const TmToken *limit,
                                    bool is_python) {
  Statement statement = {.can_go = first->kind == TM_TOKEN_WORD &&
                                   !tm_token_in(focus->source, first, control_words)};
  const TmToken *token = first;
  for (bool ends = false; !ends && token < limit;) {
    bool assigns =
        token->symbol == '=' || token->symbol == ':' || tm_token_is(focus->source, token, "in");
    if (assigns && !statement.equals && (token->symbol != ':' || !is_python))
      statement.equals = token;
    ends = !is_python && (tm_token_among(token, ";{}") || token->kind == TM_TOKEN_DIRECTIVE);
    // The header of a C++ loop binds inside its parentheses.
    token = token->symbol == '{' && !is_python ? token + 1
            : !is_python && token == first + 1 && tm_token_is(focus->source, first, "for")
                ? token + 1
                : tm_token_skip(token);
    ends |= token->indent > 0;
  }
  statement.can_go &= is_python ? token[-1].symbol != ':'
                                : token[-1].symbol == ';' && tm_token_among(first - 1, ";{}");
  statement.tokens = (TmTokenRange){first, token};
  arrput(focus->statements, statement);
  return token;
}

static bool reaches_memory(const TmUnit *unit) {
  for (const TmToken *token = unit->body; token < unit->end; token++) {
    if (token->symbol == '(' && token[-1].symbol == ']' && unit->outline->language == TM_PYTHON)
      return true;
    if (token[-1].symbol != '.' && token[-1].symbol != TM_SYMBOL_ARROW) continue;
    TmStr word = tm_token_text(unit->outline->source, token);
    if (tm_str_ends(word, "data_ptr") ? unit->outline->language == TM_CPP
                                      : token[1].symbol == '<' || tm_str_is(word, "template"))
      return true;
  }
  return false;
}

static void follow_site(Focus *focus, const TmUnit *unit, uint32_t offset) {
  const TmToken *name = tm_unit_token(unit, offset), *start = name;
  while (start[-1].symbol == '.' || start[-1].symbol == TM_SYMBOL_ARROW) {
    start -= 2;
    while (start->partner < 0) start += start->partner - 1;
  }
  follow_names(focus, start, name);
  follow_names(focus, name + 1, tm_token_skip(name + 1));
}

static TmTokenRange *omitted_ranges(Focus *focus, TmArena *arena) {
  TmTokenRange *ranges = tm_arena_alloc(arena, (arrlenu(focus->statements) + 1) * sizeof *ranges),
               *last = ranges;
  TM_EACH(statement, focus->statements)
    if (statement->can_go && !statement->is_related) *last++ = statement->tokens;
  return ranges;
}

TmUnit *tm_unit_focused(TmUnit *unit, const uint32_t *sites) {
  bool is_python = unit->outline->language == TM_PYTHON;
  if (unit->model || unit->kind != TM_UNIT_FUNCTION || unit->end - unit->body < SHORTEST_UNIT ||
      unit->outline->tokens.unpaired || reaches_memory(unit) ||
      (!is_python && tm_str_has(tm_unit_text(unit), "Output")))
    return unit;
  Focus focus = {.source = unit->outline->source};
  for (const TmToken *token = unit->body; token < unit->end;)
    token = add_statement(&focus, token, unit->end, is_python);
  Statement *statement = focus.statements;
  TM_EACH(site, sites) {
    while (statement < &arrlast(focus.statements) && statement->tokens.end->span.start <= *site)
      statement++;
    statement->has_site = true;
    if (tm_unit_token(unit, *site)->kind == TM_TOKEN_WORD) follow_site(&focus, unit, *site);
  }
  focus.grew = true;
  for (int round = 0; focus.grew && round < MOST_ROUNDS; round++) {
    focus.grew = false;
    TM_EACH(each, focus.statements) spread(&focus, each);
  }
  TmUnit *focused = focus.grew ? unit : tm_arena_copy(&unit->outline->arena, unit, sizeof *unit);
  if (focused != unit) focused->omitted = omitted_ranges(&focus, &unit->outline->arena);
  arrfree(focus.statements);
  return focused;
}

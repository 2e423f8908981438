// What the parsers share: a cursor over a unit's tokens, and a builder of model nodes. They descend
// recursively, and lean on the paired brackets to get past what they cannot read.
#pragma once

#include "analyzer/syntax/model.h"

typedef struct {
  const TmUnit *unit;
  const TmSource *source;
  TmArena *arena;
  const TmToken *at, *end; // `end` is that of the unit, or of the brackets being read
  TmNode *nodes;           // stb_ds array: each node after its descendants
  uint32_t *errors;        // stb_ds array of offsets
  int depth;
  const char *refusal;
} TmParser;

// Where a node's tokens and descendants begin.
typedef struct {
  const TmToken *token;
  size_t node;
} TmMark;

typedef void TmParseFunction(TmParser *p);

static inline TmMark tm_mark(const TmParser *p) { return (TmMark){p->at, arrlenu(p->nodes)}; }
static inline bool tm_at_end(const TmParser *p) { return p->at >= p->end; }
static inline bool tm_at(const TmParser *p, char symbol) {
  return p->at->symbol == symbol && p->at < p->end;
}
static inline bool tm_at_kind(const TmParser *p, TmTokenKind kind) {
  return p->at->kind == kind && p->at < p->end;
}
static inline bool tm_accept(TmParser *p, char symbol) { return tm_at(p, symbol) && p->at++; }
static inline bool tm_accept_word(TmParser *p, const char *word) {
  return !tm_at_end(p) && tm_token_is(p->source, p->at, word) && p->at++;
}
// Whether the next token touches this one and is `symbol`, as in `<<` and `**`.
static inline bool tm_joins(const TmToken *token, char symbol) {
  return token->kind && token[1].symbol == symbol && token[1].span.start == token->span.end;
}
static inline char tm_first_byte(const TmParser *p, const TmToken *token) {
  return p->source->text[token->span.start];
}

// Ends a node that holds everything since `mark`. The result is valid until the next node ends.
TmNode *tm_finish(TmParser *p, TmKind kind, TmMark mark);
// The same, for a call whose callee is the subtree that ends at index `callee`.
TmNode *tm_finish_call(TmParser *p, TmMark mark, size_t callee);
// Reads `count` tokens as a node that is named by their text.
TmNode *tm_leaf(TmParser *p, TmKind kind, int count);
// The text of some tokens, with one space wherever the source has blanks or comments.
TmStr tm_spelling(TmParser *p, const TmToken *first, const TmToken *end);
void tm_name_node(TmParser *p, TmNode *node, const TmToken *first, const TmToken *end);
// Moves the nodes since `middle` in front of those from `first` to `middle`.
void tm_swap_nodes(TmParser *p, size_t first, size_t middle);
// Makes what was read since `mark` one node, which takes in the parentheses around it.
void tm_finish_parentheses(TmParser *p, TmMark mark);

void tm_syntax_error(TmParser *p);
void tm_expect(TmParser *p, char symbol);
// Counts an error, and adds a node in place of the one that is missing.
void tm_missing(TmParser *p);
// Reads what is left before `end` with `parse`, as one error.
void tm_recover(TmParser *p, TmParseFunction *parse);

// Steps into the brackets at the cursor, and returns what tm_leave needs.
const TmToken *tm_enter(TmParser *p);
// Recovers up to the closing bracket, and steps past it.
void tm_leave(TmParser *p, const TmToken *outer_end, TmParseFunction *parse);
// Runs `parse` one level deeper, or refuses the unit if that is past the limit.
void tm_descend(TmParser *p, TmParseFunction *parse);

// These read the whole unit as one function.
TmParseFunction tm_parse_cpp_unit, tm_parse_python_unit;

// Links each name to its variable. Returns the number of variables.
uint32_t tm_bind_variables(TmNode *root, TmLanguage language, TmArena *arena);

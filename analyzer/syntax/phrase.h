// Calls and expressions as runs of tokens, for questions that are not worth a parse.
#pragma once

#include "analyzer/syntax/model.h"

typedef TmTokenRange TmPhrase; // of two NULLs if there is no such phrase

static inline TmSpan tm_phrase_span(TmPhrase phrase) {
  return (TmSpan){phrase.first->span.start, phrase.end[-1].span.end};
}
static inline TmStr tm_phrase_text(const TmUnit *unit, TmPhrase phrase) {
  return phrase.first < phrase.end ? tm_source_text(unit->outline->source, tm_phrase_span(phrase))
                                   : tm_str("");
}
static inline bool tm_phrase_is_word(TmPhrase phrase) {
  return phrase.first && phrase.first + 1 == phrase.end && phrase.first->kind == TM_TOKEN_WORD;
}
static inline bool tm_same_word(const TmUnit *unit, const TmToken *a, const TmToken *b) {
  return tm_str_equal(tm_token_text(unit->outline->source, a),
                      tm_token_text(unit->outline->source, b));
}

// The parenthesis that calls `name`, after any template arguments, or NULL.
const TmToken *tm_call_parenthesis(const TmUnit *unit, const TmToken *name);
// The name of the call that ends the phrase, or NULL.
const TmToken *tm_phrase_callee(TmPhrase phrase);
// The name of the call that has `token` directly among its arguments, or NULL.
const TmToken *tm_call_around(const TmUnit *unit, const TmToken *token);
// The `.` or `->` that makes `name` a member, or NULL.
const TmToken *tm_member_operator(const TmUnit *unit, const TmToken *name);
// The whole of `a::b(c).d[e]`, given its last token.
TmPhrase tm_phrase_ending_at(const TmUnit *unit, const TmToken *last);
// What `name` is a member of.
TmPhrase tm_object_of(const TmUnit *unit, const TmToken *name);
// Whether `name`, followed by a parenthesis, is being declared or defined instead of called.
bool tm_is_declarator(const TmUnit *unit, const TmToken *name);

// A unit of its own for one expression. The outline owns it.
TmUnit *tm_fragment_of(const TmUnit *unit, TmPhrase phrase);
// Parses the unit, and returns the call of `name` if the model has it.
const TmNode *tm_call_at(TmUnit *unit, const TmToken *name);

// A node's span without the parentheses around it, which the model counts in.
TmSpan tm_bare_span(const TmUnit *unit, const TmNode *node);

// The items between the bracket or `<` at `open` and its partner, one by one. Start with {0}.
bool tm_next_item(const TmUnit *unit, const TmToken *open, TmPhrase *item);
#define TM_EACH_ITEM(item, unit, open) for (TmPhrase item = {0}; tm_next_item(unit, open, &(item));)
TmPhrase tm_item(const TmUnit *unit, const TmToken *open, size_t position);
size_t tm_item_count(const TmUnit *unit, const TmToken *open);
// The value of a Python call's keyword argument.
TmPhrase tm_keyword_item(const TmUnit *unit, const TmToken *open, const char *keyword);
static inline bool tm_is_keyword_item(TmPhrase item) {
  return item.first->kind == TM_TOKEN_WORD && item.first[1].symbol == '=';
}

typedef struct {
  const TmToken *name; // NULL if none was found
  TmPhrase type;       // of a C++ declaration, with its `&` or `*`
  TmPhrase value;
} TmBinding;

// The C++ declaration or Python assignment that is nearest before a use of a local, on every path
// that leads there.
TmBinding tm_binding_of(const TmUnit *unit, const TmToken *use);
// The same for a C++ data member that the file itself declares.
TmBinding tm_member_binding_of(const TmUnit *unit, const TmToken *use);

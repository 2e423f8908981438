// A file's outline, made from tokens alone: its functions, macros and imports. Each of its units
// is parsed only if a rule needs it (model.h).
#pragma once

#include "analyzer/syntax/tokens.h"
#include "base/memo.h"

typedef struct TmOutline TmOutline;
typedef struct TmModel TmModel;

typedef enum {
  TM_UNIT_FUNCTION,   // an outermost function or method, with all that is nested in it
  TM_UNIT_MACRO,      // a #define
  TM_UNIT_STATEMENTS, // a C++ declaration outside any function, or all such code of a Python module
  TM_UNIT_FRAGMENT,   // one expression, cut out of code that did not parse
} TmUnitKind;

typedef struct {
  const TmToken *first, *end;
} TmTokenRange;

typedef struct {
  TmOutline *outline;
  TmUnitKind kind;
  const TmToken *first, *end;
  const TmToken *parameters;   // the opening parenthesis, or NULL
  const TmToken *initializers; // the colon before a constructor's, or NULL
  const TmToken *body;
  TmStr name;
  TmStr owner;       // the class, or the last qualifier of the name
  TmStr bases;       // what the enclosing class derives from, as written
  const char *space; // the enclosing C++ namespaces, as in "at::native"
  bool is_anonymous; // one of those has no name
  TmModel *model;
} TmUnit;

// An import, a `using`, a namespace alias, or a Python module's `name = dotted.name`.
typedef struct {
  TmStr name;         // "*" for `using namespace` and `import *`
  const char *target; // "at::native", "torch.nn", "..sibling.name"
  TmSpan scope;       // where it holds
  const TmToken *statement;
} TmAlias;

struct TmOutline {
  TmSource *source;
  TmLanguage language;
  TmSpan region;
  TmTokens tokens;
  TmUnit *units; // stb_ds arrays in source order: functions, and C++ declarations
  TmUnit *macros;
  TmAlias *aliases;
  TmUnit module; // Python's statements outside functions
  TmArena arena; // holds the models too
  struct TmOutlineIndex *index;
  TmMemo *memo;
};

// `source` is borrowed. For `wanted`, see tm_lex_cpp.
TmOutline *tm_outline_new(TmSource *source, TmLanguage language, TmSpan region,
                          const uint32_t *wanted);
TmOutline *tm_outline_of_file(TmSource *source);
void tm_outline_free(TmOutline *outline);
size_t tm_outline_bytes(const TmOutline *outline);

void tm_outline_cpp(TmOutline *outline);
void tm_outline_python(TmOutline *outline);

// The unit that holds `offset`, or NULL.
TmUnit *tm_unit_at(TmOutline *outline, uint32_t offset);
// The functions and macros with this name, as an stb_ds array that the outline owns.
TmUnit **tm_units_named(TmOutline *outline, TmStr name);

// The C++ declarations outside functions that hold the word, up to a NULL.
TmUnit *const *tm_declarations_with(TmOutline *outline, TmStr word);

static inline TmSpan tm_unit_span(const TmUnit *unit) {
  return (TmSpan){unit->first->span.start, unit->end[-1].span.end};
}
static inline TmStr tm_unit_text(const TmUnit *unit) {
  return tm_source_text(unit->outline->source, tm_unit_span(unit));
}
// The unit's token at `offset`, or the next one.
static inline const TmToken *tm_unit_token(const TmUnit *unit, uint32_t offset) {
  return tm_token_at(unit->first, unit->end, offset);
}
// Whether the word stands anywhere in the file, comments included.
bool tm_outline_mentions(const TmOutline *outline, TmStr word);
// Whether any of the space-separated `words` is a token of the unit, outside comments and strings.
bool tm_unit_has_word(const TmUnit *unit, const char *words);

// Joins the name that starts at `*token`, such as `a::b` or `a.b`, and moves past it.
const char *tm_read_qualified_name(TmOutline *outline, const TmToken **token, char separator);

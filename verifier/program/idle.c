// Sets aside what a port adds, drops or respells to no effect, since nothing uses it.
#include "verifier/program/changes.h"

typedef struct {
  const TmListing *home;
  TmPiece *first, *end;
  TmStr name;
} Definition;

static bool is_at_namespace_scope(const TmSource *source, const TmToken *token) {
  const TmToken *open = tm_enclosing_bracket(token), *word = open;
  while (word && (word[-1].kind == TM_TOKEN_WORD || word[-1].symbol == TM_SYMBOL_SCOPE))
    if (tm_token_is(source, --word, "namespace")) return true;
  return !open;
}

// Whether only a mention of its name can bring a definition into play.
static bool needs_its_name(const TmListing *listing, const TmPiece *first, const TmPiece *end) {
  const TmSource *source = listing->file->source;
  const TmToken *name = first->anchor.name;
  if (first->anchor.role == TM_IN_MACRO) return source->text[name->span.end] == '(';
  if (!listing->is_alone || !is_at_namespace_scope(source, name) ||
      (name[-1].symbol == TM_SYMBOL_SCOPE && !tm_str_is(first->text, "using")) ||
      tm_token_in(source, name, "begin end get swap iter_swap"))
    return false;
  // The making of any other variable may have effects.
  bool is_inert =
      first->anchor.role != TM_IN_DEFINITION ||
      (name[1].symbol == '=' && name[2].kind == TM_TOKEN_NUMBER && name[3].symbol == ';');
  for (const TmPiece *piece = first; piece < end; piece++) {
    if (tm_str_in(piece->text, "operator extern __attribute__ constructor destructor"))
      return false;
    is_inert |= tm_str_in(piece->text, "using typedef constexpr");
  }
  // A macro with a body, such as TORCH_LIBRARY, looks like a function without a result.
  return is_inert && name != first->token;
}

static void list_definitions(const TmListing *listing, Definition **definitions) {
  TmPiece *last = listing->pieces + arrlen(listing->pieces);
  for (TmPiece *first = listing->pieces, *end; first < last; first = end) {
    const TmToken *name = first->anchor.name;
    end = first + 1;
    if (!name || first->is_set_aside) continue;
    if (first->anchor.role == TM_IN_HEAD) {
      const TmToken *open = name;
      while (open->symbol != '{') open = tm_token_skip(open);
      end = tm_piece_of(listing, open + open->partner) + 1;
    }
    while (end < last && end->anchor.name == name) end++;
    if (needs_its_name(listing, first, end))
      arrput(*definitions,
             ((Definition){listing, first, end, tm_token_text(listing->file->source, name)}));
  }
}

static bool may_name(const TmPiece *piece, TmStr name) {
  if (!piece->token) return tm_str_has_word(piece->text, name);
  if (piece->token->symbol == TM_SYMBOL_PASTE) return piece->token[-1].symbol != ',';
  return tm_str_equal(piece->text, name);
}

static void mark(const Definition *definition, bool is_idle) {
  for (TmPiece *piece = definition->first; piece < definition->end; piece++)
    piece->is_idle = is_idle;
}

static bool is_named(const TmListing *listings, const Definition *definition) {
  bool is_linked = definition->first->anchor.role == TM_IN_HEAD;
  TM_EACH(listing, listings)
    TM_EACH(piece,
            is_linked || tm_are_built_together(definition->home, listing) ? listing->pieces : NULL)
      if (!piece->is_idle && may_name(piece, definition->name)) return true;
  return false;
}

// What a header needs to be one.
static bool is_frame(const TmListing *listing, const TmPiece *piece) {
  const TmSource *source = listing->file->source;
  const TmToken *token = piece->token;
  if (!token || piece->anchor.role == TM_IN_MACRO) return piece->is_guard;
  if (token->symbol == '}') token += token->partner;
  while (token->kind == TM_TOKEN_WORD || token->symbol == TM_SYMBOL_SCOPE) token++;
  return token->symbol == '{' && token->partner > 0 && is_at_namespace_scope(source, token + 1);
}

void tm_set_idle_code_aside(TmListing *listings) {
  Definition *idle = NULL;
  TM_EACH(listing, listings) list_definitions(listing, &idle);
  TM_EACH(definition, idle) mark(definition, true);
  for (ptrdiff_t count = -1; count != arrlen(idle);)
    for (ptrdiff_t i = count = arrlen(idle); i--;)
      if (is_named(listings, &idle[i])) mark(&idle[i], false), arrdel(idle, i);
  arrfree(idle);
  TM_EACH(listing, listings)
    TM_EACH(piece, listing->pieces)
      piece->is_set_aside |= piece->is_idle || (listing->is_alone && is_frame(listing, piece));
}

// What a port to the stable ABI only respells, and what it changes without an edit.
#include "analyzer/layout/layout.h"
#include "rewriters/seal.h"
#include "verifier/program/changes.h"

// 0 for ATen alone, 1 for both, 2 for the stable ABI alone.
static int progress_of(const TmFile *file) {
  if (!file) return 0;
  return tm_uses_stable_abi(file->source) +
         tm_is_stable_code(file->source, tm_source_body(file->source));
}

bool tm_is_port(const TmFileVersions *pairs) {
  TM_EACH(pair, pairs)
    if (progress_of(pair->files[TM_AFTER]) > progress_of(pair->files[TM_BEFORE])) return true;
  return false;
}

// As in `using namespace torch::stable;`.
static bool opens_torch_namespace(const TmSource *source, const TmToken *token) {
  while (token[-1].kind &&
         tm_str_in(tm_token_text(source, token), "namespace at c10 torch stable headeronly :: ;") &&
         token[-1].symbol != ';')
    token--;
  return tm_token_is(source, token, "using") && tm_token_is(source, token + 1, "namespace") &&
         tm_token_in(source, token + 2, "at c10 torch");
}

static bool has_word(const TmListing *listings, const char *word, bool is_generated) {
  TM_EACH(listing, listings)
    TM_EACH(piece, listing->pieces)
      if (piece->is_generated == is_generated && tm_str_is(piece->text, word)) return true;
  return false;
}

// Why a word in ported code may act differently although it was not edited, or NULL.
static const char *doubt_about(const TmListing *listing, const TmPiece *piece, bool has_caster) {
  const TmSource *source = listing->file->source;
  const TmToken *token = piece->token;
  if (piece->is_generated || piece->is_idle) return NULL;
  if (tm_str_is(piece->text, "parallel_for") && piece->anchor.name != token &&
      !(token[-1].symbol == TM_SYMBOL_SCOPE && tm_token_is(source, token - 2, "aten")))
    return "the stable one uses threads even without OpenMP, and not every race shows here";
  if (tm_str_is(piece->text, "catch")) return "the stable ABI throws errors of another class";
  if (tm_str_is(piece->text, "TORCH_LIBRARY_IMPL") ||
      (tm_str_is(piece->text, "PYBIND11_MODULE") && !has_caster))
    return "it cannot pass a stable tensor by itself, and bindings are not run";
  return NULL;
}

static bool is_within(const TmListing *listing, const TmPiece *piece, const TmSpan *spans) {
  uint32_t offset = piece->text.at - listing->file->source->text;
  TM_EACH(span, spans)
    if (span->start <= offset && offset < span->end) return true;
  return false;
}

// The old code that it replaces must still run, and so must the calls to it.
static void set_generated_code_aside(TmListing *listing) {
  TmSpan *sealed = tm_sealed_spans(listing->file->source);
  listing->file->has_generated_code = sealed;
  TM_EACH(piece, listing->pieces)
    piece->is_set_aside = piece->is_generated = is_within(listing, piece, sealed);
  arrfree(sealed);
}

static void set_aside(TmListing *listing, const TmSpan *registrations) {
  TM_EACH(piece, listing->pieces)
    if (piece->token && piece->token->kind)
      piece->is_set_aside |= opens_torch_namespace(listing->file->source, piece->token) ||
                             tm_str_is(piece->text, "C10_EXPORT") ||
                             is_within(listing, piece, registrations);
}

static bool calls_free_function(const TmPiece *piece) {
  const TmToken *token = piece->token;
  return token[1].symbol == '(' && token[-1].symbol != '.' && token[-1].symbol != TM_SYMBOL_ARROW &&
         piece->anchor.name != token;
}

static void add_doubts(TmListing *listing, bool has_caster) {
  TM_EACH(piece, listing->is_ported ? listing->pieces : NULL) {
    if (!piece->token) continue;
    piece->doubt = doubt_about(listing, piece, has_caster);
    // Without a namespace these read as before, and act differently.
    piece->affected = piece->doubt || (tm_str_in(piece->text, "full fill_ subtract sum") &&
                                       calls_free_function(piece));
  }
}

TmRegistration *tm_prepare_port(TmArena *arena, TmListing *listings[2]) {
  TmRegistration *registrations[2] = {NULL, NULL};
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    TM_EACH(listing, listings[side]) set_generated_code_aside(listing);
    tm_set_idle_code_aside(listings[side]);
  }
  bool keeps_module = has_word(listings[TM_AFTER], "PYBIND11_MODULE", false),
       has_caster = has_word(listings[TM_AFTER], "type_caster", true);
  for (int side = TM_BEFORE; side <= TM_AFTER; side++)
    TM_EACH(listing, listings[side]) {
      TmSpan *spans = NULL;
      listing->is_in_port = true;
      listing->is_ported = side == TM_AFTER;
      tm_read_registrations(arena, listing->file, !keeps_module, &registrations[side], &spans);
      set_aside(listing, spans);
      add_doubts(listing, has_caster);
      arrfree(spans);
    }
  for (int side = TM_BEFORE; side <= TM_AFTER; side++)
    TM_EACH(registration, registrations[side]) {
      const char *doubt = tm_match_registration(arena, registration, registrations[side],
                                                registrations[!side], side == TM_AFTER);
      TM_EACH(listing, doubt ? listings[side] : NULL) {
        if (listing->file != registration->file) continue;
        TmPiece *piece = tm_piece_of(listing, registration->call + 1);
        piece->doubt = doubt;
        piece->affected = true;
      }
    }
  arrfree(registrations[TM_BEFORE]);
  return registrations[TM_AFTER];
}

typedef enum { OTHER, VALUE, OPERATOR } Sort;

// Brackets, and the stars and ampersands of types, are neither.
static Sort sort_of(const TmPiece *piece) {
  const TmToken *token = piece->token;
  if (!token || !token->kind) return OTHER;
  if (token->kind == TM_TOKEN_NUMBER || tm_str_in(piece->text, "true false")) return VALUE;
  if ((token->symbol == '<' && tm_closing_angle(token)) ||
      (token->symbol == '>' && tm_opening_angle(token)) ||
      (tm_token_among(token, "*&") && (tm_token_among(token + 1, ">),") || token[2].symbol == '=')))
    return OTHER;
  return tm_token_among(token, "+-*/%<>!&|^~") || token->symbol == TM_SYMBOL_OPERATOR ? OPERATOR
                                                                                      : OTHER;
}

typedef struct {
  TmPiece **first, **end;
} Statements;

static bool has_text(Statements statements, TmStr text) {
  for (TmPiece **piece = statements.first; piece < statements.end; piece++)
    if (tm_str_equal((*piece)->text, text) && sort_of(*piece)) return true;
  return false;
}

// A port turns operators into calls and spells defaults out. It has no cause to lose a number, to
// bring a new one, or to exchange two operators.
static void mark_other_values(const Statements sides[2]) {
  bool has_own[2][OPERATOR + 1] = {0};
  for (int round = 0; round < 2; round++)
    for (int side = TM_BEFORE; side <= TM_AFTER; side++)
      for (TmPiece **at = sides[side].first; at < sides[side].end; at++) {
        TmPiece *piece = *at;
        Sort sort = sort_of(piece);
        if (!sort || has_text(sides[!side], piece->text)) continue;
        has_own[side][sort] = true;
        piece->is_other_value =
            has_own[!side][sort] || (sort == VALUE && !tm_str_in(piece->text, "0 1 true false") &&
                                     !tm_token_among(piece->token + 1, ">"));
      }
}

// The two versions' statements are in step at the semicolons that neither has changed.
void tm_mark_respellings(TmPiece **pieces[2], bool *changed[2]) {
  if (!pieces[TM_BEFORE] || !pieces[TM_AFTER]) return;
  for (ptrdiff_t start[2] = {0, 0}, end[2]; start[0] <= arrlen(pieces[0]);) {
    bool has_new_name = false;
    Statements sides[2];
    for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
      for (end[side] = start[side]; end[side] < arrlen(pieces[side]); end[side]++) {
        const TmPiece *piece = pieces[side][end[side]];
        bool is_changed = changed[side][end[side]];
        if (!is_changed && tm_str_is(piece->text, ";")) break;
        has_new_name |= side == TM_AFTER && is_changed && piece->token &&
                        piece->token->kind == TM_TOKEN_WORD && piece->token[1].symbol == '(';
      }
      sides[side] = (Statements){pieces[side] + start[side], pieces[side] + end[side]};
    }
    for (ptrdiff_t i = start[0]; i < end[0]; i++) pieces[0][i]->is_respelled = has_new_name;
    mark_other_values(sides);
    start[0] = end[0] + 1, start[1] = end[1] + 1;
  }
}

TmStr tm_spelling_in_port(TmStr text) {
  if (tm_str_is(text, "STD_TORCH_CHECK")) return tm_str("TORCH_CHECK");
  return tm_str_starts(text, "STABLE_TORCH_LIBRARY") ? tm_str_from(text, strlen("STABLE_")) : text;
}

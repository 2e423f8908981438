// What a port to the stable ABI only respells, and what it changes without an edit.
#include "verifier/program/changes.h"

bool tm_is_port(const TmFileVersions *pairs) {
  bool is_stable[2] = {false, false};
  TM_EACH(pair, pairs)
    for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
      const TmFile *file = pair->files[side];
      TM_EACH(span, file ? file->tokens.includes : NULL)
        is_stable[side] |= tm_str_has(tm_source_text(file->source, *span), "torch/csrc/stable/");
    }
  return !is_stable[TM_BEFORE] && is_stable[TM_AFTER];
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

static int count_word(const TmListing *listings, TmStr word) {
  int count = 0;
  TM_EACH(listing, listings)
    TM_EACH(piece, listing->pieces) count += tm_str_equal(piece->text, word);
  return count;
}

// Why a word in ported code may act differently although it was not edited, or NULL.
static const char *doubt_about(const TmListing *listing, const TmPiece *piece, bool has_caster) {
  const TmSource *source = listing->file->source;
  const TmToken *token = piece->token;
  // `port` writes an aten::parallel_for, which uses threads only in an #if arm for OpenMP.
  if (tm_str_is(piece->text, "parallel_for") && piece->anchor.name != token &&
      (!listing->file->is_new_in_port || !piece->arm) &&
      !(token[-1].symbol == TM_SYMBOL_SCOPE && tm_token_is(source, token - 2, "aten")))
    return "the stable one uses threads even without OpenMP, and not every race shows here";
  if (listing->file->is_new_in_port) return NULL;
  if (tm_str_is(piece->text, "catch")) return "the stable ABI throws errors of another class";
  if (tm_str_is(piece->text, "TORCH_LIBRARY_IMPL") ||
      (tm_str_is(piece->text, "PYBIND11_MODULE") && !has_caster))
    return "it cannot pass a stable tensor by itself, and bindings are not run";
  return NULL;
}

static void set_aside(TmListing *listing, const TmListing *version, const TmSpan *spans) {
  bool is_idle = false;
  TM_EACH(piece, listing->pieces) {
    // The old code that a new header replaces must still run, and so must the calls to it.
    piece->is_set_aside = listing->file->is_new_in_port;
    if (!piece->token || !piece->token->kind) continue;
    // A port respells the macros that only other files expand, too.
    bool is_in_macro = piece->anchor.role == TM_IN_MACRO;
    if (is_in_macro && piece->anchor.name == piece->token)
      is_idle = piece->text.at[piece->text.len] == '(' && count_word(version, piece->text) == 1;
    piece->is_set_aside |= is_in_macro && is_idle;
    piece->is_set_aside |= opens_torch_namespace(listing->file->source, piece->token) ||
                           tm_str_is(piece->text, "C10_EXPORT");
    TM_EACH(span, spans)
      piece->is_set_aside |=
          span->start <= piece->token->span.start && piece->token->span.end <= span->end;
  }
}

static void add_doubts(TmListing *listing, bool has_caster) {
  TM_EACH(piece, listing->is_ported ? listing->pieces : NULL) {
    if (!piece->token) continue;
    piece->doubt = doubt_about(listing, piece, has_caster);
    // Without a namespace these read as before, and act differently.
    piece->affected = piece->doubt || (tm_str_in(piece->text, "full fill_ subtract sum") &&
                                       piece->token[1].symbol == '(');
  }
}

TmRegistration *tm_prepare_port(TmArena *arena, TmListing *listings[2]) {
  TmRegistration *registrations[2] = {NULL, NULL};
  bool keeps_module = count_word(listings[TM_AFTER], tm_str("PYBIND11_MODULE")),
       has_caster = count_word(listings[TM_AFTER], tm_str("type_caster"));
  for (int side = TM_BEFORE; side <= TM_AFTER; side++)
    TM_EACH(listing, listings[side]) {
      TmSpan *spans = NULL;
      listing->is_in_port = true;
      listing->is_ported = side == TM_AFTER;
      tm_read_registrations(arena, listing->file, !keeps_module, &registrations[side], &spans);
      set_aside(listing, listings[side], spans);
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

TmStr tm_spelling_in_port(TmStr text) {
  if (tm_str_is(text, "STD_TORCH_CHECK")) return tm_str("TORCH_CHECK");
  return tm_str_starts(text, "STABLE_TORCH_LIBRARY") ? tm_str_from(text, strlen("STABLE_")) : text;
}

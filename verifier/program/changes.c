// Cuts each file into pieces, and compares them with the other version's.
#include "verifier/program/changes.h"

static uint32_t offset_of(const TmListing *listing, const TmPiece *piece) {
  return piece->text.at - listing->file->source->text;
}

TmPiece *tm_piece_before(const TmListing *listing, uint32_t offset) {
  ptrdiff_t low = 0, high = arrlen(listing->pieces);
  while (high - low > 1) {
    ptrdiff_t middle = (low + high) / 2;
    *(offset_of(listing, &listing->pieces[middle]) < offset ? &low : &high) = middle;
  }
  return &listing->pieces[low];
}

const TmToken *tm_enclosing_bracket(const TmToken *token) {
  if (token->partner < 0) return token + token->partner;
  for (token--; token->kind && token->partner <= 0; token--) token += token->partner;
  return token->kind ? token : NULL;
}

static void add_tokens(TmListing *listing, const TmToken *tokens, bool macros) {
  const TmSource *source = listing->file->source;
  TmProbePoint *anchors = tm_find_anchors(source, tokens, macros);
  TM_EACH(token, tokens) {
    bool ends_macro = macros && token > tokens && !token->kind;
    if (ends_macro || (token->kind && token->kind != TM_TOKEN_DIRECTIVE))
      arrput(listing->pieces, ((TmPiece){.text = tm_token_text(source, token),
                                         .token = token,
                                         .anchor = anchors[token - tokens]}));
  }
  free(anchors);
}

static void add_spans(TmListing *listing, const TmSpan *spans) {
  TM_EACH(span, spans)
    arrput(listing->pieces, ((TmPiece){.text = tm_source_text(listing->file->source, *span)}));
}

static int compare_pieces(const void *left, const void *right) {
  const TmStr *a = &((const TmPiece *)left)->text, *b = &((const TmPiece *)right)->text;
  return a->at != b->at ? (a->at > b->at) - (a->at < b->at) : (a->len > b->len) - (a->len < b->len);
}

// What follows the `#`, or nothing if the piece is no directive.
static TmStr directive_of(const TmPiece *piece) {
  if (piece->token || !tm_str_starts(piece->text, "#")) return (TmStr){0};
  return tm_str_from(piece->text, 1 + strspn(piece->text.at + 1, " \t"));
}

// `#ifndef NAME`, `#define`, `NAME` and the macro's end.
enum { PIECES_OF_GUARD = 4 };

static bool starts_include_guard(const TmListing *listing, const TmPiece *piece) {
  return piece + 3 < &arrlast(listing->pieces) && tm_str_starts(directive_of(piece), "ifndef") &&
         tm_str_has_word(piece->text, piece[2].text) && !piece[3].text.len;
}

static void number_arms(TmListing *listing) {
  uint32_t *outer = NULL, arm = 0, count = 0;
  TM_EACH(piece, listing->pieces) {
    TmStr directive = directive_of(piece);
    if (starts_include_guard(listing, piece))
      for (int i = 0; i < PIECES_OF_GUARD; i++) piece[i].is_guard = true;
    piece->is_guard |= (tm_str_starts(directive, "endif") && piece == &arrlast(listing->pieces)) ||
                       (tm_str_starts(directive, "pragma") && tm_str_ends(directive, " once"));
    if (tm_str_starts(directive, "if")) arrput(outer, arm);
    if (tm_str_starts(directive, "el") || (tm_str_starts(directive, "if") && !piece->is_guard))
      arm = ++count;
    if (tm_str_starts(directive, "endif") && arrlen(outer)) arm = arrpop(outer);
    piece->arm = arm;
  }
  arrfree(outer);
}

static TmListing list_file(const TmProgram *program, TmFile *file, bool is_alone) {
  TmListing listing = {program, file, .is_alone = is_alone};
  add_tokens(&listing, file->tokens.code, false);
  add_tokens(&listing, file->tokens.macros, true);
  add_spans(&listing, file->tokens.directives);
  add_spans(&listing, file->tokens.dropped);
  TM_SORT(listing.pieces, compare_pieces);
  number_arms(&listing);
  return listing;
}

// With its quotes or angle brackets; nothing if the piece is no #include.
static TmStr included_by(const TmPiece *piece) {
  TmStr directive = directive_of(piece);
  if (!tm_str_starts(directive, "include")) return (TmStr){0};
  directive = tm_str_from(directive, strlen("include"));
  return tm_str_from(directive, directive.len ? strspn(directive.at, " \t") : 0);
}

static TmStr header_name(const TmPiece *piece) {
  TmStr name = included_by(piece);
  return name.len < 3 ? tm_str("") : tm_str_last_part((TmStr){name.at + 1, name.len - 2}, "/");
}

// PyTorch's headers and the standard ones only declare things, so the compiler checks them. A port
// must also name the others that ATen's used to bring in. Of the project's own, one that only this
// version has is itself among the changes.
static bool is_harmless_include(const TmPiece *piece, const TmFileVersions *pairs, int side,
                                bool is_port) {
  enum { TOKENS_OF_GUARD = 3 };
  TmStr spelled = included_by(piece);
  if (spelled.len < 3) return false;
  TmStr name = {spelled.at + 1, spelled.len - 2};
  bool is_own = false;
  TM_EACH(pair, pairs) {
    const TmFile *file = pair->files[side];
    if (!file || !tm_str_equal(tm_file_name(file), header_name(piece))) continue;
    is_own = true;
    bool is_plain = !pair->may_overload && arrlen(file->tokens.macros) <= TOKENS_OF_GUARD;
    if (!is_port || (pair->files[!side] && !is_plain && !file->has_generated_code)) return false;
  }
  if (is_own || tm_is_torch_header(name)) return true;
  return *spelled.at == '<' && (is_port ? tm_is_installed_header(name) : !tm_str_has(name, "."));
}

// The `#if` or `#endif` around nothing but one #include stands or falls with it.
static const TmPiece *governed_by(const TmListing *listing, const TmPiece *piece) {
  const TmPiece *inner = piece + (tm_str_starts(directive_of(piece), "endif") ? -1 : 1);
  bool is_alone = inner > listing->pieces && inner < &arrlast(listing->pieces) &&
                  tm_str_starts(directive_of(inner - 1), "if") &&
                  tm_str_starts(directive_of(inner + 1), "endif");
  return is_alone ? inner : piece;
}

// The text by which a piece is compared. It has the next character where a space there would make
// other tokens, and one name for both versions of a header.
static TmStr spelling_of(const TmPiece *piece, const TmFileVersions *pairs, int side) {
  TmStr text = piece->text, header = header_name(piece);
  bool is_macro_name = piece->anchor.role == TM_IN_MACRO && piece->anchor.name == piece->token;
  if (text.len && piece->token)
    text.len += is_macro_name ? text.at[text.len] == '('
                              : tm_token_among(piece->token, "+-&|") && text.at[1] == text.at[0];
  if (!header.len) return text;
  TM_EACH(pair, pairs)
    if (pair->files[0] && pair->files[1] && tm_str_equal(tm_file_name(pair->files[side]), header))
      return tm_str(pair->files[TM_AFTER]->real_path);
  return text;
}

static bool mark_edits(TmListing *sides[2], const TmFileVersions *pairs, bool is_port) {
  TmStr *texts[2] = {NULL, NULL};
  TmPiece **compared[2] = {NULL, NULL};
  bool *changed[2], differ = false;
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    TM_EACH(piece, sides[side]->pieces) {
      if (piece->is_set_aside) continue;
      TmStr text = spelling_of(piece, pairs, side);
      arrput(texts[side], is_port ? tm_spelling_in_port(text) : text);
      arrput(compared[side], piece);
    }
    changed[side] = tm_alloc(arrlenu(texts[side]) + 1);
  }
  tm_mark_differences(texts[0], texts[1], changed[0], changed[1]);
  if (is_port) tm_mark_respellings(compared, changed);
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    for (ptrdiff_t i = 0; i < arrlen(texts[side]); i++) {
      TmPiece *piece = compared[side][i];
      differ |= changed[side][i];
      // An edit may as well be said to start at the semicolon before it.
      bool leads = tm_str_is(piece->text, ";") && changed[side][i + 1];
      const TmPiece *include = is_port ? governed_by(sides[side], piece) : piece;
      piece->edited =
          changed[side][i] && !leads && !is_harmless_include(include, pairs, side, is_port);
    }
    arrfree(compared[side]);
    arrfree(texts[side]);
    free(changed[side]);
  }
  return differ;
}

TmPortFacts tm_list_changes(const TmProgram programs[2], TmArena *arena, TmFileVersions *pairs,
                            TmListing *listings[2]) {
  TmPortFacts port = {.is_port = tm_is_port(pairs)};
  TM_EACH(pair, pairs)
    for (int side = TM_BEFORE; side <= TM_AFTER; side++)
      if (pair->files[side])
        arrput(listings[side], list_file(&programs[side], pair->files[side], !pair->files[!side]));
  if (port.is_port) port.registrations = tm_prepare_port(arena, listings);
  TmListing *next[] = {listings[TM_BEFORE], listings[TM_AFTER]}, none = {0};
  TM_EACH(pair, pairs) {
    TmListing *sides[] = {pair->files[0] ? next[0]++ : &none, pair->files[1] ? next[1]++ : &none};
    pair->differ = mark_edits(sides, pairs, port.is_port) || port.is_port;
  }
  return port;
}

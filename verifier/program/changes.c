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
static bool starts_include_guard(const TmListing *listing, const TmPiece *piece) {
  return piece + 3 < &arrlast(listing->pieces) && tm_str_starts(directive_of(piece), "ifndef") &&
         tm_str_has_word(piece->text, piece[2].text) && !piece[3].text.len;
}

static void number_arms(TmListing *listing) {
  uint32_t *outer = NULL, arm = 0, count = 0;
  TM_EACH(piece, listing->pieces) {
    TmStr directive = directive_of(piece);
    if (tm_str_starts(directive, "if")) arrput(outer, arm);
    if (tm_str_starts(directive, "el") ||
        (tm_str_starts(directive, "if") && !starts_include_guard(listing, piece)))
      arm = ++count;
    if (tm_str_starts(directive, "endif") && arrlen(outer)) arm = arrpop(outer);
    piece->arm = arm;
  }
  arrfree(outer);
}

static TmListing list_file(TmFile *file) {
  TmListing listing = {.file = file};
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

// PyTorch's headers and the standard ones only declare things, so the compiler checks them.
static bool includes_a_library(const TmPiece *piece) {
  TmStr name = included_by(piece);
  return name.len > 2 &&
         (tm_is_torch_header(tm_str_from(name, 1)) || (*name.at == '<' && !tm_str_has(name, ".")));
}

static TmStr header_name(const TmPiece *piece) {
  TmStr name = included_by(piece);
  return name.len < 3 ? tm_str("") : tm_str_last_part((TmStr){name.at + 1, name.len - 2}, "/");
}

// A port must name what ATen's headers used to bring in. Of the project's own headers, only one
// with macros other than its guard could change the code that follows.
static bool is_include_of_port(const TmPiece *piece, const TmFileVersions *pairs) {
  enum { TOKENS_OF_GUARD = 3 };
  bool is_harmless = tm_str_starts(included_by(piece), "<");
  TM_EACH(pair, pairs)
    for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
      const TmFile *file = pair->files[side];
      if (!file || !tm_str_equal(tm_file_name(file), header_name(piece))) continue;
      is_harmless = file->is_new_in_port || arrlen(file->tokens.macros) <= TOKENS_OF_GUARD;
      if (!is_harmless) return false;
    }
  return is_harmless;
}

// The text by which a piece is compared. It has the next character where a space there would make
// other tokens, and one name for both versions of a header.
static TmStr spelling_of(const TmPiece *piece, const TmFileVersions *pairs, int side) {
  TmStr text = piece->text, header = header_name(piece);
  bool is_macro_name = piece->anchor.role == TM_IN_MACRO && piece->anchor.name == piece->token;
  if (text.len && piece->token)
    text.len += is_macro_name ? text.at[text.len] == '('
                              : tm_token_among(piece->token, "+-&|") && text.at[1] == text.at[0];
  if (!header.len || includes_a_library(piece)) return text;
  TM_EACH(pair, pairs)
    if (pair->files[0] && pair->files[1] && tm_str_equal(tm_file_name(pair->files[side]), header))
      return tm_str(pair->files[TM_AFTER]->real_path);
  return text;
}

// The two versions' statements are in step at the semicolons that neither has changed.
static void mark_respellings(TmPiece **pieces[2], bool *changed[2]) {
  for (ptrdiff_t start[2] = {0, 0}, end[2]; start[0] < arrlen(pieces[0]);) {
    bool has_new_name = false;
    for (int side = TM_BEFORE; side <= TM_AFTER; side++)
      for (end[side] = start[side]; end[side] < arrlen(pieces[side]); end[side]++) {
        const TmPiece *piece = pieces[side][end[side]];
        bool is_changed = changed[side][end[side]];
        if (!is_changed && tm_str_is(piece->text, ";")) break;
        has_new_name |= side == TM_AFTER && is_changed && piece->token &&
                        piece->token->kind == TM_TOKEN_WORD && piece->token[1].symbol == '(';
      }
    for (ptrdiff_t i = start[0]; i < end[0]; i++) pieces[0][i]->is_respelled = has_new_name;
    start[0] = end[0] + 1, start[1] = end[1] + 1;
  }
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
  if (is_port) mark_respellings(compared, changed);
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    for (ptrdiff_t i = 0; i < arrlen(texts[side]); i++) {
      TmPiece *piece = compared[side][i];
      differ |= changed[side][i];
      // An edit may as well be said to start at the semicolon before it.
      bool leads = tm_str_is(piece->text, ";") && changed[side][i + 1];
      piece->edited = changed[side][i] && !leads && !includes_a_library(piece) &&
                      !(is_port && is_include_of_port(piece, pairs));
    }
    arrfree(compared[side]);
    arrfree(texts[side]);
    free(changed[side]);
  }
  return differ;
}

TmPortFacts tm_list_changes(TmArena *arena, TmFileVersions *pairs, TmListing *listings[2]) {
  TmPortFacts port = {.is_port = tm_is_port(pairs)};
  TM_EACH(pair, pairs)
    for (int side = TM_BEFORE; side <= TM_AFTER; side++)
      if (pair->files[side]) arrput(listings[side], list_file(pair->files[side]));
  TM_EACH(pair, pairs)
    if (!pair->files[TM_BEFORE]) pair->files[TM_AFTER]->is_new_in_port = port.is_port;
  if (port.is_port) port.registrations = tm_prepare_port(arena, listings);
  TmListing *next[] = {listings[TM_BEFORE], listings[TM_AFTER]}, none = {0};
  TM_EACH(pair, pairs) {
    TmListing *sides[] = {pair->files[0] ? next[0]++ : &none, pair->files[1] ? next[1]++ : &none};
    pair->differ = mark_edits(sides, pairs, port.is_port) || port.is_port;
  }
  return port;
}

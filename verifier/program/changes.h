// One version's files as lists of pieces, each marked with how the change touches it.
#pragma once

#include "verifier/program/anchors.h"
#include "verifier/program/sites.h"

// A token, a directive, or an #if arm that the lexer left out.
typedef struct {
  TmStr text;
  const TmToken *token; // NULL for the latter two
  TmProbePoint anchor;
  uint32_t arm; // the #if arm that it stands in; 0 for none, or an include guard

  bool edited;
  bool is_respelled;  // it is old, and a port has put a new call in its statement
  bool affected;      // it names what was edited, or is a macro's parameter whose argument was
  const char *doubt;  // why no run would show the whole of that
  TmStr state;        // what it uses that outlives a call
  const TmFile *home; // of that, if it is a global variable
} TmPiece;

typedef struct {
  TmFile *file;
  TmPiece *pieces; // stb_ds array, in the order of the text
  bool is_ported;  // it is of the new version, and only that uses the stable ABI
} TmListing;

// Fills an stb_ds array of listings for each version, and sets each pair's `differ`.
void tm_list_changes(TmFileVersions *pairs, TmListing *listings[2]);
// Marks the items that a shortest edit from `a` to `b` (stb_ds arrays) deletes and inserts.
void tm_mark_differences(const TmStr *a, const TmStr *b, bool *a_changed, bool *b_changed);
// The last piece that starts before `offset`, or else the first.
TmPiece *tm_piece_before(const TmListing *listing, uint32_t offset);
static inline TmPiece *tm_piece_of(const TmListing *listing, const TmToken *token) {
  return tm_piece_before(listing, token->span.start + 1);
}
// The bracket that a token stands in, or NULL.
const TmToken *tm_enclosing_bracket(const TmToken *token);

// Marks what the edits to declarations and macros affect, and the uses of state.
void tm_spread_changes(const TmProgram *program, TmListing *listings);

// Whether only the new version uses the stable ABI.
bool tm_is_port(const TmFileVersions *pairs);
// Whether a token is left out when a port is compared: it is part of `using namespace at;`, or of
// what a registration puts around a name, such as `TORCH_BOX(&` and `)`.
bool tm_only_wraps(const TmSource *source, const TmToken *token);
// One spelling for a check or a registration in both ABIs; else `text`.
TmStr tm_spelling_in_port(const TmSource *source, const TmToken *token, TmStr text);
// Why a word in ported code may act differently although it was not edited, or NULL.
const char *tm_doubt_in_port(TmStr word);

extern const char tm_may_be_inactive[];
// Why running an edited piece would not show its whole effect, or NULL.
const char *tm_blind_spot(const TmListing *listing, const TmPiece *piece, bool has_one_device);

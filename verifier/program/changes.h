// One version's files as lists of pieces, each marked with how the change touches it.
#pragma once

#include "verifier/program/anchors.h"
#include "verifier/program/sites.h"

// A token, a directive, or an #if arm that the lexer left out.
typedef struct {
  TmStr text;
  const TmToken *token; // NULL for the latter two
  TmProbePoint anchor;
  uint32_t arm;  // the #if arm that it stands in; 0 for none, or an include guard
  bool is_guard; // of its header, against a second inclusion

  bool is_generated, is_idle; // `port` wrote it into its header; nothing uses its definition
  bool is_set_aside;          // it is not compared with the other version's
  bool edited;
  bool is_respelled;   // it is old, and a port has put a new call in its statement
  bool is_other_value; // a port has put it in the place of another value or operator, or lost it
  bool affected;       // it names what was edited, or is a macro's parameter whose argument was
  const char *doubt;   // why no run would show the whole of that
  TmStr state;         // what it uses that outlives a call
  const TmFile *home;  // of that, if it is a global variable
} TmPiece;

typedef struct {
  const TmProgram *program;
  TmFile *file;
  TmPiece *pieces;            // stb_ds array, in the order of the text
  bool is_alone;              // the other version lacks the file
  bool is_in_port, is_ported; // the change is a port; and this is its new version
} TmListing;

// Fills an stb_ds array of listings for each version, and sets each pair's `differ`.
TmPortFacts tm_list_changes(const TmProgram programs[2], TmArena *arena, TmFileVersions *pairs,
                            TmListing *listings[2]);
// Marks the items that a shortest edit from `a` to `b` (stb_ds arrays) deletes and inserts.
void tm_mark_differences(const TmStr *a, const TmStr *b, bool *a_changed, bool *b_changed);
// The last piece that starts before `offset`, or else the first.
TmPiece *tm_piece_before(const TmListing *listing, uint32_t offset);
static inline TmPiece *tm_piece_of(const TmListing *listing, const TmToken *token) {
  return tm_piece_before(listing, token->span.start + 1);
}
// The bracket that a token stands in, or NULL.
const TmToken *tm_enclosing_bracket(const TmToken *token);

bool tm_are_built_together(const TmListing *a, const TmListing *b);
// Marks what the edits to declarations and macros affect, and the uses of state.
void tm_spread_changes(const TmProgram *program, TmListing *listings);

// Whether a file has come to use the stable ABI, or to use nothing else.
bool tm_is_port(const TmFileVersions *pairs);
// Before a port's pieces are compared, sets aside those that need no comparison, and marks those
// that act differently without an edit. Returns the new version's registrations, as an stb_ds
// array.
TmRegistration *tm_prepare_port(TmArena *arena, TmListing *listings[2]);
void tm_set_idle_code_aside(TmListing *listings);
// Takes the pieces that were compared, as stb_ds arrays, and which of them differ.
void tm_mark_respellings(TmPiece **pieces[2], bool *changed[2]);
// One spelling for a check or a library in both ABIs; else `text`.
TmStr tm_spelling_in_port(TmStr text);

extern const char tm_may_be_inactive[];
// Why running an edited piece would not show its whole effect, or NULL.
const char *tm_blind_spot(const TmListing *listing, const TmPiece *piece, bool has_one_device);

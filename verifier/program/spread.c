// Outside a function nothing runs, so a change there is observed where its name is used.
#include "verifier/program/changes.h"

// Calls through which a function can leave something behind.
static const char outer_effects[] =
    "fopen freopen ofstream fstream creat mkdir unlink system popen setenv unsetenv putenv "
    "set_num_threads set_default_dtype globalContext";

typedef struct {
  const TmProgram *program;
  TmListing *listings;
} Version;

bool tm_are_built_together(const TmListing *a, const TmListing *b) {
  TM_EACH(unit, a->program->units)
    if (tm_unit_has(unit, a->file) && tm_unit_has(unit, b->file)) return true;
  return false;
}

static bool is_function_macro(const TmToken *name) {
  return name[1].symbol == '(' && name[1].span.start == name->span.end;
}

static bool uses(const TmPiece *piece, TmStr name) {
  return piece->token ? tm_str_equal(piece->text, name) && piece->anchor.name != piece->token
                      : tm_str_has_word(piece->text, name) && !tm_str_starts(piece->text, "#undef");
}

// A prototype is observed through its definition. Returns whether anything was found.
static bool mark_uses(Version version, const TmListing *home, const TmProbePoint *declaration) {
  TmStr name = tm_token_text(home->file->source, declaration->name);
  bool found = false, is_prototype = declaration->role == TM_IN_PROTOTYPE;
  TM_EACH(listing, version.listings) {
    if (!is_prototype && !tm_are_built_together(home, listing)) continue;
    TM_EACH(piece, listing->pieces) {
      bool defines = piece->anchor.role == TM_IN_HEAD && piece->anchor.name == piece->token &&
                     tm_str_equal(piece->text, name);
      if (is_prototype ? defines : uses(piece, name)) found = piece->affected = true;
    }
  }
  return found;
}

// Whether only the file itself could call its macros, and by their plain names.
static bool keeps_its_macros(Version version, const TmListing *listing) {
  TM_EACH(token, listing->file->tokens.macros)
    if (token->symbol == TM_SYMBOL_PASTE && token[-1].symbol != ',') return false;
  TM_EACH(unit, version.program->units)
    if (unit->files[0] == listing->file) return true;
  return false;
}

static const char *spread_from(Version version, const TmListing *listing, const TmPiece *piece) {
  const TmProbePoint *anchor = &piece->anchor;
  // These do nothing if they are not used.
  bool is_idle =
      (listing->is_in_port && anchor->role == TM_IN_PROTOTYPE) ||
      tm_token_is(listing->file->source, anchor->name - 1, "namespace") ||
      (anchor->role == TM_IN_MACRO && is_function_macro(anchor->name) &&
       keeps_its_macros(version, listing)) ||
      (anchor->name[-1].kind && tm_token_is(listing->file->source, anchor->name - 2, "THCState"));
  if (piece->arm && !anchor->kind && anchor->role != TM_IN_PROTOTYPE) return tm_may_be_inactive;
  return mark_uses(version, listing, anchor) || is_idle
             ? NULL
             : "nothing that was run is known to use this declaration";
}

static void spread_to_uses(Version version) {
  const TmToken **done = NULL;
  for (ptrdiff_t count = -1; count < arrlen(done);) {
    count = arrlen(done);
    TM_EACH(listing, version.listings)
      TM_EACH(piece, listing->pieces) {
        if (!(piece->edited || piece->affected) || piece->is_set_aside ||
            piece->anchor.role < TM_IN_PROTOTYPE)
          continue;
        bool known = false;
        TM_EACH(name, done) known |= *name == piece->anchor.name;
        if (known) continue;
        arrput(done, piece->anchor.name);
        piece->doubt = spread_from(version, listing, piece);
      }
  }
  arrfree(done);
}

// Marks where a macro's body has the parameter at `position`. Returns whether it ever runs it.
static bool mark_parameter(const TmListing *listing, const TmToken *macro, int position) {
  const TmSource *source = listing->file->source;
  const TmToken *parameter = macro + 2, *body = tm_token_skip(macro + 1);
  while (position-- && parameter + 2 < body && parameter[1].symbol == ',') parameter += 2;
  TmStr name = parameter->symbol == '.' ? tm_str("__VA_ARGS__") : tm_token_text(source, parameter);
  bool found = false;
  for (const TmToken *token = body; token->kind; token++)
    if (token[-1].symbol != '#' && tm_str_equal(tm_token_text(source, token), name))
      found = tm_piece_of(listing, token)->affected = true;
  return found;
}

// An argument of a macro runs where the macro's body says, which may be nowhere.
static void spread_into_macro(Version version, const TmListing *home, TmPiece *piece,
                              const TmToken *open) {
  TmStr callee = tm_token_text(home->file->source, open - 1);
  int position = 0;
  for (const TmToken *token = open + 1; token < piece->token; token = tm_token_skip(token))
    position += token->symbol == ',';
  TM_EACH(listing, version.listings)
    TM_EACH(name, listing->file->tokens.macros)
      if (name->kind && !name[-1].kind && name != open - 1 && is_function_macro(name) &&
          tm_str_equal(tm_token_text(listing->file->source, name), callee) &&
          tm_are_built_together(home, listing) && !mark_parameter(listing, name, position))
        piece->doubt = "it is an argument that a macro drops";
}

static void spread_into_macros(Version version) {
  TM_EACH(listing, version.listings)
    TM_EACH(piece, listing->pieces) {
      if (!piece->edited || !piece->token || !piece->token->kind) continue;
      for (const TmToken *open = piece->token; (open = tm_enclosing_bracket(open));)
        if (open->symbol == '(' && open[-1].kind == TM_TOKEN_WORD)
          spread_into_macro(version, listing, piece, open);
    }
}

// A macro that uses state passes that on to its own uses.
static void mark_state(Version version, const TmListing *home, TmStr name,
                       const TmPiece *variable) {
  TM_EACH(listing, version.listings) {
    if (!tm_are_built_together(home, listing)) continue;
    TM_EACH(piece, listing->pieces) {
      if (!piece->token || piece->state.len || !uses(piece, name)) continue;
      piece->state = variable->state;
      piece->home = variable->home;
      if (piece->anchor.role == TM_IN_MACRO)
        mark_state(version, listing, tm_token_text(listing->file->source, piece->anchor.name),
                   variable);
    }
  }
}

static void find_state(Version version) {
  TM_EACH(listing, version.listings)
    TM_EACH(piece, listing->pieces) {
      if (!piece->anchor.is_state && !(piece->token && tm_str_in(piece->text, outer_effects)))
        continue;
      piece->state = piece->text;
      if (piece->anchor.role == TM_IN_DEFINITION) piece->home = listing->file;
      if (piece->anchor.role >= TM_IN_DEFINITION)
        mark_state(version, listing, tm_token_text(listing->file->source, piece->anchor.name),
                   piece);
    }
}

void tm_spread_changes(const TmProgram *program, TmListing *listings) {
  Version version = {program, listings};
  spread_to_uses(version);
  spread_into_macros(version);
  find_state(version);
}

// Turns the marked pieces into sites, and writes their probes into the text.
#include "verifier/program/changes.h"

static const char *const probe_forms[][2] = {
    [TM_PROBE_STATEMENT] = {"(void)TMV_REACH(", "); "},
    [TM_PROBE_BODY] = {"if (TMV_REACH(", ")) {} else "},
    [TM_PROBE_BRANCH] = {"TMV_OPERAND(", ") "},
    [TM_PROBE_AND] = {"!TMV_REACH(", ") && "},
    [TM_PROBE_OR] = {"TMV_REACH(", ") || "},
};

static const char checks[] =
    "TORCH_CHECK TORCH_CHECK_INDEX TORCH_CHECK_VALUE TORCH_CHECK_TYPE TORCH_CHECK_NOT_IMPLEMENTED "
    "TORCH_INTERNAL_ASSERT AT_CHECK AT_ASSERT AT_ASSERTM CAFFE_ENFORCE CHECK assert "
    "STD_TORCH_CHECK";

typedef struct {
  uint32_t offset;
  int order; // among those at one offset
  TmSiteKind kind;
  const char *state;
  const char *text;
} Insertion;

typedef struct {
  const TmListing *listing;
  TmArena *arena;
  TmChangedSite **sites;
  Insertion *insertions;
} Prober;

enum { CLOSES_TEST = -1, OPENS_TEST = TM_PROBE_OR + 1 };

static bool has_insertion(const Prober *prober, Insertion insertion) {
  TM_EACH(known, prober->insertions)
    if (known->offset == insertion.offset && known->order == insertion.order &&
        known->kind == insertion.kind && known->state == insertion.state)
      return true;
  return false;
}

// Returns the number that the site's probe reports.
static ptrdiff_t add_site(Prober *prober, const TmPiece *piece, TmSiteKind kind,
                          const char *detail) {
  TmFile *file = prober->listing->file;
  uint32_t line = tm_source_position(file->source, piece->text.at - file->source->text).line;
  arrput(*prober->sites, ((TmChangedSite){file, line, kind, detail, piece->home, NULL}));
  return (arrlen(*prober->sites) - 1) % (TM_MOST_SITES - 1);
}

static bool always_throws(const TmSource *source, const TmToken *token) {
  return tm_token_in(source, token, "throw AT_ERROR CAFFE_THROW C10_THROW_ERROR") ||
         (tm_token_in(source, token, "TORCH_CHECK STD_TORCH_CHECK") && token[1].kind &&
          tm_token_is(source, token + 2, "false"));
}

static const char *probe_text(const Prober *prober, const TmProbePoint *anchor, ptrdiff_t site) {
  return tm_format(prober->arena, " %s%td%s", probe_forms[anchor->kind][0], site,
                   probe_forms[anchor->kind][1]);
}

static void add_probe(Prober *prober, const TmPiece *piece, TmSiteKind kind, const char *detail) {
  const TmProbePoint *anchor = &piece->anchor;
  Insertion probe = {tm_probe_offset(anchor), anchor->kind, kind,
                     kind == TM_SITE_OF_STATE ? piece->state.at : NULL, NULL};
  if (has_insertion(prober, probe)) return;
  probe.text = probe_text(prober, anchor, add_site(prober, piece, kind, detail));
  arrput(prober->insertions, probe);
}

// The token after the condition of an `if` or a check, or NULL if it cannot or need not be watched.
// Every way in which a schema lets an operator run in place is tried anyway.
static const TmToken *condition_end(const TmSource *source, const TmToken *open) {
  bool is_check = tm_token_in(source, open - 1, checks);
  if (open->symbol != '(' || !(is_check || tm_token_is(source, open - 1, "if")) ||
      always_throws(source, open - 1))
    return NULL;
  const TmToken *end = open + 1;
  while (end < open + open->partner && !(is_check && end->symbol == ',')) {
    if (tm_token_among(end, "=;.") && !(end->symbol == '.' && end[1].kind == TM_TOKEN_WORD))
      return NULL;
    end = tm_token_skip(end);
  }
  for (const TmToken *token = open; token < end; token++)
    if (tm_token_in(source, token, "IsInputOutputAlias Output __VA_ARGS__")) return NULL;
  return end;
}

static bool is_ordering(const TmSource *source, const TmToken *token) {
  return token->kind == TM_TOKEN_PUNCTUATION &&
         tm_str_in(tm_token_text(source, token), "< > <= >=");
}

// A condition that is new or has new logic must come out both ways, and so must that of a check
// whose message has changed.
static void add_test(Prober *prober, const TmPiece *piece) {
  const TmSource *source = prober->listing->file->source;
  const TmToken *token = piece->token, *open = token, *end = NULL;
  // So must one whose error has a class of its own, to show that a port keeps the class.
  if (tm_str_starts(piece->text, "TORCH_CHECK_") && token[1].symbol == '(')
    end = condition_end(source, open = token + 1);
  while (!end && (open = tm_enclosing_bracket(open)) && open->symbol != '{')
    end = condition_end(source, open);
  bool is_logic =
      token < open || tm_token_among(token, "!&|<>") || token->symbol == TM_SYMBOL_OPERATOR ||
      token->kind == TM_TOKEN_NUMBER || is_ordering(source, token - 1) ||
      (is_ordering(source, token + 1) && !(token[1].symbol == '<' && tm_closing_angle(token + 1)));
  if (!end || !(is_logic || token >= end)) return;
  Insertion opening = {.offset = open->span.end, .order = OPENS_TEST};
  if (has_insertion(prober, opening)) return;
  opening.text = tm_format(prober->arena, "TMV_TEST(%td, ",
                           add_site(prober, piece, TM_SITE_MAY_THROW, "false"));
  add_site(prober, piece, TM_SITE_MAY_THROW, "true");
  arrput(prober->insertions, opening);
  arrput(prober->insertions, ((Insertion){end->span.start, CLOSES_TEST, .text = ")"}));
}

static const char *doubt_about(const TmListing *listing, const TmPiece *piece,
                               bool has_one_device) {
  const TmProbePoint *anchor = &piece->anchor;
  const char *doubt = piece->edited ? tm_blind_spot(listing, piece, has_one_device) : NULL;
  if (doubt || piece->doubt) return doubt ? doubt : piece->doubt;
  if (!piece->token) return "a directive, or an #if arm that is left out, does not run";
  if (anchor->kind && tm_piece_before(listing, tm_probe_offset(anchor))->arm != piece->arm)
    return tm_may_be_inactive;
  return anchor->kind || anchor->role >= TM_IN_PROTOTYPE
             ? NULL
             : "it is part of a declaration, which does not run";
}

static void add_doubt(Prober *prober, const TmPiece *piece, const char *doubt) {
  TmStr text = {piece->text.at, strcspn(piece->text.at, "\r\n")};
  if (text.len > piece->text.len) text.len = piece->text.len;
  if (text.len) doubt = tm_format(prober->arena, "`%.*s`: %s", TM_FMT(text), doubt);
  if (piece->anchor.kind)
    add_probe(prober, piece, TM_SITE_UNOBSERVABLE, doubt);
  else
    add_site(prober, piece, TM_SITE_UNOBSERVABLE, doubt);
}

static int compare_insertions(const void *left, const void *right) {
  const Insertion *a = left, *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return a->order != b->order ? a->order - b->order : strcmp(a->text, b->text);
}

static void insert_probes(Prober *prober, TmFile *file) {
  uint32_t copied = tm_source_begin(file->source);
  TM_SORT(prober->insertions, compare_insertions);
  TM_EACH(insertion, prober->insertions) {
    tm_append(&file->probed, tm_source_text(file->source, (TmSpan){copied, insertion->offset}));
    tm_append(&file->probed, tm_str(insertion->text));
    copied = insertion->offset;
  }
  if (file->probed)
    tm_append(&file->probed, tm_source_text(file->source, (TmSpan){copied, file->source->size}));
  arrfree(prober->insertions);
}

static void write_probes(Prober *prober, bool has_one_device) {
  const TmListing *listing = prober->listing;
  const char *last_doubt = NULL;
  TM_EACH(piece, listing->pieces) {
    bool changed = piece->edited || (piece->affected && (!piece->is_set_aside || piece->doubt));
    const char *doubt = changed ? doubt_about(listing, piece, has_one_device) : NULL;
    if (doubt && doubt != last_doubt) add_doubt(prober, piece, doubt);
    last_doubt = doubt;
    if (piece->anchor.kind && changed)
      add_probe(prober, piece,
                always_throws(listing->file->source, piece->anchor.token) ? TM_SITE_MAY_THROW
                                                                          : TM_SITE_MUST_RETURN,
                NULL);
    if (piece->anchor.kind && piece->state.len)
      add_probe(prober, piece, TM_SITE_OF_STATE, tm_copy(prober->arena, piece->state));
    if (piece->edited && piece->token && piece->token->kind) add_test(prober, piece);
  }
  insert_probes(prober, listing->file);
}

// Only the runtime can pretend to have a GPU, and a file with kernels has all its inputs there.
static bool has_one_device(const TmProgram *program, const TmFile *file) {
  TM_EACH(unit, program->units)
    if (unit->cuda && unit->flavour == TM_ATEN && tm_unit_has(unit, file)) return true;
  return program->tools->libtorch;
}

TmPortFacts tm_probe_changes(const TmProgram programs[2], TmFileVersions *pairs, TmArena *arena,
                             TmChangedSite **sites) {
  TmListing *listings[2] = {NULL, NULL};
  TmPortFacts port = tm_list_changes(programs, arena, pairs, listings);
  bool differ = false;
  TM_EACH(pair, pairs) differ |= pair->differ;
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    if (differ) tm_spread_changes(&programs[side], listings[side]);
    TM_EACH(listing, listings[side])
      write_probes(&(Prober){listing, arena, sites, NULL},
                   has_one_device(&programs[side], listing->file));
    TM_EACH(listing, listings[side]) arrfree(listing->pieces);
    arrfree(listings[side]);
  }
  return port;
}

static void probe_among(Prober *prober, const TmFile *file, bool macros,
                        const TmAccessProbe *probes) {
  const TmToken *tokens = macros ? file->tokens.macros : file->tokens.code;
  TmProbePoint *anchors = NULL;
  TM_EACH(probe, probes)
    TM_EACH(token, probe->file == file ? tokens : NULL) {
      if (!token->kind || token->span.start != probe->offset) continue;
      if (!anchors) anchors = tm_find_anchors(file->source, tokens, macros);
      const TmProbePoint *anchor = &anchors[token - tokens];
      if (!anchor->kind) continue;
      arrput(prober->insertions,
             ((Insertion){tm_probe_offset(anchor), anchor->kind,
                          .text = probe_text(prober, anchor, arrlen(*prober->sites))}));
      arrput(*prober->sites, probe->site);
    }
  free(anchors);
}

void tm_probe_accesses(TmFile *file, const TmAccessProbe *probes, TmArena *arena,
                       TmChangedSite **sites) {
  Prober prober = {NULL, arena, sites, NULL};
  probe_among(&prober, file, false, probes);
  probe_among(&prober, file, true, probes);
  insert_probes(&prober, file);
}

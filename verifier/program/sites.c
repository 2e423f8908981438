#include "verifier/program/sites.h"

static const char *const probe_forms[][2] = {
    [TM_PROBE_STATEMENT] = {"(void)TMV_REACH(", "); "},
    [TM_PROBE_BODY] = {"if (TMV_REACH(", ")) {} else "},
    [TM_PROBE_BRANCH] = {"TMV_OPERAND(", ") "},
    [TM_PROBE_AND] = {"!TMV_REACH(", ") && "},
    [TM_PROBE_OR] = {"TMV_REACH(", ") || "},
};

// A file's code, then its macros, then the #if arms that the lexer left out.
typedef struct {
  TmFile *file;
  TmStr *texts; // stb_ds arrays
  TmProbePoint *anchors;
  bool *changed;
} Side;

static void add_tokens(Side *side, const TmToken *tokens, bool macros) {
  TmProbePoint *anchors = tm_find_anchors(side->file->source, tokens, macros);
  TM_EACH(token, tokens) {
    arrput(side->texts, tm_token_text(side->file->source, token));
    arrput(side->anchors, anchors[token - tokens]);
  }
  free(anchors);
}

static Side read_side(TmFile *file) {
  Side side = {.file = file};
  add_tokens(&side, file->tokens.code, false);
  add_tokens(&side, file->tokens.macros, true);
  TM_EACH(span, file->tokens.dropped) arrput(side.texts, tm_source_text(file->source, *span));
  side.changed = tm_alloc(arrlenu(side.texts) + 1);
  return side;
}

// Outside a function nothing runs, so a changed macro or constant changes the code that uses it.
static void spread_to_uses(Side *side) {
  for (bool spread = true; spread;) {
    spread = false;
    const TmToken *done = NULL;
    for (ptrdiff_t i = 0; i < arrlen(side->anchors); i++) {
      const TmProbePoint *anchor = &side->anchors[i];
      if (!side->changed[i] || !anchor->name || anchor->name == done) continue;
      TmStr name = tm_token_text(side->file->source, done = anchor->name);
      for (ptrdiff_t use = 0; use < arrlen(side->anchors); use++)
        if (!side->changed[use] && tm_str_equal(side->texts[use], name))
          side->changed[use] = spread = true;
    }
  }
}

typedef struct {
  TmProbePoint anchor;
  uint32_t offset; // of the change
} Probe;

static int compare_probes(const void *left, const void *right) {
  const Probe *a = left, *b = right;
  uint32_t a_start = a->anchor.token->span.start, b_start = b->anchor.token->span.start;
  if (a_start != b_start) return a_start < b_start ? -1 : 1;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

static void add_site(TmChangedSite **sites, const TmFile *file, uint32_t offset, bool throws) {
  arrput(*sites, ((TmChangedSite){file, tm_source_position(file->source, offset).line, throws}));
}

static void write_probes(Side *side, TmChangedSite **sites) {
  TmFile *file = side->file;
  TmSource *source = file->source;
  Probe *probes = NULL;
  for (ptrdiff_t i = 0; i < arrlen(side->texts); i++) {
    // An edit may as well be said to start at the semicolon before it.
    if (!side->changed[i] || !side->texts[i].len || tm_str_is(side->texts[i], ";")) continue;
    uint32_t offset = side->texts[i].at - source->text;
    if (i >= arrlen(side->anchors))
      add_site(sites, file, offset, false);
    else if (side->anchors[i].kind)
      arrput(probes, ((Probe){side->anchors[i], offset}));
  }
  TM_SORT(probes, compare_probes);
  uint32_t copied = tm_source_begin(source);
  TM_EACH(probe, probes) {
    const TmToken *token = probe->anchor.token;
    if (probe > probes && probe[-1].anchor.token == token) continue;
    const char *const *form = probe_forms[probe->anchor.kind];
    tm_append(&file->probed, tm_source_text(source, (TmSpan){copied, token->span.start}));
    tm_appendf(&file->probed, " %s%td%s", form[0], arrlen(*sites) % TM_MOST_SITES, form[1]);
    add_site(sites, file, probe->offset,
             tm_token_in(source, token, "throw AT_ERROR CAFFE_THROW C10_THROW_ERROR") ||
                 (tm_token_is(source, token, "TORCH_CHECK") && token[1].kind &&
                  tm_token_is(source, token + 2, "false")));
    copied = token->span.start;
  }
  if (probes) tm_append(&file->probed, tm_source_text(source, (TmSpan){copied, source->size}));
  arrfree(probes);
}

bool tm_probe_changes(TmFile *before, TmFile *after, TmChangedSite **sites) {
  if (tm_str_equal(tm_source_all(before->source), tm_source_all(after->source))) return false;
  Side sides[] = {read_side(before), read_side(after)};
  tm_mark_differences(sides[0].texts, sides[1].texts, sides[0].changed, sides[1].changed);
  bool differ = false;
  for (Side *side = sides; side < sides + TM_COUNT(sides); side++) {
    differ |= memchr(side->changed, true, arrlenu(side->texts)) != NULL;
    spread_to_uses(side);
    write_probes(side, sites);
    arrfree(side->texts);
    arrfree(side->anchors);
    free(side->changed);
  }
  return differ;
}

// Where two versions of a Python file differ. Each changed token is a site, which the runner finds
// among the instructions, so the code needs no probes and Triton can read it as it is.
#include "verifier/program/changes.h"
#include "verifier/python/session.h"

typedef struct {
  TmWorkbench *workbench;
  TmFile *file;
  json_t *places;
  TmStr *texts;  // stb_ds array, one for each token
  bool *changed; // likewise
} Version;

// The depth of a line is a part of its first token, and the width of its indentation is not.
static void list_texts(Version *version) {
  uint16_t *indents = NULL;
  TM_EACH(token, version->file->tokens.code) {
    TmStr text = token->kind ? tm_token_text(version->file->source, token) : tm_str("");
    if (token->indent) {
      while (arrlen(indents) && arrlast(indents) >= token->indent) arrpop(indents);
      arrput(indents, token->indent);
      text =
          tm_str(tm_format(&version->workbench->arena, "%td\n%.*s", arrlen(indents), TM_FMT(text)));
    }
    arrput(version->texts, text);
  }
  version->changed = tm_alloc(arrlenu(version->texts));
  arrfree(indents);
}

static const TmToken *line_start(const TmToken *token) {
  while (!token->indent && token[-1].kind) token--;
  return token;
}

static const TmToken *line_end(const TmToken *token) {
  do token++;
  while (token->kind && !token->indent);
  return token;
}

// An import runs before any call, so the uses of what it names stand for a change to it.
static void spread_imports(Version versions[2]) {
  TmStr *names = NULL;
  for (Version *version = versions; version < versions + 2; version++) {
    const TmToken *tokens = version->file->tokens.code;
    TM_EACH(start, version->file->tokens.code) {
      if (start->indent != 1 || !tm_token_in(version->file->source, start, "import from")) continue;
      const TmToken *end = line_end(start), *list = start;
      while (list < end && !tm_token_is(version->file->source, list, "import")) list++;
      bool *changed = version->changed + (start - tokens), plain = true;
      for (const TmToken *token = start; token < end; token++)
        plain &= !tm_token_among(token, "*;");
      bool all = memchr(changed, true, list - start);
      for (const TmToken *token = list + 1; plain && token < end; token++) {
        all |= changed[token - start] && token->kind == TM_TOKEN_WORD &&
               (token[1].symbol == '.' || token[-1].symbol == '.' ||
                tm_token_is(version->file->source, token + 1, "as"));
        if (token->kind == TM_TOKEN_WORD && (all || changed[token - start]))
          arrput(names, tm_token_text(version->file->source, token));
      }
      if (plain) memset(changed, false, end - start);
    }
  }
  for (Version *version = versions; version < versions + 2; version++)
    TM_EACH(token, version->file->tokens.code)
      TM_EACH(name, names)
        if (token->kind == TM_TOKEN_WORD && token[-1].symbol != '.' &&
            tm_str_equal(*name, tm_token_text(version->file->source, token)) &&
            !tm_token_in(version->file->source, line_start(token), "import from"))
          version->changed[token - version->file->tokens.code] = true;
  arrfree(names);
}

static bool is_in_condition(const TmSource *source, const TmToken *token) {
  for (int depth = 0, least = 0; !token->indent && token[-1].kind;) {
    token--;
    depth += (token->partner < 0) - (token->partner > 0);
    if (depth < least) least = depth;
    if (depth > least) continue;
    if (tm_token_in(source, token, "if elif while assert")) return true;
    if (tm_token_is(source, token, "else") || (!depth && !least && token->symbol == ':')) break;
  }
  return false;
}

// Python counts columns in bytes.
static void append_position(json_t *place, TmSource *source, uint32_t offset) {
  uint32_t start = offset;
  while (start > tm_source_begin(source) && !strchr("\r\n", source->text[start - 1])) start--;
  json_array_append_new(place, json_integer(tm_source_position(source, offset).line));
  json_array_append_new(place, json_integer(offset - start));
}

// Outside any function's body, as a default value or a decorator is.
static bool runs_once(const TmSource *source, const TmToken *start, const TmToken *token) {
  if (!tm_token_in(source, start, "def async")) return start->indent == 1 || start->symbol == '@';
  while (start < token && start->symbol != ':') start = tm_token_skip(start);
  return start >= token;
}

static void add_sites(Version *version, const TmToken *token) {
  TmSource *source = version->file->source;
  const TmToken *start = line_start(token);
  bool tests = is_in_condition(source, token),
       throws = tests || tm_token_in(source, start, "raise assert");
  for (int outcome = tests; outcome <= 2 * tests; outcome++) {
    json_t *place = json_pack("[ii]", (int)arrlen(version->workbench->sites), outcome);
    append_position(place, source, token->span.start);
    append_position(place, source, token->span.end);
    json_array_append_new(version->places, place);
    TmChangedSite site = {.file = version->file,
                          .line = tm_source_position(source, token->span.start).line,
                          .kind = throws ? TM_SITE_MAY_THROW : TM_SITE_MUST_RETURN,
                          .detail = tests ? "go both ways" : NULL};
    if (runs_once(source, start, token)) {
      site.kind = TM_SITE_UNOBSERVABLE;
      site.detail = "it takes effect when its line is first read, not in a call";
    }
    arrput(version->workbench->sites, site);
  }
}

bool tm_find_python_sites(TmWorkbench *workbench, TmFile *files[2]) {
  Version versions[2];
  ptrdiff_t known = arrlen(workbench->sites);
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    versions[side] = (Version){workbench, files[side], json_array(), NULL, NULL};
    list_texts(&versions[side]);
  }
  tm_mark_differences(versions[0].texts, versions[1].texts, versions[0].changed,
                      versions[1].changed);
  bool differ = memchr(versions[0].changed, true, arrlenu(versions[0].texts)) ||
                memchr(versions[1].changed, true, arrlenu(versions[1].texts));
  spread_imports(versions);
  for (Version *version = versions; version < versions + 2; version++)
    TM_EACH(token, version->file->tokens.code)
      if (token->kind && version->changed[token - version->file->tokens.code])
        add_sites(version, token);
  if (differ && arrlen(workbench->sites) == known)
    arrput(workbench->sites,
           ((TmChangedSite){files[TM_AFTER], 1, TM_SITE_UNOBSERVABLE,
                            "it alters an import that nothing in the file uses", NULL, NULL}));
  for (int side = TM_BEFORE; side <= TM_AFTER; side++) {
    if (differ)
      json_object_set(workbench->python->places[side], files[side]->real_path,
                      versions[side].places);
    json_decref(versions[side].places);
    arrfree(versions[side].texts);
    free(versions[side].changed);
  }
  return differ;
}

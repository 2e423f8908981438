#include "rewriters/seal.h"

#include "analyzer/syntax/tokens.h"

static const char opening[] = "// Generated code, with checksum ",
                  closing[] = "// End of generated code.";

static uint64_t checksum(TmStr code) {
  TmSource *source = tm_source_new("sealed.h", code);
  TmTokens tokens = tm_lex_cpp(source, tm_source_body(source), NULL);
  char *all = NULL;
  TM_EACH(token, tokens.code) tm_appendf(&all, "%.*s ", TM_FMT(tm_token_text(source, token)));
  TM_EACH(token, tokens.macros) tm_appendf(&all, "%.*s ", TM_FMT(tm_token_text(source, token)));
  TM_EACH(arm, tokens.dropped) tm_append(&all, tm_source_text(source, *arm));
  tm_appendf(&all, "%td", arrlen(tokens.directives));
  uint64_t sum = tm_name_hash(tm_buffer_str(all));
  arrfree(all);
  tm_tokens_free(&tokens);
  tm_source_free(source);
  return sum;
}

const char *tm_seal_code(TmArena *arena, const char *code) {
  return tm_format(arena, "%s%016llx.%s%s\n", opening, (unsigned long long)checksum(tm_str(code)),
                   code, closing);
}

TmSpan *tm_sealed_spans(const TmSource *source) {
  TmSpan *spans = NULL;
  for (const char *at = source->text, *end;
       (at = strstr(at, opening)) && (end = strstr(at, closing)); at = end)
    if (strtoull(at + strlen(opening), NULL, 16) == checksum((TmStr){at, end - at}))
      arrput(spans, ((TmSpan){at - source->text, end - source->text}));
  return spans;
}

#include "analyzer/syntax/embedded.h"

#include "analyzer/syntax/hosts.h"

#include <strings.h>

TmOutline *tm_embedded_outline(TmOutline *outer, uint32_t offset) {
  const TmUnit *unit = outer->language == TM_CPP ? tm_unit_at(outer, offset) : NULL;
  const TmToken *string = unit ? tm_unit_token(unit, offset) : NULL;
  if (!string || string->symbol != TM_SYMBOL_RAW_STRING || !tm_span_has(string->span, offset))
    return NULL;
  TmStr text = tm_token_text(outer->source, string);
  const char *open = memchr(text.at, '(', text.len), *close = memrchr(text.at, ')', text.len);
  if (!open || close < open) return NULL;
  TmSpan region = {open + 1 - outer->source->text, close - outer->source->text};
  TmOutline *script = tm_outline_new(outer->source, TM_PYTHON, region, NULL);
  // Prose, messages and graph dumps define no function.
  if (script->units && tm_span_has(region, offset)) return script;
  tm_outline_free(script);
  return NULL;
}

void tm_extract_at(TmExtract *extract, TmStr text, uint32_t origin) {
  tm_append(&extract->text, text);
  for (size_t i = 0; i < text.len; i++) arrput(extract->origins, origin);
}

TmHostKind tm_host_kind(const TmSource *host) {
  if (strcasecmp(tm_str_last_part(tm_str(host->path), ".").at, "ipynb") == 0) return TM_NOTEBOOK;
  return tm_str_ends(tm_str(host->path), "derivatives.yaml") ? TM_FORMULAS : TM_CMAKE;
}

TmSource *tm_hosted_code(const TmSource *host, const char **problem) {
  if (host->language != TM_HOST) return NULL;
  bool has_formulas = tm_host_kind(host) == TM_FORMULAS;
  TmExtract extract = {.host = host};
  const char *cause = NULL;
  if (tm_host_kind(host) == TM_NOTEBOOK)
    cause = tm_extract_cells(&extract);
  else
    (has_formulas ? tm_extract_formulas : tm_extract_commands)(&extract);
  if (problem) *problem = cause;
  TmSource *code = cause ? NULL : tm_source_new(host->path, tm_buffer_str(extract.text));
  arrput(extract.origins, host->size);
  if (code) {
    code->language = has_formulas ? TM_CPP : TM_PYTHON;
    code->status = host->status;
    code->host = (TmSource *)host;
    code->origins = extract.origins;
  } else {
    arrfree(extract.origins);
  }
  arrfree(extract.text);
  return code;
}

TmSpan tm_host_span(const TmSource *code, TmSpan span) {
  return (TmSpan){code->origins[span.start], code->origins[span.end]};
}

uint32_t tm_hosted_offset(const TmSource *code, uint32_t offset) {
  uint32_t low = 0, high = code->size;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (code->origins[middle] < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Jupyter saves a cell as a list of strings, one to a line of the file. Returns what separates
// them where `offset` lies, or "" in a notebook of another style.
static const char *line_break_at(TmArena *arena, const TmSource *notebook, uint32_t offset) {
  TmSpan line = tm_source_line(notebook, offset);
  TmStr text = tm_source_text(notebook, line), indentation = {text.at, strspn(text.at, " \t")};
  const char *end = text.at + text.len;
  if (text.at[indentation.len] != '"' || tm_str_has(text, "\":") || (*end != '\r' && *end != '\n'))
    return "";
  return tm_format(arena, "\",%s%.*s\"", *end == '\r' ? "\r\n" : "\n", TM_FMT(indentation));
}

const char *tm_host_text(TmArena *arena, const TmSource *code, uint32_t offset, const char *text) {
  if (tm_host_kind(code->host) != TM_NOTEBOOK) return text;
  char *escaped = NULL;
  for (; *text; text++) {
    if (*text == '\n')
      tm_appendf(&escaped, "\\n%s", line_break_at(arena, code->host, offset));
    else if ((unsigned char)*text < ' ')
      tm_appendf(&escaped, "\\u%04x", *text);
    else
      tm_appendf(&escaped, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
  }
  const char *copy = tm_copy(arena, tm_buffer_str(escaped));
  arrfree(escaped);
  return copy;
}

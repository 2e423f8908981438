// Reads the C++ formulas of PyTorch's derivatives.yaml, each as a function named after its name.
#include "analyzer/syntax/hosts.h"

static void copy(TmExtract *extract, TmSpan span) {
  for (uint32_t at = span.start; at < span.end; at++)
    tm_extract_at(extract, (TmStr){extract->host->text + at, 1}, at);
}

static uint32_t next_line(const TmSource *host, uint32_t at) {
  const char *end = memchr(host->text + at, '\n', host->size - at);
  return end ? end + 1 - host->text : host->size;
}

// The end of a value whose key is indented by `indent`, without blanks and comments after it.
static uint32_t value_end(const TmSource *host, uint32_t at, size_t indent) {
  const char *text = host->text;
  uint32_t end = at;
  do {
    uint32_t stop = at + strcspn(text + at, "\r\n");
    const char *comment = memmem(text + at, stop - at, " #", 2);
    if (comment) stop = comment - text;
    while (stop > at && (text[stop - 1] == ' ' || text[stop - 1] == '\t')) stop--;
    if (stop > at) end = stop;
    at = next_line(host, at);
  } while (at < host->size && strspn(text + at, " ") > indent);
  return end;
}

static void add_formula(TmExtract *extract, TmStr name, TmSpan value) {
  const char *text = extract->host->text;
  if (value.end - value.start > 2 && strchr("\"'", text[value.start]))
    value = (TmSpan){value.start + 1, value.end - 1};
  else if (text[value.start] == '|' || text[value.start] == '>')
    value.start += strcspn(text + value.start, "\r\n");
  tm_extract_at(extract, tm_str("Tensor formula_of_"), value.start);
  tm_extract_at(extract, name, value.start);
  tm_extract_at(extract, tm_str("(Tensor grad) { return "), value.start);
  copy(extract, value);
  tm_extract_at(extract, tm_str("; }\n"), value.end);
}

void tm_extract_formulas(TmExtract *extract) {
  const TmSource *host = extract->host;
  TmStr name = {0};
  tm_extract_at(extract, tm_str("using namespace at;\n"), 0);
  for (uint32_t at = tm_source_begin(host); at < host->size; at = next_line(host, at)) {
    const char *line = host->text + at, *key = line + strspn(line, " -"),
               *colon = key + strcspn(key, ":#\r\n"), *value = colon + 1 + strspn(colon + 1, " ");
    if (*colon != ':') continue;
    if (tm_str_is((TmStr){key, colon - key}, "name")) {
      name = (TmStr){value + (*value == '"'), 0};
      while (tm_is_word_byte(name.at[name.len])) name.len++;
    } else if (name.len && *value && !strchr("#\r\n", *value)) {
      TmSpan span = {value - host->text, value_end(host, value - host->text, key - line)};
      add_formula(extract, name, span);
      at = span.end;
    }
  }
}

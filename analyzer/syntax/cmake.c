// Reads CMake's commands as Python calls, so that the same tokens, suppressions and edits serve:
// `SET(A 1)` becomes `cmake_set("A","1",)`. Comments and line ends stay.
#include "analyzer/syntax/hosts.h"

#include <ctype.h>

static void put(TmExtract *extract, const char *text, uint32_t origin) {
  tm_extract_at(extract, tm_str(text), origin);
}

// The end of the `[==[...]==]` at `at`, or `at` if there is none.
static uint32_t skip_brackets(const TmSource *host, uint32_t at) {
  const char *text = host->text;
  size_t level = text[at] == '[' ? strspn(text + at + 1, "=") : 0;
  if (text[at] != '[' || text[at + level + 1] != '[') return at;
  for (at += level + 2; at < host->size; at++)
    if (text[at] == ']' && strspn(text + at + 1, "=") == level && text[at + level + 1] == ']')
      return at + level + 2;
  return host->size;
}

static uint32_t read_comment(TmExtract *extract, uint32_t at) {
  const char *text = extract->host->text;
  uint32_t end = skip_brackets(extract->host, at + 1);
  if (end > at + 1) return end;
  for (end = at + strcspn(text + at, "\r\n"); at < end; at++)
    tm_extract_at(extract, (TmStr){text + at, 1}, at);
  return end;
}

static uint32_t read_argument(TmExtract *extract, uint32_t start) {
  const TmSource *host = extract->host;
  uint32_t end = skip_brackets(host, start);
  if (end == start)
    for (bool is_quoted = false; end < host->size && (is_quoted || !host->text[end] ||
                                                      !strchr(" \t\r\n()#", host->text[end]));
         end++) {
      is_quoted ^= host->text[end] == '"';
      end += host->text[end] == '\\' && end + 1 < host->size;
    }
  put(extract, "\"", start);
  for (uint32_t at = start; at < end; at++)
    tm_extract_at(extract, (TmStr){strchr("\"\\\r\n", host->text[at]) ? " " : host->text + at, 1},
                  at);
  put(extract, "\",", end);
  return end;
}

static uint32_t read_name(TmExtract *extract, uint32_t at) {
  put(extract, "cmake_", at);
  for (; tm_is_word_byte(extract->host->text[at]); at++)
    tm_extract_at(extract,
                  (TmStr){&(char){(char)tolower((unsigned char)extract->host->text[at])}, 1}, at);
  return at;
}

void tm_extract_commands(TmExtract *extract) {
  const TmSource *host = extract->host;
  int depth = 0;
  for (uint32_t at = tm_source_begin(host); at < host->size;) {
    char c = host->text[at];
    if (c == '#') {
      at = read_comment(extract, at);
    } else if (depth ? !c || !strchr(" \t\r\n()", c) : tm_is_word_byte(c)) {
      at = (depth ? read_argument : read_name)(extract, at);
    } else {
      bool is_outermost = c == '(' ? !depth++ : c == ')' && depth && !--depth;
      if (is_outermost || c == '\r' || c == '\n') tm_extract_at(extract, (TmStr){&c, 1}, at);
      // Whatever is written after a command goes right after its parenthesis.
      if (is_outermost && c == ')' && !strchr("\r\n", host->text[at + 1]))
        put(extract, " ", at + 1);
      at++;
    }
  }
}

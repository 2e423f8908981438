// Reads the code cells of a Jupyter notebook. Jansson does not say where a value lies, and edits
// must leave every other byte alone, so the JSON is walked here.
#include "analyzer/syntax/hosts.h"
#include "analyzer/syntax/tokens.h"

typedef struct {
  const TmSource *host;
  uint32_t at;
  bool is_broken;
} Walk;

static char peek(Walk *walk) {
  walk->at += strspn(walk->host->text + walk->at, " \t\r\n");
  return walk->host->text[walk->at];
}

static bool take(Walk *walk, char symbol) {
  bool is_there = peek(walk) == symbol;
  walk->at += is_there;
  return is_there;
}

// What lies between the quotes, still escaped.
static TmSpan read_string(Walk *walk) {
  const char *text = walk->host->text;
  walk->is_broken |= !take(walk, '"');
  TmSpan span = {walk->at, walk->at};
  while (text[span.end += strcspn(text + span.end, "\"\\")] == '\\' && text[span.end + 1])
    span.end += 2;
  walk->is_broken |= text[span.end] != '"';
  walk->at = span.end + !walk->is_broken;
  return span;
}

static void skip_value(Walk *walk) {
  uint32_t depth = 0;
  do {
    char c = peek(walk);
    if (c == '"') {
      read_string(walk);
    } else if (!c || (!depth && strchr("]},:", c))) {
      walk->is_broken = true;
    } else {
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
      walk->at += strchr("[]{},:", c) ? 1 : strcspn(walk->host->text + walk->at, "[]{},:\"");
    }
  } while (depth && !walk->is_broken);
}

// Moves to the next item of a list or object that is open, or past its end.
static bool has_item(Walk *walk, char closer) {
  take(walk, ',');
  return !walk->is_broken && !take(walk, closer);
}

// A walk that stands at the value of `key` in the object that `walk` stands at. It is broken if
// there is none.
static Walk member(Walk walk, const char *key) {
  walk.is_broken |= !take(&walk, '{');
  while (has_item(&walk, '}')) {
    TmStr name = tm_source_text(walk.host, read_string(&walk));
    walk.is_broken |= !take(&walk, ':');
    if (tm_str_is(name, key)) return walk;
    skip_value(&walk);
  }
  walk.is_broken = true;
  return walk;
}

static TmStr text_at(Walk walk) {
  TmStr text = walk.is_broken ? tm_str("") : tm_source_text(walk.host, read_string(&walk));
  return walk.is_broken ? tm_str("") : text;
}

// Characters past ASCII occur in names, strings and comments, where any letter serves.
static void decode(TmExtract *cell, TmSpan span) {
  static const char escapes[] = "n\nt\tr\rf\fb ";
  const char *text = cell->host->text;
  for (uint32_t at = span.start, next; at < span.end; at = next) {
    char c = text[at];
    next = at + (c != '\\' ? 1 : text[at + 1] == 'u' ? 6 : 2);
    if (next - at == 6) {
      long code =
          strtol((char[]){text[at + 2], text[at + 3], text[at + 4], text[at + 5], 0}, NULL, 16);
      char bytes[] = {(char)(0xE0 | code >> 12), (char)(0x80 | (code >> 6 & 63)),
                      (char)(0x80 | (code & 63))};
      if (code < 128) bytes[0] = (char)code;
      tm_extract_at(cell, (TmStr){bytes, code < 128 ? 1 : 3}, at);
      continue;
    }
    const char *escape = c == '\\' ? strchr(escapes, c = text[at + 1]) : NULL;
    tm_extract_at(cell, (TmStr){escape && (escape - escapes) % 2 == 0 ? escape + 1 : &c, 1}, at);
  }
}

// Where IPython's part of a line starts, as in `%matplotlib inline` and `files = !ls`; or NULL.
static const char *magic_in(const char *line) {
  const char *at = line;
  while (tm_is_word_byte(*at) || (*at && strchr(" \t,.", *at))) at++;
  at = *at == '=' ? at + 1 : line;
  at += strspn(at, " \t");
  bool is_magic = *at == '%' ? tm_is_word_byte(at[1 + (at[1] == '%')]) : *at == '!' && at[1] != '=';
  return is_magic ? at : NULL;
}

static void append_cell(TmExtract *extract, const TmExtract *cell) {
  TmStr text = tm_buffer_str(cell->text), first = {text.at + strspn(text.at, " \t\r\n"), 0};
  first.len = strcspn(first.at, " \r\n");
  if (tm_str_starts(first, "%%") && !tm_str_in(first, "%%time %%timeit %%capture %%prun")) return;
  TmSource *code = tm_source_new(cell->host->path, text);
  TmPythonLine line = {0, 0, ""};
  for (uint32_t at = 0; at < text.len; at = line.end) {
    const char *magic = magic_in(text.at + at), *end = magic;
    while (end && *(end += strcspn(end, "\n")) && end[1] && end[-1 - (end[-1] == '\r')] == '\\')
      end++;
    line = magic ? (TmPythonLine){end + 1 - text.at, 0, ""} : tm_python_line(code, at);
    size_t kept = magic ? (size_t)(magic - text.at) : line.end;
    for (size_t i = at; i < kept; i++)
      tm_extract_at(extract, (TmStr){text.at + i, 1}, cell->origins[i]);
    if (magic) tm_extract_at(extract, tm_str("[]\n"), cell->origins[kept]);
  }
  // A cell that is cut short must still not parse, and must not swallow the next.
  if (*line.quotes || line.brackets) {
    uint32_t origin = arrlast(cell->origins);
    tm_extract_at(extract, tm_str(line.quotes), origin);
    tm_extract_at(extract, tm_str("`"), origin);
    while (line.brackets--) tm_extract_at(extract, tm_str(")"), origin);
    tm_extract_at(extract, tm_str("\n"), origin);
  }
  tm_source_free(code);
}

static bool read_cell(TmExtract *extract, Walk source) {
  TmExtract cell = {.host = extract->host};
  TmSpan span = {source.at, source.at};
  if (!take(&source, '['))
    decode(&cell, span = read_string(&source));
  else
    while (has_item(&source, ']')) decode(&cell, span = read_string(&source));
  tm_extract_at(&cell, tm_str("\n"), span.end);
  append_cell(extract, &cell);
  arrfree(cell.text);
  arrfree(cell.origins);
  return !source.is_broken;
}

const char *tm_extract_cells(TmExtract *extract) {
  static const char broken[] = "it is not a notebook in JSON, of format 4";
  Walk root = {extract->host, tm_source_begin(extract->host), false}, cells = member(root, "cells"),
       rest = root;
  skip_value(&rest);
  if (rest.is_broken || peek(&rest) || cells.is_broken || !take(&cells, '[')) return broken;
  TmStr language = text_at(member(member(member(root, "metadata"), "kernelspec"), "language"));
  if (language.len && !tm_str_hints(language, "python")) return NULL;
  for (; has_item(&cells, ']'); skip_value(&cells))
    if (tm_str_is(text_at(member(cells, "cell_type")), "code") &&
        !read_cell(extract, member(cells, "source")))
      return broken;
  return cells.is_broken ? broken : NULL;
}

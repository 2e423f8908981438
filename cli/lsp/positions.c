#include "cli/lsp/positions.h"

// How many code units the character that starts with this byte has; 0 if it starts none.
static uint32_t units_of(char c) {
  unsigned char byte = c;
  return byte >= 0xF0 ? 2 : (byte & 0xC0) != 0x80;
}

// A byte order mark is part of the client's first line.
static uint32_t line_start(const TmSource *source, uint32_t line) {
  return line ? source->line_starts[line] : 0;
}

static json_t *position_at(TmCursor *cursor, uint32_t offset) {
  TmSource *source = cursor->source;
  uint32_t line = tm_source_position(source, offset).line - 1;
  if (line != cursor->line) *cursor = (TmCursor){source, line, line_start(source, line), 0};
  while (cursor->offset < offset) cursor->character += units_of(source->text[cursor->offset++]);
  while (cursor->offset > offset) cursor->character -= units_of(source->text[--cursor->offset]);
  return json_pack("{s:i, s:i}", "line", line, "character", cursor->character);
}

json_t *tm_lsp_range(TmCursor *cursor, TmSpan span) {
  json_t *start = position_at(cursor, span.start);
  return json_pack("{s:o, s:o}", "start", start, "end", position_at(cursor, span.end));
}

uint32_t tm_lsp_offset(TmSource *source, const json_t *position) {
  json_int_t line = json_integer_value(json_object_get(position, "line")),
             left = json_integer_value(json_object_get(position, "character"));
  if (line < 0 || line >= tm_source_position(source, source->size).line) return source->size;
  uint32_t at = line_start(source, line);
  for (; at < source->size && source->text[at] != '\n' && source->text[at] != '\r' &&
         (left > 0 || !units_of(source->text[at]));
       at++)
    left -= units_of(source->text[at]);
  return at;
}

json_t *tm_lsp_range_in_line(const char *line, TmPosition position) {
  uint32_t character = 0;
  for (uint32_t column = 1; *line && column < position.column; line++) {
    character += units_of(*line);
    column += units_of(*line) > 0;
  }
  json_t *place = json_pack("{s:i, s:i}", "line", position.line - 1, "character", character);
  return json_pack("{s:O, s:o}", "start", place, "end", place);
}

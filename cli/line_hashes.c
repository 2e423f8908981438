// These equal what GitHub's upload step computes, which warns about each result that differs.
#include "cli/line_hashes.h"

#include <inttypes.h>

enum { WINDOW = 100, BASE = 37, REPLACEMENT = 0xFFFD, END_OF_FILE = 0xFFFF };

static uint32_t take_character(TmStr *text) {
  size_t len = tm_utf8_length(*text);
  uint32_t code = (unsigned char)text->at[0] & (len > 1 ? 0x7F >> len : 0x7F);
  for (size_t i = 1; i < len; i++) code = code << 6 | (text->at[i] & 0x3F);
  *text = tm_str_from(*text, len ? len : 1);
  return len ? code : REPLACEMENT;
}

// The text in UTF-16 without its blanks, and with each line end as one unit.
static uint16_t *units_of(TmStr text) {
  uint16_t *units = NULL;
  for (uint32_t last = 0, code; text.len; last = code) {
    code = take_character(&text);
    if (code == ' ' || code == '\t' || (code == '\n' && last == '\r')) continue;
    if (code > 0xFFFF) arrput(units, 0xD7C0 + (code >> 10));
    arrput(units, code > 0xFFFF ? 0xDC00 | (code & 0x3FF) : code == '\r' ? '\n' : code);
  }
  arrput(units, END_OF_FILE);
  return units;
}

const char **tm_line_hashes(TmArena *arena, TmStr text) {
  uint16_t *units = units_of(text);
  const char **lines = NULL;
  struct {
    char *key;
    int value;
  } *repeats = NULL;
  for (size_t start = 0, count = arrlenu(units); start < count; start++) {
    if (start && units[start - 1] != '\n') continue;
    uint64_t hash = 0;
    for (size_t at = start; at < start + WINDOW; at++)
      hash = hash * BASE + (at < count ? units[at] : 0);
    char *key = tm_format(arena, "%" PRIx64, hash);
    int repeat = shget(repeats, key) + 1;
    shput(repeats, key, repeat);
    arrput(lines, tm_format(arena, "%s:%d", key, repeat));
  }
  shfree(repeats);
  arrfree(units);
  return lines;
}

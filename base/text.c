#include "base/text.h"

#include "base/bytes.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tm_name_hash(TmStr name) { return XXH3_64bits(name.at, name.len); }

bool tm_str_has(TmStr str, const char *part) {
  return str.len && memmem(str.at, str.len, part, strlen(part));
}

bool tm_str_hints(TmStr str, const char *parts) {
  enum { PIECE = 1024, OVERLAP = 64 };
  char lower[PIECE + 1];
  for (;; str = tm_str_from(str, PIECE - OVERLAP)) {
    size_t len = str.len < PIECE ? str.len : PIECE;
    for (size_t i = 0; i < len; i++)
      lower[i] = str.at[i] | ((unsigned char)(str.at[i] - 'A') < 26) << 5;
    for (const char *part = parts, *end; *part; part = end + (*end != 0)) {
      end = strchrnul(part, ' ');
      size_t starts = len < (size_t)(end - part) ? 0 : len - (end - part) + 1;
      for (const char *at = lower; (at = memchr(at, *part, lower + starts - at)); at++)
        if (at[end - part - 1] == end[-1] && memcmp(at, part, end - part) == 0) return true;
    }
    if (len == str.len) return false;
  }
}

// Only ASCII counts, so that a byte order mark does not join the first word.
static bool continues_word(char c) { return !(c & 0x80) && tm_is_word_byte(c); }

bool tm_str_has_word(TmStr str, TmStr word) {
  if (!str.len || !word.len) return false;
  const char *end = str.at + str.len;
  for (const char *at = str.at; (at = memmem(at, end - at, word.at, word.len)); at++)
    if ((at == str.at || !continues_word(at[-1])) &&
        (at + word.len == end || !continues_word(at[word.len])))
      return true;
  return false;
}

static inline bool is_listed_at(TmStr str, TmStr words, const char *at) {
  return (at == words.at || at[-1] == ' ') && memcmp(at, str.at, str.len) == 0;
}

// Most words are in no list, so a candidate must first end where a word does.
bool tm_str_in_list(TmStr str, TmStr words) {
  if (!str.len || str.len > words.len) return false;
  const char *last = words.at + words.len - str.len;
  size_t len = str.len;
  const char *at = words.at;
  for (; at + sizeof(TmBytes) <= last; at += sizeof(TmBytes)) {
    uint32_t mask = tm_byte_mask(
        (TmBytes)((tm_load_bytes(at) == (uint8_t)*str.at) & (tm_load_bytes(at + len) == ' ')));
    for (; mask; mask &= mask - 1)
      if (is_listed_at(str, words, at + __builtin_ctz(mask))) return true;
  }
  for (; at <= last; at++)
    if (*at == *str.at && (at == last || at[len] == ' ') && is_listed_at(str, words, at))
      return true;
  return false;
}

bool tm_str_is_capitals(TmStr str) {
  for (size_t i = 0; i < str.len; i++)
    if (str.at[i] >= 'a' && str.at[i] <= 'z') return false;
  return str.len > 2;
}

TmStr tm_str_last_part(TmStr str, const char *separators) {
  size_t start = str.len;
  while (start && !strchr(separators, str.at[start - 1])) start--;
  return start ? tm_str_from(str, start) : str;
}

bool tm_str_split(TmStr *rest, char separator, TmStr *part) {
  if (!rest->len) return false;
  const char *found = memchr(rest->at, separator, rest->len);
  *part = (TmStr){rest->at, found ? (size_t)(found - rest->at) : rest->len};
  *rest = tm_str_from(*rest, part->len + (found != NULL));
  return true;
}

size_t tm_utf8_length(TmStr str) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)str.at;
  if (!str.len || bytes[0] < 0x80) return str.len > 0;
  size_t len = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
  if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || len > str.len) return 0;
  uint32_t code = bytes[0] & (0x7Fu >> len);
  for (size_t i = 1; i < len; i++) {
    if ((bytes[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3F);
  }
  return code < smallest[len] || code > 0x10FFFF || (code >> 11) == 0x1B ? 0 : len;
}

void tm_append(char **buffer, TmStr text) {
  char *end = arraddnptr(*buffer, text.len + 1);
  if (text.len) memcpy(end, text.at, text.len);
  end[text.len] = 0;
  stbds_header(*buffer)->length--;
}

static size_t formatted_length(const char *format, va_list args) {
  va_list copy;
  va_copy(copy, args);
  int len = vsnprintf(NULL, 0, format, copy);
  va_end(copy);
  return len > 0 ? (size_t)len : 0;
}

void tm_appendf(char **buffer, const char *format, ...) {
  va_list args;
  va_start(args, format);
  size_t size = formatted_length(format, args) + 1;
  vsnprintf(arraddnptr(*buffer, size), size, format, args);
  stbds_header(*buffer)->length--;
  va_end(args);
}

void tm_append_shell_word(char **command, TmStr word) {
  bool plain = word.len;
  for (size_t i = 0; i < word.len; i++)
    plain &= tm_is_word_byte(word.at[i]) || strchr("-./=:,+@", word.at[i]);
  tm_appendf(command, plain ? " " : " '");
  for (size_t i = 0; i < word.len; i++)
    tm_appendf(command, word.at[i] == '\'' ? "'\\''" : "%c", word.at[i]);
  if (!plain) tm_appendf(command, "'");
}

char *tm_vformat(TmArena *arena, const char *format, va_list args) {
  size_t size = formatted_length(format, args) + 1;
  char *text = tm_arena_alloc(arena, size);
  vsnprintf(text, size, format, args);
  return text;
}

char *tm_format(TmArena *arena, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *text = tm_vformat(arena, format, args);
  va_end(args);
  return text;
}

bool tm_fail(TmError *err, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(err->message, sizeof err->message, format, args);
  va_end(args);
  return false;
}

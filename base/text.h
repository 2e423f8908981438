// Borrowed strings, growing buffers and error messages.
#pragma once

#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TM_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

typedef struct {
  const char *at; // not terminated
  size_t len;
} TmStr;

// The arguments for "%.*s".
#define TM_FMT(str) (int)(str).len, ((str).len ? (str).at : "")

static inline TmStr tm_str(const char *text) { return (TmStr){text, strlen(text)}; }
static inline bool tm_str_equal(TmStr a, TmStr b) {
  return a.len == b.len && (!a.len || memcmp(a.at, b.at, a.len) == 0);
}
static inline bool tm_str_is(TmStr str, const char *text) {
  return tm_str_equal(str, tm_str(text));
}
static inline TmStr tm_str_from(TmStr str, size_t start) {
  return (TmStr){str.at + start, str.len - start};
}
static inline bool tm_is_word_byte(char c) {
  unsigned char u = (unsigned char)c;
  return (unsigned)((u | 32) - 'a') < 26 || (unsigned)(u - '0') < 10 || u == '_' || u >= 128;
}

static inline bool tm_str_starts(TmStr str, const char *prefix) {
  size_t len = strlen(prefix);
  return str.len >= len && tm_str_is((TmStr){str.at, len}, prefix);
}

static inline bool tm_str_ends(TmStr str, const char *suffix) {
  size_t len = strlen(suffix);
  return str.len >= len && tm_str_is(tm_str_from(str, str.len - len), suffix);
}

bool tm_str_has(TmStr str, const char *part);
// Whether `str` holds any of the lower-case, space-separated `parts`, in any case.
bool tm_str_hints(TmStr str, const char *parts);
// Whether `word` stands in `str` as a whole identifier.
bool tm_str_has_word(TmStr str, TmStr word);
// Whether `str` is one of the space-separated `words`.
bool tm_str_in_list(TmStr str, TmStr words);
static inline bool tm_str_in(TmStr str, const char *words) {
  return tm_str_in_list(str, tm_str(words));
}
// Whether `str` is spelled like a macro: capitals, digits and underscores.
bool tm_str_is_capitals(TmStr str);
// What follows the last of any of the `separators`.
TmStr tm_str_last_part(TmStr str, const char *separators);
// Cuts the text up to the next `separator` off `rest`. Returns false once `rest` is empty.
bool tm_str_split(TmStr *rest, char separator, TmStr *part);

// Wide enough to stand for the name.
uint64_t tm_name_hash(TmStr name);
// For sorting and searching items that start with such a hash.
static inline int tm_compare_hashes(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}
static inline bool tm_hash_is_below(const void *item, const void *key) {
  return tm_compare_hashes(item, key) < 0;
}

// How many bytes the two start with alike.
static inline size_t tm_shared_length(TmStr a, TmStr b) {
  size_t shared = 0;
  while (shared < a.len && shared < b.len && a.at[shared] == b.at[shared]) shared++;
  return shared;
}

// The length of the valid UTF-8 character that `str` starts with, or 0.
size_t tm_utf8_length(TmStr str);

// A buffer is an stb_ds array of char. These keep a zero byte after its end.
void tm_append(char **buffer, TmStr text);
void tm_appendf(char **buffer, const char *format, ...) TM_PRINTF(2);
// Appends a space and the word, quoted if a shell needs that.
void tm_append_shell_word(char **command, TmStr word);
static inline TmStr tm_buffer_str(char *buffer) {
  return (TmStr){buffer ? buffer : "", arrlenu(buffer)};
}

char *tm_format(TmArena *arena, const char *format, ...) TM_PRINTF(2);
char *tm_vformat(TmArena *arena, const char *format, va_list args);
static inline char *tm_copy(TmArena *arena, TmStr str) {
  return tm_arena_copy(arena, str.at, str.len);
}

typedef struct {
  char message[1024];
} TmError;

// Sets `err` and returns false.
bool tm_fail(TmError *err, const char *format, ...) TM_PRINTF(2);

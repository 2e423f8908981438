// Writes values one after another into a buffer, and reads them back. For caches of this very
// program: the bytes are in the machine's order, and the reader must know that they are whole.
#pragma once

#include "base/text.h"

#define TM_PUT(buffer, value) tm_append(buffer, (TmStr){(const char *)&(value), sizeof(value)})
#define TM_TAKE(rest, value) memcpy(&(value), tm_take_bytes(rest, sizeof(value)), sizeof(value))

static inline const char *tm_take_bytes(TmStr *rest, size_t size) {
  const char *bytes = rest->at;
  *rest = tm_str_from(*rest, size);
  return bytes;
}

static inline void tm_put_count(char **buffer, uint32_t count) { TM_PUT(buffer, count); }

static inline uint32_t tm_take_count(TmStr *rest) {
  uint32_t count;
  TM_TAKE(rest, count);
  return count;
}

static inline void tm_put_block(char **buffer, TmStr bytes) {
  tm_put_count(buffer, bytes.len);
  tm_append(buffer, bytes);
}

static inline TmStr tm_take_block(TmStr *rest) {
  uint32_t size = tm_take_count(rest);
  return (TmStr){tm_take_bytes(rest, size), size};
}

// The text may be NULL.
static inline void tm_put_text(char **buffer, const char *text) {
  tm_put_block(buffer, (TmStr){text, text ? strlen(text) + 1 : 0});
}

static inline const char *tm_take_text(TmStr *rest) {
  TmStr block = tm_take_block(rest);
  return block.len ? block.at : NULL;
}

// `words` may be NULL. They are aligned, so that they can be used where they lie.
static inline void tm_put_words(char **buffer, const uint64_t *words, size_t count) {
  static const char zeros[sizeof *words];
  tm_put_count(buffer, words ? count + 1 : 0);
  tm_append(buffer, (TmStr){zeros, -arrlenu(*buffer) % sizeof *words});
  tm_append(buffer, (TmStr){(const char *)words, words ? count * sizeof *words : 0});
}

static inline const uint64_t *tm_take_words(TmStr *rest, size_t *count) {
  uint32_t stored = tm_take_count(rest);
  tm_take_bytes(rest, -(uintptr_t)rest->at % sizeof(uint64_t));
  *count = stored ? stored - 1 : 0;
  const void *words = tm_take_bytes(rest, *count * sizeof(uint64_t));
  return stored ? words : NULL;
}

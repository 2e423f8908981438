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

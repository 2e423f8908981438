// Allocation. Running out of memory ends the process with status 2, so callers never check.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

void *tm_alloc(size_t size); // zeroed
void *tm_realloc(void *memory, size_t size);

#define STBDS_REALLOC(context, memory, size) tm_realloc(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb_ds.h>

// Visits each element of an stb_ds array, which must not grow meanwhile.
#define TM_EACH(item, array)                                                                       \
  for (__typeof__(*(array)) *item = (array); (item) && (item) < (array) + arrlen(array); (item)++)
// Empties an stb_ds array and keeps its storage.
#define TM_CLEAR(array) ((array) ? (void)(stbds_header(array)->length = 0) : (void)0)
// Gives back the room that an stb_ds array has to spare. It may move.
#define TM_FIT(array) ((array) = tm_fit(array, sizeof *(array)))
void *tm_fit(void *array, size_t item_size);
// Sorts an stb_ds array, which may be empty.
#define TM_SORT(array, compare)                                                                    \
  ((array) ? qsort(array, arrlenu(array), sizeof *(array), compare) : (void)0)
// How many items of a sorted array lie below `key`.
static inline size_t tm_count_below(const void *items, size_t count, size_t size, const void *key,
                                    bool (*is_below)(const void *item, const void *key)) {
  size_t low = 0;
  while (low < count) {
    size_t middle = (low + count) / 2;
    if (is_below((const char *)items + middle * size, key))
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}
#define TM_COUNT_BELOW(array, key, is_below)                                                       \
  tm_count_below(array, arrlenu(array), sizeof *(array), key, is_below)
#define TM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Many small allocations that are freed together, aligned for pointers. A zeroed arena is ready for
// use.
typedef struct {
  struct TmArenaBlock *block;
  size_t used;  // of the newest block
  size_t total; // bytes held
} TmArena;

void *tm_arena_reserve(TmArena *arena, size_t size);
void *tm_arena_alloc(TmArena *arena, size_t size);                  // zeroed
void *tm_arena_copy(TmArena *arena, const void *data, size_t size); // followed by a zero byte
void tm_arena_free(TmArena *arena);

#define TM_NEW(arena, Type) ((Type *)tm_arena_alloc(arena, sizeof(Type)))

// An array that lives in an arena.
#define TM_SLICE_OF(Type)                                                                          \
  struct {                                                                                         \
    Type *at;                                                                                      \
    uint32_t count;                                                                                \
  }
// Fills a slice with a copy of an stb_ds array.
#define TM_KEEP_SLICE(arena, slice, array)                                                         \
  ((slice).count = arrlenu(array),                                                                 \
   (slice).at =                                                                                    \
       (slice).count ? tm_arena_copy(arena, array, (slice).count * sizeof *(array)) : NULL)
#define TM_EACH_IN(item, slice)                                                                    \
  for (__typeof__(*(slice).at) *item = (slice).at; (item) && (item) < (slice).at + (slice).count;  \
       (item)++)

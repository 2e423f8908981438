#include "analyzer/syntax/parse_memory.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <tree_sitter/api.h>

// Block sizes are powers of two, and a freed block waits in the list for its size.
typedef struct Block {
  size_t size_class;
  struct Block *next;
} Block;

enum { SIZE_CLASSES = 64, SMALLEST_BLOCK = 32 };

static _Thread_local struct {
  TmArena arena;
  Block *free[SIZE_CLASSES];
} pool;

static void *allocate(size_t size) {
  size_t size_class =
      SIZE_CLASSES - __builtin_clzll((size + sizeof(Block) - 1) | (SMALLEST_BLOCK - 1));
  Block *block = pool.free[size_class];
  if (block)
    pool.free[size_class] = block->next;
  else
    block = tm_arena_reserve(&pool.arena, (size_t)1 << size_class);
  block->size_class = size_class;
  return block + 1;
}

static void release(void *memory) {
  if (!memory) return;
  Block *block = (Block *)memory - 1;
  block->next = pool.free[block->size_class];
  pool.free[block->size_class] = block;
}

static void *allocate_zeroed(size_t count, size_t size) {
  return memset(allocate(count * size), 0, count * size);
}

static void *reallocate(void *memory, size_t size) {
  if (!memory) return allocate(size);
  size_t room = ((size_t)1 << ((Block *)memory - 1)->size_class) - sizeof(Block);
  if (size <= room) return memory;
  void *larger = memcpy(allocate(size), memory, room);
  release(memory);
  return larger;
}

void tm_parse_memory_install(void) {
  ts_set_allocator(allocate, allocate_zeroed, reallocate, release);
}

size_t tm_parse_memory_held(void) { return pool.arena.total; }

void tm_parse_memory_release(void) {
  tm_arena_free(&pool.arena);
  memset(&pool, 0, sizeof pool);
}

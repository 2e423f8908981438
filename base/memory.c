#define STB_DS_IMPLEMENTATION
#include "base/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_BLOCK = 2048, LARGEST_BLOCK = 64 * 1024 };

struct TmArenaBlock {
  struct TmArenaBlock *previous;
  size_t size;
  alignas(void *) char data[];
};

static void *checked(void *memory) {
  if (memory) return memory;
  fputs("tensormod: out of memory\n", stderr);
  _exit(2);
}

void *tm_alloc(size_t size) { return checked(calloc(1, size ? size : 1)); }

void *tm_realloc(void *memory, size_t size) { return checked(realloc(memory, size ? size : 1)); }

void *tm_fit(void *array, size_t item_size) {
  if (!array) return NULL;
  stbds_array_header *header = stbds_header(array);
  header->capacity = header->length;
  header = tm_realloc(header, sizeof *header + header->length * item_size);
  return header + 1;
}

void *tm_arena_reserve(TmArena *arena, size_t size) {
  size = (size + alignof(void *) - 1) & ~(alignof(void *) - 1);
  if (!arena->block || arena->used + size > arena->block->size) {
    size_t room = arena->total + FIRST_BLOCK;
    if (room > LARGEST_BLOCK) room = LARGEST_BLOCK;
    if (room < size) room = size;
    struct TmArenaBlock *block = tm_realloc(NULL, sizeof *block + room);
    *block = (struct TmArenaBlock){.previous = arena->block, .size = room};
    *arena = (TmArena){.block = block, .total = arena->total + room};
  }
  arena->used += size;
  return arena->block->data + arena->used - size;
}

void *tm_arena_alloc(TmArena *arena, size_t size) {
  return memset(tm_arena_reserve(arena, size), 0, size);
}

void *tm_arena_copy(TmArena *arena, const void *data, size_t size) {
  char *copy = tm_arena_reserve(arena, size + 1);
  if (size) memcpy(copy, data, size);
  copy[size] = 0;
  return copy;
}

void tm_arena_free(TmArena *arena) {
  while (arena->block) {
    struct TmArenaBlock *previous = arena->block->previous;
    free(arena->block);
    arena->block = previous;
  }
  *arena = (TmArena){0};
}

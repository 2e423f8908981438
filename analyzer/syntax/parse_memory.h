// tree-sitter's allocator. A parse makes many small objects that all die together, and this takes
// a fifth off its time.
#pragma once

#include <stddef.h>

void tm_parse_memory_install(void);
size_t tm_parse_memory_held(void); // on this thread
// Frees all that tree-sitter has allocated on this thread.
void tm_parse_memory_release(void);

// tree-sitter's allocator. A parse makes many small objects that all die together, and this takes
// a fifth off its time.
#pragma once

void tm_parse_memory_install(void);
// Frees all that tree-sitter has allocated on this thread.
void tm_parse_memory_release(void);

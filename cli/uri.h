#pragma once

#include "base/text.h"

// A `file:` URI for an absolute path, and a relative reference for any other.
const char *tm_path_to_uri(TmArena *arena, const char *path);
// NULL unless it is a `file:` URI.
const char *tm_uri_to_path(TmArena *arena, const char *uri);

// The `primaryLocationLineHash` by which GitHub's code scanning tells one alert from another.
#pragma once

#include "base/text.h"

// One for each line, as an stb_ds array.
const char **tm_line_hashes(TmArena *arena, TmStr text);

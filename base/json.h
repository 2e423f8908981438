// Jansson, for text that need not be UTF-8.
#pragma once

#include "base/text.h"

#include <jansson.h>

// A JSON string. Bytes that are not UTF-8 are read as Latin-1.
json_t *tm_json_text(TmStr text);

// The string under `key`, or "".
const char *tm_json_get(const json_t *object, const char *key);

// Reads spellings.yaml, and fills in its templates.
#pragma once

#include "base/yaml.h"

const TmYaml *tm_load_spellings(TmArena *arena);
const TmYaml *tm_spellings_section(const TmYaml *spellings, const char *section);
// Cuts the next of a row's keys off `rest`.
bool tm_next_key(TmStr *rest, TmStr *key);
// The text of the row with this key, with its abbreviations and `$name` written out; or NULL.
const char *tm_stable_spelling(TmArena *arena, const TmYaml *spellings, const char *section,
                               const char *key);

typedef struct {
  const char *numbered[9]; // $1...
  const char *all, *types; // $* and $T
} TmArguments;

// Returns NULL if the template names an argument that is missing.
const char *tm_fill_template(TmArena *arena, const char *template, const TmArguments *arguments);
// What the first pattern of a section that matches all of `code` makes of it, or NULL.
const char *tm_respelled(TmArena *arena, const TmYaml *spellings, const char *section,
                         const char *code);

// YAML files of settings, on libyaml, with errors that name the line.
#pragma once

#include "base/text.h"

typedef enum { TM_YAML_TEXT, TM_YAML_LIST, TM_YAML_MAP } TmYamlKind;

typedef struct TmYaml {
  TmYamlKind kind;
  const char *text;     // as written, so 2.10 stays 2.10; "" for a list or a map
  const char *key;      // in the map that holds it, or NULL
  struct TmYaml *items; // a list's items, or a map's values
  size_t count;
  const char *path;
  uint32_t line; // of its key, if it has one
} TmYaml;

// The file's one document, in the arena; an empty file is an empty map. Returns NULL with `err` set
// on bad syntax or a repeated key.
const TmYaml *tm_yaml_parse(TmArena *arena, const char *path, TmStr text, TmError *err);
const TmYaml *tm_yaml_read(TmArena *arena, const char *path, TmError *err);

// Puts the node's place before the message in `err`, and returns false.
bool tm_yaml_blame(const TmYaml *node, TmError *err);

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared.
#define TM_EACH_YAML(item, node)                                                                   \
  for (const TmYaml *item = (node)->items; (item) && (item) < (node)->items + (node)->count;       \
       (item)++)
// NOLINTEND(bugprone-macro-parentheses)

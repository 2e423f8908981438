// The rules that users write. docs/own-rules.md describes their files.
#pragma once

#include "base/text.h"
#include "rules/engine/rule_set.h"

// Adds the file's rules to tm_rules, and to `*rules`. A file that is loaded again
// replaces its rules, which keep their positions. Not to be called while files are being linted.
// Returns false with `err` set to the file, the line and the cause.
bool tm_load_rule_file(const char *path, TmRuleSet *rules, TmError *err);
// Appends the text of all that have been loaded.
void tm_append_rule_files(char **buffer);

// Leaves out the code that does not compile, so that it costs only the calls that reach it.
#pragma once

#include "verifier/program/program.h"

#define TM_GLUE_PATH "<the calls that tensormod adds>"

// `texts` holds a buffer for each of the unit's files, and then one for its glue. Each block that
// the compiler complains of comes to report the complaint, and each such declaration is removed.
// Lines keep their numbers. Returns false if nothing changed.
bool tm_omit_failures(const TmToolchain *tools, TmBuildUnit *unit, char **texts, const char *said);
// Gives a problem to the unit that lacks something which its other version has.
void tm_require_same_omissions(TmBuildUnit *a, TmBuildUnit *b);

// Appends text as a string literal.
void tm_append_literal(char **buffer, const char *text);

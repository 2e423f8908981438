// Finds the headers and sources that only a project's build scripts know to belong together.
#pragma once

#include "verifier/program/program.h"

// The nearest file of the unit's project whose path ends with `name`, or NULL.
const char *tm_find_neighbour(TmProgram *program, const TmFile *near, const char *name);
// The nearest source that defines a function which the unit calls and the program only declares.
// NULL if there is none.
const char *tm_find_definition(TmProgram *program, const TmBuildUnit *unit);

// What Python's statements need of its expressions.
#pragma once

#include "analyzer/syntax/parser.h"

TmParseFunction tm_python_expression;  // one, with any `*` or `:=`
TmParseFunction tm_python_expressions; // a list if there is a comma; also `yield`
TmParseFunction tm_python_targets;     // the same, up to `in`
// Up to the end, or to a lambda's colon.
void tm_python_parameters(TmParser *p, bool are_annotated);
// Reads an annotation, and returns its text.
TmStr tm_python_annotation(TmParser *p);
// The number of tokens in the `+=` or its kin at the cursor, or 0.
int tm_python_augmented_length(const TmParser *p);

// Comparisons of an input's address with an output's.
#pragma once

#include "rules/engine/rule.h"

enum { TM_OUTPUT_HELPERS = 101 }; // the release with OutputTensorCopyFrom and IsInputOutputAlias

typedef struct {
  const TmNode *test;           // `a == b`, `a != b`, or CAFFE_ENFORCE_EQ or _NE
  const TmNode *input, *output; // the `Input` and `Output` calls
  const TmNode *input_side;     // the operand that stands for the input
} TmAliasTest;

// Whether `use`, an `Output` call or a variable bound to one, is compared with an input.
bool tm_read_alias_test(const TmNode *use, TmAliasTest *alias);
void tm_rewrite_alias_test(TmLint *lint, const TmAliasTest *alias, TmFix *fix);
// The one statement that `if (Y != &X)` guards, or NULL.
const TmNode *tm_guarded_statement(const TmAliasTest *alias);

// Whether the variable has a use that is neither such a test nor a `CopyFrom`.
bool tm_has_lasting_use(const TmVariable *variable);
// What to write before a method of the operator, such as `this->`, going by a call of `Output`.
const char *tm_operator_qualifier(TmLint *lint, const TmNode *output);

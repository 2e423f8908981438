// A chain is a name with its members and the calls whose arguments are chains or literals, such as
// `at::zeros_like(x.t(), x.options())`. Chains are most of the tokens in tensor code and hold
// nothing that needs a grammar, so tree-sitter is shown each as one identifier.
#pragma once

#include "analyzer/syntax/lower.h"
#include "analyzer/words.h"

#define TM_STATEMENT_KEYWORDS                                                                      \
  "if else for while do switch case default return co_return throw goto new delete try catch "     \
  "using typedef namespace struct class union enum template operator constexpr sizeof"

// The token after the chain that starts with this word. It stops short of `limit`.
const TmToken *tm_chain_end(const TmOutline *outline, const TmWordSet *keywords,
                            const TmToken *word, const TmToken *limit);
// Takes the identifier apart again.
TmLowerFunction tm_lower_chain;

// For each token, where a probe can tell that it has run, or else what it defines.
#pragma once

#include "analyzer/syntax/tokens.h"

// How a probe is written in front of a token.
typedef enum {
  TM_NO_PROBE,
  TM_PROBE_STATEMENT,
  TM_PROBE_BODY, // the unbraced body of an if or a loop
  TM_PROBE_BRANCH,
  TM_PROBE_AND,
  TM_PROBE_OR,
} TmProbeKind;

typedef enum {
  TM_IN_OTHER,
  TM_IN_HEAD, // of a function's definition
  TM_IN_PROTOTYPE,
  TM_IN_DEFINITION, // of a variable, a member or an alias
  TM_IN_MACRO,
} TmTokenRole;

// The nearest point before a token from which control runs straight to it. A token with neither a
// probe nor a name is one whose effect no run can be known to show.
typedef struct {
  const TmToken *token;
  TmProbeKind kind;
  TmTokenRole role;
  const TmToken *name; // what the declaration or the macro defines
  bool is_state;       // the token declares a variable that outlives a call
} TmProbePoint;

// Returns one anchor for each of the stb_ds array of tokens; free it.
TmProbePoint *tm_find_anchors(const TmSource *source, const TmToken *tokens, bool macros);

// A directive must start its line, so a probe in front of one goes on the line before.
static inline uint32_t tm_probe_offset(const TmProbePoint *anchor) {
  const TmToken *token = anchor->token;
  return token->kind == TM_TOKEN_DIRECTIVE ? token[-1].span.end : token->span.start;
}

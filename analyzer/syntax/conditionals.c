// Decides which #if groups can be read like an `if` statement, and picks one arm of the others.
#include "analyzer/syntax/tokens.h"

typedef struct {
  TmToken *opener, *arm;
  int start_depth, first_arm_depth, lowest;
  bool starts_statement; // held when the group opened
} Group;

// Until arms are picked, a directive's partner is the next one of its group, and an opener's
// indent marks a group that splits a statement.
static void mark_irregular(Group *group) { group->opener->indent = 1; }

static void end_arm(const TmSource *source, Group *group, TmToken *directive, int depth,
                    bool between_statements) {
  if (depth != group->start_depth || group->lowest < group->start_depth || !between_statements ||
      tm_token_in(source, group->arm + 1, "else catch") ||
      tm_token_in(source, directive + 1, "else catch"))
    mark_irregular(group);
  if (group->arm == group->opener) group->first_arm_depth = depth;
  group->arm->partner = directive - group->arm;
  group->arm = directive;
}

static void link_groups(const TmSource *source, TmToken *tokens) {
  Group *groups = NULL;
  int depth = 0;
  bool between_statements = true;
  for (TmToken *token = tokens + 1; token->kind; token++) {
    Group *group = arrlen(groups) ? &arrlast(groups) : NULL;
    char symbol = token->symbol;
    if (token->kind != TM_TOKEN_DIRECTIVE) {
      depth += (symbol == '(' || symbol == '{') - (symbol == ')' || symbol == '}');
      between_statements = symbol == ';' || symbol == '{' || symbol == '}';
      if (group && depth < group->lowest) group->lowest = depth;
    } else if (symbol == TM_SYMBOL_IF) {
      arrput(groups, ((Group){token, token, depth, depth, depth, between_statements}));
      if (!between_statements) mark_irregular(&arrlast(groups));
    } else if (!group) {
      token->kind = TM_TOKEN_END;
    } else {
      end_arm(source, group, token, depth, between_statements);
      depth = symbol == TM_SYMBOL_ENDIF ? group->first_arm_depth : group->start_depth;
      if (symbol == TM_SYMBOL_ENDIF)
        stbds_header(groups)->length--;
      else
        between_statements = group->starts_statement;
    }
  }
  TM_EACH(unclosed, groups) mark_irregular(unclosed);
  arrfree(groups);
}

static TmSpan arm_span(const TmToken *arm) {
  return (TmSpan){arm->span.end, arm[arm->partner].span.start};
}

static bool is_wanted(TmSpan span, const uint32_t *wanted) {
  size_t low = 0, high = arrlenu(wanted);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (wanted[middle] < span.start)
      low = middle + 1;
    else
      high = middle;
  }
  return low < arrlenu(wanted) && wanted[low] < span.end;
}

// Turns the group's directives, and every arm but one, into end tokens.
static void keep_one_arm(TmTokens *tokens, TmToken *opener, const uint32_t *wanted) {
  TmToken *kept = opener, *arm;
  while (kept->partner && !is_wanted(arm_span(kept), wanted)) kept += kept->partner;
  if (!kept->partner) kept = opener;
  for (arm = opener; arm->partner; arm += arm->partner) {
    if (arm != kept) arrput(tokens->dropped, arm_span(arm));
    for (int i = 0; i < (arm == kept ? 1 : arm->partner); i++) arm[i].kind = TM_TOKEN_END;
  }
  arm->kind = TM_TOKEN_END;
}

bool tm_is_dropped(const TmTokens *tokens, uint32_t offset) {
  return tokens->dropped && bsearch(&(TmSpan){offset, offset + 1}, tokens->dropped,
                                    arrlenu(tokens->dropped), sizeof(TmSpan), tm_compare_spans);
}

void tm_resolve_conditionals(const TmSource *source, TmTokens *tokens, const uint32_t *wanted) {
  link_groups(source, tokens->code);
  TmToken *kept = tokens->code + 1, *last = &arrlast(tokens->code);
  for (TmToken *token = kept; token < last; token++) {
    if (token->kind == TM_TOKEN_DIRECTIVE && token->indent) keep_one_arm(tokens, token, wanted);
    if (!token->kind) continue;
    *kept = *token;
    kept++->partner = 0;
  }
  TM_SORT(tokens->dropped, tm_compare_spans);
  *kept = *last;
  arrsetlen(tokens->code, kept + 1 - tokens->code);
}

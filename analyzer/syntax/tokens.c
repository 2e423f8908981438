#include "analyzer/syntax/tokens.h"

enum { LONGEST_TEMPLATE_ARGUMENTS = 256, SKIPPABLE_OPENERS = 4 };

void tm_tokens_free(TmTokens *tokens) {
  arrfree(tokens->code);
  arrfree(tokens->macros);
  arrfree(tokens->includes);
  arrfree(tokens->directives);
  arrfree(tokens->dropped);
}

uint32_t tm_pair_brackets(TmToken *tokens) {
  static const char opener_of[128] = {
      [')'] = '(', [']'] = '[', ['}'] = '{', ['('] = 1, ['['] = 1, ['{'] = 1};
  TmToken **open = NULL;
  uint32_t unpaired = 0;
  for (TmToken *token = tokens, *end = tokens + arrlen(tokens); token < end; token++) {
    char opener = opener_of[(int)token->symbol];
    if (opener == 1) {
      arrput(open, token);
    } else if (opener) {
      // A stray opener must not unpair everything that follows it.
      ptrdiff_t depth = arrlen(open),
                floor = depth > SKIPPABLE_OPENERS ? depth - SKIPPABLE_OPENERS : 0;
      while (depth > floor && open[depth - 1]->symbol != opener && open[depth - 1]->symbol != '{')
        depth--;
      if (depth == floor || open[depth - 1]->symbol != opener) {
        unpaired++;
        continue;
      }
      unpaired += arrlen(open) - depth;
      token->partner = open[depth - 1] - token;
      open[depth - 1]->partner = -token->partner;
      stbds_header(open)->length = depth - 1;
    } else if (token->kind == TM_TOKEN_END) {
      unpaired += arrlen(open);
      TM_CLEAR(open);
    }
  }
  arrfree(open);
  return unpaired;
}

uint32_t tm_skip_number(const char *text, uint32_t at) {
  while (tm_is_word_byte(text[at]) || text[at] == '.' ||
         (text[at] == '\'' && tm_is_word_byte(text[at + 1])) ||
         ((text[at] == '-' || text[at] == '+') && (text[at - 1] | 32) == 'e'))
    at++;
  return at;
}

const TmToken *tm_token_at(const TmToken *first, const TmToken *end, uint32_t offset) {
  while (first < end) {
    const TmToken *middle = first + (end - first) / 2;
    if (middle->span.end <= offset)
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

static const TmToken *matching_angle(const TmToken *token, int step) {
  int depth = 0;
  for (int seen = 0; seen < LONGEST_TEMPLATE_ARGUMENTS; seen++, token += step) {
    if (!token->kind || token->partner * step < 0 || tm_token_among(token, ";{}")) break;
    token += token->partner;
    depth += (token->symbol == '<') - (token->symbol == '>');
    if (!depth) return token;
  }
  return NULL;
}

const TmToken *tm_closing_angle(const TmToken *open) { return matching_angle(open, 1); }

const TmToken *tm_opening_angle(const TmToken *close) { return matching_angle(close, -1); }

const TmToken *tm_word_before(const TmToken *token) {
  const TmToken *open = token[-1].symbol == '>' ? tm_opening_angle(token - 1) : token;
  return open && open[-1].kind == TM_TOKEN_WORD ? open - 1 : NULL;
}

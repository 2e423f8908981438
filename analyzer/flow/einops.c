// einops' `rearrange`: a reshape, a permutation and another reshape, spelled as a pattern.
#include "analyzer/flow/flow.h"

typedef struct {
  TmStr names[TM_MOST_RANK + 1];
  int count, rank;
  bool has_groups, has_ellipsis;
} Side;

static bool read_side(TmStr text, Side *side) {
  bool in_group = false;
  for (size_t at = 0, len; at < text.len; at += len ? len : 1) {
    for (len = 0;
         at + len < text.len && (tm_is_word_byte(text.at[at + len]) || text.at[at + len] == '.');)
      len++;
    side->rank += text.at[at] == '(' || (len && !in_group);
    in_group = text.at[at] == '(' || (in_group && text.at[at] != ')');
    side->has_groups |= in_group;
    side->has_ellipsis |= text.at[at] == '.';
    TmStr name = {text.at + at, len};
    if (!len || tm_str_is(name, "1")) continue;
    if (side->count == TM_MOST_RANK) return false;
    side->names[side->count++] = name;
  }
  return true;
}

TmValue *tm_rearrange(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = tm_positional(call, 0), *pattern = tm_positional(call, 1);
  const char *arrow = pattern && pattern->kind == TM_VALUE_STRING && tm_may_be_tensor(tensor)
                          ? memmem(pattern->name.at, pattern->name.len, "->", 2)
                          : NULL;
  Side from = {0}, to = {0};
  if (!arrow || !read_side((TmStr){pattern->name.at, arrow - pattern->name.at}, &from) ||
      !read_side(tm_str_from(pattern->name, arrow + 2 - pattern->name.at), &to) ||
      from.count != to.count)
    return NULL;
  TmPlace place = tm_place(flow, call->node);
  int order[TM_MOST_RANK];
  bool moves = false;
  for (int i = 0; i < to.count; i++) {
    for (order[i] = 0; !tm_str_equal(from.names[order[i]], to.names[i]);)
      if (++order[i] == from.count) return NULL;
    moves |= order[i] != i;
  }
  tensor->is_tensor = true;
  if (!from.has_ellipsis) tm_learn(flow, tensor, tm_only_ranks(from.rank, from.rank));
  // Whether merging what has been moved makes a copy depends on the sizes.
  if (moves && (to.has_groups || from.has_ellipsis))
    return tm_unknown(flow, TM_DOUBT_OPERATOR, place);
  if (moves && from.rank == from.count && to.rank == to.count)
    return tm_reorder(flow, tensor, order, to.count, place);
  TmValue *result =
      tm_derive(flow, tensor, TM_KEEPS, to.has_groups ? TM_ROLE_RESHAPED : TM_ROLE_VIEW, place);
  result->shape = (TmShape){0};
  result->otherwise = TM_TRANSPOSED | TM_OUTER_PERMUTED;
  result->source_span = call->nodes[0]->span;
  result->is_split = from.has_groups;
  if (moves) result = tm_reorder(flow, result, order, to.count, place);
  if (moves && to.rank != to.count) return tm_unknown(flow, TM_DOUBT_OPERATOR, place);
  if (!to.has_ellipsis) result->facts &= tm_only_ranks(to.rank, to.rank);
  return result;
}

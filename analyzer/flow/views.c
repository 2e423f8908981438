// Operations that give a tensor other sizes or another order, without moving its elements.
#include "analyzer/flow/flow.h"

typedef struct {
  TmValue *const *at;
  int count;
  bool is_open; // some item stands for several sizes, or there are more
} Sizes;

int tm_dimension(const TmValue *value) {
  if (!value) return TM_SOME_DIMENSION;
  if (value->kind == TM_VALUE_SUM && value->a->kind == TM_VALUE_RANK && value->b->number < 0)
    value = value->b;
  return value->is_exact && value->number >= -TM_MOST_RANK && value->number <= TM_MOST_RANK
             ? value->number
             : TM_SOME_DIMENSION;
}

static bool is_several(const TmValue *value) {
  return value->kind == TM_VALUE_SIZE &&
         (value->number == TM_ALL_DIMENSIONS || value->number == TM_SEVERAL_DIMENSIONS);
}

static Sizes read_sizes(const TmFlow *flow, const TmCall *call, size_t first) {
  TmValue *list = tm_call_argument(call, first, "size");
  if (!list) return (Sizes){.is_open = true};
  list = tm_plain(list);
  Sizes sizes = {call->values + first, (int)(call->positional - first), call->is_open};
  if (list->kind == TM_VALUE_LIST)
    sizes = (Sizes){list->items, list->number, list->a || list->fields};
  else if (first >= call->positional)
    return (Sizes){.is_open = true};
  else if (!flow->is_python)
    sizes.count = 1;
  // A lone name may be a size or a whole shape.
  sizes.is_open |= list->kind != TM_VALUE_LIST && sizes.count == 1 &&
                   (tm_may_be_tensor(list) || list->kind == TM_VALUE_FOREIGN ||
                    list->kind == TM_VALUE_OBJECT || tm_is_given(list));
  for (int i = 0; i < sizes.count; i++) sizes.is_open |= is_several(sizes.at[i]);
  return sizes;
}

static void mark(TmDimensions *set, int dimension, int rank) {
  if (dimension > TM_MOST_RANK || dimension < -TM_MOST_RANK - 1) return;
  if (rank >= 0 && dimension < 0) dimension += rank;
  if (dimension >= 0) set->from_first |= 1 << dimension;
  if (rank >= 0) dimension -= rank;
  if (dimension < 0 && dimension >= -TM_MOST_RANK - 1) set->from_last |= 1 << (-dimension - 1);
}

static bool overlap(TmDimensions a, TmDimensions b) {
  return a.from_first & b.from_first || a.from_last & b.from_last;
}

static int rank_of(const TmValue *tensor) { return tm_known_rank(tm_facts(tensor)); }

static bool is_unit(const TmValue *tensor, int dimension) {
  TmDimensions one = {0};
  mark(&one, dimension, rank_of(tensor));
  return overlap(one, tensor->shape.units);
}

// A joint goes by the dimension after it. A tensor of unknown rank may be a matrix, whose one joint
// `view(-1, width)` keeps.
static void mark_joint(TmDimensions *joints, int dimension, int rank) {
  if (dimension != 0 && (rank < 0 ? dimension != 1 : abs(dimension) != rank))
    mark(joints, dimension, rank);
}

static void apply_sizes(TmValue *tensor, Sizes sizes) {
  tensor->shape = (TmShape){0};
  if (sizes.count == 1 && sizes.at[0]->kind == TM_VALUE_SIZE &&
      sizes.at[0]->number == TM_ALL_DIMENSIONS)
    tensor->facts &= tm_facts(sizes.at[0]->a) | ~TM_ANY_RANK;
  if (sizes.is_open) return;
  tensor->facts &= tm_only_ranks(sizes.count, sizes.count);
  for (int i = 0; i < sizes.count; i++)
    if (tm_is_exactly(sizes.at[i], 1)) mark(&tensor->shape.units, i, sizes.count);
}

void tm_apply_sizes(TmFlow *flow, TmValue *tensor, const TmCall *call, size_t first) {
  apply_sizes(tensor, read_sizes(flow, call, first));
}

static TmValue *view_of(TmFlow *flow, TmValue *tensor, TmEffect effect, int added_rank,
                        TmPlace place) {
  TmValue *view = tm_derive(flow, tensor, effect, TM_ROLE_VIEW, place);
  TmFacts ranks = tm_facts(tensor) & TM_ANY_RANK;
  if (added_rank < -TM_MOST_RANK || added_rank > TM_MOST_RANK) return view;
  TmFacts shifted = added_rank < 0 ? ranks >> -added_rank : ranks << added_rank;
  // The highest bit stands for all higher ranks.
  if (ranks >> (TM_RANK_SHIFT + TM_MOST_RANK) || !(shifted & TM_ANY_RANK))
    shifted = tm_only_ranks(tm_least_rank(ranks) + added_rank, TM_MOST_RANK);
  view->facts &= shifted | ~TM_ANY_RANK;
  if (added_rank) view->shape = (TmShape){0};
  return view;
}

static TmValue *permute_somehow(TmFlow *flow, TmValue *tensor, TmPlace place) {
  TmValue *view = view_of(flow, tensor, TM_MOVES_LAST, 0, place);
  view->is_computed = true;
  view->shape = (TmShape){0};
  return view;
}

static bool is_permutation(const TmValue *value) {
  return value->kind == TM_VALUE_DERIVED && tm_moves(value->effect);
}

// `order` has four bits for each dimension, or names the two that a transpose of unknown rank
// swaps.
static TmValue *undo_permutation(TmFlow *flow, TmValue *tensor, uint32_t inverse, TmPlace place) {
  bool is_copied = false;
  for (tensor = tm_plain(tensor); tensor && !is_permutation(tensor);) {
    bool follows = tm_is_arithmetic(tensor) ||
                   (tensor->kind == TM_VALUE_DERIVED && tensor->role >= TM_ROLE_CONVERTED);
    is_copied |= tensor->role != TM_ROLE_CONVERTED;
    tensor = !follows ? NULL : tm_is_arithmetic(tensor) ? tm_leading_operand(tensor) : tensor->a;
    if (tensor) tensor = tm_plain(tensor);
  }
  if (!tensor || tensor->otherwise != inverse) return NULL;
  return is_copied ? tm_derive(flow, tensor->a, TM_KEEPS_ORDER, TM_ROLE_COMPUTED, place)
                   : view_of(flow, tensor->a, TM_KEEPS, 0, place);
}

TmValue *tm_reorder(TmFlow *flow, TmValue *tensor, const int *order, int rank, TmPlace place) {
  uint32_t code = 0, inverse = 0;
  TmShape shape = {0};
  int last = -1, highest = -1;
  bool moves = false;
  tm_learn(flow, tensor, tm_only_ranks(rank, rank));
  for (int i = 0; i < rank; i++) {
    code |= order[i] << 4 * i;
    inverse |= i << 4 * order[i];
    if (is_unit(tensor, order[i])) {
      mark(&shape.units, i, rank);
      continue;
    }
    int expected = last + 1;
    while (expected < rank && is_unit(tensor, expected)) expected++;
    if (last >= 0 && order[i] != expected) mark_joint(&shape.breaks, i, rank);
    moves |= order[i] < highest;
    last = order[i];
    if (last > highest) highest = last;
  }
  TmValue *view = undo_permutation(flow, tensor, inverse, place);
  if (view) return view;
  view = view_of(flow, tensor,
                 !moves            ? TM_KEEPS
                 : last == highest ? TM_MOVES_OUTER
                                   : TM_MOVES_LAST,
                 0, place);
  view->otherwise = code;
  view->shape = shape;
  return view;
}

TmValue *tm_swap_dimensions(TmFlow *flow, TmValue *tensor, int first, int second, TmPlace place) {
  if (first > TM_MOST_RANK || second > TM_MOST_RANK) return permute_somehow(flow, tensor, place);
  int rank = rank_of(tensor), order[TM_MOST_RANK];
  if (first == second || rank == 0 || rank == 1) return view_of(flow, tensor, TM_KEEPS, 0, place);
  if (rank > 0 && first < rank && second < rank && -first <= rank && -second <= rank) {
    for (int i = 0; i < rank; i++) order[i] = i;
    order[(first + rank) % rank] = (second + rank) % rank;
    order[(second + rank) % rank] = (first + rank) % rank;
    return tm_reorder(flow, tensor, order, rank, place);
  }
  int low = first < second ? first : second, high = first + second - low;
  uint32_t code = 0xF0000000U | (uint8_t)low << 8 | (uint8_t)high;
  TmValue *view = undo_permutation(flow, tensor, code, place);
  if (view) return view;
  bool is_idle = high == low + 1 && (is_unit(tensor, low) || is_unit(tensor, high));
  view = view_of(flow, tensor,
                 is_idle                   ? TM_KEEPS
                 : low == -1 || high == -1 ? TM_MOVES_LAST
                                           : TM_MOVES_OUTER,
                 0, place);
  int least = high + 1 > -low ? high + 1 : -low;
  view->facts &= tm_only_ranks(least, TM_MOST_RANK);
  view->is_vague =
      view->effect == TM_MOVES_OUTER && high >= 0 && tm_least_rank(view->facts) <= high + 1;
  view->otherwise = code;
  view->shape = (TmShape){0};
  for (int dimension = low, side = 0; side < 2 && !is_idle; side++, dimension = high) {
    mark_joint(&view->shape.breaks, dimension, -1);
    if (dimension != -1) mark_joint(&view->shape.breaks, dimension + 1, -1);
  }
  if (low == -2) mark_joint(&view->shape.breaks, -1, -1);
  return view;
}

TmValue *tm_permute(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0];
  TmPlace place = tm_place(flow, call->node);
  if (tm_str_in(call->name, "t t_")) {
    if (rank_of(tensor) < 0) tm_learn(flow, tensor, tm_only_ranks(2, 2));
    return tm_swap_dimensions(flow, tensor, 0, 1, place);
  }
  if (!tm_str_is(call->name, "permute")) {
    int first = tm_dimension(tm_call_argument(call, 1, "dim0")),
        second = tm_dimension(tm_call_argument(call, 2, "dim1"));
    bool is_swap = !tm_str_starts(call->name, "move") || abs(first - second) == 1;
    return is_swap ? tm_swap_dimensions(flow, tensor, first, second, place)
                   : permute_somehow(flow, tensor, place);
  }
  Sizes dimensions = read_sizes(flow, call, 1);
  int order[TM_MOST_RANK], rank = dimensions.count;
  unsigned seen = 0;
  for (int i = 0; i < rank && rank < TM_MOST_RANK; i++) {
    int dimension = tm_dimension(dimensions.at[i]);
    if (dimension < rank && -dimension <= rank)
      seen |= 1U << (order[i] = (dimension + rank) % rank);
  }
  if (dimensions.is_open || rank >= TM_MOST_RANK || seen != (1U << rank) - 1)
    return permute_somehow(flow, tensor, place);
  return tm_reorder(flow, tensor, order, rank, place);
}

// Which dimensions new sizes merge.
typedef struct {
  bool is_evident;
  bool has_first, has_last; // among those merged
  TmDimensions joints;      // that go, as far as we know
} Merge;

static bool is_product_of_sizes(const TmValue *value) {
  return value->kind == TM_VALUE_COUNT ||
         (value->kind == TM_VALUE_PRODUCT && !value->a->is_exact && !value->b->is_exact);
}

static Merge read_open_merge(Sizes sizes) {
  if (sizes.count < 2) return (Merge){0};
  const TmValue *head = sizes.at[0], *tail = sizes.at[sizes.count - 1];
  if (is_several(head) && (int)head->otherwise > sizes.count - 1)
    return (Merge){true, .has_last = true, .joints.from_last = 1};
  bool is_merged = tm_is_exactly(head, -1) || is_product_of_sizes(head);
  if (sizes.count == 2 && is_merged && is_several(tail) && tail->otherwise != 1)
    return (Merge){true, .has_first = true, .joints.from_first = 2};
  return (Merge){0};
}

// `x.view(x.size(0), x.size(1), -1)` would be idle unless there were more dimensions.
static bool merges_the_rest(const TmValue *tensor, Sizes sizes) {
  for (int i = 0; i + 1 < sizes.count; i++) {
    const TmValue *size = sizes.at[i];
    if (size->kind != TM_VALUE_SIZE || size->number != i ||
        tm_plain(size->a) != tm_plain((TmValue *)tensor))
      return false;
  }
  return sizes.count > 1 && tm_is_exactly(sizes.at[sizes.count - 1], -1);
}

// Fewer of a tensor's own sizes show that the others are 1.
static bool lists_own_sizes(TmValue *tensor, Sizes sizes) {
  for (int i = 0; i < sizes.count; i++)
    if (sizes.at[i]->kind != TM_VALUE_SIZE || tm_memory_of(sizes.at[i]->a) != tm_memory_of(tensor))
      return false;
  return true;
}

static Merge read_merge(TmValue *tensor, Sizes sizes) {
  if (sizes.is_open) return read_open_merge(sizes);
  if (sizes.count < rank_of(tensor) && lists_own_sizes(tensor, sizes)) return (Merge){0};
  int rank = rank_of(tensor), least = tm_least_rank(tm_facts(tensor)), position = -1, real = 0;
  bool has_product = false;
  for (int i = 0; i < sizes.count; i++) {
    bool is_product = is_product_of_sizes(sizes.at[i]);
    if ((is_product && !has_product) || (position < 0 && tm_is_exactly(sizes.at[i], -1)))
      position = i;
    has_product |= is_product;
    real += !tm_is_exactly(sizes.at[i], 1);
  }
  int units = __builtin_popcount(tensor->shape.units.from_first);
  bool is_twisted = tensor->shape.breaks.from_first || tensor->shape.breaks.from_last;
  Merge merge = {.has_first = position == 0 || real == 1,
                 .has_last = position == sizes.count - 1 || real == 1};
  if (real == 1) {
    merge.is_evident =
        rank < 0 ? position >= 0 && (sizes.count == 1 || least > 1) : rank - units > 1;
    merge.joints = (TmDimensions){UINT8_MAX, UINT8_MAX};
    return merge;
  }
  // A size of 1 may be what a transpose moved, or one that the tensor has already.
  bool may_have_unit = is_twisted || (rank == sizes.count && position < 0);
  if (real < sizes.count && may_have_unit && !has_product) return merge;
  merge.is_evident = rank >= 0
                         ? rank - units > real || (has_product && rank > 2 && rank <= sizes.count)
                         : real < least || (has_product && real <= least + 2) ||
                               (position >= 0 && sizes.count == 2) ||
                               (is_twisted && real <= least) || merges_the_rest(tensor, sizes);
  if (position < 0) {
    // Unless we know where, a merge breaks only if too few joints are whole.
    int whole = rank - 1 - __builtin_popcount(tensor->shape.breaks.from_first);
    if (rank < 0 || tm_plain((TmValue *)tensor)->is_expansion || whole < rank - sizes.count ||
        (sizes.count > 2 && tensor->shape.breaks.from_last & 1))
      merge.joints = (TmDimensions){UINT8_MAX, UINT8_MAX};
    return merge;
  }
  for (int i = 1; i == 1 || i <= rank - sizes.count; i++) mark(&merge.joints, position + i, rank);
  if (rank < 0) mark(&merge.joints, position - sizes.count, -1);
  return merge;
}

static TmLayouts unmergeable(Merge merge) {
  return TM_TRANSPOSED | TM_OUTER_PERMUTED | (merge.has_first ? TM_OUTER_GAPS : 0) |
         (merge.has_last ? TM_WIDE_ROWS : 0);
}

static TmValue *flatten(const TmCall *call, TmValue *view) {
  TmValue *first = tm_call_argument(call, 1, "start_dim"),
          *last = tm_call_argument(call, 2, "end_dim");
  int from = first ? tm_dimension(first) : 0, to = last ? tm_dimension(last) : -1;
  view->otherwise = unmergeable((Merge){.has_first = from == 0, .has_last = to == -1});
  if (from >= 0 && from < TM_MOST_RANK && to < 0)
    view->facts &= tm_only_ranks(from - to, from - to);
  view->shape = (TmShape){0};
  return view;
}

TmLayouts tm_unviewable(const TmValue *tensor, TmDimensions joints, TmLayouts bad) {
  TmDimensions breaks = tensor->shape.breaks;
  if (overlap(breaks, joints)) return TM_NOT_PACKED;
  return breaks.from_first || breaks.from_last ? 0 : bad;
}

TmValue *tm_reshape(TmFlow *flow, const TmCall *call, bool may_copy) {
  TmValue *tensor = call->values[0], *first = tm_positional(call, 1);
  TmPlace place = tm_place(flow, call->node);
  TmValue *view =
      tm_derive(flow, tensor, TM_KEEPS, may_copy ? TM_ROLE_RESHAPED : TM_ROLE_VIEW, place);
  if (may_copy) view->source_span = call->nodes[0]->span;
  if (tm_str_is(call->name, "flatten")) return flatten(call, view);
  // `view(dtype)`.
  if (call->positional == 2 &&
      (first->kind == TM_VALUE_OPTIONS ||
       (first->kind == TM_VALUE_FOREIGN && first->number == TM_LIBRARY_TORCH))) {
    view->facts &= tm_facts(tensor) | ~TM_ANY_RANK;
    return view;
  }
  Sizes sizes =
      tm_str_ends(call->name, "_as") ? (Sizes){.is_open = true} : read_sizes(flow, call, 1);
  Merge merge = read_merge(tensor, sizes);
  TmDimensions breaks = tensor->shape.breaks;
  bool is_twisted = breaks.from_first || breaks.from_last,
       is_broken = overlap(breaks, merge.joints);
  apply_sizes(view, sizes);
  view->otherwise = merge.is_evident ? unmergeable(merge) : TM_TRANSPOSED | TM_OUTER_PERMUTED;
  if (is_twisted && merge.is_evident && is_broken) view->effect = TM_PACKS;
  // What an earlier view has split can be merged again.
  bool may_undo = tm_plain(tensor)->is_split && !is_twisted;
  view->is_split = !merge.is_evident && sizes.count > rank_of(tensor);
  if (may_copy || may_undo || !merge.is_evident || (is_twisted && !is_broken)) return view;
  bool suits_matrices = sizes.count == 2 && !sizes.is_open && !view->shape.units.from_first;
  tm_need(flow,
          (TmNeed){tensor, .bad = tm_unviewable(tensor, merge.joints, view->otherwise),
                   .use = {TM_USE_VIEW, 3, .joints = merge.joints, .suits_matrices = suits_matrices,
                           .is_expected = flow->packs_parameter ||
                                          tm_is_call(tm_method_on(call->node), "contiguous"),
                           .place = place},
                   .site = tm_whole_place(flow, call->nodes[0])});
  // Code after a view that did not throw has a tensor that it suits.
  TmLayouts refused = is_twisted ? 0 : view->otherwise;
  if (suits_matrices && tm_facts(tensor) & tm_only_ranks(2, 2) & TM_ANY_RANK)
    refused &= ~TM_TRANSPOSED;
  tm_learn(flow, tensor, tm_only_layouts(TM_ANY_LAYOUT & ~refused));
  return view;
}

TmValue *tm_expand(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0];
  TmPlace place = tm_place(flow, call->node);
  Sizes sizes =
      tm_str_ends(call->name, "_as") ? (Sizes){.is_open = true} : read_sizes(flow, call, 1);
  int rank = rank_of(tensor), count = sizes.count;
  TmDimensions breaks = {0};
  bool repeats_last = false;
  for (int i = 0; i < count && !sizes.is_open; i++) {
    bool is_new = rank >= 0 && i < count - rank;
    bool grows = !tm_is_exactly(sizes.at[i], -1) && !tm_is_exactly(sizes.at[i], 1);
    if (!grows || !(is_new || is_unit(tensor, i - count) || (rank < 0 && is_unit(tensor, i))))
      continue;
    mark_joint(&breaks, i, count);
    mark_joint(&breaks, i + 1, count);
    repeats_last |= i == count - 1;
  }
  bool repeats = repeats_last || breaks.from_first;
  TmValue *view = tm_derive(flow, tensor,
                            repeats_last ? TM_REPEATS_LAST
                            : count > 2  ? TM_CUTS_OUTER
                                         : TM_CUTS_LAST,
                            TM_ROLE_VIEW, place);
  view->is_expansion = true;
  view->is_computed = !repeats;
  apply_sizes(view, sizes);
  view->shape.breaks = breaks;
  return view;
}

// `expand_inplace` takes the tensor to match first, and gives a lone result as it is.
TmValue *tm_broadcast(TmFlow *flow, const TmCall *call) {
  TmValue **views = NULL;
  bool has_model = tm_str_is(call->name, "expand_inplace");
  for (size_t i = has_model; i < call->positional && tm_may_be_tensor(call->values[i]); i++) {
    arrput(views, tm_derive(flow, call->values[i], TM_CUTS_LAST, TM_ROLE_VIEW,
                            tm_place(flow, call->node)));
    arrlast(views)->is_expansion = arrlast(views)->is_computed = true;
    arrlast(views)->shape = (TmShape){0};
  }
  TmValue *result = !views || call->is_open           ? NULL
                    : has_model && arrlen(views) == 1 ? *views
                                                      : tm_list(flow, views, arrlenu(views), NULL);
  arrfree(views);
  return result;
}

static TmDimensions insert_dimension(TmDimensions set, int dimension, int rank) {
  TmDimensions result = {0};
  for (int i = 0; i <= TM_MOST_RANK; i++) {
    if (dimension >= 0 && set.from_first >> i & 1) mark(&result, i + (i >= dimension), rank);
    if (dimension < 0 && set.from_last >> i & 1)
      mark(&result, -i - 1 - (-i - 1 <= dimension), rank);
  }
  return result;
}

static TmValue *add_unit(TmFlow *flow, TmValue *tensor, int dimension, TmPlace place) {
  TmValue *view = view_of(flow, tensor, TM_KEEPS, 1, place);
  if (dimension > TM_MOST_RANK) return view;
  view->shape.units = insert_dimension(tensor->shape.units, dimension, rank_of(view));
  mark(&view->shape.units, dimension, rank_of(view));
  return view;
}

TmValue *tm_change_units(TmFlow *flow, const TmCall *call) {
  TmValue *tensor = call->values[0], *dimension = tm_call_argument(call, 1, "dim");
  TmPlace place = tm_place(flow, call->node);
  if (tm_str_starts(call->name, "unsqueeze"))
    return add_unit(flow, tensor, tm_dimension(dimension), place);
  if (tm_str_starts(call->name, "detach")) return view_of(flow, tensor, TM_KEEPS, 0, place);
  if (!tm_str_starts(call->name, "squeeze")) {
    TmValue *view = view_of(flow, tensor, TM_KEEPS, TM_SOME_DIMENSION, place);
    view->shape = (TmShape){0};
    view->is_split = true;
    return call->positional > 1 && *call->name.at == 'a' ? NULL : view;
  }
  // Squeezing says that a dimension has size 1, and a transpose may have moved just that one.
  TmValue *view = view_of(flow, tensor, TM_KEEPS, dimension ? -1 : TM_SOME_DIMENSION, place);
  view->shape = (TmShape){0};
  view->is_squeezed = true;
  return view;
}

typedef enum { RANGE, STEP, PICK } Cut;

static TmValue *cut(TmFlow *flow, TmValue *tensor, int dimension, Cut how, TmPlace place) {
  if (dimension > TM_MOST_RANK) return tm_unknown(flow, TM_DOUBT_SHAPE, place);
  if (dimension > 0) tm_learn(flow, tensor, tm_only_ranks(dimension + 1, TM_MOST_RANK));
  int rank = rank_of(tensor);
  if (rank > 0 && dimension < 0) dimension += rank;
  bool is_first = dimension >= 0, is_last = dimension == -1 || dimension == rank - 1;
  for (int i = 0; i < dimension; i++) is_first &= is_unit(tensor, i);
  // With the rank unknown, the dimension is the last if nothing shows another after it.
  bool may_be_last = rank < 0 && dimension >= 0 && tm_least_rank(tm_facts(tensor)) <= dimension + 1;
  // Picking an index leaves wide rows if just one dimension follows.
  bool widens_rows =
      how == PICK &&
      (dimension < 0 ? dimension == -2 : tm_least_rank(tm_facts(tensor)) <= dimension + 2);
  TmEffect effect = is_unit(tensor, dimension)   ? TM_KEEPS
                    : how == STEP                ? (is_last ? TM_SKIPS_LAST : TM_CUTS_LAST)
                    : is_first                   ? (how == PICK ? TM_PICKS_FIRST : TM_CUTS_FIRST)
                    : is_last                    ? (how == PICK ? TM_SKIPS_LAST : TM_CUTS_LAST)
                    : widens_rows || may_be_last ? TM_CUTS_LAST
                                                 : TM_CUTS_OUTER;
  TmValue *view = view_of(flow, tensor, effect, -(how == PICK), place);
  view->is_unsure_of_last = may_be_last && (!is_first || how == STEP);
  view->cuts_second = rank < 0 && dimension == 1 && how != STEP && effect == TM_CUTS_LAST;
  if (how != RANGE) return view;
  view->is_split = is_first && tm_plain(tensor)->is_split;
  view->shape.breaks = tensor->shape.breaks;
  if (!is_first && effect != TM_KEEPS) mark_joint(&view->shape.breaks, dimension, rank);
  return view;
}

TmValue *tm_part(TmFlow *flow, const TmCall *call) {
  TmStr name = call->name;
  TmValue *tensor = call->values[0];
  TmValue *given =
      tm_call_argument(call, tm_str_in(name, "select narrow slice unbind") ? 1 : 2, "dim");
  TmValue *step = tm_str_is(name, "slice") ? tm_positional(call, 4) : NULL;
  Cut how = tm_str_in(name, "select unbind")  ? PICK
            : step && !tm_is_exactly(step, 1) ? STEP
                                              : RANGE;
  return cut(flow, tensor, given ? tm_dimension(given) : 0, how, tm_place(flow, call->node));
}

// What one index of a subscript is, if it is no Cut.
enum { WHOLE = PICK + 1, ELLIPSIS, NEW_DIMENSION };

// C++ spells them `"..."` or `Ellipsis`, `None` and `Slice(start, stop, step)`.
static int kind_of_cpp_index(const TmNode *index) {
  if (index->kind == TM_STRING || tm_str_is(index->name, "Ellipsis")) return ELLIPSIS;
  if (tm_str_is(index->name, "None")) return NEW_DIMENSION;
  if (index->kind != TM_CALL || !tm_str_is(index->name, "Slice")) return PICK;
  int kind = WHOLE, position = 0;
  TM_EACH_ARGUMENT(bound, index) {
    int64_t step = 0;
    bool is_step = ++position == 3;
    if (!tm_str_is(bound->name, "None") && !(is_step && tm_integer(bound, &step) && step == 1))
      kind = is_step ? STEP : RANGE;
  }
  return kind;
}

static int kind_of_index(const TmFlow *flow, const TmNode *index) {
  if (!flow->is_python) return kind_of_cpp_index(index);
  if (tm_is_null(index)) return NEW_DIMENSION;
  if (index->kind != TM_SLICE) return PICK;
  if (*index->name.at == '.') return ELLIPSIS;
  return index->size == 1 ? WHOLE : index->flags & TM_STEPPED ? STEP : RANGE;
}

// `i:i + 1`.
static bool is_one_wide(const TmFlow *flow, const TmNode *slice) {
  const TmNode *start = tm_first(slice), *stop = start ? tm_next(start) : NULL;
  int64_t added;
  return flow->is_python && stop && stop->kind == TM_BINARY && tm_str_is(stop->name, "+") &&
         tm_str_equal(tm_node_text(flow->unit, start), tm_node_text(flow->unit, stop + 1)) &&
         tm_integer(tm_last(stop), &added) && added == 1;
}

TmValue *tm_subscript(TmFlow *flow, TmValue *tensor, const TmNode *node, const TmNode *index,
                      TmValue *const *values) {
  TmPlace place = tm_whole_place(flow, node);
  for (int dimension = 0; index; index = tm_next(index), values++) {
    int kind = kind_of_index(flow, index);
    if (kind == ELLIPSIS) {
      dimension = 0;
      for (const TmNode *later = tm_next(index); later; later = tm_next(later))
        dimension -= kind_of_index(flow, later) != NEW_DIMENSION;
      if (!dimension && tm_next(index)) dimension = -1;
      if (!dimension) break;
    } else if (kind == NEW_DIMENSION) {
      bool is_final = dimension < 0 && !tm_next(index);
      tensor =
          add_unit(flow, tensor, dimension < 0 && !is_final ? dimension - 1 : dimension, place);
      dimension += dimension >= 0;
    } else if (kind != PICK) {
      if (kind != WHOLE) {
        tm_learn_strided(flow, tensor);
        tensor = cut(flow, tensor, dimension, (Cut)kind, place);
        tensor->may_be_whole = kind == RANGE && flow->is_python && *index->name.at == ':' &&
                               index[1].kind != TM_LITERAL && index[1].kind != TM_UNARY;
        if (is_one_wide(flow, index)) mark(&tensor->shape.units, dimension, rank_of(tensor));
      }
      dimension++;
    } else if (tm_may_be_tensor(*values) || (*values)->kind == TM_VALUE_LIST ||
               (*values)->kind == TM_VALUE_FOREIGN || tm_is_condition(*values)) {
      // A tensor or a list as an index makes a copy, and a number a view.
      return tm_unknown(flow, TM_DOUBT_SHAPE, place);
    } else {
      tensor = cut(flow, tensor, dimension, PICK, place);
      dimension += dimension < 0;
    }
  }
  return tensor;
}

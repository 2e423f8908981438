#include "verifier/python/layouts.h"

// Keeps rows as aligned as they were, so that only their distance is new.
enum { ROW_PADDING = 16 };

typedef struct {
  const char *phrase;
  TmArrangement arrangement;
  int order[TMR_MAX_RANK]; // innermost first
  int step, padding, offset;
  uint32_t expanded; // a mask of dimensions
} Plan;

static Plan row_major(const TmDatum *tensor, const char *phrase, TmArrangement arrangement) {
  Plan plan = {phrase, arrangement, .step = 1};
  for (int i = 0; i < tensor->rank; i++) plan.order[i] = tensor->rank - 1 - i;
  return plan;
}

static TmDatum lay_out(const TmDatum *tensor, Plan plan) {
  TmDatum layout = *tensor;
  layout.kind = TM_DATUM_LAYOUT;
  layout.bytes = 0;
  layout.offset = plan.offset;
  layout.shares = (int32_t)plan.expanded;
  int64_t stride = plan.step;
  for (int i = 0; i < tensor->rank; i++) {
    int d = plan.order[i];
    layout.strides[d] = plan.expanded >> d & 1 ? 0 : stride;
    if (layout.strides[d]) stride *= tensor->sizes[d] + (i ? 0 : plan.padding);
  }
  return layout;
}

TmDatum tm_packed_layout(const TmDatum *layout) {
  TmDatum packed = lay_out(layout, row_major(layout, NULL, TM_PACKED));
  packed.shares = layout->shares;
  return packed;
}

static bool addresses_alike(const TmDatum *a, const TmDatum *b) {
  for (int d = 0; d < a->rank; d++)
    if (a->sizes[d] > 1 && a->strides[d] != b->strides[d]) return false;
  return !a->offset == !b->offset;
}

static void add(TmVariation **list, const TmDatum *tensor, Plan plan) {
  TmVariation variation = {lay_out(tensor, plan), plan.phrase, plan.arrangement};
  TM_EACH(other, *list)
    if (addresses_alike(&other->datum, &variation.datum)) return;
  if (!addresses_alike(tensor, &variation.datum)) arrput(*list, variation);
}

static void add_swap(TmVariation **list, const TmDatum *tensor, int a, int b, const char *phrase) {
  Plan plan = row_major(tensor, phrase, TM_PERMUTED);
  plan.order[tensor->rank - 1 - a] = b;
  plan.order[tensor->rank - 1 - b] = a;
  add(list, tensor, plan);
}

TmVariation *tm_list_variations(const TmDatum *tensor, bool is_gradient) {
  TmVariation *list = NULL;
  int wide[TMR_MAX_RANK], count = 0;
  for (int d = 0; d < tensor->rank; d++)
    if (tensor->sizes[d] > 1) wide[count++] = d;
  Plan plan = row_major(tensor, "is contiguous", TM_PACKED);
  add(&list, tensor, plan);
  if (count > 1) add_swap(&list, tensor, wide[count - 2], wide[count - 1], "is transposed");
  if (tensor->rank > 3) {
    plan = row_major(tensor, "is channels-last", TM_CHANNELS_INNERMOST);
    memmove(plan.order + 1, plan.order, (tensor->rank - 2) * sizeof *plan.order);
    plan.order[0] = 1;
    add(&list, tensor, plan);
  }
  if (count > 2) add_swap(&list, tensor, wide[0], wide[1], "has its outer dimensions transposed");
  plan = row_major(tensor, "has its first dimension innermost", TM_PERMUTED);
  for (int i = 0; i < tensor->rank; i++) plan.order[i] = (tensor->rank - i) % tensor->rank;
  add(&list, tensor, plan);
  plan = row_major(tensor, "has gaps", TM_SLICED);
  plan.step = 2;
  add(&list, tensor, plan);
  plan = row_major(tensor, "has wide rows", TM_SLICED);
  plan.padding = ROW_PADDING;
  add(&list, tensor, plan);
  plan = row_major(tensor, "is offset", TM_OFFSET);
  plan.offset = ROW_PADDING;
  add(&list, tensor, plan);
  // A gradient is wholly expanded after `sum()`.
  plan = row_major(tensor, "is expanded", TM_EXPANDED);
  for (int i = 0; i < count && (!i || is_gradient); i++) {
    plan.expanded |= 1U << wide[i];
    if (!i || i == count - 1) add(&list, tensor, plan);
  }
  return list;
}

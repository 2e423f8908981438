#include "rules/formats/channels_last.h"

#include "analyzer/meaning/effects.h"

enum { MOST_FACTORS = 16, DEEPEST_PRODUCT = 8 };

typedef struct {
  uint64_t constant;
  const TmNode *factors[MOST_FACTORS];
  size_t count; // past the limit, the product equals no other
} Product;

// What a variable was bound to, if that still holds where it is used.
static const TmNode *current_value(const TmNode *name) {
  const TmNode *value = tm_definition(name);
  return value < name && !tm_changes_between(value, tm_after(value), name) ? value : name;
}

TmItems tm_items_of(const TmNode *list) {
  for (const TmNode *use = list->variable ? list->variable->first_use : NULL; use;
       use = use->next_use)
    if (use != list->variable->declaration && !tm_is_call(use->parent, "resize_ as_strided_"))
      return (TmItems){0};
  list = current_value(list);
  if (list->kind != TM_LIST) return (TmItems){0};
  TM_EACH_CHILD(item, list)
    if (item->kind == TM_SPLAT) return (TmItems){0};
  return (TmItems){tm_first(list), tm_child_count(list)};
}

static bool is_product(const TmNode *node) {
  return node->kind == TM_BINARY && tm_str_is(node->name, "*");
}

static void multiply(Product *product, const TmNode *node, int depth) {
  int64_t value;
  if (node->kind == TM_CAST && tm_str_in(node->type, "int64_t std::int64_t long")) node++;
  if (is_product(current_value(node))) node = current_value(node);
  if (tm_integer(node, &value)) {
    product->constant *= (uint64_t)value;
  } else if (is_product(node) && depth) {
    TM_EACH_CHILD(factor, node) multiply(product, factor, depth - 1);
  } else if (product->count++ < MOST_FACTORS) {
    product->factors[product->count - 1] = node;
  }
}

static bool equals(const Product *expected, const TmNode *stride) {
  Product given = {.constant = 1};
  multiply(&given, stride, DEEPEST_PRODUCT);
  if (given.constant != expected->constant || given.count != expected->count ||
      given.count > MOST_FACTORS)
    return false;
  for (size_t i = 0; i < expected->count; i++) {
    size_t match = 0;
    while (match < given.count && !tm_same_expression(expected->factors[i], given.factors[match]))
      match++;
    if (match == given.count) return false;
    given.factors[match] = given.factors[--given.count];
  }
  return true;
}

static const TmNode *item_at(TmItems items, size_t position) {
  while (position--) items.first = tm_next(items.first);
  return items.first;
}

bool tm_are_channels_last(TmItems sizes, TmItems strides) {
  size_t rank = sizes.count;
  if ((rank != 4 && rank != 5) || strides.count != rank) return false;
  Product running = {.constant = 1};
  for (size_t step = 0; step < rank; step++) {
    // Innermost first: the channels, the spatial dimensions from last to first, the batch.
    size_t dimension = step == 0 ? 1 : step == rank - 1 ? 0 : rank - step;
    if (!equals(&running, item_at(strides, dimension))) return false;
    multiply(&running, item_at(sizes, dimension), DEEPEST_PRODUCT);
  }
  return true;
}

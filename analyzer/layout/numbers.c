// Index arithmetic in kernels: which terms make up an address tells what layout it assumes.
#include "analyzer/layout/trace.h"
#include "analyzer/text/words.h"

TmValue *tm_number(TmTrace *t, uint32_t terms, const TmNode *node) {
  TmValue *number = tm_value(t, TM_VALUE_NUMBER, NULL, node);
  number->terms = terms;
  // Constants and built-in indices that are spelled alike are equal.
  bool is_spelled = node && (node->kind == TM_LITERAL || node->kind == TM_MEMBER ||
                             tm_is_call(node, "program_id arange"));
  if (is_spelled) number->identity = tm_word_hash(tm_node_text(t->frame->unit, node));
  return number;
}

TmValue *tm_address(TmTrace *t, TmValue *tensor, const TmNode *node) {
  TmValue *address = tm_value(t, TM_VALUE_NUMBER, tensor, node);
  address->identity = 0;
  return address;
}

// A number that the caller chooses and that multiplies an index is a size, unless its name says
// otherwise.
static bool is_size(const TmValue *factor) {
  const TmValue *input = tm_is_address(factor) ? factor->of : factor;
  return factor->terms & TM_TERM_SIZE ||
         (input->kind == TM_VALUE_INPUT && !input->is_tensor && !input->count &&
          input->place.node->kind == TM_PARAMETER &&
          !tm_str_hints(input->place.node->name,
                        "stride step block tile chunk thread warp split per_ ld pitch unroll vec"));
}

static uint32_t product_terms(const TmValue *index, const TmValue *factor) {
  uint32_t terms = index->terms | factor->terms;
  if (!(terms & TM_TERM_VARIES)) return terms & TM_TERM_STRIDE ? TM_TERM_STRIDE : terms;
  if (terms & TM_TERM_STRIDE) return TM_TERM_SCALED | (terms & (TM_TERM_LOADED | TM_TERM_SPLIT));
  if (is_size(factor) && index->terms & TM_TERM_UNIT)
    terms |= TM_TERM_ROWS;
  else if (factor->kind != TM_VALUE_NUMBER || factor->of)
    terms |= TM_TERM_OPAQUE;
  return terms & ~TM_TERM_SIZE;
}

// A Triton argument is taken for an address unless it is known not to be a tensor.
static TmValue *base_of(const TmValue *left, const TmValue *right) {
  TmValue *a = tm_is_address(left) ? left->of : NULL, *b = tm_is_address(right) ? right->of : NULL;
  return !a || (b && b->is_tensor && !a->is_tensor) ? b : a;
}

TmValue *tm_arithmetic(TmTrace *t, TmStr symbol, TmValue *left, TmValue *right,
                       const TmNode *node) {
  bool adds = tm_str_in(symbol, "+ -"), multiplies = tm_str_is(symbol, "*");
  TmValue *result = tm_value(t, TM_VALUE_NUMBER, adds ? base_of(left, right) : NULL, node);
  result->stride_of = left->stride_of ? left->stride_of : right->stride_of;
  result->terms = left->terms | right->terms;
  // Sums and products get identities that ignore order and grouping.
  uint64_t a = left->identity, b = right->identity;
  result->identity = tm_str_is(symbol, "+") ? a + b
                     : multiplies           ? (a | 1) * (b | 1)
                                            : (a ^ tm_word_hash(symbol)) * 31 + b;
  if (multiplies) {
    bool is_left_index = left->terms & TM_TERM_VARIES;
    result->terms = product_terms(is_left_index ? left : right, is_left_index ? right : left);
  } else if (tm_str_in(symbol, "/ // %") && left->terms & TM_TERM_VARIES &&
             right->terms & TM_TERM_SIZE) {
    result->terms = TM_TERM_UNIT | TM_TERM_SPLIT | (left->terms & TM_TERM_LOADED);
  } else if (result->terms & TM_TERM_VARIES) {
    result->terms &= ~(TM_TERM_SIZE | TM_TERM_STRIDE);
  }
  return result;
}

TmValue *tm_access(TmTrace *t, TmValue *address, bool writes, const TmNode *node) {
  if (tm_is_address(address))
    tm_record(t,
              (TmEvent){.kind = TM_EVENT_ACCESSED,
                        .tensor = address->of,
                        .address = address,
                        .group = t->frame->group,
                        .writes = writes},
              node);
  return tm_number(t, TM_TERM_UNIT | TM_TERM_LOADED, NULL);
}

static TmValue *argument_named(const TmCall *call, const char *keyword, size_t position) {
  const TmNode *node = tm_keyword(call->node, keyword);
  size_t index = 0;
  TM_EACH_ARGUMENT(argument, call->node) {
    if (node ? argument == node->parent : index == position && argument->kind != TM_KEYWORD)
      return call->arguments[index];
    index++;
  }
  return NULL;
}

// `tl.make_block_ptr(base, shape, strides, ...)` indexes each dimension with the given stride.
static TmValue *block_pointer(TmTrace *t, const TmCall *call) {
  TmValue *address = argument_named(call, "base", 0), *strides = argument_named(call, "strides", 2);
  if (!address || !strides || strides->kind != TM_VALUE_ITEMS) return NULL;
  for (uint32_t i = 0; i < strides->count; i++) {
    TmValue *index = tm_number(t, TM_TERM_UNIT, NULL);
    index->identity = i + 2;
    address = tm_arithmetic(t, tm_str("+"), address,
                            tm_arithmetic(t, tm_str("*"), index, strides->items[i], call->node),
                            call->node);
  }
  return address;
}

TmValue *tm_evaluate_device_call(TmTrace *t, const TmCall *call) {
  const TmNode *node = call->node;
  TmStr name = node->name;
  TmValue *first = call->count ? call->arguments[0] : NULL;
  if (tm_str_in(name,
                "program_id arange get_global_id get_local_id get_group get_global_linear_id"))
    return tm_number(t, TM_TERM_UNIT, node);
  if (tm_str_is(name, "num_programs")) return tm_number(t, 0, node);
  if (call->object && call->object->kind == TM_VALUE_NUMBER && call->object->identity &&
      tm_str_in(name, "to cast reshape view") && (call->object->terms || call->object->of))
    return call->object;
  if (!first) return NULL;
  if (tm_str_in(name, "load __ldg")) return tm_access(t, first, false, node);
  if (tm_str_is(name, "store") || tm_str_hints(name, "atomic"))
    return tm_is_address(first) ? tm_access(t, first, true, node) : NULL;
  if (tm_str_is(name, "make_block_ptr")) return block_pointer(t, call);
  if (tm_str_in(name, "advance multiple_of max_contiguous cast expand_dims broadcast_to int "
                      "int32_t int64_t size_t"))
    return first;
  bool is_python = t->frame->unit->outline->language == TM_PYTHON;
  if ((is_python &&
       tm_str_in(name,
                 "sum max min dot cumsum softmax argmax argmin sort associative_scan trans")) ||
      tm_str_hints(name, "reduce shfl"))
    t->groups[t->frame->group].reduces = true;
  return NULL;
}

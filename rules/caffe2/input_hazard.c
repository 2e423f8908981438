// The new `Output` retypes and allocates at once. If the output is also an input, code that uses
// that input before `mutable_data` can tell.
#include "analyzer/meaning/types.h"
#include "rules/caffe2/operator.h"
#include "rules/caffe2/output_flow.h"

enum { LONGEST_POINTER_CHAIN = 3 };

// The `data<U>()` call on an input that a pointer, or a wrapper of one, was made from.
static const TmNode *data_behind(TmLint *lint, const TmNode *name, int depth) {
  const TmNode *value = name->variable ? name->variable->value : NULL;
  if (!value || !depth || value->kind == TM_INDEX ||
      (value->kind == TM_UNARY && tm_str_is(value->name, "*")))
    return NULL;
  TmType type = tm_syntactic_type(&lint->analysis, lint->unit, name);
  const TmNode *declaration = name->variable->declaration;
  if ((type != TM_TYPE_UNKNOWN && type != TM_TYPE_OTHER) ||
      tm_str_hints(declaration->type, "vector string"))
    return NULL;
  TM_EACH_NODE(node, value) {
    if (tm_is_call(node, "data raw_data") && tm_receiver(node) &&
        tm_input_behind(tm_receiver(node)))
      return node;
    const TmNode *data = node->kind == TM_NAME ? data_behind(lint, node, depth - 1) : NULL;
    if (data) return data;
  }
  return NULL;
}

static bool is_same_input(const TmNode *input, const TmNode *expression) {
  const TmNode *other = expression ? tm_input_behind(expression) : NULL;
  return other && tm_same_expression(input, other);
}

static const TmNode *measured_tensor(const TmNode *node) {
  node = tm_definition(node);
  return tm_is_call(node, "numel size sizes dims vec") && !tm_argument(node, 0) && tm_receiver(node)
             ? (tm_str_is(node->name, "vec") ? measured_tensor(tm_receiver(node))
                                             : tm_receiver(node))
             : NULL;
}

// Whether a check before `place` makes the two tensors equally large.
static bool is_enforced_equal(const TmNode *input, const TmNode *model, const TmNode *place) {
  for (const TmNode *block = place->parent; block; block = block->parent)
    for (const TmNode *statement = block->kind == TM_BLOCK ? tm_first(block) : NULL;
         statement && statement < place; statement = tm_next(statement)) {
      const TmNode *check = tm_first(statement), *left = NULL;
      if (tm_is_call(check, "CAFFE_ENFORCE_EQ CHECK_EQ")) left = tm_argument(check, 0);
      if (tm_is_call(check, "CAFFE_ENFORCE CHECK") && tm_argument(check, 0) &&
          tm_str_is(tm_argument(check, 0)->name, "=="))
        left = tm_argument(check, 0) + 1;
      if (!left || !tm_next(left)) continue;
      const TmNode *a = measured_tensor(left), *b = measured_tensor(tm_next(left));
      if ((is_same_input(input, a) && is_same_input(model, b)) ||
          (is_same_input(input, b) && is_same_input(model, a)))
        return true;
    }
  return false;
}

static bool has_size_of_output(const TmNode *input, const TmResize *resize, const TmNode *use) {
  const TmNode *argument =
      tm_argument_count(resize->call) == 1 ? tm_argument(resize->call, 0) : NULL;
  // A local list of sizes may have been changed since it was copied.
  if (argument && tm_is_call(tm_definition(argument), "vec") && argument->kind == TM_NAME)
    return false;
  const TmNode *model =
      argument && tm_str_is(resize->call->name, "Resize") ? measured_tensor(argument) : argument;
  model = model ? tm_input_behind(model) : NULL;
  return model && (tm_same_expression(input, model) || is_enforced_equal(input, model, use));
}

// `data<T>()` throws unless the input is of type T.
static bool has_type_of_output(const TmLint *lint, const TmNode *input, const TmNode *data,
                               const TmResize *resize) {
  if (tm_is_call(data, "data")) return tm_str_equal(data->type, resize->allocation->type);
  for (const TmNode *node = lint->unit->model->root; node < resize->statement; node++)
    if (tm_is_call(node, "data") && tm_str_equal(node->type, resize->allocation->type) &&
        is_same_input(input, tm_receiver(node)) &&
        tm_contains(tm_statement_of(node)->parent, resize->statement))
      return true;
  return false;
}

// A method of the operator can reach its inputs without being given them.
static bool calls_method_with_inputs(const TmLint *lint, const TmNode *call) {
  if (call->kind != TM_CALL || (tm_receiver(call) && !tm_str_is(tm_receiver(call)->name, "this")))
    return false;
  TmUnit **methods = tm_units_named(lint->unit->outline, call->name);
  TM_EACH(method, methods)
    if ((*method)->first != lint->unit->first && tm_unit_has_word(*method, "Input Output"))
      return true;
  return false;
}

// An alias that is only being set up, an address that is only compared, or a model for sizes.
static bool is_only_named(const TmNode *node) {
  const TmNode *parent = node->parent;
  return tm_is_call(parent, "ResizeLike") ||
         (parent->kind == TM_DECLARE && parent->flags & (TM_REFERENCE | TM_POINTER)) ||
         (parent->kind == TM_UNARY && tm_str_is(parent->name, "&") &&
          (parent->parent->kind != TM_CALL || tm_str_has(parent->parent->name, "ENFORCE")));
}

const char *tm_input_hazard(TmLint *lint, const TmOutputFlow *flow, const TmResize *resize,
                            const TmNode *node) {
  const TmNode *output_index = tm_argument(flow->output, 0), *input = tm_input_behind(node),
               *method = tm_method_on(node);
  if (!input && (calls_method_with_inputs(lint, node) ||
                 tm_is_call(node, "InputIsType InputIsTensorType InputBlob")))
    return tm_may_run_in_place(lint, NULL, output_index)
               ? TM_TEXT(lint,
                         "`%.*s` may use an input before `mutable_data`, and the operator may run "
                         "in place",
                         TM_FMT(node->name))
               : NULL;
  bool is_pointer = !input && node->kind == TM_NAME;
  if (is_pointer && (method = data_behind(lint, node, LONGEST_POINTER_CHAIN)))
    input = tm_input_behind(tm_receiver(method));
  if (!input || (!is_pointer && is_only_named(node))) return NULL;
  if (tm_is_shape_query(method)) return NULL;

  bool same_type = has_type_of_output(lint, input, method, resize);
  // Arguments of one call are evaluated in no set order, so the allocation may come first already.
  bool is_unordered = tm_statement_of(node) == tm_statement_of(resize->allocation);
  if (same_type && (is_pointer || is_unordered || has_size_of_output(input, resize, node)))
    return NULL;
  if (is_pointer && is_unordered && node->parent->kind == TM_CALL) return NULL;
  if (!tm_may_run_in_place(lint, tm_argument(input, 0), output_index)) return NULL;
  return TM_TEXT(lint,
                 "`%.*s` is used before `mutable_data`, and if the operator runs in place it would "
                 "already be %s",
                 TM_FMT(tm_node_text(lint->unit, node)), same_type ? "reallocated" : "retyped");
}

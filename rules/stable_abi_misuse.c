#include "rules/stable/registrations.h"
#include "rules/stable/writes.h"

#define CALLS "sum sum_out fill_ full parallel_for"
#define QUANTIZED "QInt8 QUInt8 QInt32 QUInt4x2 QUInt2x4"

// A lone number becomes a list that points to a temporary, which is gone before it is read.
static void check_dimensions(TmLint *lint, const TmNode *dimensions) {
  const TmNode *number =
      dimensions->kind == TM_LIST && tm_child_count(dimensions) == 1 ? dimensions + 1 : dimensions;
  int64_t value;
  if (!tm_integer(number, &value)) return;
  TmFinding *finding =
      tm_report(lint, dimensions->span, "the dimension is read after its temporary has been freed");
  finding->help = "pass a list";
  tm_withhold(&finding->fix, TM_FIX_UNSAFE, "what it gives now is undefined");
  tm_edit_replace(tm_editor(lint, &finding->fix), dimensions->span,
                  TM_TEXT(lint, "torch::headeronly::IntHeaderOnlyArrayRef{%.*s}",
                          TM_FMT(tm_node_text(lint->unit, number))));
}

static void check_fill(TmLint *lint, const TmNode *fill) {
  const TmNode *value = tm_definition(fill);
  int64_t number;
  bool is_largest = tm_is_call(value, "max")
                        ? tm_str_has_word(value->scope, tm_str("int64_t"))
                        : tm_str_in(value->name, "INT64_MAX LLONG_MAX LONG_MAX");
  if (is_largest || (tm_integer(value, &number) && (long double)(double)number != number))
    tm_report(lint, fill->span, "this integer is passed as a `double`, which cannot hold it")
        ->help = "write it through the data pointer";
}

static void check_cast(TmLint *lint, const TmNode *cast) {
  const TmNode *id = tm_definition(cast + 1);
  if (tm_str_in(cast->type, "cudaStream_t hipStream_t") && tm_is_call(id, "id") &&
      tm_receiver(id) && tm_is_call(tm_definition(tm_receiver(id)), "getCurrentStream"))
    tm_report(lint, cast->span, "a stream's id is not its handle, except for the default stream")
        ->help =
        "ask `aoti_torch_get_current_cuda_stream`, or `nativeHandle()` from PyTorch 2.13 on";
}

static bool is_scalar_type_call(const TmNode *node) {
  return node && tm_is_call(tm_definition(node), "scalar_type");
}

static void check_dtype(TmLint *lint, const TmNode *name) {
  const TmNode *test = name->parent;
  if (test->kind == TM_BINARY && tm_str_is(test->name, "==") &&
      (is_scalar_type_call(tm_first(test)) || is_scalar_type_call(tm_last(test))) &&
      tm_is_stable_code(lint->source, tm_model(lint->unit)->root->span))
    tm_report(lint, test->span, "this is never true: `scalar_type()` throws for a quantized tensor")
        ->help = "take its `int_repr()`, scale and zero point instead";
}

static void check_node(TmLint *lint, const TmNode *node) {
  if (node->kind == TM_CAST && node->size > 1) check_cast(lint, node);
  if (node->kind == TM_NAME && tm_str_in(node->name, QUANTIZED)) check_dtype(lint, node);
  tm_check_write_through_const(lint, node);
  if (!tm_is_call(node, CALLS) ||
      !tm_is_stable_space(tm_file_summaries(lint->layouts)->view.module, node->scope))
    return;
  if (tm_is_call(node, "parallel_for")) return tm_check_parallel_writes(lint, node);
  const TmNode *argument = tm_argument(node, 1 + tm_is_call(node, "sum_out"));
  if (argument) (*node->name.at == 's' ? check_dimensions : check_fill)(lint, argument);
}

static void check(TmLint *lint) {
  if (!tm_uses_stable_abi(lint->source)) return;
  tm_check_stable_registrations(lint);
  TM_EACH(unit, tm_lint_outline(lint)->units) {
    if (!tm_unit_has_word(unit, CALLS " " QUANTIZED " getCurrentStream const_data_ptr")) continue;
    const TmNode *root = tm_model(lint->unit = unit)->root;
    if (root)
      TM_EACH_NODE(node, root) check_node(lint, node);
  }
}

const TmRule tm_rule_stable_abi_misuse = {
    .name = "stable-abi-misuse",
    .summary = "Code for the stable ABI that compiles and then misbehaves",
    .details =
        "`TORCH_BOX` copies each argument bit for bit, and nothing compares its type with the "
        "schema. The rule reports:\n"
        "\n"
        "- a boxed function with a `float` or an `int`, or with other types than its schema's\n"
        "- a tensor that is written, and has no `!` in the schema\n"
        "- a schema that is only a name, or that has a `Scalar`\n"
        "- an operator that takes no tensor, and is implemented for a device\n"
        "- a stable tensor in a pybind11 function, unless the project has a type caster\n"
        "- `sum(x, 1)`, which reads its dimension from freed memory\n"
        "- `fill_` or `full` with an integer that a `double` cannot hold\n"
        "- a write through `const_data_ptr`, or to a variable that `parallel_for`'s threads share\n"
        "- a test of `scalar_type()` for a quantized dtype\n"
        "- a stream's id that is cast to `cudaStream_t`\n"
        "\n"
        "```diff\n"
        "-Tensor scale(Tensor x, float by);\n"
        "+Tensor scale(Tensor x, double by);\n"
        " m.impl(\"scale\", TORCH_BOX(&scale));\n"
        "```\n"
        "\n"
        "Schemas are read from C++ alone. Only `sum` has a fix, which needs `--unsafe-fixes`.\n",
    .group = "bugs",
    .severity = TM_ERROR_SEVERITY,
    .languages = TM_CPP,
    .on_file = check,
};

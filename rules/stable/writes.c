#include "rules/stable/writes.h"

// What `node` writes to, or NULL.
static const TmNode *target_of(const TmNode *node) {
  if (node->kind == TM_ASSIGN || (node->kind == TM_UNARY && tm_str_in(node->name, "++ --")))
    return tm_first(node);
  return tm_is_call(node, "push_back emplace_back") ? tm_receiver(node) : NULL;
}

static bool excludes_threads(TmStr code) {
  return tm_str_hints(code, "lock_guard unique_lock scoped_lock .lock( atomic call_once");
}

void tm_check_parallel_writes(TmLint *lint, const TmNode *call) {
  const TmNode *body = tm_argument(call, 3) ? tm_definition(tm_argument(call, 3)) : NULL;
  if (!body || body->kind != TM_FUNCTION || excludes_threads(tm_node_text(lint->unit, body)))
    return;
  TM_EACH_NODE(node, body) {
    const TmNode *target = target_of(node);
    const TmNode *declaration = target && target->kind == TM_NAME && target->variable
                                    ? target->variable->declaration
                                    : NULL;
    // Threads that all set a flag agree on its value.
    bool sets_flag = tm_str_is(node->name, "=") && tm_last(node)->kind == TM_LITERAL;
    if (!declaration || tm_contains(body, declaration) || sets_flag ||
        excludes_threads(tm_node_text(lint->unit, declaration->parent)))
      continue;
    tm_report(lint, node->span,
              "threads race to write `%.*s`: this `parallel_for` uses them even without OpenMP",
              TM_FMT(target->name))
        ->help = "give each chunk its own, or make it atomic";
  }
}

void tm_check_write_through_const(TmLint *lint, const TmNode *node) {
  const TmNode *pointer = target_of(node);
  if (tm_is_call(node, "memcpy memmove memset"))
    pointer = tm_argument(node, 0);
  else if (pointer && (pointer->kind == TM_INDEX || tm_str_is(pointer->name, "*")))
    pointer = tm_first(pointer);
  else
    return;
  for (int steps = 0; pointer && steps < TM_MAX_DEPTH; steps++) {
    pointer = tm_definition(pointer);
    if (pointer->kind != TM_CAST && !(pointer->kind == TM_BINARY && tm_str_is(pointer->name, "+")))
      break;
    pointer = tm_first(pointer);
  }
  if (tm_is_call(pointer, "const_data_ptr"))
    tm_report(lint, node->span,
              "this writes through `const_data_ptr`, and so to every lazy clone of the tensor")
        ->help = "use `mutable_data_ptr`";
}

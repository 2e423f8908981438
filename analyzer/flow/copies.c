// Bugs that arise when `contiguous` or `reshape` has to copy: a write that goes to the copy alone,
// and a pointer that outlives it.
#include "analyzer/flow/flow.h"

enum { DEEPEST_CHOICE = 4 };

void tm_write(TmFlow *flow, TmValue *tensor, TmPlace place) {
  tm_memory_of(tensor)->is_blank = false;
  arrput(flow->writes, ((TmWrite){tensor, ++flow->now, 0, place, false}));
}

// The collectives that leave their result in their first argument on every rank.
static bool fills_first(const TmValue *callee) {
  return callee->kind == TM_VALUE_FOREIGN && callee->number == TM_LIBRARY_TORCH_OTHER &&
         tm_str_in(callee->name, "all_reduce recv irecv all_gather_into_tensor "
                                 "reduce_scatter_tensor all_to_all_single");
}

void tm_note_handed_over(TmFlow *flow, const TmValue *callee, const TmCall *call) {
  TmPlace place = tm_place(flow, call->node);
  bool is_dropped = call->node->parent->kind == TM_STATEMENT;
  if (call->positional && flow->is_python && fills_first(callee))
    tm_write(flow, call->values[0], place);
  for (size_t i = call->has_receiver; i < call->count; i++) {
    TmValue *memory = tm_memory_of(call->values[i]);
    memory->is_blank = false;
    // Memory that holds nothing yet is handed over to be filled.
    if (is_dropped && memory->role == TM_ROLE_PACKED && tm_may_be_copy(memory) &&
        tm_memory_of(memory->a)->is_blank)
      tm_write(flow, memory, place);
  }
}

// A function that returns its argument, after it gave only a copy of it to a kernel that cannot be
// read, means the kernel to fill it.
void tm_note_returned(TmFlow *flow, TmValue *result) {
  TM_EACH(handed, flow->handed)
    if (tm_plain(tm_memory_of(handed->tensor)->a) == tm_plain(result))
      arrput(flow->writes, *handed);
}

void tm_note_unread_launch(TmFlow *flow, const TmValue *callee, const TmCall *call) {
  enum { FEWEST_ARGUMENTS = 4 };
  bool is_known = callee->is_tensor ||
                  (callee->kind == TM_VALUE_FOREIGN && callee->number != TM_LIBRARY_OTHER &&
                   callee->number != TM_LIBRARY_TORCH_OPS);
  if (is_known || call->node->parent->kind != TM_STATEMENT || call->count < FEWEST_ARGUMENTS)
    return;
  for (size_t i = call->has_receiver; i < call->count; i++)
    if (tm_memory_of(call->values[i])->role == TM_ROLE_PACKED)
      arrput(flow->handed,
             ((TmWrite){call->values[i], flow->now + 2, 0, tm_place(flow, call->node), false}));
}

// The copies and the given tensors that a value may be a view of.
static void find_memories(TmValue *value, TmValue ***found, int depth) {
  value = tm_memory_of(value);
  if (value->kind != TM_VALUE_CHOICE) {
    arrput(*found, value);
  } else if (depth) {
    find_memories(value->a, found, depth - 1);
    if (value->b) find_memories(value->b, found, depth - 1);
  }
}

void tm_note_copied_back(TmValue *tensor) {
  TmValue **memories = NULL;
  find_memories(tensor, &memories, DEEPEST_CHOICE);
  TM_EACH(memory, memories) (*memory)->is_copied_back = true;
  arrfree(memories);
}

static void judge_write(TmFlow *flow, const TmWrite *write, TmValue *copy) {
  TmValue *source = tm_memory_of(copy->a);
  while (tm_may_be_copy(source) && source->role == TM_ROLE_RESHAPED)
    source = tm_memory_of(source->a);
  bool is_callers = tm_is_given(source) || source->kind == TM_VALUE_INPUT;
  // A copy that a helper made has no place here to be mended at.
  if (copy->place.module != flow->module ||
      !tm_span_has(flow->function->span, copy->source_span.start))
    return;
  bool is_kept = copy->last_use > write->time;
  // An argument whose values are never read can only be meant to be filled.
  bool is_output = is_callers && write->only_fills && !copy->is_read && !copy->is_copied_back;
  if (is_kept ? !is_output : !is_callers && source->last_use <= write->time) return;
  TmLayouts bad = copy->role == TM_ROLE_PACKED ? TM_NOT_PACKED : copy->otherwise;
  tm_need(flow, (TmNeed){copy->a, .bad = bad, .time = copy->born,
                         .site = {copy->place.module, copy->source_span},
                         .use = {TM_USE_LOST_WRITE, copy->role == TM_ROLE_PACKED ? 0 : 3, true,
                                 .place = write->place, .other = copy->place}});
}

void tm_judge_writes(TmFlow *flow) {
  TmValue **memories = NULL;
  // A later launch that reads the copy puts it to use.
  TM_EACH(read, flow->reads) {
    TM_CLEAR(memories);
    find_memories(read->tensor, &memories, DEEPEST_CHOICE);
    TM_EACH(memory, memories) (*memory)->is_read = true;
    TM_EACH(write, flow->writes) {
      if (write->group == read->group || write->time > read->time) continue;
      TM_EACH(memory, memories)
        if (tm_may_be_copy(*memory) && tm_memory_of(write->tensor) == *memory)
          (*memory)->last_use = UINT32_MAX;
      if (write - flow->writes > 256) break;
    }
  }
  TM_EACH(write, flow->writes) {
    TM_CLEAR(memories);
    find_memories(write->tensor, &memories, DEEPEST_CHOICE);
    TM_EACH(memory, memories) {
      (*memory)->is_written = true;
      if (tm_may_be_copy(*memory)) judge_write(flow, write, *memory);
    }
  }
  arrfree(memories);
}

void tm_dangle(TmFlow *flow, TmValue *pointer, TmPlace use) {
  TmValue *copy = tm_memory_of(pointer->a);
  TmNeed need = {copy, .bad = TM_ANY_LAYOUT, .time = pointer->born, .site = pointer->place,
                 .use = {TM_USE_DANGLING, .place = use, .other = copy->place}};
  if (tm_may_be_copy(copy)) {
    need.tensor = copy->a;
    need.bad = copy->role == TM_ROLE_PACKED ? TM_NOT_PACKED : copy->otherwise;
  }
  tm_need(flow, need);
}

// Whether the variable alone holds a copy, and goes out of scope before `target` does.
static bool dies_before(const TmVariable *holder, const TmNode *target) {
  while (!target->variable && tm_first(target)) target++;
  if (!holder || !holder->value || holder->declaration->kind != TM_DECLARE ||
      holder->value->kind != TM_CALL || !tm_is_call(holder->value, "contiguous"))
    return false;
  for (const TmNode *use = holder->first_use; use; use = use->next_use)
    if (use->parent->kind != TM_MEMBER) return false;
  const TmNode *scope = tm_enclosing(holder->declaration, TM_BLOCK);
  return scope->flags & TM_BRACED && tm_enclosing(scope, TM_BLOCK)->parent->parent &&
         target->variable && target->variable->declaration &&
         !tm_contains(scope, target->variable->declaration);
}

static void judge_kept(TmFlow *flow, TmValue *value, const TmNode *target, int depth) {
  while (value->kind == TM_VALUE_SUM) value = value->a;
  if (depth && value->kind == TM_VALUE_CHOICE && value->b) {
    judge_kept(flow, value->a, target, depth - 1);
    judge_kept(flow, value->b, target, depth - 1);
  }
  if (value->kind != TM_VALUE_POINTER || !value->node) return;
  if (value->is_temporary || dies_before(value->node->variable, target))
    tm_dangle(flow, value,
              target->kind == TM_DECLARE ? (TmPlace){flow->module, target->name_span}
                                         : tm_whole_place(flow, target));
  value->node = NULL;
}

void tm_judge_kept_pointer(TmFlow *flow, TmValue *value, const TmNode *target) {
  judge_kept(flow, value, target, DEEPEST_CHOICE);
}

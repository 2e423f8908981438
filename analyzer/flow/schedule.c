// Summarises each function once, callees first. Functions that call each other in a circle are read
// again in rounds until their demands stop growing, so the order in which they are met changes
// nothing.
#include "analyzer/flow/summary.h"
#include "base/deadline.h"
#include "base/parallel.h"

#include <uthash.h>

enum { STACK_BUDGET = 32 << 20 };

typedef struct TmPending {
  const TmFunction *function;
  const TmSummary *summary;
  const TmSummary *shown;     // to the others in its circle
  size_t position, lowest;    // on the stack of Tarjan's algorithm
  struct TmPending **callers; // in its circle; an stb_ds array
  bool is_on_stack, is_stale;
  UT_hash_handle hh;
} Pending;

static const TmSummary nothing;

void tm_summaries_open(TmSummaries *summaries, TmView view, TmFlowOptions options) {
  *summaries = (TmSummaries){view, options, .stack_base = __builtin_frame_address(0)};
  const char *text = tm_format(&summaries->arena, "%d %s", options.allocates_contiguous,
                               options.contiguity_checks ? options.contiguity_checks : "");
  const char *first = tm_recall(&view, &nothing, (TmStr){0});
  if (!first) first = tm_keep(&view, &nothing, (TmStr){0}, tm_copy(view.lasting, tm_str(text)));
  summaries->shares = strcmp(first, text) == 0;
}

void tm_summaries_close(TmSummaries *summaries) {
  for (Pending *pending = summaries->pending; pending; pending = pending->hh.next)
    arrfree(pending->callers);
  HASH_CLEAR(hh, summaries->pending);
  arrfree(summaries->stack);
  arrfree(summaries->words);
  tm_arena_free(&summaries->arena);
}

static bool can_share(const TmSummaries *summaries, uint64_t asked) {
  return summaries->shares &&
         !(tm_view_is_edited(&summaries->view) && asked & tm_module_bit(summaries->view.module));
}

TmArena *tm_arena_for(TmSummaries *summaries, uint64_t asked) {
  return can_share(summaries, asked) ? summaries->view.lasting : &summaries->arena;
}

typedef struct {
  TmSummaries *summaries;
  void (*step)(void *);
  void *context;
  TmTrace *trace;
} Deeper;

static void on_new_stack(void *context, size_t index, int worker) {
  (void)index, (void)worker;
  Deeper *deeper = context;
  deeper->summaries->stack_base = __builtin_frame_address(0);
  tm_trace = deeper->trace;
  deeper->step(deeper->context);
}

void tm_go_deeper(TmSummaries *summaries, void (*step)(void *), void *context) {
  const char *base = summaries->stack_base;
  if ((intptr_t)base - (intptr_t)__builtin_frame_address(0) < STACK_BUDGET)
    step(context);
  else
    tm_parallel_for(1, 1, on_new_stack, &(Deeper){summaries, step, context, tm_trace});
  summaries->stack_base = base;
}

static void read_current(void *context) {
  TmSummaries *summaries = context;
  Pending *pending = summaries->current;
  pending->summary = tm_summarise_function(summaries, pending->function);
}

static void read_function(TmSummaries *summaries, Pending *pending) {
  Pending *outer = summaries->current;
  summaries->current = pending;
  TmTopic topic = tm_enter_topic(tm_topic(TM_SUMMARIES_OF, pending->function->module->hash));
  tm_go_deeper(summaries, read_current, summaries);
  tm_leave_topic(topic);
  summaries->current = outer;
}

// Only demands go round a circle. They are finitely many, and a round can only add to them.
static bool show_demands(TmSummaries *summaries, Pending *pending, uint64_t asked) {
  const TmSummary *summary = pending->summary;
  bool has_grown =
      pending->shown == &nothing || summary->demands.count > pending->shown->demands.count;
  TmSummary shown = {
      summary->parameters, .demands = summary->demands,   .value_count = summary->value_count,
      .asked = asked,      .has_self = summary->has_self, .is_triton = summary->is_triton};
  if (has_grown) pending->shown = tm_arena_copy(&summaries->arena, &shown, sizeof shown);
  return has_grown;
}

static void settle_circle(TmSummaries *summaries, size_t first) {
  Pending **read = NULL, **stale = NULL;
  uint64_t asked = 0;
  for (size_t i = first; i < arrlenu(summaries->stack); i++) {
    arrput(read, summaries->stack[i]);
    asked |= summaries->stack[i]->summary->asked;
  }
  while (arrlen(read) && !tm_deadline_passed()) {
    TM_EACH(member, read) {
      if (!show_demands(summaries, *member, asked)) continue;
      TM_EACH(caller, (*member)->callers) {
        if (!(*caller)->is_stale) arrput(stale, *caller);
        (*caller)->is_stale = true;
      }
    }
    TM_CLEAR(read);
    TM_EACH(member, stale) {
      read_function(summaries, *member);
      arrput(read, *member);
    }
    TM_EACH(member, stale) (*member)->is_stale = false;
    TM_CLEAR(stale);
  }
  arrfree(read);
  arrfree(stale);
}

// A circle is shown to other threads whole. If one was quicker, its summaries are as good.
static void publish(TmSummaries *summaries, size_t first) {
  tm_codebase_lock(summaries->view.codebase);
  while (arrlenu(summaries->stack) > first) {
    Pending *pending = arrpop(summaries->stack);
    TmFunction *function = (TmFunction *)pending->function;
    pending->is_on_stack = false;
    if (!can_share(summaries, pending->summary->asked) || tm_deadline_passed()) continue;
    if (!function->summary) function->summary = pending->summary;
    if (can_share(summaries, function->summary->asked)) pending->summary = function->summary;
  }
  tm_codebase_unlock(summaries->view.codebase);
}

const TmSummary *tm_summary(TmSummaries *summaries, const TmFunction *function) {
  Pending *pending, *caller = summaries->current;
  tm_depend(TM_ON_TOPIC, tm_topic(TM_SUMMARIES_OF, function->module->hash));
  HASH_FIND_PTR(summaries->pending, &function, pending);
  const TmSummary *shared = function->summary;
  if (!pending && shared && can_share(summaries, shared->asked)) return shared;
  if (!pending) {
    pending = TM_NEW(&summaries->arena, Pending);
    size_t position = arrlenu(summaries->stack);
    *pending = (Pending){function, NULL, &nothing, position, position, .is_on_stack = true};
    HASH_ADD_PTR(summaries->pending, function, pending);
    arrput(summaries->stack, pending);
    read_function(summaries, pending);
    if (pending->lowest == position) {
      if (pending->callers) settle_circle(summaries, position);
      publish(summaries, position);
    }
  }
  if (!pending->is_on_stack) return pending->summary;
  if (pending->lowest < caller->lowest) caller->lowest = pending->lowest;
  if (!caller->is_stale) arrput(pending->callers, caller);
  return pending->shown;
}

#include "analyzer/layout/reach.h"

#include "analyzer/layout/callers.h"

enum { MOST_CALLERS = 24 }; // nearest first

bool tm_is_reached_from_python(TmSummaries *summaries, const TmFunction *function,
                               bool without_guard) {
  const TmFunction **queue = NULL;
  TmMemo seen = {0};
  bool is_reached = false;
  arrput(queue, function);
  for (size_t i = 0; i < arrlenu(queue) && i < MOST_CALLERS && !is_reached; i++) {
    TmAnswer *answer = tm_memo(&seen, __func__, queue[i], (TmStr){0});
    if (answer->is_known || !tm_remember(answer, true)) continue;
    const TmSummary *summary = tm_summary(summaries, queue[i]);
    // Autograd runs `backward` on the device of its gradients.
    bool is_backward = tm_str_is(queue[i]->name, "backward") && tm_serves_autograd(queue[i]);
    if (without_guard && (is_backward || summary->chooses_device || summary->has_unread_decorator))
      continue;
    TmCallers callers = tm_callers_of(summaries, queue[i]);
    is_reached = queue[i]->module->source->language == TM_PYTHON
                     ? callers.is_entry || callers.is_hidden
                     : callers.is_bound && (callers.is_entry || !without_guard);
    TM_EACH(caller, callers.functions) arrput(queue, *caller);
    arrfree(callers.functions);
  }
  arrfree(queue);
  tm_memo_free(&seen);
  return is_reached;
}

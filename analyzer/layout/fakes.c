#include "analyzer/layout/fakes.h"

#include "analyzer/flow/origins.h"

// A result is always contiguous, or has the order of one parameter, or is beyond us.
typedef struct {
  bool is_packed;
  TmFound kept; // if it has an allocation
  TmPlace place;
} Promise;

static Promise promise_of(TmValue *result) {
  TmFound *found = NULL;
  tm_find_origins(result, TM_NOT_PACKED, TM_USE_ROW_MAJOR, 0, &found);
  Promise promise = {.is_packed = !found && result->is_tensor};
  for (const TmValue *value = result; value && !promise.place.module; value = value->a)
    if (value->kind != TM_VALUE_DERIVED || value->role != TM_ROLE_SAME)
      promise.place = value->place;
  if (arrlen(found) == 1 && found->origin.kind == TM_FROM_CALLER && found->allocation &&
      found->root->kind == TM_VALUE_PARAMETER)
    promise.kept = *found;
  arrfree(found);
  return promise;
}

// The layouts of a parameter that the real kernel neither refuses nor misreads.
static TmLayouts accepted(const TmSummary *real, int position, TmLayouts layouts) {
  TM_EACH_IN(outcome, real->outcomes)
    if (outcome->given->kind == TM_VALUE_PARAMETER && outcome->given->number == position)
      layouts &= outcome->facts & TM_UNEXAMINED ? tm_possible_layouts(outcome->facts) : 0;
  TM_EACH_IN(demand, real->demands)
    if (demand->tensor->kind == TM_VALUE_PARAMETER && demand->tensor->number == position)
      layouts &= ~demand->bad;
  return layouts;
}

static void compare(const TmFunction *fake, const TmSummary *real, TmValue *fake_result,
                    TmValue *real_result, TmBug **bugs) {
  fake_result = tm_plain(fake_result)->kind == TM_VALUE_LIST ? tm_plain(fake_result) : fake_result;
  real_result = tm_plain(real_result)->kind == TM_VALUE_LIST ? tm_plain(real_result) : real_result;
  if (fake_result->kind == TM_VALUE_LIST || real_result->kind == TM_VALUE_LIST) {
    for (int i = 0; fake_result->kind == real_result->kind && i < fake_result->number &&
                    i < real_result->number;
         i++)
      compare(fake, real, fake_result->items[i], real_result->items[i], bugs);
    return;
  }
  Promise said = promise_of(fake_result), done = promise_of(real_result);
  const TmFound *kept = said.kept.allocation && done.is_packed   ? &said.kept
                        : done.kept.allocation && said.is_packed ? &done.kept
                                                                 : NULL;
  if (!kept) return;
  TmOrigin origin = kept->origin;
  origin.kind = TM_FROM_OUTSIDE;
  origin.layouts = accepted(real, kept->root->number,
                            origin.layouts & tm_layouts_of_rank(kept->rank > 2 ? kept->rank : 2));
  bool fake_keeps = kept == &said.kept;
  TmPlace site = fake_keeps ? kept->allocation->place : said.place;
  if (!origin.layouts || site.module != fake->module || !tm_span_has(fake->span, site.span.start))
    return;
  TmClaim claim = {{.place = fake_keeps ? done.place : kept->allocation->place},
                   origin,
                   site,
                   kept->root->name,
                   .tensor = kept->root->number,
                   .is_allocation = fake_keeps,
                   .is_buried = fake_keeps && kept->allocation->is_buried};
  arrput(*bugs, ((TmBug){TM_BUG_FAKE, .claim = claim}));
}

void tm_compare_fakes(TmSummaries *summaries, const TmModule *module, TmBug **bugs) {
  const TmView *view = &summaries->view;
  TM_EACH(binding, module->bindings) {
    if (!binding->is_fake) continue;
    TmNamedRange named = tm_functions_named(module, binding->target);
    const TmFunction *fake = binding->function          ? binding->function
                             : named.first != named.end ? named.first->function
                                                        : NULL;
    const TmSummary *said = fake ? tm_summary(summaries, fake) : NULL;
    if (!said || !said->result) continue;
    TmMeaning real =
        binding->space.len ? (TmMeaning){0} : tm_python_meaning(view, module, binding->name, 0);
    if (!real.count)
      real = tm_bound_meaning(view, module, TM_BOUND, binding->space, binding->name,
                              said->parameters.count);
    for (size_t i = 0; i < real.count; i++) {
      const TmSummary *done = tm_summary(summaries, real.functions[i]);
      if (done->result && real.functions[i] != fake)
        compare(fake, done, said->result, done->result, bugs);
    }
  }
}

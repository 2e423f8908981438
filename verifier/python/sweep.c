// Repeats calls that are known to be proper with one tensor at a time in other layouts, the
// gradients of their results included.
#include "base/deadline.h"
#include "base/parallel.h"
#include "verifier/python/layouts.h"
#include "verifier/python/pair.h"
#include "verifier/python/script.h"
#include "verifier/python/session.h"

#include <math.h>

enum { MOST_TRIED = 12, MOST_SWEPT = 4, SWEPT_IF_GENERATED = 3, LEAST_SECONDS = 10 };

// Lists are stb_ds arrays.
typedef struct {
  TmTrial *trial;
  TmPair pair;
  const json_t *calls, *call; // all that were recorded, and the one at hand; or NULL
  size_t next_call;
  TmInput input; // the one at hand, if they are generated
  char *base;    // a buffer: the request for it
  bool forward_only;
  TmDatum *tensors;     // its arguments and gradients
  TmVariation *pending; // those that are still to be tried, the next one last
  bool covered[TM_COVERAGE_BYTES];
  int tried, swept, refused;
  int64_t bytes;  // of its first call
  double seconds; // spent on it so far
  size_t differences;
  const char **met;  // the labels of its tensors
  const char *doubt; // why some layout settled nothing
  const char *failure, *backward_failure;
  const char *lack; // why some call could not be repeated
} Sweep;

static bool is_gradient(const TmDatum *tensor) {
  return tm_str_starts(tm_str(tensor->label), "the gradient of ");
}

static void set_request(Sweep *sweep, int side, const TmDatum *layout) {
  char **request = &sweep->pair.requests[side];
  TM_CLEAR(*request);
  tm_append(request, tm_buffer_str(sweep->base));
  if (layout) tm_append_datum(request, layout);
}

static const char *describe_tensor(TmArena *arena, const TmDatum *tensor) {
  TmDatum head = *tensor;
  head.kind = TM_DATUM_TENSOR;
  head.bytes = head.is = 0;
  return tm_format(arena, "%s = %s", tensor->label, tm_describe_datum(arena, &head));
}

static void describe_call(Sweep *sweep, const TmDatum *layout) {
  TmTrial *trial = sweep->trial;
  const char ***lines = &trial->verdict.example;
  if (!sweep->call) *lines = tm_describe_input(&trial->arena, &trial->space, &sweep->input);
  if (!sweep->call && layout)
    arrput(*lines, tm_format(&trial->arena, "then %s", describe_tensor(&trial->arena, layout)));
  if (!sweep->call) return;
  TM_EACH(tensor, sweep->tensors) {
    bool is_varied = layout && strcmp(tensor->label, layout->label) == 0;
    if (is_varied || !is_gradient(tensor))
      arrput(*lines, describe_tensor(&trial->arena, is_varied ? layout : tensor));
  }
  if (*tm_json_get(sweep->call, "test"))
    arrput(*lines, tm_format(&trial->arena, "from %s", tm_json_get(sweep->call, "test")));
}

static bool compares_layouts(const Sweep *sweep) {
  return sweep->trial->job->mode == TM_COMPARE_LAYOUTS;
}

// The function's verdict tells of its first difference. Returns the verdict on this one.
static TmLayoutVerdict report(Sweep *sweep, const TmVariation *variation,
                              const TmDatum *first_layout) {
  TmTrial *trial = sweep->trial;
  const TmPair *pair = &sweep->pair;
  const TmDatum *layout = variation ? &variation->datum : NULL;
  bool is_first = trial->verdict.kind != TM_DIFFERS,
       is_recorded = compares_layouts(sweep) && sweep->call;
  TmVerdict aside = {.function = trial->verdict.function},
            *verdict = is_first ? &trial->verdict : &aside;
  verdict->kind = TM_DIFFERS;
  verdict->sides[0].name = is_recorded && !first_layout ? "as recorded" : trial->sides[0].name;
  verdict->sides[1].name = trial->sides[1 + pair->forgives].name;
  tm_describe_difference(&trial->arena, &pair->seen[0], &pair->seen[1], pair->difference,
                         trial->comparison, verdict);
  const char *reason = verdict->reason;
  if (layout)
    verdict->reason =
        tm_format(&trial->arena, "when %s %s, %s", layout->label, variation->phrase, reason);
  if (is_first) describe_call(sweep, layout);
  TmScript script = {sweep->call,
                     sweep->next_call,
                     sweep->differences++,
                     tm_format(&trial->arena, "%s: %s.", verdict->function, verdict->reason),
                     {first_layout, layout},
                     pair->difference.kind == TM_OTHER_ENDING
                         ? NULL
                         : pair->seen[0].results[0].values[pair->difference.value],
                     trial->comparison.tolerance,
                     sweep->forward_only};
  if (is_recorded) verdict->script = tm_write_script(&trial->arena, script);
  return (TmLayoutVerdict){.kind = TM_LAYOUT_DIFFERS, .reason = reason, .script = verdict->script};
}

static TmLayoutVerdict *verdict_on(const Sweep *sweep, const TmVariation *variation) {
  TM_EACH(known, sweep->trial->verdict.layouts)
    if (strcmp(known->tensor, variation->datum.label) == 0 &&
        strcmp(known->layout, variation->phrase) == 0)
      return known;
  return NULL;
}

// Of several calls, the gravest counts.
static void note_layout(Sweep *sweep, const TmVariation *variation, TmLayoutVerdict found) {
  if (!variation || !compares_layouts(sweep)) return;
  TmLayoutVerdict *known = verdict_on(sweep, variation);
  found.tensor = tm_copy(&sweep->trial->arena, tm_str(variation->datum.label));
  found.layout = variation->phrase;
  if (!known)
    arrput(sweep->trial->verdict.layouts, found);
  else if (found.kind > known->kind)
    *known = found;
}

static void note_sites(Sweep *sweep, bool threw) {
  const TmRunner *runners = sweep->pair.runners->of;
  const TmTrial *trial = sweep->trial;
  for (ptrdiff_t i = 0; i < arrlen(trial->sites); i++)
    if (!threw || trial->sites[i].kind == TM_SITE_MAY_THROW)
      trial->reached[i] |= runners[0].wire->reached[i] || runners[1].wire->reached[i];
}

// Without a variation, the call is made as it was.
static TmFindingKind try_variation(Sweep *sweep, const TmVariation *variation) {
  TmPair *pair = &sweep->pair;
  const TmDatum *layout = variation ? &variation->datum : NULL;
  TmDatum packed = layout ? tm_packed_layout(layout) : (TmDatum){0};
  const TmDatum *first = sweep->trial->job->mode == TM_COMPARE_VERSIONS ? layout
                         : packed.shares                                ? &packed
                                                                        : NULL;
  pair->knows_first &= !first;
  set_request(sweep, 0, first);
  set_request(sweep, 1, layout);
  pair->doubt = NULL;
  TmFindingKind kind = tm_judge_pair(pair);
  if (pair->doubt) sweep->doubt = pair->doubt;
  pair->knows_first = !first && compares_layouts(sweep);
  sweep->trial->verdict.inputs += kind == TM_AGREED;
  sweep->refused += kind == TM_REFUSED;
  if (kind <= TM_REJECTED || kind == TM_DISAGREED) note_sites(sweep, kind == TM_REJECTED);
  if (kind == TM_DISAGREED)
    note_layout(sweep, variation, report(sweep, variation, first));
  else if (pair->doubt)
    note_layout(sweep, variation,
                (TmLayoutVerdict){.kind = TM_LAYOUT_INCONCLUSIVE, .reason = pair->doubt});
  else if (kind != TM_REJECTED)
    note_layout(sweep, variation,
                (TmLayoutVerdict){.kind = kind == TM_AGREED ? TM_LAYOUT_SAME : TM_LAYOUT_REFUSED});
  return kind;
}

static bool is_allowed(const TmInputSpace *space, const TmVariation *variation) {
  TmStr rest = tm_str(variation->datum.label), name;
  tm_str_split(&rest, '[', &name);
  TM_EACH(parameter, space->entry->parameters) {
    uint32_t allowed = space->pins[parameter - space->entry->parameters].arrangements;
    if (allowed && tm_str_is(name, parameter->name)) return allowed >> variation->arrangement & 1;
  }
  return true;
}

// Every tensor gets its most telling layout before any gets its second, in case time runs out.
static void plan_variations(Sweep *sweep) {
  for (ptrdiff_t rank = TM_MOST_VARIATIONS; rank--;)
    for (ptrdiff_t i = arrlen(sweep->tensors); i--;) {
      TmVariation *list = tm_list_variations(&sweep->tensors[i], is_gradient(&sweep->tensors[i]));
      if (rank < arrlen(list) && is_allowed(&sweep->trial->space, &list[rank]))
        arrput(sweep->pending, list[rank]);
      arrfree(list);
    }
}

// Makes the call as it was, without its backward pass if that fails. Returns whether it returned.
static bool try_base(Sweep *sweep) {
  TmPair *pair = &sweep->pair;
  const TmCallResult *result = pair->seen[0].results;
  const char *failure = NULL;
  for (int attempt = 0; attempt < 2; attempt++) {
    sweep->forward_only = attempt;
    if (attempt) tm_append_option(&sweep->base, "forward only", "");
    set_request(sweep, 0, NULL);
    tm_pair_trace_first(pair);
    pair->knows_first = true;
    if (result->ending == TM_RETURNED) {
      if (failure) sweep->backward_failure = failure;
      return true;
    }
    failure = result->ending == TM_UNMODELLED
                  ? tm_copy(&sweep->trial->arena, tm_str(result->message))
                  : tm_format(&sweep->trial->arena, "when repeated, it %s",
                              tm_describe_result(&sweep->trial->arena, &pair->seen[0], -1));
    if (result->ending == TM_UNMODELLED) {
      sweep->lack = failure;
      break;
    }
    bool versions = sweep->trial->job->mode == TM_COMPARE_VERSIONS;
    pair->forgives = !versions && result->blames_temporary;
    pair->knows_first = false;
    bool differs = (versions || pair->forgives) && try_variation(sweep, NULL) == TM_DISAGREED;
    pair->forgives = false;
    if (differs) break;
  }
  if (!sweep->failure) sweep->failure = failure;
  return false;
}

static bool covers_more(Sweep *sweep) {
  const uint8_t *coverage = sweep->pair.runners->of[0].wire->coverage;
  bool more = false;
  for (size_t i = 0; i < TM_COVERAGE_BYTES; i++)
    if (coverage[i] && !sweep->covered[i]) more = true, sweep->covered[i] = true;
  return more;
}

static void start_call(Sweep *sweep) {
  TM_CLEAR(sweep->tensors);
  sweep->tried++;
  tm_append_option(&sweep->base, "counts integers", "");
  if (!try_base(sweep)) return;
  bool is_new = covers_more(sweep);
  TM_EACH(value, sweep->pair.seen[0].results[0].values) {
    const TmDatum *tensor = *value;
    if (tensor->kind != TM_DATUM_TENSOR || tensor->is || !tensor->bytes ||
        (tensor->marks & ~TM_MARK_REQUIRES_GRAD) != TM_MARK_INPUT)
      continue;
    arrput(sweep->tensors, *tensor);
    // An optional tensor may matter only to compiled code, whose lines are not seen.
    if (tm_lists(sweep->met, tm_str(tensor->label))) continue;
    arrput(sweep->met, tm_copy(&sweep->trial->arena, tm_str(tensor->label)));
    is_new = true;
  }
  if (sweep->trial->job->mode == TM_COMPARE_VERSIONS) {
    sweep->pair.knows_first = false;
    try_variation(sweep, NULL);
  }
  if (!is_new && sweep->swept >= (sweep->calls ? 1 : SWEPT_IF_GENERATED)) return;
  sweep->swept++;
  plan_variations(sweep);
}

static bool wants_another_call(const Sweep *sweep) {
  const TmTrial *trial = sweep->trial;
  bool seeks_sites = trial->sites && memchr(trial->reached, false, arrlenu(trial->sites));
  return (trial->verdict.kind != TM_DIFFERS || trial->verdict.layouts) &&
         (seeks_sites || (sweep->tried < MOST_TRIED && sweep->swept < MOST_SWEPT));
}

static bool take_recorded(Sweep *sweep) {
  while ((sweep->call = json_array_get(sweep->calls, sweep->next_call++))) {
    if (!tm_is_call_of(sweep->call, sweep->trial->sides)) continue;
    const char *problem = tm_json_get(sweep->call, "problem");
    if (!*problem) break;
    sweep->lack = problem;
  }
  if (sweep->call) tm_append_option(&sweep->base, "recorded", tm_json_get(sweep->call, "stem"));
  return sweep->call;
}

// Makes an input plain and differentiable. Returns how little it would show, and at what length.
static int64_t prepare_input(const TmInputSpace *space, TmInput *input) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  int64_t cost = 0;
  for (int i = tm_list_tensors(space, input, tensors); i--;) {
    TmTensorRecipe *tensor = tensors[i];
    int wide = 0;
    for (int d = 0; d < tensor->rank; d++) wide += tensor->sizes[d] > 1;
    cost += tm_recipe_numel(tensor) +
            1000 * ((wide < 2) + (wide < 1) + (tensor->filling > TM_FRACTIONS)) +
            5000 * !tm_is_floating(tensor->dtype);
    tensor->arrangement = TM_PACKED;
    tensor->requires_grad = true;
  }
  input->omitted = 0;
  tm_constrain(space, input);
  return cost;
}

static bool take_accepted(Sweep *sweep) {
  TmTrial *trial = sweep->trial;
  if (!arrlen(trial->accepted)) return false;
  TmInput *best = trial->accepted;
  TM_EACH(input, trial->accepted)
    if (prepare_input(&trial->space, input) < prepare_input(&trial->space, best)) best = input;
  sweep->input = *best;
  arrdelswap(trial->accepted, best - trial->accepted);
  tm_append_request(&sweep->base, &trial->space, &sweep->input);
  return true;
}

// Returns false once nothing is left to try.
static bool take_step(Sweep *sweep) {
  if (arrlen(sweep->pending)) {
    TmVariation variation = arrpop(sweep->pending);
    const TmLayoutVerdict *known = verdict_on(sweep, &variation);
    bool is_settled = compares_layouts(sweep) ? known && known->kind == TM_LAYOUT_DIFFERS
                                              : sweep->trial->verdict.kind == TM_DIFFERS;
    if (!is_settled) try_variation(sweep, &variation);
    return true;
  }
  TM_CLEAR(sweep->base);
  if (!wants_another_call(sweep) || !(sweep->calls ? take_recorded : take_accepted)(sweep))
    return false;
  start_call(sweep);
  return true;
}

static void conclude(Sweep *sweep) {
  TmTrial *trial = sweep->trial;
  TmVerdict *verdict = &trial->verdict;
  const char *doubt = sweep->doubt;
  verdict->tolerance = trial->comparison.tolerance;
  if (verdict->kind != TM_SAME) return;
  if (!doubt && !verdict->inputs && !sweep->refused)
    doubt = sweep->lack      ? sweep->lack
            : sweep->failure ? sweep->failure
                             : "none of its tensors can have another layout";
  if (doubt) {
    verdict->kind = TM_INCONCLUSIVE;
    verdict->reason = doubt;
    return;
  }
  if (sweep->refused && sweep->calls)
    arrput(verdict->notes, tm_format(&trial->arena, "it refused %d more", sweep->refused));
  if (sweep->lack && sweep->calls)
    arrput(verdict->notes, tm_format(&trial->arena, "some calls were left out: %s", sweep->lack));
  if (sweep->backward_failure && sweep->calls)
    arrput(verdict->notes,
           tm_format(&trial->arena, "some gradients were left out: %s", sweep->backward_failure));
}

static void finish(Sweep *sweep) {
  conclude(sweep);
  tm_pair_free(&sweep->pair);
  arrfree(sweep->base);
  arrfree(sweep->tensors);
  arrfree(sweep->pending);
  arrfree(sweep->met);
  sweep->trial = NULL;
}

typedef struct {
  Sweep *open;        // stb_ds array
  TmRunners *runners; // for each worker
  double allowance;   // the seconds that each function may have spent by the end of this round
  double deadline;
} Schedule;

static void take_turn(void *context, size_t index, int worker) {
  const Schedule *schedule = context;
  Sweep *sweep = &schedule->open[index];
  tm_pair_borrow(&sweep->pair, &schedule->runners[worker]);
  for (double start; sweep->trial && sweep->seconds < schedule->allowance &&
                     (start = tm_wall_seconds()) < schedule->deadline;) {
    if (!take_step(sweep)) finish(sweep);
    sweep->seconds += tm_wall_seconds() - start;
  }
  // Recorded calls share their runners, since a new one takes longer than most functions do.
  if (!sweep->calls) tm_runners_stop(&schedule->runners[worker]);
}

// The rest of the command's time again goes to recording it, and to starting Python.
static double budget_of(const TmWorkbench *workbench) {
  const TmVerifyJob *job = workbench->job;
  if (!job->command || job->mode != TM_COMPARE_LAYOUTS) return INFINITY;
  return job->budget ? job->budget : fmax(LEAST_SECONDS, workbench->python->seconds / 2);
}

static int64_t bytes_of_first_call(const Sweep *sweep) {
  const json_t *call;
  size_t index;
  json_array_foreach(sweep->calls, index, call)
    if (tm_is_call_of(call, sweep->trial->sides))
      return json_integer_value(json_object_get(call, "bytes"));
  return 0;
}

// One large call can take more than its share, so the small ones go first.
static int compare_sweeps(const void *left, const void *right) {
  const Sweep *a = left, *b = right;
  int64_t order = a->bytes != b->bytes ? a->bytes - b->bytes : a->trial - b->trial;
  return (order > 0) - (order < 0);
}

// Each round shares out the time that is left, so a slow function gets what the others do not need.
void tm_sweep_trials(TmWorkbench *workbench) {
  int jobs = workbench->job->settings->jobs;
  Schedule schedule = {.runners = tm_arena_alloc(&workbench->arena, jobs * sizeof(TmRunners)),
                       .deadline = tm_wall_seconds() + budget_of(workbench)};
  TM_EACH(trial, workbench->trials) {
    if (trial->sides[0].entry->makes_tensors && trial->verdict.kind == TM_DIFFERS &&
        workbench->job->mode == TM_COMPARE_LAYOUTS)
      arrput(trial->verdict.notes, "it takes no tensor, so the layouts are those of its own, and "
                                   "`zeros`, `ones` and `full` gave them distinct values");
    // A search that ended in doubt may still have found inputs that show a difference.
    bool has_calls = trial->verdict.kind == TM_SAME || trial->accepted;
    bool is_settled =
        trial->verdict.kind == TM_DIFFERS && workbench->job->mode != TM_COMPARE_LAYOUTS;
    if (!has_calls || is_settled || trial->space.skipped) continue;
    trial->has_run |= workbench->job->command != NULL; // Its sites then get verdicts of their own.
    arrput(schedule.open,
           ((Sweep){.trial = trial, .pair.trial = trial, .calls = workbench->python->calls}));
    arrlast(schedule.open).bytes = bytes_of_first_call(&arrlast(schedule.open));
  }
  TM_SORT(schedule.open, compare_sweeps);
  for (double left; arrlen(schedule.open) && (left = schedule.deadline - tm_wall_seconds()) > 0;) {
    schedule.allowance += left * jobs / (double)arrlen(schedule.open);
    tm_parallel_for(arrlenu(schedule.open), jobs, take_turn, &schedule);
    for (ptrdiff_t i = arrlen(schedule.open); i--;)
      if (!schedule.open[i].trial) arrdel(schedule.open, i);
  }
  TM_EACH(sweep, schedule.open) {
    // A layout that has agreed so far may not in the calls that are left.
    TmLayoutVerdict late = {.kind = TM_LAYOUT_INCONCLUSIVE,
                            .reason = "time ran out; --budget gives more"};
    TM_EACH(variation, sweep->pending) note_layout(sweep, variation, late);
    TM_EACH(known, sweep->trial->verdict.layouts)
      if (known->kind < late.kind) known->kind = late.kind, known->reason = late.reason;
    if (!sweep->doubt)
      sweep->doubt = tm_format(&sweep->trial->arena,
                               "time ran out after %d of its layouts; --budget gives more",
                               sweep->trial->verdict.inputs + sweep->refused);
    finish(sweep);
  }
  for (int worker = 0; worker < jobs; worker++) tm_runners_stop(&schedule.runners[worker]);
  arrfree(schedule.open);
}

// Repeats calls that are known to be proper with one tensor at a time in other layouts, the
// gradients of their results included.
#include "base/parallel.h"
#include "verifier/python/layouts.h"
#include "verifier/python/pair.h"
#include "verifier/python/script.h"
#include "verifier/python/session.h"

#include <inttypes.h>

enum { MOST_TRIED = 12, MOST_SWEPT = 4, SWEPT_IF_GENERATED = 3 };

static const char gradient_label[] = "the gradient of ";

// Lists are stb_ds arrays.
typedef struct {
  TmTrial *trial;
  TmPair *pair;
  const json_t *call; // the one at hand, if it was recorded
  TmInput *input;     // or else generated
  char *base;         // a buffer: the request for it
  bool forward_only;
  TmDatum *tensors; // its arguments and gradients
  bool covered[TM_COVERAGE_BYTES];
  int tried, swept, refused;
  const char **blamed; // the labels of the tensors whose layout has mattered
  const char *failure, *backward_failure, *doubt;
} Sweep;

static void set_request(Sweep *sweep, int side, const TmDatum *layout) {
  char **request = &sweep->pair->requests[side];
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
  if (sweep->input) *lines = tm_describe_input(&trial->arena, &trial->space, sweep->input);
  if (sweep->input && layout)
    arrput(*lines, tm_format(&trial->arena, "then %s", describe_tensor(&trial->arena, layout)));
  if (sweep->input) return;
  TM_EACH(tensor, sweep->tensors) {
    bool is_varied = layout && strcmp(tensor->label, layout->label) == 0;
    if (is_varied || !tm_str_starts(tm_str(tensor->label), gradient_label))
      arrput(*lines, describe_tensor(&trial->arena, is_varied ? layout : tensor));
  }
  if (*tm_json_get(sweep->call, "test"))
    arrput(*lines, tm_format(&trial->arena, "from %s", tm_json_get(sweep->call, "test")));
}

static void report(Sweep *sweep, const TmVariation *variation, const TmDatum *first_layout) {
  TmTrial *trial = sweep->trial;
  TmVerdict *verdict = &trial->verdict;
  const TmPair *pair = sweep->pair;
  const TmDatum *layout = variation ? &variation->datum : NULL;
  const char *when =
      layout ? tm_format(&trial->arena, "when %s %s", layout->label, variation->phrase) : NULL;
  if (layout) arrput(sweep->blamed, tm_copy(&trial->arena, tm_str(layout->label)));
  if (verdict->kind == TM_DIFFERS) {
    if (when) arrput(verdict->notes, tm_format(&trial->arena, "it also differs %s", when));
    return;
  }
  bool layouts = trial->job->mode == TM_COMPARE_LAYOUTS;
  verdict->kind = TM_DIFFERS;
  verdict->sides[0].name =
      layouts && sweep->call && !first_layout ? "as recorded" : trial->sides[0].name;
  verdict->sides[1].name = trial->sides[1 + pair->forgives].name;
  tm_describe_difference(&trial->arena, &pair->seen[0], &pair->seen[1], pair->difference,
                         trial->comparison, verdict);
  if (when) verdict->reason = tm_format(&trial->arena, "%s, %s", when, verdict->reason);
  describe_call(sweep, layout);
  if (!layouts || !sweep->call) return;
  TmScript script = {sweep->call,
                     tm_format(&trial->arena, "%s: %s.", verdict->function, verdict->reason),
                     {first_layout, layout},
                     pair->difference.kind == TM_OTHER_ENDING
                         ? NULL
                         : pair->seen[0].results[0].values[pair->difference.value],
                     trial->comparison.tolerance,
                     sweep->forward_only};
  verdict->script = tm_write_script(&trial->arena, script);
}

static void note_sites(Sweep *sweep, bool threw) {
  const TmTrial *trial = sweep->trial;
  for (ptrdiff_t i = 0; i < arrlen(trial->sites); i++)
    if (!threw || trial->sites[i].kind == TM_SITE_MAY_THROW)
      trial->reached[i] |=
          sweep->pair->runners[0].wire->reached[i] || sweep->pair->runners[1].wire->reached[i];
}

// Without a variation, the call is made as it was.
static TmFindingKind try_variation(Sweep *sweep, const TmVariation *variation) {
  TmPair *pair = sweep->pair;
  const TmDatum *layout = variation ? &variation->datum : NULL;
  TmDatum packed = layout ? tm_packed_layout(layout) : (TmDatum){0};
  const TmDatum *first = sweep->trial->job->mode == TM_COMPARE_VERSIONS ? layout
                         : packed.shares                                ? &packed
                                                                        : NULL;
  pair->knows_first &= !first;
  set_request(sweep, 0, first);
  set_request(sweep, 1, layout);
  TmFindingKind kind = tm_judge_pair(pair);
  pair->knows_first = !first && sweep->trial->job->mode == TM_COMPARE_LAYOUTS;
  sweep->trial->verdict.inputs += kind == TM_AGREED;
  sweep->refused += kind == TM_REFUSED;
  if (kind <= TM_REJECTED || kind == TM_DISAGREED) note_sites(sweep, kind == TM_REJECTED);
  if (kind == TM_DISAGREED) report(sweep, variation, first);
  if (kind == TM_UNDEFINED)
    sweep->doubt =
        "it draws random numbers or varies from run to run, so other values are no proof";
  for (int side = 2; kind == TM_UNKNOWN && side--;)
    if (tm_outcome(&pair->seen[side])->ending == TM_UNMODELLED)
      sweep->failure =
          tm_copy(&sweep->trial->arena, tm_str(tm_outcome(&pair->seen[side])->message));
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

static void vary(Sweep *sweep, const TmDatum *tensor) {
  TmVariation *variations =
      tm_list_variations(tensor, tm_str_starts(tm_str(tensor->label), gradient_label));
  TM_EACH(variation, variations)
    if (!tm_lists(sweep->blamed, tm_str(tensor->label)) &&
        is_allowed(&sweep->trial->space, variation))
      try_variation(sweep, variation);
  arrfree(variations);
}

// Makes the call as it was, without its backward pass if that fails. Returns whether it returned.
static bool try_base(Sweep *sweep) {
  TmPair *pair = sweep->pair;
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
    if (!sweep->failure) sweep->failure = failure;
    bool versions = sweep->trial->job->mode == TM_COMPARE_VERSIONS;
    pair->forgives = !versions && result->blames_temporary;
    pair->knows_first = false;
    bool differs = (versions || pair->forgives) && try_variation(sweep, NULL) == TM_DISAGREED;
    pair->forgives = false;
    if (differs || result->ending == TM_UNMODELLED) break;
  }
  return false;
}

static bool covers_more(Sweep *sweep) {
  const uint8_t *coverage = sweep->pair->runners[0].wire->coverage;
  bool more = false;
  for (size_t i = 0; i < TM_COVERAGE_BYTES; i++)
    if (coverage[i] && !sweep->covered[i]) more = true, sweep->covered[i] = true;
  return more;
}

static void sweep_call(Sweep *sweep) {
  TM_CLEAR(sweep->tensors);
  sweep->tried++;
  if (!try_base(sweep)) return;
  bool has_gradients = false, is_new = covers_more(sweep);
  TM_EACH(value, sweep->pair->seen[0].results[0].values) {
    const TmDatum *tensor = *value;
    if (tensor->kind != TM_DATUM_TENSOR || tensor->is || !tensor->bytes ||
        (tensor->marks & ~TM_MARK_REQUIRES_GRAD) != TM_MARK_INPUT)
      continue;
    arrput(sweep->tensors, *tensor);
    has_gradients |= tm_str_starts(tm_str(tensor->label), gradient_label);
  }
  // The search has already varied all but the backward pass.
  if (sweep->input && !has_gradients) return;
  if (sweep->trial->job->mode == TM_COMPARE_VERSIONS) {
    sweep->pair->knows_first = false;
    try_variation(sweep, NULL);
  }
  if (!is_new && sweep->swept >= (sweep->input ? SWEPT_IF_GENERATED : 1)) return;
  sweep->swept++;
  TM_EACH(tensor, sweep->tensors) vary(sweep, tensor);
}

static bool goes_on(const Sweep *sweep) {
  const TmTrial *trial = sweep->trial;
  bool seeks_sites = trial->sites && memchr(trial->reached, false, arrlenu(trial->sites));
  return trial->verdict.kind != TM_DIFFERS &&
         (seeks_sites || (sweep->tried < MOST_TRIED && sweep->swept < MOST_SWEPT));
}

static void sweep_recorded(Sweep *sweep, const json_t *calls) {
  size_t index;
  json_array_foreach(calls, index, sweep->call) {
    if (!tm_is_call_of(sweep->call, sweep->trial->sides) || !goes_on(sweep)) continue;
    const char *problem = tm_json_get(sweep->call, "problem");
    if (*problem && !sweep->failure) sweep->failure = problem;
    if (*problem) continue;
    TM_CLEAR(sweep->base);
    tm_append_option(&sweep->base, "recorded", tm_json_get(sweep->call, "stem"));
    sweep_call(sweep);
  }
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

static void sweep_accepted(Sweep *sweep) {
  TmTrial *trial = sweep->trial;
  while (arrlen(trial->accepted) && goes_on(sweep)) {
    TmInput *best = trial->accepted;
    TM_EACH(input, trial->accepted)
      if (prepare_input(&trial->space, input) < prepare_input(&trial->space, best)) best = input;
    sweep->input = best;
    TM_CLEAR(sweep->base);
    tm_append_request(&sweep->base, &trial->space, best);
    sweep_call(sweep);
    arrdelswap(trial->accepted, best - trial->accepted);
  }
}

static void conclude(Sweep *sweep) {
  TmTrial *trial = sweep->trial;
  TmVerdict *verdict = &trial->verdict;
  verdict->tolerance = trial->comparison.tolerance;
  if (verdict->kind == TM_DIFFERS) return;
  if (!sweep->doubt && !verdict->inputs && !sweep->refused)
    sweep->doubt = sweep->failure ? sweep->failure : "none of its tensors can have another layout";
  if (sweep->doubt) {
    verdict->kind = TM_INCONCLUSIVE;
    verdict->reason = sweep->doubt;
    return;
  }
  if (sweep->refused && trial->job->command)
    arrput(verdict->notes, tm_format(&trial->arena, "it refused %d more", sweep->refused));
  if (sweep->backward_failure && !sweep->input)
    arrput(verdict->notes,
           tm_format(&trial->arena, "some gradients were left out: %s", sweep->backward_failure));
}

typedef struct {
  TmWorkbench *workbench;
  TmPair *pairs; // one for each worker
} Sweeps;

// Recorded calls share their runners, since a new one takes longer than most functions do.
static void sweep_trial(void *context, size_t index, int worker) {
  const Sweeps *sweeps = context;
  const TmWorkbench *workbench = sweeps->workbench;
  TmTrial *trial = &workbench->trials[index];
  if (trial->verdict.kind != TM_SAME || trial->space.skipped) return;
  Sweep sweep = {.trial = trial, .pair = &sweeps->pairs[worker]};
  if (!sweep.pair->trial) tm_pair_open(sweep.pair, trial);
  sweep.pair->trial = trial;
  trial->has_run |= workbench->job->command != NULL; // Its sites then get verdicts of their own.
  if (workbench->job->command)
    sweep_recorded(&sweep, workbench->python->calls);
  else
    sweep_accepted(&sweep);
  conclude(&sweep);
  // Code that has gone wrong may have damaged its process.
  if (!workbench->job->command || trial->verdict.kind != TM_SAME) tm_pair_close(sweep.pair);
  arrfree(sweep.base);
  arrfree(sweep.tensors);
  arrfree(sweep.blamed);
}

void tm_sweep_trials(TmWorkbench *workbench) {
  int jobs = workbench->job->settings->jobs;
  Sweeps sweeps = {workbench, tm_arena_alloc(&workbench->arena, jobs * sizeof(TmPair))};
  tm_parallel_for(arrlenu(workbench->trials), jobs, sweep_trial, &sweeps);
  for (int worker = 0; worker < jobs; worker++)
    if (sweeps.pairs[worker].trial) tm_pair_close(&sweeps.pairs[worker]);
}

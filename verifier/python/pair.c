#include "verifier/python/pair.h"

#include <math.h>

// How many times further off than rounding could put it a value must be.
enum { BEYOND_ROUNDING = 8, NUDGES = 3 };
// Rounding that moves values by more than one part in so many could hide a bug.
enum { SMALL_SHARE = 10 };

static bool has_versions(const TmPair *pair) {
  return pair->trial->job->mode == TM_COMPARE_VERSIONS;
}

void tm_pair_borrow(TmPair *pair, TmRunners *runners) {
  pair->runners = runners;
  while (runners->count <= has_versions(pair)) {
    const TmSide *side = &pair->trial->sides[runners->count];
    runners->of[runners->count++] =
        tm_runner_start(side->program, side->unit, arrlenu(pair->trial->sites));
  }
}

void tm_pair_free(TmPair *pair) {
  for (int side = 0; side < 2; side++) {
    for (int poison = 0; poison < TM_POISONS; poison++)
      tm_call_result_free(&pair->seen[side].results[poison]);
    arrfree(pair->requests[side]);
  }
}

void tm_runners_stop(TmRunners *runners) {
  while (runners->count) tm_runner_stop(&runners->of[--runners->count]);
}

static void restart(TmPair *pair) {
  for (int side = 0; side < pair->runners->count; side++)
    tm_runner_restart(&pair->runners->of[side]);
}

// `option` may be NULL.
static void call(TmPair *pair, int side, int poison, const char *option, bool traced,
                 TmCallResult *result) {
  TmRunner *runner = &pair->runners->of[side && has_versions(pair)];
  char *request = NULL;
  tm_append(&request, tm_buffer_str(pair->requests[side]));
  if (option) tm_append_option(&request, option, "");
  tm_runner_send(runner, (TmCallRequest){.entry = pair->trial->sides[side].entry,
                                         .arguments = tm_buffer_str(request),
                                         .poison = tm_poisons[poison],
                                         .release = side && pair->forgives ? TMR_TORCH_BEFORE_1_5
                                                                           : TMR_TORCH_CURRENT,
                                         .most_blocks = traced ? INT64_MAX : 0});
  tm_runner_receive(runner, result);
  arrfree(request);
}

void tm_pair_trace_first(TmPair *pair) { call(pair, 0, 0, NULL, true, pair->seen[0].results); }

// Takes a value out of the comparison.
static void excuse(TmPair *pair, ptrdiff_t index) {
  for (int poison = 0; poison < TM_POISONS; poison++) {
    const TmDatum **from = pair->seen[0].results[poison].values,
                  **to = pair->seen[1].results[poison].values;
    if (index < arrlen(from) && index < arrlen(to)) to[index] = from[index];
  }
}

typedef struct {
  double largest, total;
  double size; // the total of the first tensor itself
} Distance;

static Distance distance_between(const TmDatum *a, const TmDatum *b) {
  Distance distance = {0};
  for (int64_t i = 0, numel = tm_datum_numel(a); i < numel; i++) {
    double x = tm_read_element(tm_datum_data(a), a->dtype, tm_datum_place(a, i)),
           y = tm_read_element(tm_datum_data(b), b->dtype, tm_datum_place(b, i));
    double gap = x == y || (isnan(x) && isnan(y)) ? 0 : isnan(x - y) ? INFINITY : fabs(x - y);
    distance = (Distance){fmax(distance.largest, gap), distance.total + gap,
                          distance.size + (isfinite(x) ? fabs(x) : 0)};
  }
  return distance;
}

// Another layout takes sums in another order. Where that matters, as in an ill-conditioned solve or
// a tie, so does a change in the inputs' last bits.
static bool is_rounding(TmPair *pair, const TmCallResult nudged[NUDGES]) {
  ptrdiff_t index = pair->difference.value;
  if (pair->difference.kind != TM_OTHER_VALUES) return false;
  const TmDatum *expected = pair->seen[0].results[0].values[index];
  Distance found = distance_between(expected, pair->seen[1].results[0].values[index]);
  for (const TmCallResult *result = nudged; result < nudged + NUDGES; result++) {
    const TmDatum *near = index < arrlen(result->values) ? result->values[index] : NULL;
    if (!near || near->dtype != expected->dtype || near->bytes != expected->bytes ||
        memcmp(near->sizes, expected->sizes, sizeof near->sizes) != 0)
      continue;
    Distance noise = distance_between(expected, near);
    if (!isfinite(found.total + noise.total) || found.largest > BEYOND_ROUNDING * noise.largest ||
        found.total > BEYOND_ROUNDING * noise.total)
      continue;
    if (found.total * SMALL_SHARE > found.size)
      pair->doubt = "it gives far other values, but so does a change in the inputs' last bits";
    return true;
  }
  return false;
}

static bool may_be_stride(TmPair *pair) {
  if (pair->difference.kind != TM_OTHER_VALUES) return false;
  const TmDatum *value = pair->seen[0].results[0].values[pair->difference.value];
  if (value->kind != TM_DATUM_NUMBER || tm_is_floating(value->dtype)) return false;
  pair->doubt = "it returns another integer or flag, which may only describe the layout";
  return true;
}

static TmDifference compare(TmPair *pair, int first_poison, int last_poison) {
  TmObservation seen[2];
  for (int side = 0; side < 2; side++)
    seen[side] = (TmObservation){
        {pair->seen[side].results[first_poison], pair->seen[side].results[last_poison]}};
  return tm_compare(&seen[0], &seen[1], pair->trial->comparison);
}

static void excuse_explained(TmPair *pair) {
  TmCallResult nudged[NUDGES] = {0};
  for (int i = 0; i < NUDGES; i++)
    call(pair, 0, 0, (const char *[NUDGES]){"nudged 1", "nudged 2", "nudged 3"}[i], false,
         &nudged[i]);
  while (may_be_stride(pair) || is_rounding(pair, nudged)) {
    excuse(pair, pair->difference.value);
    pair->difference = compare(pair, 0, TM_POISONS - 1);
  }
  for (int i = 0; i < NUDGES; i++) tm_call_result_free(&nudged[i]);
}

static TmFindingKind judge(TmPair *pair, int poisons) {
  const TmCallResult *results[2];
  const char *option = poisons == 1 && !has_versions(pair) ? "recalls launches" : NULL;
  for (int side = 0; side < 2; side++) {
    TmObservation *seen = &pair->seen[side];
    for (int poison = 0; poison < poisons && (side || !pair->knows_first); poison++)
      if (!poison || seen->results[0].ending == TM_RETURNED)
        call(pair, side, poison, option, has_versions(pair), &seen->results[poison]);
    results[side] = poisons > 1 ? tm_outcome(seen) : seen->results;
    bool is_improper = results[0]->ending != TM_RETURNED && !has_versions(pair) && !pair->forgives;
    if (results[side]->ending == TM_UNMODELLED) {
      pair->doubt = tm_copy(&pair->trial->arena, tm_str(results[side]->message));
      return TM_UNKNOWN;
    }
    if (is_improper) return TM_REJECTED;
  }
  TmEnding expected = results[0]->ending, got = results[1]->ending;
  pair->difference = (TmDifference){expected == got ? TM_OTHER_ERROR : TM_OTHER_ENDING, 0};
  if (expected != TM_RETURNED && got != TM_RETURNED) {
    bool alike = (expected == TM_THREW) == (got == TM_THREW) &&
                 strcmp(results[0]->error_type, results[1]->error_type) == 0;
    return alike || pair->forgives ? TM_REJECTED : TM_DISAGREED;
  }
  if (got == TM_THREW && !has_versions(pair) && !results[1]->blames_temporary) return TM_REFUSED;
  if (expected != got) return TM_DISAGREED;
  pair->difference = compare(pair, 0, poisons - 1);
  // Code with a generator of its own may seldom vary, so each run must show the difference.
  if (poisons == 1 ||
      (tm_is_clean(&pair->seen[0]) &&
       (!pair->difference.kind || (compare(pair, 0, 0).kind && compare(pair, 1, 1).kind))))
    return pair->difference.kind ? TM_DISAGREED : TM_AGREED;
  pair->doubt = "it draws random numbers or varies from run to run, so other values are no proof";
  return TM_UNDEFINED;
}

// A call that has gone wrong may have damaged its process.
TmFindingKind tm_judge_pair(TmPair *pair) {
  TmFindingKind kind = judge(pair, 1);
  if (kind != TM_DISAGREED) return kind;
  restart(pair);
  pair->knows_first = false;
  kind = judge(pair, TM_POISONS);
  restart(pair);
  if (kind == TM_REJECTED) pair->doubt = "a difference came and went: the code may keep state";
  if (kind != TM_DISAGREED || pair->difference.kind != TM_OTHER_VALUES || has_versions(pair))
    return kind;
  excuse_explained(pair);
  return pair->difference.kind ? TM_DISAGREED : TM_AGREED;
}

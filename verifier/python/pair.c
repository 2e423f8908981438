#include "verifier/python/pair.h"

#include <math.h>

// How many times further off than rounding could put it a value must be.
enum { BEYOND_ROUNDING = 8, NUDGES = 3 };

static bool has_versions(const TmPair *pair) {
  return pair->trial->job->mode == TM_COMPARE_VERSIONS;
}

void tm_pair_open(TmPair *pair, TmTrial *trial) {
  *pair = (TmPair){.trial = trial};
  for (int side = 0; side <= has_versions(pair); side++)
    pair->runners[side] =
        tm_runner_start(trial->sides[side].program, trial->sides[side].unit, arrlenu(trial->sites));
}

void tm_pair_close(TmPair *pair) {
  for (int side = 0; side < 2; side++) {
    if (side <= has_versions(pair)) tm_runner_stop(&pair->runners[side]);
    for (int poison = 0; poison < TM_POISONS; poison++)
      tm_call_result_free(&pair->seen[side].results[poison]);
    arrfree(pair->requests[side]);
  }
  pair->trial = NULL;
}

void tm_append_option(char **request, const char *name, const char *value) {
  TmDatum option = {.kind = TM_DATUM_OPTION, .bytes = (int64_t)strlen(value)};
  memcpy(option.label, name, strlen(name));
  memcpy(tm_append_datum(request, &option), value, option.bytes);
}

// `option` may be NULL.
static void call(TmPair *pair, int side, int poison, const char *option, bool traced,
                 TmCallResult *result) {
  TmRunner *runner = &pair->runners[side && has_versions(pair)];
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

// Autograd would object to a visible write to these, so a kernel that writes there only saves
// memory, and may do without for another layout.
static void excuse_scratch(TmPair *pair) {
  const TmDatum **values = pair->seen[0].results[0].values;
  TM_EACH(value, values)
    if ((*value)->marks == (TM_MARK_INPUT | TM_MARK_REQUIRES_GRAD)) excuse(pair, value - values);
}

typedef struct {
  double largest, total;
} Distance;

static Distance distance_between(const TmDatum *a, const TmDatum *b) {
  Distance distance = {0, 0};
  for (int64_t i = 0, numel = tm_datum_numel(a); i < numel; i++) {
    double x = tm_read_element(tm_datum_data(a), a->dtype, tm_datum_place(a, i)),
           y = tm_read_element(tm_datum_data(b), b->dtype, tm_datum_place(b, i));
    double gap = x == y || (isnan(x) && isnan(y)) ? 0 : isnan(x - y) ? INFINITY : fabs(x - y);
    distance = (Distance){fmax(distance.largest, gap), distance.total + gap};
  }
  return distance;
}

// Another layout takes sums in another order. Where that matters, as in an ill-conditioned solve or
// a tie, so does a change in the inputs' last bits.
static bool is_rounding(const TmPair *pair, const TmCallResult nudged[NUDGES]) {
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
    if (isfinite(found.total) && isfinite(noise.total) &&
        found.largest <= BEYOND_ROUNDING * noise.largest &&
        found.total <= BEYOND_ROUNDING * noise.total)
      return true;
  }
  return false;
}

static TmDifference compare(TmPair *pair, int poisons) {
  if (!has_versions(pair)) excuse_scratch(pair);
  TmObservation seen[2];
  for (int side = 0; side < 2; side++)
    seen[side] =
        (TmObservation){{pair->seen[side].results[0], pair->seen[side].results[poisons - 1]}};
  return tm_compare(&seen[0], &seen[1], pair->trial->comparison);
}

static void excuse_rounding(TmPair *pair) {
  TmCallResult nudged[NUDGES] = {0};
  tm_runner_restart(&pair->runners[0]); // The other layout may have damaged its heap.
  for (int i = 0; i < NUDGES; i++)
    call(pair, 0, 0, (const char *[NUDGES]){"nudged 1", "nudged 2", "nudged 3"}[i], false,
         &nudged[i]);
  while (is_rounding(pair, nudged)) {
    excuse(pair, pair->difference.value);
    pair->difference = compare(pair, TM_POISONS);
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
    if (results[side]->ending == TM_UNMODELLED) return TM_UNKNOWN;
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
  pair->difference = compare(pair, poisons);
  if (poisons == 1) return pair->difference.kind ? TM_DISAGREED : TM_AGREED;
  if (!tm_is_clean(&pair->seen[0])) return TM_UNDEFINED;
  if (pair->difference.kind == TM_OTHER_VALUES && !has_versions(pair)) excuse_rounding(pair);
  return pair->difference.kind ? TM_DISAGREED : TM_AGREED;
}

TmFindingKind tm_judge_pair(TmPair *pair) {
  TmFindingKind kind = judge(pair, 1);
  if (kind != TM_DISAGREED) return kind;
  for (int side = 0; side <= has_versions(pair); side++) tm_runner_restart(&pair->runners[side]);
  pair->knows_first = false;
  return judge(pair, TM_POISONS);
}

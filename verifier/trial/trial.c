// The search for inputs that an entry accepts and that tell its sides apart. It is guided by the
// first side's coverage, and limited by work rather than by time, so that a seed repeats it.
#include "verifier/trial/trial.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
  ATTEMPTS_PER_INPUT = 12,
  LEAST_ATTEMPTS = 6000,
  LATEST_RECORD = 20000, // the attempt after which progress earns no more of them
  EFFORT_PER_INPUT = 1500000,
  QUIET_ATTEMPTS = 100, // without new coverage, before the search may end
  LARGE_ELEMENTS = 512,
  POOL_SIZE = 64,
  LEAST_GROUNDS = 10,
  LEAST_PATIENCE = 5000000,
  PATIENCE_FACTOR = 200, // times the blocks of the first accepted input
  PATIENCE_SHARE = 16,   // of the effort so far, until there is one
  TRIED_BITS = 1 << 22,
  MOST_UNKNOWNS_IN_A_ROW = 200,
  MOST_REPAIRS_IN_A_ROW = 12,
  LEAST_GROUNDS_FOR_ADDRESS = 3,
  MOST_AIMS = 60,
  FIRST_ADDRESS = TM_COVERAGE_BYTES,
  FIRST_ACCESS = FIRST_ADDRESS + TM_MOST_ARGUMENTS,
};

// Code that must meet many inputs, and the latest one that reached it. It is a change, or else,
// when layouts are compared, an access or a basic block that few inputs run.
typedef struct {
  ptrdiff_t site;
  int tries;
  TmInput input;
} Focus;

typedef struct {
  TmTrial *trial;
  TmBench bench;
  TmRandom random;
  uint8_t covered[2][TM_COVERAGE_BYTES]; // by any input, and by an accepted one
  TmInput *novel[2];                     // stb_ds arrays: the inputs that added to those
  TmInput *pool;                         // stb_ds array of accepted inputs
  Focus *foci;                           // stb_ds array
  int visits[TM_MOST_SITES];             // by change; or by block, by parameter and by access
  uint64_t addressed;                    // a mask of the parameters whose addresses it takes
  int aims[TM_MOST_ARGUMENTS];
  TmInput furthest; // the rejected input that ran the most code
  int64_t furthest_score, record;
  TmInput latest; // that threw
  TmClues furthest_clues, latest_clues;
  int budget_from;               // the attempt that set the record or started the pool
  int repairs;                   // in a row
  uint8_t tried[TRIED_BITS / 8]; // by hash, the inputs that gave grounds; a clash undercounts
  int attempts, quiet, unknowns, refused, turned_away, undefined, substantial;
  bool unsteady, has_enough;
  bool was_misled;             // an input that had been accepted strays in memory
  TmDifferenceKind difference; // the gravest so far
  int differed_at;             // the attempt that showed it
  const char *rejection, *lack, *one_sided_lack;
} Search;

static const TmInput *any_of(Search *search, const TmInput *inputs) {
  // Later ones got further.
  size_t count = arrlenu(inputs);
  return &inputs[count - 1 - tm_below(&search->random, 1 + tm_below(&search->random, count))];
}

// NULL if all have had their share.
static Focus *neglected(const Search *search) {
  Focus *least = NULL;
  int share = search->trial->job->inputs / 3;
  TM_EACH(focus, search->foci)
    if (focus->tries < 3 * share &&
        search->visits[focus->site] < (least ? search->visits[least->site] : share))
      least = focus;
  return least;
}

// Follows the clues of the input that got furthest, or of the one that has just been turned away.
static bool repairs(Search *search, TmInput *input) {
  TmRandom *random = &search->random;
  bool is_latest = search->pool || tm_chance(random, 40);
  if (search->repairs >= MOST_REPAIRS_IN_A_ROW || !tm_chance(random, search->pool ? 40 : 65))
    return search->repairs = 0, false;
  search->repairs++;
  *input = is_latest ? search->latest : search->furthest;
  return tm_repair_input(&search->trial->space, random,
                         is_latest ? &search->latest_clues : &search->furthest_clues, input);
}

// The parameter in question that has been aimed at least, or -1.
static int unanswered(const Search *search) {
  int least = -1;
  for (int i = 0; i < TM_MOST_ARGUMENTS; i++)
    if (search->addressed >> i & 1 &&
        search->visits[FIRST_ADDRESS + i] < LEAST_GROUNDS_FOR_ADDRESS &&
        (least < 0 || search->aims[i] < search->aims[least]))
      least = i;
  return least;
}

// Gives an accepted input in which one such parameter alone is rearranged.
static bool aims(Search *search, TmInput *input) {
  const TmInputSpace *space = &search->trial->space;
  int parameter = search->pool ? unanswered(search) : -1;
  if (parameter < 0 || search->aims[parameter] >= MOST_AIMS || tm_chance(&search->random, 40))
    return false;
  search->aims[parameter]++;
  *input = search->pool[tm_below(&search->random, arrlenu(search->pool))];
  tm_rearrange_input(space, &search->random, input);
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  for (int i = tm_list_tensors(space, input, tensors); i--;)
    tensors[i]->arrangement = tm_parameter_of(input, tensors[i]) != parameter ? TM_PACKED
                              : tm_chance(&search->random, 60)                ? TM_SLICED
                                                                              : TM_PERMUTED;
  tm_constrain(space, input);
  return true;
}

static void next_input(Search *search, TmInput *input) {
  const TmInputSpace *space = &search->trial->space;
  TmRandom *random = &search->random;
  bool rearranges = search->pool && tm_chance(random, 85);
  Focus *focus = search->attempts > QUIET_ATTEMPTS ? neglected(search) : NULL;
  if (repairs(search, input)) {
    rearranges = false;
  } else if (focus && tm_chance(random, 50)) {
    *input = focus->input;
    focus->tries++;
    if (tm_chance(random, 60)) tm_mutate_input(space, random, input);
  } else if (!search->novel[0] || tm_chance(random, search->attempts < 30 ? 70 : 12)) {
    tm_draw_input(space, random, input);
  } else if (search->pool && tm_chance(random, 85)) {
    *input = tm_chance(random, 50) ? search->pool[tm_below(random, arrlenu(search->pool))]
                                   : *any_of(search, search->novel[1]);
    if (!rearranges || tm_chance(random, 60)) tm_mutate_input(space, random, input);
  } else {
    *input = !search->pool && tm_chance(random, 60) ? search->furthest
                                                    : *any_of(search, search->novel[0]);
    tm_mutate_input(space, random, input);
  }
  // Some code accepts only a layout other than contiguous.
  if (rearranges || tm_chance(random, 8)) tm_rearrange_input(space, random, input);
  tm_constrain(space, input);
}

typedef struct {
  bool tensors, empty, large, rearranged;
} Traits;

static Traits traits_of(const TmInputSpace *space, TmInput *input) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  Traits traits = {.rearranged = space->entry->makes_tensors};
  for (int i = tm_list_tensors(space, input, tensors); i--;) {
    traits.empty |= !tm_recipe_numel(tensors[i]) && !space->symbol_count;
    traits.tensors = true;
    traits.large |= tm_recipe_numel(tensors[i]) > LARGE_ELEMENTS;
    traits.rearranged |= tm_is_rearranged(tensors[i]);
  }
  for (int i = 0; i < space->symbol_count; i++) traits.empty |= !input->symbols[i];
  return traits;
}

// Errors raised inside the library run the same blocks of the code, so their words count too.
static size_t slot_of_message(const char *message) {
  uint64_t hash = 0;
  for (; *message && !strchr("0123456789[", *message); message++)
    hash = hash * 31 + (uint8_t)*message;
  return tm_scramble(hash) % TM_COVERAGE_BYTES;
}

static bool covers_more(uint8_t *covered, const uint8_t *coverage) {
  uint8_t more = 0;
  for (size_t i = 0; i < TM_COVERAGE_BYTES; i++) {
    more |= (coverage[i] != 0) & ~covered[i];
    covered[i] |= coverage[i] != 0;
  }
  return more & 1;
}

static void note_progress(Search *search, const TmInput *input, const uint8_t *coverage) {
  const TmCallResult *result = tm_outcome(&search->bench.seen[0]);
  int64_t score = result->ending == TM_RETURNED;
  for (size_t i = 0; i < TM_COVERAGE_BYTES; i++) score += coverage[i] < 8 ? coverage[i] : 8;
  // The bar sinks, so that a wordy error cannot hold the search for ever.
  search->furthest_score -= search->attempts % 8 == 0;
  if (score < search->furthest_score || result->ending == TM_HUNG) return;
  search->furthest_score = score;
  if (score > search->record && search->attempts < LATEST_RECORD)
    search->record = score, search->budget_from = search->attempts;
  search->furthest = *input;
  search->furthest_clues = search->latest_clues;
  if (result->ending != TM_UNMODELLED)
    search->rejection =
        result->ending == TM_RETURNED
            ? "returns values that vary from run to run, or come from memory that was never written"
            : tm_describe_result(&search->trial->arena, &search->bench.seen[0], -1);
}

static void learn(Search *search, const TmInput *input, Traits traits) {
  uint8_t *coverage = search->bench.runners[0].wire->coverage;
  const TmCallResult *result = tm_outcome(&search->bench.seen[0]);
  bool accepted = tm_is_clean(&search->bench.seen[0]);
  search->latest = *input;
  bool was_turned_away = result->ending == TM_THREW || tm_ended_itself(result);
  search->latest_clues = was_turned_away ? search->bench.runners[0].wire->clues : (TmClues){0};
  if (was_turned_away)
    tm_read_clues(&search->trial->space, tm_str(result->message), &search->latest_clues);
  if (result->ending == TM_THREW) coverage[slot_of_message(result->message)] = 1;
  if (!search->pool && !traits.empty && !accepted) note_progress(search, input, coverage);
  if (!search->novel[0] && !search->furthest_score) search->furthest = *input;
  search->quiet++;
  for (int list = 0; list <= accepted && result->ending != TM_HUNG; list++) {
    if (!covers_more(search->covered[list], coverage) && search->novel[list]) continue;
    arrput(search->novel[list], *input);
    search->quiet = 0;
  }
  if (!accepted || traits.empty || (traits.large && search->pool)) return;
  if (!search->pool) {
    search->budget_from = search->attempts;
    search->bench.effort = 0;
    int64_t patience = LEAST_PATIENCE + PATIENCE_FACTOR * search->bench.runners[0].wire->blocks;
    search->bench.patience = patience < TM_BLOCKS_TO_HANG ? patience : TM_BLOCKS_TO_HANG;
  }
  if (arrlen(search->pool) < POOL_SIZE)
    arrput(search->pool, *input);
  else
    search->pool[tm_below(&search->random, POOL_SIZE)] = *input;
}

static void visit(Search *search, ptrdiff_t site, const TmInput *input, Traits traits) {
  ptrdiff_t index = 0;
  while (index < arrlen(search->foci) && search->foci[index].site != site) index++;
  if (index == arrlen(search->foci)) arrput(search->foci, ((Focus){site, 0, *input}));

  if (!traits.empty && !traits.large) search->foci[index].input = *input;
}

static void visit_changes(Search *search, const TmInput *input, Traits traits) {
  const TmRunner *runners = search->bench.runners;
  for (ptrdiff_t i = 0; i < arrlen(search->trial->sites); i++) {
    if ((!runners[0].wire->reached[i] && !runners[1].wire->reached[i]) ||
        search->trial->sites[i].kind == TM_SITE_OF_STATE)
      continue;
    search->visits[i]++;
    visit(search, i, input, traits);
  }
}

static void visit_blocks(Search *search, const TmInput *input, Traits traits) {
  const uint8_t *coverage = search->bench.runners[0].wire->coverage;
  ptrdiff_t rarest = -1;
  for (ptrdiff_t i = 0; i < TM_COVERAGE_BYTES && !traits.empty; i++) {
    if (!coverage[i]) continue;
    search->visits[i] += traits.rearranged;
    if (rarest < 0 || search->visits[i] < search->visits[rarest]) rarest = i;
  }
  if (rarest >= 0) visit(search, rarest, input, traits);
}

// What one input says of each parameter's strides.
typedef struct {
  const TmInput *input;
  Traits traits;
  bool was_refused;
  uint64_t strided, tested, shown; // masks of parameters
} Evidence;

// Whether the input could have shown that a parameter's strides are ignored. A refusal says
// something of it only if no other is strided.
static bool is_put_to_test(Search *search, Evidence *evidence, int parameter, bool is_proven) {
  uint64_t bit = 1ULL << parameter, own = parameter == TM_ANY_PARAMETER ? UINT64_MAX : bit;
  if (!(evidence->strided & own)) return false;
  if (evidence->was_refused) return !(evidence->strided & ~own);
  if (!is_proven && !(evidence->tested & bit)) {
    evidence->tested |= bit;
    if (tm_misreading_shows(&search->bench, *evidence->input, parameter)) evidence->shown |= bit;
  }
  return is_proven || evidence->shown & bit;
}

static void visit_use(Search *search, Evidence *evidence, ptrdiff_t site, int parameter) {
  int *visits = &search->visits[site];
  *visits += is_put_to_test(search, evidence, parameter, *visits >= LEAST_GROUNDS);
  visit(search, site, evidence->input, evidence->traits);
}

static int parameter_named(const TmEntry *entry, const char *name) {
  TM_EACH(parameter, entry->parameters)
    if (name && parameter->kind == TM_TAKES_TENSOR && strcmp(name, parameter->name) == 0)
      return (int)(parameter - entry->parameters);
  return TM_ANY_PARAMETER;
}

// Whatever the analysis says, a tensor whose address the contiguous call took is in question. The
// other call answers for it by refusing it, by packing it first, or by reading it rightly.
static void visit_addresses(Search *search, Evidence *evidence, TmInput *input) {
  const TmInputSpace *space = &search->trial->space;
  uint64_t packed = search->bench.runners[0].wire->clues.addressed,
           laid_out = search->bench.runners[1].wire->clues.addressed, taken = 0, kept = 0;
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  int count = tm_list_tensors(space, input, tensors);
  for (int i = 0; i < count; i++, packed >>= 1, laid_out >>= 1) {
    int parameter = tm_parameter_of(input, tensors[i]);
    uint64_t is_strided = tm_is_strided(tensors[i]),
             can_be = tm_recipe_numel(tensors[i]) > 1 && !space->pins[parameter].arrangements;
    evidence->strided |= is_strided << parameter;
    taken |= (packed & (is_strided | can_be)) << parameter;
    kept |= (laid_out & is_strided) << parameter;
  }
  search->addressed |= taken | kept;
  for (int i = 0; i < TM_MOST_ARGUMENTS; i++)
    if (kept >> i & 1 && !evidence->was_refused)
      visit_use(search, evidence, FIRST_ADDRESS + i, i);
    else if (taken >> i & 1)
      search->visits[FIRST_ADDRESS + i] += is_put_to_test(search, evidence, i, true);
}

// The contiguous call shows that these values lead to an access, whichever way the other call goes.
static void visit_accesses(Search *search, TmInput *input, Traits traits, bool was_refused) {
  TmTrial *trial = search->trial;
  Evidence evidence = {input, traits, .was_refused = was_refused};
  visit_addresses(search, &evidence, input);
  for (ptrdiff_t i = 0; i < arrlen(trial->sites); i++) {
    if (!search->bench.runners[0].wire->reached[i]) continue;
    visit_use(search, &evidence, FIRST_ACCESS + i,
              parameter_named(trial->space.entry, trial->sites[i].tensor));
    trial->reached[i] |= search->visits[FIRST_ACCESS + i] >= LEAST_GROUNDS;
  }
}

static void note_sites(Search *search, bool threw) {
  const TmTrial *trial = search->trial;
  if (trial->job->mode == TM_COMPARE_LAYOUTS) return;
  for (int side = 0; side < 2 && side < trial->side_count; side++)
    for (ptrdiff_t i = 0; i < arrlen(trial->sites); i++)
      if (search->bench.runners[side].wire->reached[i] &&
          (!threw || trial->sites[i].kind == TM_SITE_MAY_THROW))
        trial->reached[i] = true;
}

static void count_grounds(Search *search, const TmInput *input, Traits traits) {
  TmTrial *trial = search->trial;
  if (trial->job->mode == TM_COMPARE_LAYOUTS && !traits.rearranged) return;
  char *request = search->bench.requests[0];
  size_t bit =
      (XXH3_64bits(request, arrlenu(request)) + input->twice + (size_t)2 * input->omitted) %
      TRIED_BITS;
  if (search->tried[bit / 8] >> bit % 8 & 1) return;
  search->tried[bit / 8] |= 1 << bit % 8;
  trial->verdict.inputs++;
  search->substantial += !traits.empty;
  // Without tensors there may be few inputs to try.
  search->has_enough |= !traits.tensors || search->substantial >= trial->goal;
}

static void describe(Search *search, const TmInput *input, TmJudgement found, TmVerdict *verdict) {
  TmTrial *trial = search->trial;
  verdict->example = tm_describe_input(&trial->arena, &trial->space, input);
  verdict->sides[0].name = trial->sides[0].name;
  verdict->sides[1].name = trial->sides[found.side].name;
  tm_describe_difference(&trial->arena, &search->bench.seen[0], &search->bench.seen[found.side],
                         found.difference, trial->comparison, verdict);
}

// A difference counts only if it shows again in new processes, with the same first result.
static TmJudgement confirm(Search *search, const TmInput *input) {
  TmBench *bench = &search->bench;
  bool was_clean = tm_is_clean(&bench->seen[0]);
  bool was_given_up = false;
  for (int side = 0; side < search->trial->side_count; side++)
    was_given_up |= tm_outcome(&bench->seen[side])->ending == TM_HUNG;
  TmObservation earlier = bench->seen[0];
  bench->seen[0] = (TmObservation){0};
  TmJudgement again = tm_judge(bench, input, true);
  bool repeats = was_clean
                     ? tm_is_clean(&bench->seen[0]) &&
                           !tm_compare(&earlier, &bench->seen[0], search->trial->comparison).kind
                     : tm_outcome(&earlier)->ending == tm_outcome(&bench->seen[0])->ending;
  for (int poison = 0; poison < TM_POISONS; poison++) tm_call_result_free(&earlier.results[poison]);
  search->unsteady |= repeats && was_clean && !was_given_up && again.kind == TM_AGREED;
  search->was_misled |= was_clean && tm_outcome(&bench->seen[0])->ending == TM_OVERRAN;
  if (!repeats) again.kind = TM_UNDEFINED;
  return again;
}

static void pursue(Search *search, const TmInput *input) {
  TmTrial *trial = search->trial;
  search->bench.strict = true;
  TmJudgement found = confirm(search, input);
  if (found.kind != TM_DISAGREED) return;
  TmInput small = *input;
  tm_shrink(&search->bench, &small, found);
  TmJudgement shrunk = tm_judge(&search->bench, &small, true);
  if (shrunk.kind != TM_DISAGREED)
    shrunk = tm_judge(&search->bench, memcpy(&small, input, sizeof small), true);
  if (shrunk.kind != TM_DISAGREED) {
    search->unsteady = true;
  } else if (trial->sides[shrunk.side].advisory) {
    TmVerdict aside = {0};
    describe(search, &small, shrunk, &aside);
    arrput(trial->verdict.notes,
           tm_format(
               &trial->arena, "the old code would have changed under the current defaults: %s%s%s",
               aside.reason, aside.example ? ", for " : "", aside.example ? aside.example[0] : ""));
    arrfree(aside.example);
    search->bench.muted[shrunk.side] = true;
  } else {
    note_sites(search, false);
    arrfree(trial->verdict.example);
    search->difference = shrunk.difference.kind;
    search->differed_at = search->attempts;
    describe(search, &small, shrunk, &trial->verdict);
    trial->verdict.kind = TM_DIFFERS;
  }
}

static void note_lack(Search *search, TmJudgement judgement) {
  const TmObservation *seen = search->bench.seen;
  const char *message = tm_outcome(&seen[judgement.side])->message;
  if (!search->lack || strcmp(search->lack, message) != 0)
    search->lack = tm_copy(&search->trial->arena, tm_str(message));
  if (search->trial->job->mode == TM_COMPARE_VERSIONS && tm_is_clean(&seen[!judgement.side]))
    search->one_sided_lack = search->lack;
}

static void try_input(Search *search, TmInput *input) {
  TmTrial *trial = search->trial;
  Traits traits = traits_of(&trial->space, input);
  // A few improper inputs that loop for ever must not use up the search.
  if (!search->pool)
    search->bench.patience = LEAST_PATIENCE + search->bench.effort / PATIENCE_SHARE;
  TmJudgement judgement = tm_judge(&search->bench, input, false);
  trial->has_run |= judgement.kind != TM_UNKNOWN;
  learn(search, input, traits);
  search->unknowns = judgement.kind == TM_UNKNOWN ? search->unknowns + 1 : 0;
  search->refused += judgement.kind == TM_REFUSED;
  search->undefined += judgement.kind == TM_UNDEFINED;
  if (judgement.kind == TM_AGREED) count_grounds(search, input, traits);
  if (judgement.kind == TM_AGREED && trial->is_port)
    tm_note_uses(&search->bench, *input, &trial->uses);
  if (judgement.kind == TM_AGREED)
    (trial->job->mode == TM_COMPARE_LAYOUTS ? visit_blocks : visit_changes)(search, input, traits);
  bool was_refused =
      judgement.kind == TM_REFUSED && tm_outcome(&search->bench.seen[1])->ending != TM_RETURNED;
  search->turned_away += trial->job->mode == TM_COMPARE_LAYOUTS && was_refused && !traits.empty;
  if (trial->job->mode == TM_COMPARE_LAYOUTS && (judgement.kind == TM_AGREED || was_refused))
    visit_accesses(search, input, traits, was_refused);
  if (judgement.kind <= TM_REJECTED) note_sites(search, judgement.kind == TM_REJECTED);
  if (judgement.kind == TM_UNKNOWN) note_lack(search, judgement);
  if (judgement.kind == TM_DISAGREED && judgement.difference.kind > search->difference)
    pursue(search, input);
  search->bench.strict = false;
}

static bool is_done(const Search *search) {
  const TmTrial *trial = search->trial;
  int64_t scale = trial->goal < LEAST_ATTEMPTS / ATTEMPTS_PER_INPUT && !search->pool
                      ? LEAST_ATTEMPTS / ATTEMPTS_PER_INPUT
                      : trial->goal;
  if (search->was_misled && !trial->is_careless) return true;
  // Other strides are a difference, but wrong values would say more.
  if (search->difference)
    return search->difference >= TM_OTHER_VALUES ||
           search->attempts > search->differed_at + QUIET_ATTEMPTS;
  bool is_short = search->pool && search->substantial < LEAST_GROUNDS;
  if (search->unknowns > MOST_UNKNOWNS_IN_A_ROW ||
      search->attempts - search->budget_from >= scale * ATTEMPTS_PER_INPUT ||
      search->bench.effort > scale * EFFORT_PER_INPUT * (is_short ? 3 : 1))
    return true;
  if (!trial->space.entry->parameters) return search->attempts > 0;
  // The analysis may miss an access that matters, so between layouts the search waits longer.
  int quiet = trial->job->mode == TM_COMPARE_LAYOUTS ? 3 * trial->goal : QUIET_ATTEMPTS;
  return search->substantial && trial->verdict.inputs >= trial->goal && search->quiet >= quiet &&
         !neglected(search);
}

static const char *doubt_of(Search *search) {
  TmArena *arena = &search->trial->arena;
  if (search->one_sided_lack) return search->one_sided_lack;
  if (search->unsteady) return "a difference came and went: the code may keep state between calls";
  if (unanswered(search) >= 0)
    return tm_format(arena,
                     "it takes the address of `%s`, but too few accepted inputs would have shown "
                     "its strides ignored. A hint or more --inputs may help",
                     search->trial->space.entry->parameters[unanswered(search)].name);
  if (search->substantial &&
      (search->has_enough || search->substantial + search->turned_away >= LEAST_GROUNDS))
    return NULL;
  if (search->substantial)
    return tm_format(arena,
                     "only %d of %d inputs could be compared. A `// verify:` comment or --hint can "
                     "say what it takes",
                     search->substantial, search->attempts);
  if (search->lack && (!search->rejection || search->unknowns || strstr(search->lack, "it needs")))
    return search->lack;
  if (search->pool) return "none of the inputs that it accepted could be compared";
  return tm_format(
      arena,
      "it accepted none of %d inputs%s. On the one that got furthest, it %s%s%s. A `// "
      "verify:` comment or --hint can say what it takes",
      search->attempts, search->trial->verdict.inputs ? " but empty ones" : "",
      search->rejection ? search->rejection : "was not run", search->lack ? "; on another, " : "",
      search->lack ? search->lack : "");
}

static void conclude(Search *search) {
  TmTrial *trial = search->trial;
  TmVerdict *verdict = &trial->verdict;
  verdict->tolerance = trial->comparison.tolerance;
  if (verdict->kind == TM_DIFFERS) return;
  verdict->reason = doubt_of(search);
  if (verdict->reason) {
    verdict->kind = TM_INCONCLUSIVE;
    return;
  }
  if (search->lack)
    arrput(verdict->notes, tm_format(&trial->arena, "some inputs were left out: %s", search->lack));
  if (search->undefined && trial->job->mode != TM_SHOW_RESULTS)
    arrput(
        verdict->notes,
        tm_format(
            &trial->arena,
            "%d more were left out, on which it crashes, strays in memory or runs long either way",
            search->undefined));
  if (search->refused && trial->job->mode == TM_COMPARE_LAYOUTS)
    arrput(verdict->notes,
           tm_format(&trial->arena, "it refused %d more, or wrote to an expanded one",
                     search->refused));
}

// The smallest accepted input whose tensors are not trivial.
static void show_result(Search *search) {
  TmTrial *trial = search->trial;
  TmInput *best = search->pool;
  int64_t least = INT64_MAX;
  TM_EACH(input, search->pool) {
    TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
    int64_t cost = 0;
    for (int i = tm_list_tensors(&trial->space, input, tensors); i--;)
      cost += llabs(tm_recipe_numel(tensors[i]) - 6) + 8 * (tensors[i]->dtype != TMR_FLOAT) +
              8 * tm_is_rearranged(tensors[i]) + 4 * (tensors[i]->filling > TM_QUARTERS);
    if (cost < least) least = cost, best = input;
  }
  tm_judge(&search->bench, best, true);
  trial->verdict.example = tm_describe_input(&trial->arena, &trial->space, best);
  trial->verdict.sides[0] =
      (TmShownSide){"gives", tm_describe_result(&trial->arena, &search->bench.seen[0], -1)};
}

void tm_run_trial(TmTrial *trial) {
  Search *search = tm_alloc(sizeof *search);
  search->trial = trial;
  const char *name = trial->space.entry->name;
  search->random = XXH3_64bits_withSeed(name, strlen(name), trial->job->seed);
  tm_bench_open(&search->bench, trial);
  for (TmInput input; !is_done(search); search->attempts++) {
    if (!aims(search, &input)) next_input(search, &input);
    try_input(search, &input);
  }
  bool starts_over = search->was_misled && !trial->is_careless && !search->difference;
  if (!starts_over) conclude(search);
  if (trial->job->mode == TM_SHOW_RESULTS && trial->verdict.kind == TM_SAME) show_result(search);
  tm_bench_close(&search->bench);
  arrfree(search->novel[0]);
  arrfree(search->novel[1]);
  arrfree(trial->accepted);
  trial->accepted = search->pool;
  arrfree(search->foci);
  free(search);
  if (!starts_over) return;
  // Other inputs that it counted may be as improper.
  trial->is_careless = true;
  trial->verdict.inputs = 0;
  memset(trial->reached, false, arrlenu(trial->sites));
  arrfree(trial->verdict.notes);
  tm_run_trial(trial);
}

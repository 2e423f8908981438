#include "verifier/trial/trial.h"

#include <math.h>

enum { MOST_TRIES = 1500, MOST_EFFORT = 300000000 };

typedef struct {
  TmBench *bench;
  const TmInputSpace *space;
  TmInput *best;
  TmJudgement found;
  int tries, improvements;
  int64_t last_effort;
  TmInput candidate; // a copy of the best, with these tensors
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  int count;
} Shrinker;

static void reset(Shrinker *shrinker) {
  shrinker->candidate = *shrinker->best;
  shrinker->count = tm_list_tensors(shrinker->space, &shrinker->candidate, shrinker->tensors);
}

// Hints may undo a step or turn it into a larger input, so each candidate is weighed.
static double weight_of(const TmInputSpace *space, TmInput *input) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  double weight = input->twice + input->omitted + input->form;
  for (int i = tm_list_tensors(space, input, tensors); i--;) {
    const TmTensorRecipe *tensor = tensors[i];
    weight += 4 + (tensor->arrangement != TM_PACKED) + tensor->arrangement +
              (tensor->dtype != TMR_FLOAT) + tensor->filling + tensor->layout + !!tensor->is +
              tensor->on_pretend_gpu + tensor->requires_grad;
    for (int d = 0; d < tensor->rank; d++) weight += 1 + (tensor->sizes[d] ? tensor->sizes[d] : 3);
  }
  for (int i = 0; i < arrlen(space->entry->parameters); i++) {
    const TmArgument *argument = &input->arguments[i];
    if (space->entry->parameters[i].kind == TM_TAKES_TENSOR || !tm_is_passed(space, input, i))
      continue;
    if (space->entry->parameters[i].kind == TM_TAKES_BLOB)
      weight += argument->numbers[0] != TM_FRESH_BLOB;
    else
      for (int item = 0; item < argument->count; item++)
        weight += 1 + fabs(argument->numbers[item] - 1) / 64;
  }
  return weight;
}

static void attempt(Shrinker *shrinker) {
  TmInput *candidate = &shrinker->candidate;
  tm_constrain(shrinker->space, candidate);
  if (shrinker->tries < MOST_TRIES && shrinker->bench->effort < shrinker->last_effort &&
      weight_of(shrinker->space, candidate) < weight_of(shrinker->space, shrinker->best)) {
    shrinker->tries++;
    TmJudgement judgement = tm_judge(shrinker->bench, candidate, false);
    if (judgement.kind == TM_DISAGREED && judgement.side == shrinker->found.side &&
        judgement.difference.kind == shrinker->found.difference.kind) {
      *shrinker->best = *candidate;
      shrinker->improvements++;
    }
  }
  reset(shrinker);
}

static void simplify(TmTensorRecipe *tensor, int step) {
  switch (step) {
  case 0: tensor->arrangement = TM_PACKED; break;
  case 1: tensor->arrangement = TM_CHANNELS_INNERMOST; break;
  case 2: tensor->arrangement = TM_PERMUTED; break;
  case 3: tensor->layout = TMR_STRIDED, tensor->is = 0; break;
  case 4: tensor->dtype = TMR_FLOAT; break;
  case 5: tensor->filling = TM_COUNTING; break;
  case 6: tensor->on_pretend_gpu = false; break;
  case 7: tensor->requires_grad = false; break;
  default: tensor->filling = TM_QUARTERS;
  }
}

static void drop_dimension(TmTensorRecipe *tensor, int d) {
  tensor->rank--;
  memmove(tensor->sizes + d, tensor->sizes + d + 1, (tensor->rank - d) * sizeof *tensor->sizes);
}

// Applies a step to the tensor `only`, or to all if that is negative.
static void shrink_tensors(Shrinker *shrinker, int only) {
  enum { STEPS = 9 };
  int first = only < 0 ? 0 : only, end = only < 0 ? shrinker->count : only + 1;
  for (int d = TM_MOST_DIMS; end && d--;) {
    int rank = shrinker->tensors[first]->rank;
    for (int i = first; i < end; i++)
      if (d < rank && shrinker->tensors[i]->rank == rank) drop_dimension(shrinker->tensors[i], d);
    attempt(shrinker);
  }
  for (int step = 0; step < STEPS; step++) {
    for (int i = first; i < end; i++) simplify(shrinker->tensors[i], step);
    attempt(shrinker);
  }
}

static void replace_sizes(Shrinker *shrinker, int32_t from, int32_t to, int axis, bool numbers) {
  for (int i = 0; i < shrinker->count; i++)
    for (int d = 0; d < shrinker->tensors[i]->rank; d++)
      if (shrinker->tensors[i]->sizes[d] == from && (axis < 0 || d == axis))
        shrinker->tensors[i]->sizes[d] = to;
  for (int i = 0; numbers && i < shrinker->space->symbol_count; i++)
    if (shrinker->candidate.symbols[i] == from) shrinker->candidate.symbols[i] = to;
  for (int i = 0; numbers && i < arrlen(shrinker->space->entry->parameters); i++)
    for (int item = 0; item < TM_MOST_NUMBERS; item++)
      if (shrinker->space->entry->parameters[i].kind == TM_TAKES_INTEGER &&
          shrinker->candidate.arguments[i].numbers[item] == from)
        shrinker->candidate.arguments[i].numbers[item] = to;
  attempt(shrinker);
}

static void shrink_sizes(Shrinker *shrinker, int index) {
  const TmTensorRecipe *tensor = shrinker->tensors[index];
  for (int d = 0; d < tensor->rank; d++)
    for (int step = 0; step < 4; step++) {
      int32_t from = tensor->sizes[d], to = (const int32_t[]){1, 2, from / 2, from - 1}[step];
      if (to < 1) continue;
      replace_sizes(shrinker, from, to, d, false);
      replace_sizes(shrinker, from, to, -1, false);
      replace_sizes(shrinker, from, to, -1, true);
      shrinker->tensors[index]->sizes[d] = to;
      attempt(shrinker);
    }
}

static void shrink_arguments(Shrinker *shrinker) {
  TmInput *candidate = &shrinker->candidate;
  int omitted = candidate->omitted;
  candidate->twice = false;
  attempt(shrinker);
  while (candidate->omitted && omitted-- > 0) candidate->omitted = omitted, attempt(shrinker);
  for (int form = 0; form < candidate->form; form++) candidate->form = form, attempt(shrinker);
  for (int i = 0; i < shrinker->space->symbol_count; i++)
    for (int32_t size = 1; size <= 2; size++) candidate->symbols[i] = size, attempt(shrinker);
  for (int i = 0; i < arrlen(shrinker->space->entry->parameters); i++) {
    TmArgument *argument = &candidate->arguments[i];
    TmParameterKind kind = shrinker->space->entry->parameters[i].kind;
    argument->absent = true;
    attempt(shrinker);
    argument->count -= argument->count > 1;
    attempt(shrinker);
    for (int item = 0; kind <= TM_TAKES_SCALAR && item < argument->count; item++) {
      argument->numbers[item] = kind == TM_TAKES_BLOB ? TM_FRESH_BLOB : 1;
      attempt(shrinker);
    }
  }
}

void tm_shrink(TmBench *bench, TmInput *input, TmJudgement found) {
  Shrinker shrinker = {.bench = bench,
                       .space = &bench->trial->space,
                       .best = input,
                       .found = found,
                       .last_effort = bench->effort + MOST_EFFORT};
  reset(&shrinker);
  do {
    shrinker.improvements = 0;
    shrink_arguments(&shrinker);
    for (int only = -1; only < shrinker.count; only++) shrink_tensors(&shrinker, only);
    for (int i = 0; i < shrinker.count; i++) shrink_sizes(&shrinker, i);
  } while (shrinker.improvements);
}

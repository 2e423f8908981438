// Runs one input on every side, and says what it shows.
#include "verifier/trial/trial.h"

#include <stdio.h>

// What a call and a dead process cost, in basic blocks.
enum { EFFORT_OF_CALL = 5000, EFFORT_OF_DEATH = 100000, EFFORT_OF_BYTE = 3 };
enum { BLOCKS_TO_GIVE_UP = 20 };

// The sides when layouts are compared. The last is there only on the runtime.
enum { PACKED, LAID_OUT, OLD_DEFAULTS };

void tm_bench_open(TmBench *bench, const TmTrial *trial) {
  *bench = (TmBench){.trial = trial, .patience = TM_BLOCKS_TO_HANG};
  for (int i = 0; i < trial->side_count; i++)
    bench->runners[i] =
        tm_runner_start(trial->sides[i].program, trial->sides[i].unit, arrlenu(trial->sites));
}

void tm_bench_close(TmBench *bench) {
  for (int i = 0; i < bench->trial->side_count; i++) {
    tm_runner_stop(&bench->runners[i]);
    for (int poison = 0; poison < TM_POISONS; poison++)
      tm_call_result_free(&bench->seen[i].results[poison]);
  }
  arrfree(bench->requests[0]);
  arrfree(bench->requests[1]);
}

static bool compares_layouts(const TmBench *bench) {
  return bench->trial->job->mode == TM_COMPARE_LAYOUTS;
}

static TmCallRequest request_for(const TmBench *bench, const TmInput *input, int side, int poison) {
  const TmTrial *trial = bench->trial;
  return (TmCallRequest){
      trial->sides[side].entry,
      tm_buffer_str(bench->requests[compares_layouts(bench) && side != LAID_OUT]),
      tm_poisons[poison],
      input->twice,
      trial->sides[side].release,
      trial->space.device,
      TMR_NO_FENCE,
      bench->strict ? TM_BLOCKS_TO_HANG : bench->patience,
      input->omitted,
      trial->space.compares_versions || strcmp(trial->space.entry->name, "main") == 0,
      trial->space.keeps_state && !trial->sides[side].program->on_gpu};
}

static void make_requests(TmBench *bench, const TmInput *input) {
  const TmInputSpace *space = &bench->trial->space;
  TM_CLEAR(bench->requests[0]);
  tm_append_request(&bench->requests[0], space, input);
  if (!compares_layouts(bench)) return;
  TmInput packed = *input;
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  for (int i = tm_list_tensors(space, &packed, tensors); i--;) tensors[i]->arrangement = TM_PACKED;
  TM_CLEAR(bench->requests[1]);
  tm_append_request(&bench->requests[1], space, &packed);
  for (int i = 0; i < 2 && space->entry->makes_tensors; i++)
    tm_append_option(&bench->requests[i], "own tensors", i ? "packed" : "as made");
}

static void receive(TmBench *bench, int side, TmCallResult *result) {
  tm_runner_receive(&bench->runners[side], result);
  const TmWire *wire = bench->runners[side].wire;
  bool timed_out = result->ending == TM_HUNG && wire->blocks <= wire->most_blocks;
  bench->effort += EFFORT_OF_CALL +
                   EFFORT_OF_BYTE * (arrlen(result->reply) + arrlen(bench->requests[0])) +
                   (result->ending > TM_THREW ? EFFORT_OF_DEATH : 0) +
                   (timed_out ? TM_BLOCKS_TO_HANG : (uint32_t)wire->blocks);
}

// Code that trusts its caller for shapes and indices reads past an improper input, and what it
// finds there may look like a result. Such storage cannot be resized, so only a crash counts.
static bool strays(TmBench *bench, const TmInput *input, int side) {
  TmCallResult *result = &bench->seen[side].results[1];
  TmCallRequest request = request_for(bench, input, side, 0);
  const TmProgram *program = bench->trial->sides[side].program;
  if (program->on_gpu || program->python) return false;
  bool is_thorough = bench->strict || bench->trial->is_careless;
  for (int end = TMR_FENCE_AFTER; end <= (is_thorough ? TMR_FENCE_BEFORE : TMR_FENCE_AFTER);
       end++) {
    request.fence = end | (is_thorough ? TM_FENCE_ALL : 0);
    tm_runner_send(&bench->runners[side], request);
    receive(bench, side, result);
    if (result->ending != TM_CRASHED) continue;
    result->ending = TM_OVERRAN;
    strcpy(result->message, "it reaches outside the storage of a tensor");
    return true;
  }
  return false;
}

static void observe(TmBench *bench, const TmInput *input, int first, int end) {
  bool runs[TM_MOST_SIDES];
  for (int poison = 0; poison < TM_POISONS; poison++) {
    for (int i = first; i < end; i++) {
      runs[i] = !bench->muted[i] && (!poison || bench->seen[i].results[0].ending == TM_RETURNED);
      // The other sides need the test only if the first goes wrong.
      bool suspect = i == 0 || (first == 0 ? !runs[0] : i == OLD_DEFAULTS);
      if (poison && runs[i] && suspect) runs[i] = !strays(bench, input, i);
      if (runs[i]) tm_runner_send(&bench->runners[i], request_for(bench, input, i, poison));
    }
    for (int i = first; i < end; i++)
      if (runs[i]) receive(bench, i, &bench->seen[i].results[poison]);
  }
}

// Old Caffe2 code that reads `X.data<T>()` has said what X holds, even though with another dtype
// in place the newer spelling would retype X rather than throw.
static bool has_foreign_dtype_in_place(const TmBench *bench, const TmInput *input) {
  const TmInputSpace *space = &bench->trial->space;
  for (int i = 0; i < arrlen(space->entry->parameters); i++) {
    int source = (int)input->arguments[i].numbers[0];
    if (space->entry->parameters[i].kind == TM_TAKES_BLOB && source >= 0 &&
        tm_is_passed(space, input, i) &&
        !(bench->accepted_dtypes[source] >> input->arguments[source].tensors[0].dtype & 1))
      return true;
  }
  return false;
}

static bool tripped_over_layout(const TmObservation *seen) {
  const TmCallResult *result = tm_outcome(seen);
  return result->ending == TM_THREW &&
         (result->blames_temporary || tm_str_starts(tm_str(result->message), "view size"));
}

// Whether the code threw because of a check on its input.
static bool refuses_layout(TmBench *bench, const TmInput *input) {
  if (tripped_over_layout(&bench->seen[LAID_OUT])) return false;
  // If it passes where every new tensor is contiguous, the fault lies with one of those.
  TmCallRequest request = request_for(bench, input, LAID_OUT, 0);
  TmCallResult result = {0};
  request.release = TMR_TORCH_BEFORE_1_5;
  tm_runner_send(&bench->runners[LAID_OUT], request);
  receive(bench, LAID_OUT, &result);
  tm_call_result_free(&result);
  return result.ending != TM_RETURNED;
}

// Some code ends the process where it finds an input to be strided.
static bool gives_up_on_layout(const TmBench *bench) {
  const TmCallResult *result = tm_outcome(&bench->seen[LAID_OUT]);
  const TmWire *wire = bench->runners[LAID_OUT].wire;
  return tm_ended_itself(result) && !result->blames_temporary && wire->clues.strided_at &&
         wire->blocks - wire->clues.strided_at < BLOCKS_TO_GIVE_UP;
}

// Whether the first side's call wrote to one of the input's tensors, which its results start with.
static bool was_written(const TmBench *bench, int tensor) {
  const TmDatum *now = bench->seen[PACKED].results[0].values[tensor], *before;
  for (const char *at = bench->requests[compares_layouts(bench)];;
       at += tm_datum_size(before->bytes)) {
    before = (const TmDatum *)at;
    if (before->kind == TM_DATUM_TENSOR && !tensor--) break;
  }
  return now->bytes != before->bytes || memcmp(now + 1, before + 1, now->bytes) != 0;
}

void tm_note_uses(const TmBench *bench, TmInput input, TmUses *uses) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  uint64_t written = 0;
  for (int i = tm_list_tensors(&bench->trial->space, &input, tensors); i--;) {
    uint64_t bit = 1ULL << tm_parameter_of(&input, tensors[i]);
    if (tm_is_floating(tensors[i]->dtype)) uses->real |= bit;
    if (tensors[i]->is) return; // One that is passed twice would seem written as both.
    if (tensors[i]->arrangement == TM_PACKED && tm_recipe_numel(tensors[i]) &&
        tensors[i]->layout == TMR_STRIDED && was_written(bench, i))
      written |= bit;
  }
  uses->written |= written;
}

// No code is expected to write to an expanded tensor.
static bool writes_to_expanded(const TmBench *bench, TmInput input) {
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  for (int i = tm_list_tensors(&bench->trial->space, &input, tensors); i--;)
    if (tensors[i]->arrangement == TM_EXPANDED && tensors[i]->repeats && was_written(bench, i))
      return true;
  return false;
}

bool tm_misreading_shows(TmBench *bench, TmInput input, int parameter) {
  const TmInputSpace *space = &bench->trial->space;
  TmTensorRecipe *tensors[TM_MOST_ARGUMENTS * TM_MOST_TENSORS];
  int count = tm_list_tensors(space, &input, tensors);
  for (int i = 0; i < count; i++) {
    tensors[i]->misread =
        (parameter == TM_ANY_PARAMETER || tm_parameter_of(&input, tensors[i]) == parameter) &&
        tm_is_strided(tensors[i]);
    if (!tensors[i]->misread) tensors[i]->arrangement = TM_PACKED;
    if (tensors[i]->misread && was_written(bench, i)) return true;
  }
  TM_CLEAR(bench->requests[0]);
  tm_append_request(&bench->requests[0], space, &input);
  observe(bench, &input, LAID_OUT, LAID_OUT + 1);
  TmObservation *right = &bench->seen[PACKED], *wrong = &bench->seen[LAID_OUT];
  if (tm_outcome(wrong)->ending != TM_RETURNED) return tm_outcome(wrong)->ending != TM_UNMODELLED;
  // The misread tensors themselves differ in any case.
  for (int poison = 0; poison < TM_POISONS; poison++) {
    const TmDatum **values = wrong->results[poison].values,
                  **others = right->results[poison].values;
    for (int i = 0; i < arrlen(values) && i < arrlen(others); i++) {
      int tensor = values[i]->is > 0 ? values[i]->is - 1 : i;
      if (tensor < count && tensors[tensor]->misread) values[i] = others[i];
    }
  }
  return tm_compare(right, wrong, bench->trial->comparison).kind;
}

// The end of a message, from the first of the code's own strings in it. What comes before is the
// library's wording, or the spelling of a condition.
static const char *own_words(const TmTrial *trial, const char *message) {
  const char *first = message + strlen(message);
  TM_EACH(phrase, trial->phrases) {
    const char *at = strstr(message, *phrase);
    bool is_prose = at == message || strchr(*phrase, ' ');
    if (at && at < first && is_prose && at[strlen(*phrase)] != '"') first = at;
  }
  return first;
}

// What follows the "function, file:line, " of STD_TORCH_CHECK, or NULL if the error is another.
static const char *stable_check_message(const TmCallResult *result) {
  int length = 0;
  if (strcmp(result->error_type, "St13runtime_error") == 0)
    (void)sscanf(result->message, "%*[^,], %*[^:]:%*[0-9], %n", &length);
  return length ? result->message + length : NULL;
}

// The exception that Python gets for a C++ type, as typeid spells it.
static const char *python_class_of(const TmCallResult *result) {
  TmStr type = tm_str(result->error_type);
  if (tm_str_in(type, "N3c1010ValueErrorE St16invalid_argument")) return "ValueError";
  if (tm_str_in(type, "N3c1010IndexErrorE St12out_of_range")) return "IndexError";
  return tm_str_in(type, "N3c105ErrorE St13runtime_error") ? "RuntimeError" : type.at;
}

static bool is_same_error(const TmTrial *trial, const TmCallResult *a, const TmCallResult *b) {
  const char *old_check = stable_check_message(a), *new_check = stable_check_message(b);
  const char *words = own_words(trial, old_check ? old_check : a->message);
  // A port cannot keep c10::Error, and must put ATen's checks in words of its own.
  bool is_ported = tm_str_starts(tm_str(a->error_type), "N3c10");
  bool is_same_class = strcmp(python_class_of(a), python_class_of(b)) == 0;
  if (new_check && is_ported && !*words)
    return *new_check && (is_same_class || !strstr(a->message, " to be true"));
  if ((new_check && old_check) || (is_ported && *words && (new_check || trial->is_port)))
    return is_same_class &&
           strcmp(words, own_words(trial, new_check ? new_check : b->message)) == 0;
  return strcmp(words, own_words(trial, b->message)) == 0 &&
         ((!*words && !trial->sides[0].program->python) ||
          strcmp(a->error_type, b->error_type) == 0);
}

static TmJudgement judge_side(TmBench *bench, const TmInput *input, int side) {
  const TmObservation *reference = &bench->seen[0], *other = &bench->seen[side];
  TmEnding expected = tm_outcome(reference)->ending, got = tm_outcome(other)->ending;
  TmJudgement judgement = {TM_DISAGREED, side, {TM_OTHER_ENDING, 0}};
  bool clean = tm_is_clean(reference);
  if (expected == TM_UNMODELLED || got == TM_UNMODELLED) {
    judgement.kind = TM_UNKNOWN;
    judgement.side = expected == TM_UNMODELLED ? 0 : side;
  } else if (expected == TM_THREW && got == TM_THREW) {
    if (is_same_error(bench->trial, tm_outcome(reference), tm_outcome(other)))
      judgement.kind = TM_REJECTED;
    judgement.difference.kind = TM_OTHER_ERROR;
  } else if (!clean && expected != TM_THREW && got != TM_THREW && !tm_is_clean(other)) {
    judgement.kind = TM_UNDEFINED;
  } else if (expected == TM_RETURNED && got == TM_RETURNED) {
    judgement.difference = tm_compare(reference, other, bench->trial->comparison);
    if (!judgement.difference.kind) judgement.kind = clean ? TM_AGREED : TM_UNDEFINED;
  }
  if (judgement.kind != TM_DISAGREED) return judgement;
  bool outside = compares_layouts(bench)
                     ? writes_to_expanded(bench, *input) || gives_up_on_layout(bench) ||
                           (got == TM_THREW && refuses_layout(bench, input))
                 : bench->trial->job->mode == TM_COMPARE_LIBRARIES
                     ? !clean && expected != TM_THREW
                     : expected == TM_THREW && has_foreign_dtype_in_place(bench, input);
  if (outside) judgement.kind = TM_REFUSED;
  return judgement;
}

static TmJudgement judge_alone(const TmObservation *seen) {
  TmEnding ending = tm_outcome(seen)->ending;
  return (TmJudgement){.kind = ending == TM_THREW        ? TM_REJECTED
                               : ending == TM_UNMODELLED ? TM_UNKNOWN
                               : tm_is_clean(seen)       ? TM_AGREED
                                                         : TM_UNDEFINED};
}

// Other layouts are worth trying only for values that the code accepts. It may also trip over a
// tensor that it has itself transposed, whatever the inputs' layout.
static TmJudgement judge_layouts(TmBench *bench, const TmInput *input) {
  observe(bench, input, PACKED, PACKED + 1);
  TmJudgement alone = judge_alone(&bench->seen[PACKED]);
  if (alone.kind == TM_AGREED) {
    observe(bench, input, LAID_OUT, LAID_OUT + 1);
    return judge_side(bench, input, LAID_OUT);
  }
  if (bench->trial->side_count <= OLD_DEFAULTS || !tripped_over_layout(&bench->seen[PACKED]))
    return alone;
  observe(bench, input, OLD_DEFAULTS, OLD_DEFAULTS + 1);
  return tm_is_clean(&bench->seen[OLD_DEFAULTS])
             ? (TmJudgement){TM_DISAGREED, OLD_DEFAULTS, {TM_OTHER_ENDING, 0}}
             : alone;
}

TmJudgement tm_judge(TmBench *bench, const TmInput *input, bool fresh) {
  const TmTrial *trial = bench->trial;
  for (int i = 0; fresh && i < trial->side_count; i++) tm_runner_restart(&bench->runners[i]);
  make_requests(bench, input);
  if (compares_layouts(bench)) return judge_layouts(bench, input);
  observe(bench, input, 0, trial->side_count);
  TmJudgement gravest = judge_alone(&bench->seen[0]);

  for (int i = 0; gravest.kind == TM_AGREED && i < arrlen(trial->space.entry->parameters); i++)
    bench->accepted_dtypes[i] |= (uint32_t)tm_is_passed(&trial->space, input, i)
                                 << input->arguments[i].tensors[0].dtype;
  for (int side = 1; side < trial->side_count; side++) {
    if (bench->muted[side]) continue;
    TmJudgement judgement = judge_side(bench, input, side);
    if (trial->sides[side].advisory && judgement.kind != TM_DISAGREED) continue;
    if (judgement.kind > gravest.kind || side == 1) gravest = judgement;
  }
  return gravest;
}

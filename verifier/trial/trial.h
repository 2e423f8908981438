// Tries one entry on many inputs.
#pragma once

#include "verifier/program/sites.h"
#include "verifier/trial/compare.h"

// One way to run the entry. Each is compared with the first.
typedef struct {
  const char *name;
  const TmProgram *program;
  const TmBuildUnit *unit;
  const TmEntry *entry;
  TmrTorchRelease release;
  bool advisory; // a difference is worth a note, and is no verdict
} TmSide;

enum {
  TM_MOST_SIDES = 4,
  TM_MOST_ACCESSES = TM_MOST_SITES - TM_COVERAGE_BYTES - TM_MOST_ARGUMENTS,
  TM_ANY_PARAMETER = TM_MOST_ARGUMENTS,
};

typedef struct {
  const TmVerifyJob *job;
  TmSide sides[TM_MOST_SIDES];
  int side_count;
  TmInputSpace space;
  TmComparison comparison;
  const TmChangedSite *sites; // stb_ds array
  const char **phrases;       // stb_ds array: the strings in the code, if errors are compared
  bool is_port;               // to the stable ABI
  int goal;                   // how many accepted inputs are enough

  bool *reached;     // for each site: whether an input that gave grounds ran it
  bool is_careless;  // it strays on inputs that look proper, so all its tensors are fenced
  TmUses uses;       // in a port
  bool has_run;      // some call did not end for lack of something
  TmInput *accepted; // stb_ds array: some of the inputs that it accepted
  TmVerdict verdict;
  TmArena arena;
} TmTrial;

void tm_run_trial(TmTrial *trial);

// A trial's runners and what they last gave.
typedef struct {
  const TmTrial *trial;
  TmRunner runners[TM_MOST_SIDES];
  TmObservation seen[TM_MOST_SIDES];
  bool muted[TM_MOST_SIDES];
  // While a difference is pursued, calls get the full time, and all tensors fences at both ends.
  bool strict;
  int64_t patience; // otherwise, after how many blocks a call is given up
  uint32_t accepted_dtypes[TM_MOST_ARGUMENTS]; // masks
  int64_t effort;                              // in basic blocks, or their worth
  char *requests[2];                           // buffers
} TmBench;

typedef enum {
  TM_AGREED,
  TM_REJECTED,  // all sides threw
  TM_UNDEFINED, // all went wrong, so the input was not a proper one
  TM_REFUSED,   // the code turns this layout away, or the input is outside the claim
  TM_UNKNOWN,   // the runtime cannot tell
  TM_DISAGREED,
} TmFindingKind;

typedef struct {
  TmFindingKind kind;
  int side;
  TmDifference difference;
} TmJudgement;

void tm_bench_open(TmBench *bench, const TmTrial *trial);
void tm_bench_close(TmBench *bench);
// Runs an input on all sides. With `fresh`, in new processes.
TmJudgement tm_judge(TmBench *bench, const TmInput *input, bool fresh);
// After two versions have agreed on an input, adds what it shows of the parameters.
void tm_note_uses(const TmBench *bench, TmInput input, TmUses *uses);
// After layouts have agreed on an input: whether code that ignored the strides of a parameter would
// have been caught.
bool tm_misreading_shows(TmBench *bench, TmInput input, int parameter);
// Makes an input smaller and plainer for as long as it still shows the difference.
void tm_shrink(TmBench *bench, TmInput *input, TmJudgement found);

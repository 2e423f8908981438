// Makes two calls that should agree, and says what they show.
#pragma once

#include "verifier/trial/trial.h"

// Between versions the two have a runner each. Between layouts they share the first.
typedef struct {
  TmRunner of[2];
  int count; // 0 until they are started
} TmRunners;

typedef struct {
  TmTrial *trial;
  TmRunners *runners; // borrowed
  char *requests[2];  // buffers
  TmObservation seen[2];
  bool knows_first; // what the first request gives has been seen
  bool forgives;    // the second call is made with copying views, and no check of fake kernels
  TmDifference difference;
  const char *doubt; // why some pair of calls settled nothing, or NULL
} TmPair;

// Starts the runners, unless another pair has.
void tm_pair_borrow(TmPair *pair, TmRunners *runners);
void tm_pair_free(TmPair *pair);
void tm_runners_stop(TmRunners *runners);

// Makes the first call. Its runner's wire then holds its coverage.
void tm_pair_trace_first(TmPair *pair);
// A disagreement has shown again in new processes.
TmFindingKind tm_judge_pair(TmPair *pair);

// Makes two calls that should agree, and says what they show.
#pragma once

#include "verifier/trial/trial.h"

// Between versions the two have a runner each. Between layouts they share the first.
typedef struct {
  TmTrial *trial;
  TmRunner runners[2];
  char *requests[2]; // buffers
  TmObservation seen[2];
  bool knows_first; // what the first request gives has been seen
  bool forgives;    // the second call is made with copying views, and no check of fake kernels
  TmDifference difference;
} TmPair;

void tm_pair_open(TmPair *pair, TmTrial *trial);
void tm_pair_close(TmPair *pair);
void tm_append_option(char **request, const char *name, const char *value);

// Makes the first call. Its runner's wire then holds its coverage.
void tm_pair_trace_first(TmPair *pair);
// TM_UNDEFINED stands for a difference that the first call's own unsteadiness may explain. A
// disagreement has shown again in new processes.
TmFindingKind tm_judge_pair(TmPair *pair);

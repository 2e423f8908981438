// A process that has the code under test loaded, and what a call in it gave.
#pragma once

#include "verifier/program/program.h"

#include <sys/types.h>

// About a second of unoptimised code. Unlike a clock, it gives the same answer on a busy machine.
enum { TM_BLOCKS_TO_HANG = 150000000 };

typedef struct {
  TmWire *wire;
  int socket, errors; // the second collects what the code prints
  pid_t process;
  size_t site_count;
  char *scratch_folder; // the code may overwrite the wire's copy
} TmRunner;

typedef struct {
  TmEnding ending;
  char message[sizeof((TmWire *)0)->message];
  char error_type[sizeof((TmWire *)0)->error_type];
  bool blames_temporary;
  char *reply;            // a buffer
  const TmDatum **values; // stb_ds array, into the reply
} TmCallResult;

typedef struct {
  const TmEntry *entry;
  TmStr arguments;
  uint8_t poison;
  bool twice;
  TmrTorchRelease release;
  TmrDeviceType device;
  int fence;
  int64_t most_blocks;
  int omitted;
  bool reports_side_effects;
  bool fresh; // it must be the first call in its process
} TmCallRequest;

// A runner that could not start gives TM_UNMODELLED for each call, with the reason.
TmRunner tm_runner_start(const TmProgram *program, const TmBuildUnit *unit, size_t site_count);
void tm_runner_stop(TmRunner *runner);
// Makes the next call the first in its process.
void tm_runner_restart(TmRunner *runner);

// Two steps, so that runners can work at once. The wire holds the call's coverage until the next.
void tm_runner_send(TmRunner *runner, TmCallRequest request);
void tm_runner_receive(TmRunner *runner, TmCallResult *result); // reuses the result's memory
void tm_call_result_free(TmCallResult *result);
// By `exit`, `abort` or an assertion.
bool tm_ended_itself(const TmCallResult *result);

// Appends the operators that the unit registers for its device to its entries.
void tm_find_operators(const TmProgram *program, TmBuildUnit *unit);

// A limit on the CPU time of this thread's present job. Long loops poll it and give up, and
// whoever started it then throws away what the job made.
#pragma once

#include <stdbool.h>

// Returns false, and changes nothing, if the thread has a deadline already.
bool tm_deadline_start(int seconds);
void tm_deadline_stop(void);
// Costs a few nanoseconds. Once true it stays so until the stop; without a deadline it is false.
bool tm_deadline_passed(void);

// Since some moment in the past.
double tm_wall_seconds(void);

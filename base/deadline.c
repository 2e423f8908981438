#include "base/deadline.h"

#include <time.h>

static _Thread_local struct Deadline {
  bool is_running, has_passed;
  double cpu_end;
  double next_look; // on the wall clock
} deadline;

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double tm_wall_seconds(void) { return seconds_on(CLOCK_MONOTONIC); }

bool tm_deadline_start(int seconds) {
  if (deadline.is_running) return false;
  deadline = (struct Deadline){.is_running = true,
                               .cpu_end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds,
                               .next_look = seconds_on(CLOCK_MONOTONIC_COARSE) + seconds};
  return true;
}

void tm_deadline_stop(void) { deadline = (struct Deadline){0}; }

// Reading the CPU clock is a system call, but it cannot run ahead of the wall clock.
bool tm_deadline_passed(void) {
  if (!deadline.is_running || deadline.has_passed) return deadline.has_passed;
  double now = seconds_on(CLOCK_MONOTONIC_COARSE);
  if (now < deadline.next_look) return false;
  double left = deadline.cpu_end - seconds_on(CLOCK_THREAD_CPUTIME_ID);
  deadline.next_look = now + left;
  return deadline.has_passed = left <= 0;
}

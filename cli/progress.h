// A line on the terminal that shows how far a long run has come.
#pragma once

#include "rules/engine/run.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct {
  TmProgress counts;
  bool is_running;
  pthread_t thread;
  sem_t stop;
} TmProgressLine;

// Does nothing unless standard error is a terminal.
void tm_progress_start(TmProgressLine *line);
void tm_progress_stop(TmProgressLine *line);

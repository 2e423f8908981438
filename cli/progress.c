#include "cli/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void *show(void *argument) {
  TmProgressLine *line = argument;
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  int seconds = 0;
  for (deadline.tv_sec++; sem_timedwait(&line->stop, &deadline) != 0; deadline.tv_sec++, seconds++)
    fprintf(stderr, "\r\033[KAnalysed %zu of %zu files, %d s%s", (size_t)line->counts.done,
            (size_t)line->counts.total, seconds + 1,
            seconds > 1 && !line->counts.done ? " (Clang may be precompiling headers, once)" : "");
  if (seconds) fputs("\r\033[K", stderr);
  return NULL;
}

void tm_progress_start(TmProgressLine *line) {
  *line = (TmProgressLine){0};
  line->is_running = isatty(STDERR_FILENO) && sem_init(&line->stop, 0, 0) == 0 &&
                     pthread_create(&line->thread, NULL, show, line) == 0;
}

void tm_progress_stop(TmProgressLine *line) {
  if (!line->is_running) return;
  sem_post(&line->stop);
  pthread_join(line->thread, NULL);
  sem_destroy(&line->stop);
}

#include "base/parallel.h"

#include "base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { STACK_BYTES = 64 << 20 };

typedef struct {
  TmTask *task;
  void *context;
  size_t count;
  atomic_size_t next;
  atomic_int workers;
} Pool;

static void *work(void *argument) {
  Pool *pool = argument;
  int worker = atomic_fetch_add(&pool->workers, 1);
  for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;)
    pool->task(pool->context, index, worker);
  return NULL;
}

void tm_parallel_for(size_t count, int jobs, TmTask *task, void *context) {
  Pool pool = {.task = task, .context = context, .count = count};
  // Without these, every large buffer is mapped, faulted in and unmapped again, and a
  // thread's heap grows by a system call for each page.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t thread, *threads = NULL;
  while (arrlen(threads) < jobs && arrlenu(threads) < count &&
         pthread_create(&thread, &attributes, work, &pool) == 0)
    arrput(threads, thread);
  if (!threads) work(&pool);
  TM_EACH(started, threads) pthread_join(*started, NULL);
  arrfree(threads);
  pthread_attr_destroy(&attributes);
}

int tm_core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

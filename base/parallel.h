#pragma once

#include <stddef.h>

// `worker` is below the number of jobs, and no two calls that run at once share it.
typedef void TmTask(void *context, size_t index, int worker);

// Runs `task` for each index below `count`, on threads whose stacks hold the deepest model.
void tm_parallel_for(size_t count, int jobs, TmTask *task, void *context);

// The number of cores that this process may use.
int tm_core_count(void);

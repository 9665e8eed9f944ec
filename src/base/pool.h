/* The worker threads behind base/threads.h, which is the header for other code to use. */
#ifndef CLEAVE_BASE_POOL_H
#define CLEAVE_BASE_POOL_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_THREADS = 1024 };

typedef void ParallelTask(void *context, size_t index, int worker);

/* Runs tasks 0 to count - 1 on up to `threads` threads, of which the caller is worker 0. If the
 * pool is in use, by an enclosing call or by another thread, it runs none and returns false. */
bool pool_run(size_t threads, size_t count, ParallelTask *task, void *context);

bool pool_in_task(void);

/* How long the pool has been at work so far. The rest of a program's time is serial. */
double pool_seconds(void);

#endif

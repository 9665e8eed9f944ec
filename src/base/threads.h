/* The threading policy: how many threads a piece of work gets, and the loops that share it out.
 *
 * Work is cut into tasks, which may run in any order and on any thread. To keep results independent
 * of the threads, let each task write its own output, and add up partial sums in the order of their
 * index afterwards. Tasks see the floating-point mode of the thread that called the loop. */
#ifndef CLEAVE_BASE_THREADS_H
#define CLEAVE_BASE_THREADS_H

#include "base/pool.h"
#include "base/run.h"

/* The most that any work gets: as set, else OMP_NUM_THREADS, else the CPUs that we may use. */
int threads_count(void);
void threads_set_count(int count);

/* For about this many scalar operations. It is 1 for small work, and inside a parallel task. */
int threads_for(double operations);

/* Runs task(context, index, worker) for each index below `count`, and returns when all are done.
 * `worker` is below `threads`, and no two tasks have the same one at once, so it can select scratch
 * memory. Worker w begins with the tasks w, w + threads, ... and then takes what others have not
 * begun. Any task may end up on the calling thread, so none may wait for another to begin. */
void parallel_for(int threads, size_t count, ParallelTask *task, void *context);

typedef void RangeTask(void *context, size_t first, size_t end);

/* Covers the items 0 to count - 1, which cost `operations` in all, with ranges [first, end) on as
 * many threads as pay. The ranges depend on those two numbers alone. Once the run has stopped, it
 * skips the remaining ranges and returns STATUS_INTERRUPTED. */
Status parallel_ranges(Run *run, size_t count, double operations, RangeTask *task, void *context);

/* The same for work that must be finished, even after Ctrl-C. */
void parallel_ranges_to_end(size_t count, double operations, RangeTask *task, void *context);

#endif

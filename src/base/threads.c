#include "base/threads.h"

#include "base/limits.h"
#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>

/* Some ten microseconds of work. Less takes no longer than handing it to another thread. */
#define OPERATIONS_PER_THREAD 5e4

static atomic_int chosen;

/* OMP_NUM_THREADS is the variable that clusters and users already set for numerical programs. */
static int default_count(void)
{
    const char *variable = getenv("OMP_NUM_THREADS");
    long asked = variable ? strtol(variable, NULL, 10) : 0;
    return (int)size_min(asked > 0 ? (size_t)asked : cpu_limit(), MAX_THREADS);
}

int threads_count(void)
{
    if (!chosen)
        atomic_compare_exchange_strong(&chosen, &(int){0}, default_count());
    return chosen;
}

void threads_set_count(int count) { chosen = count; }

int threads_for(double operations)
{
    double useful = operations / OPERATIONS_PER_THREAD;
    if (useful < 2 || pool_in_task())
        return 1;
    return useful < threads_count() ? (int)useful : threads_count();
}

void parallel_for(int threads, size_t count, ParallelTask *task, void *context)
{
    size_t useful = size_min((size_t)threads, count);
    if (useful > 1 && pool_run(useful, count, task, context))
        return;
    for (size_t index = 0; index < count; index++)
        task(context, index, 0);
}

typedef struct Ranges {
    RangeTask *task;
    void *context;
    size_t items, length;
    bool stoppable;
    Run *run;
} Ranges;

static void run_range(void *context, size_t index, int worker)
{
    (void)worker;
    const Ranges *ranges = context;
    size_t first = index * ranges->length;
    if (!ranges->stoppable || !run_stopped(ranges->run))
        ranges->task(ranges->context, first, size_min(first + ranges->length, ranges->items));
}

/* With n threads' worth of operations there are n ranges at first, so that each thread gets one.
 * Beyond 64 the number grows as 8 sqrt(n): longer ranges stream through memory better, yet even
 * 10^12 operations are cut into ranges of milliseconds, between which the run can stop. */
static void run_ranges(Ranges ranges, double operations)
{
    if (ranges.items == 0)
        return;
    double worth = fmax(1, operations / OPERATIONS_PER_THREAD);
    ranges.length = divide_up(ranges.items, (size_t)fmin(worth, 8 * sqrt(worth)));
    size_t count = divide_up(ranges.items, ranges.length);
    parallel_for(threads_for(operations), count, run_range, &ranges);
}

Status parallel_ranges(Run *run, size_t count, double operations, RangeTask *task, void *context)
{
    run_ranges((Ranges){task, context, count, .stoppable = true, .run = run}, operations);
    return run_status(run);
}

void parallel_ranges_to_end(size_t count, double operations, RangeTask *task, void *context)
{
    run_ranges((Ranges){task, context, count, .stoppable = false}, operations);
}

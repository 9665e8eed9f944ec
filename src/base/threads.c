#include "base/threads.h"

#include <omp.h>
#include <stdatomic.h>

/* Less than this takes no longer than waking a thread. */
#define OPERATIONS_PER_THREAD 5e4

static atomic_int chosen;

int threads_count(void)
{
    int count = chosen ? chosen : omp_get_max_threads();
    return count < MAX_THREADS ? count : MAX_THREADS;
}

void threads_set_count(int count) { chosen = count; }

int threads_for(double operations)
{
    double useful = operations / OPERATIONS_PER_THREAD;
    if (useful < 2 || omp_get_level() > 0)
        return 1;
    return useful < threads_count() ? (int)useful : threads_count();
}

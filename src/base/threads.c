#include "base/threads.h"

#include "base/monitor.h"

#include <math.h>
#include <omp.h>
#include <stdatomic.h>

/* Less than this takes no longer than waking a thread. */
#define OPERATIONS_PER_THREAD 5e4

#define WAKING_SECONDS 0.002 /* a loss this small is no sign of a busy machine */

/* Past savings excuse a stall of up to this long. A loss beyond them is followed by a rest so many
 * times as long, so that trying again costs little. */
#define MAX_SAVED_SECONDS 0.02
#define REST_PER_LOSS 20
#define MAX_REST_SECONDS 0.5

static atomic_int chosen;
static _Thread_local double saved, rest_until;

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

int threads_for_burst(double operations)
{
    return threads_for(operations) > 1 && clock_seconds() >= rest_until ? threads_count() : 1;
}

void threads_note_saving(double seconds)
{
    saved = fmin(saved + seconds, MAX_SAVED_SECONDS);
    if (saved >= -WAKING_SECONDS)
        return;
    rest_until = clock_seconds() + fmin(-saved * REST_PER_LOSS, MAX_REST_SECONDS);
    saved = 0;
}

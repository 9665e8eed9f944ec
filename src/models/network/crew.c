#include "models/network/crew.h"

#include "base/sizes.h"
#include "simd/isa.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_LOTS = 64, SPINS_BEFORE_YIELD = 500 };

typedef enum LotState { LOT_DONE, LOT_OPEN, LOT_TAKEN } LotState;

/* A round's tasks are dealt into lots, one task each unless there are very many. Whoever takes an
 * open lot runs it, and until then the round cannot end. */
struct Crew {
    void *context;
    size_t threads;
    CrewTask *task;
    size_t tasks;
    atomic_size_t lots, round;
    atomic_bool dismissed;
    struct {
        _Alignas(CACHE_LINE) atomic_size_t count;
    } unfinished;
    struct {
        _Alignas(CACHE_LINE) _Atomic LotState state;
    } lot[MAX_LOTS];
};

static void take_lot(Crew *crew, size_t lot)
{
    _Atomic LotState *state = &crew->lot[lot].state;
    if (*state != LOT_OPEN ||
        !atomic_compare_exchange_strong(state, &(LotState){LOT_OPEN}, LOT_TAKEN))
        return;
    for (size_t index = lot; index < crew->tasks; index += MAX_LOTS)
        crew->task(crew, crew->context, index);
    atomic_store_explicit(state, LOT_DONE, memory_order_release);
    crew->unfinished.count--;
}

/* Its own first, then those that their owners would reach last. */
static void take_lots(Crew *crew, size_t thread)
{
    size_t lots = crew->lots;
    for (size_t lot = thread; lot < lots; lot += crew->threads)
        take_lot(crew, lot);
    for (size_t lot = lots; lot > 0; lot--)
        take_lot(crew, lot - 1);
}

/* A long wait means that a thread has lost its CPU, maybe to this one. */
static void wait_a_moment(size_t spins)
{
    if (spins < SPINS_BEFORE_YIELD)
        cpu_relax();
    else
        sched_yield();
}

static void stand_by(Crew *crew, size_t thread)
{
    for (size_t seen = 0; !crew->dismissed; take_lots(crew, thread)) {
        for (size_t spins = 0; crew->round == seen && !crew->dismissed; spins++)
            wait_a_moment(spins);
        seen = crew->round;
    }
}

void crew_round(Crew *crew, CrewTask *task, size_t count)
{
    if (crew->threads == 1 || count == 1) {
        for (size_t index = 0; index < count; index++)
            task(crew, crew->context, index);
        return;
    }
    size_t lots = size_min(count, MAX_LOTS);
    crew->task = task;
    crew->tasks = count;
    atomic_store_explicit(&crew->lots, lots, memory_order_relaxed);
    atomic_store_explicit(&crew->unfinished.count, lots, memory_order_relaxed);
    for (size_t lot = 0; lot < lots; lot++)
        atomic_store_explicit(&crew->lot[lot].state, LOT_OPEN, memory_order_release);
    crew->round++;
    take_lots(crew, 0);
    for (size_t spins = 0; crew->unfinished.count > 0; spins++)
        wait_a_moment(spins);
}

void crew_await(Crew *crew, size_t index)
{
    take_lot(crew, index);
    for (size_t spins = 0; crew->lot[index].state != LOT_DONE; spins++)
        wait_a_moment(spins);
}

void crew_work(int threads, void (*lead)(Crew *crew, void *context), void *context)
{
    Crew crew = {.context = context, .threads = (size_t)threads};
#pragma omp parallel num_threads(threads)
    {
        unsigned long mode = denormals_flush();
        if (omp_get_thread_num() == 0) {
            lead(&crew, context);
            crew.dismissed = true;
        } else {
            stand_by(&crew, (size_t)omp_get_thread_num());
        }
        denormals_restore(mode);
    }
}

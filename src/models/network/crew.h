/* Threads that share rounds of tasks lasting microseconds each.
 *
 * An OpenMP barrier waits for every thread, which on a busy machine means for the scheduler. A
 * round here waits only for its tasks. Each thread starts on the same tasks every round, whose data
 * is then in its cache, and goes on to any that nobody has begun. */
#ifndef CLEAVE_MODELS_NETWORK_CREW_H
#define CLEAVE_MODELS_NETWORK_CREW_H

#include <stddef.h>

typedef struct Crew Crew;
typedef void CrewTask(Crew *crew, void *context, size_t index);

/* Calls `lead` on this thread while the others stand by. All flush denormals meanwhile. */
void crew_work(int threads, void (*lead)(Crew *crew, void *context), void *context);

/* For `lead`: returns once tasks 0 to count - 1 have run. */
void crew_round(Crew *crew, CrewTask *task, size_t count);

/* For a task: returns once the earlier task `index` has run, and runs it if nobody has begun it.
 * Both must be among the first 64 of the round. */
void crew_await(Crew *crew, size_t index);

#endif

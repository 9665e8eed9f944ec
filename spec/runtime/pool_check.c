/* Two threads at once put the pool through rounds of many sizes, and check what threads.h promises.
 */
#include "base/threads.h"

#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 1500, MOST_THREADS = 64, MOST_TASKS = 200, ROUNDS_PER_PAUSE = 100 };

static atomic_int faults, tasks_on_other_threads;

typedef struct Round {
    int threads, rounding;
    int runs[MOST_TASKS]; /* not atomic, so that ThreadSanitizer checks the pool's ordering */
    atomic_bool busy[MOST_THREADS];
} Round;

static void expect(bool holds, const char *promise)
{
    if (!holds && faults++ == 0)
        fprintf(stderr, "broken: %s\n", promise);
}

static void count_range(void *context, size_t first, size_t end)
{
    atomic_fetch_add((atomic_size_t *)context, end - first);
}

static void run_task(void *context, size_t index, int worker)
{
    Round *round = context;
    expect(worker < round->threads, "a worker's index is below the number of threads");
    expect(!atomic_exchange(&round->busy[worker], true), "a worker has one task at a time");
    expect(fegetround() == round->rounding, "tasks have the caller's floating-point mode");
    round->runs[index]++;
    tasks_on_other_threads += worker > 0;
    if (index == 0) {
        atomic_size_t covered = 0;
        parallel_ranges_to_end(1000, 1e6, count_range, &covered);
        expect(covered == 1000, "a nested loop covers its items");
    }
    round->busy[worker] = false;
}

static void *run_rounds(void *unused)
{
    for (int number = 0; number < ROUNDS; number++) {
        Round round = {.threads = number % 50 == 0 ? MOST_THREADS : 1 + number % 5,
                       .rounding = number % 3 ? FE_TONEAREST : FE_UPWARD};
        int count = number * 7 % MOST_TASKS;
        fesetround(round.rounding);
        parallel_for(round.threads, (size_t)count, run_task, &round);
        for (int index = 0; index < MOST_TASKS; index++)
            expect(round.runs[index] == (index < count), "each task runs once");
        if (number % ROUNDS_PER_PAUSE == 0)
            usleep(2000); /* long enough for the workers to fall asleep */
    }
    return unused;
}

static void sleep_in_task(void *context, size_t index, int worker)
{
    run_task(context, index, worker);
    usleep(worker == 0 ? 2000 : 20000); /* so that the caller falls asleep while it waits */
}

int main(void)
{
    threads_set_count(4);
    pthread_t other;
    if (pthread_create(&other, NULL, run_rounds, NULL) != 0)
        return EXIT_FAILURE;
    run_rounds(NULL);
    pthread_join(other, NULL);
    tasks_on_other_threads = 0;
    for (int tries = 0; tries < 100 && tasks_on_other_threads == 0; tries++)
        parallel_for(4, 8, sleep_in_task, &(Round){.threads = 4, .rounding = fegetround()});
    expect(tasks_on_other_threads > 0, "sleeping workers wake and take tasks");
    return faults == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A work-stealing thread pool for rounds of tasks that may last only microseconds.
 *
 * A round's tasks are dealt like cards into one queue for each worker:
 *
 *     worker 0 (the caller)   0  3  6  9
 *     worker 1                1  4  7
 *     worker 2                2  5  8
 *
 * A worker empties its own queue first, so that from round to round it meets the same data in its
 * cache. Then it steals from the others. The round ends when its tasks are done, whether or not
 * every worker has turned up. On a busy machine the caller therefore does the work itself, where a
 * barrier would wait for the scheduler to run each thread. */
#include "base/pool.h"

#include "base/assert.h"
#include "base/clock.h"
#include "base/sizes.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* Waking a sleeping thread takes tens of microseconds, so a thread polls for a while first. This
 * outlasts the serial work between two rounds of a solver. */
#define POLL_SECONDS 5e-4
enum { POLLS_PER_CLOCK_READING = 64 };

/* A queue is one word: the round's number of threads above the number of tasks left. A worker that
 * arrives late may meet a later round, and sees from the same word whether it has a part in it. */
enum { LEFT_BITS = 48 };
#define LEFT_MASK ((UINT64_C(1) << LEFT_BITS) - 1)

typedef struct Worker {
    _Alignas(CACHE_LINE) _Atomic uint64_t queue;
    atomic_bool called; /* a round has begun or, for worker 0, has ended */
    atomic_bool asleep; /* whoever clears it must post `alarm` */
    sem_t alarm;
} Worker;

static struct {
    Worker workers[MAX_THREADS];

    /* The round. Only a worker that holds one of its tasks may read these. */
    ParallelTask *task;
    void *context;
    size_t threads, count;
    fenv_t float_mode;

    atomic_size_t unfinished; /* tasks */
    size_t started;           /* workers, counting the caller; 0 before the first round */
    atomic_bool in_use;
    _Atomic double seconds;
} pool;

static _Thread_local bool in_task;

bool pool_in_task(void) { return in_task; }

double pool_seconds(void) { return pool.seconds; }

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void call(Worker *worker)
{
    worker->called = true;
    if (worker->asleep && atomic_exchange(&worker->asleep, false))
        sem_post(&worker->alarm);
}

/* An idle worker offers its CPU to any thread that has work. The caller does not, since it would
 * get the CPU back long after its round had ended. */
static bool poll_for_call(const Worker *self)
{
    double deadline = 0;
    for (size_t polls = 1; !self->called; polls++) {
        relax();
        if (polls % POLLS_PER_CLOCK_READING != 0)
            continue;
        double now = clock_seconds();
        if (deadline == 0)
            deadline = now + POLL_SECONDS;
        if (now > deadline)
            return false;
        if (self != pool.workers)
            sched_yield();
    }
    return true;
}

static void await_call(Worker *self)
{
    while (!poll_for_call(self)) {
        self->asleep = true;
        if (self->called && atomic_exchange(&self->asleep, false))
            break;
        while (sem_wait(&self->alarm) != 0) /* a signal ended the wait */
            continue;
    }
    self->called = false;
}

static size_t tasks_dealt_to(size_t owner) { return divide_up(pool.count - owner, pool.threads); }

/* Runs what is left in one queue. Returns how many tasks that was. */
static size_t empty_queue(size_t owner, size_t worker)
{
    _Atomic uint64_t *queue = &pool.workers[owner].queue;
    size_t done = 0;
    for (uint64_t word = *queue; (word & LEFT_MASK) > 0 && worker < word >> LEFT_BITS;) {
        if (!atomic_compare_exchange_weak(queue, &word, word - 1))
            continue;
        if (done++ == 0 && worker > 0)
            fesetenv(&pool.float_mode);
        size_t taken = tasks_dealt_to(owner) - (word & LEFT_MASK);
        pool.task(pool.context, owner + taken * pool.threads, (int)worker);
        word = *queue;
    }
    return done;
}

/* Returns whether this worker was the one to finish the round. */
static bool work(size_t worker)
{
    size_t threads = pool.workers[worker].queue >> LEFT_BITS;
    size_t done = 0;
    for (size_t k = 0; k < threads; k++)
        done += empty_queue((worker + k) % threads, worker);
    return done > 0 && atomic_fetch_sub(&pool.unfinished, done) == done;
}

static void *serve(void *argument)
{
    Worker *self = argument;
    in_task = true;
    for (;;) {
        await_call(self);
        if (work((size_t)(self - pool.workers)))
            call(&pool.workers[0]);
    }
    return NULL;
}

/* Signals such as Ctrl-C are left to the host's own threads, apart from those of a crash. */
static bool start_thread(Worker *worker)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, serve, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

/* Returns how many there are to use, which is fewer if the system refuses a thread. */
static size_t start_workers(size_t wanted)
{
    for (; pool.started < wanted; pool.started++) {
        Worker *worker = &pool.workers[pool.started];
        sem_init(&worker->alarm, 0, 0);
        if (pool.started > 0 && !start_thread(worker))
            return pool.started;
    }
    return wanted;
}

/* The child of a fork has none of its parent's threads, and starts its own when it needs them. */
static void forget_workers(void)
{
    memset(pool.workers, 0, pool.started * sizeof(Worker));
    pool.started = 0;
    pool.in_use = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_workers);
}

bool pool_run(size_t threads, size_t count, ParallelTask *task, void *context)
{
    ASSERT(threads <= MAX_THREADS && threads <= count && count <= LEFT_MASK);
    if (in_task || atomic_exchange(&pool.in_use, true))
        return false;
    threads = start_workers(threads);
    double start = clock_seconds();
    pool.task = task;
    pool.context = context;
    pool.threads = threads;
    pool.count = count;
    fegetenv(&pool.float_mode);
    atomic_store_explicit(&pool.unfinished, count, memory_order_relaxed);
    for (size_t w = 0; w < threads; w++) {
        uint64_t word = (uint64_t)threads << LEFT_BITS | tasks_dealt_to(w);
        atomic_store_explicit(&pool.workers[w].queue, word, memory_order_release);
        if (w > 0)
            call(&pool.workers[w]);
    }
    in_task = true;
    if (!work(0))
        await_call(&pool.workers[0]);
    in_task = false;
    ASSERT(pool.unfinished == 0);
    pool.seconds = pool.seconds + (clock_seconds() - start);
    pool.in_use = false;
    return true;
}

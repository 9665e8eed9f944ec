#include "models/network/runs.h"

#include "base/clock.h"
#include "base/sizes.h"

enum { ROUNDS_PER_BALANCE = 4 };

/* A loan sends net inputs across cores, which a small gain would not repay. */
#define CLEARLY_SLOWER 1.12

static bool has_loans(const Runs *runs) { return runs->tasks > runs->count; }

static size_t partner_of(size_t run) { return run ^ 1; }

static size_t end_of(const Trainer *trainer, size_t run)
{
    return size_min((run + 1) * trainer->run_slices, trainer->input_slices);
}

static const Slice *last_of(const Trainer *trainer, size_t run)
{
    return &trainer->slices[end_of(trainer, run) - 1];
}

/* The fewer runs there are, the fewer partial sums cross between cores. */
void runs_open(Runs *runs, Trainer *trainer, size_t threads)
{
    trainer->run_slices = 1;
    while (2 * trainer->run_slices * threads <= trainer->input_slices)
        trainer->run_slices *= 2;
    size_t count = divide_up(trainer->input_slices, trainer->run_slices);
    bool divisible = !matrix_is_sparse(trainer->examples->x) && !trainer->deferring;
    bool paired = count == threads && count % 2 == 0;
    *runs = (Runs){.count = count, .tasks = divisible && paired ? 2 * count : count};
}

static void learn(const Trainer *trainer, const Slice *slice)
{
    if (trainer->block.count > 0)
        trainer_learn(trainer, slice, (Group){0, trainer->block.count});
}

static void feed(const Trainer *trainer, const Slice *slice)
{
    if (trainer->next.count > 0)
        trainer_feed(trainer, slice);
}

static void advance_loan(const Runs *runs, const Trainer *trainer, size_t lender)
{
    if (runs->lent[lender] == 0)
        return;
    Slice loan = slice_part(last_of(trainer, lender), 0, runs->lent[lender]);
    learn(trainer, &loan);
    feed(trainer, &loan);
}

/* The run's net inputs end up summed in its first slice's. Returns the seconds spent waiting. */
static double advance_run(const Runs *runs, const Trainer *trainer, Crew *crew, size_t run)
{
    size_t first = run * trainer->run_slices, lent = runs->lent[run];
    const Slice *last = last_of(trainer, run);
    for (const Slice *slice = &trainer->slices[first]; slice < last; slice++) {
        learn(trainer, slice);
        feed(trainer, slice);
    }
    Slice kept = lent > 0 ? slice_part(last, lent, last->count) : *last;
    learn(trainer, &kept);
    double waited = 0;
    if (lent > 0) {
        double start = clock_seconds();
        crew_await(crew, partner_of(run));
        waited = clock_seconds() - start;
    }
    feed(trainer, &kept);
    for (size_t span = 1; span < trainer->run_slices; span *= 2)
        trainer_sum_pairs(trainer, first, end_of(trainer, run), span,
                          (Group){0, trainer->next.count});
    return waited;
}

void runs_advance(Runs *runs, const Trainer *trainer, Crew *crew, size_t task)
{
    if (!has_loans(runs)) {
        advance_run(runs, trainer, crew, task);
        return;
    }
    double start = clock_seconds(), waited = 0;
    if (task < runs->count)
        advance_loan(runs, trainer, partner_of(task));
    else
        waited = advance_run(runs, trainer, crew, task - runs->count);
    runs->spent[task].seconds += clock_seconds() - start - waited;
}

static double seconds_of_thread(const Runs *runs, size_t run)
{
    return runs->spent[run].seconds + runs->spent[runs->count + run].seconds;
}

void runs_balance(Runs *runs, const Trainer *trainer)
{
    if (!has_loans(runs) || ++runs->rounds % ROUNDS_PER_BALANCE != 0)
        return;
    for (size_t run = 0; run < runs->count; run++) {
        size_t *lent = &runs->lent[run];
        double slowness = seconds_of_thread(runs, run) / seconds_of_thread(runs, partner_of(run));
        bool may_lend = runs->lent[partner_of(run)] == 0 &&
                        *lent + LINE_FLOATS <= last_of(trainer, run)->count / 2;
        if (slowness > CLEARLY_SLOWER && may_lend)
            *lent += LINE_FLOATS;
        else if (slowness < 1 && *lent > 0)
            *lent -= LINE_FLOATS;
    }
    for (size_t task = 0; task < runs->tasks; task++)
        runs->spent[task].seconds = 0;
}

/* Sharing the first layer among threads. A run is the consecutive slices of one task.
 *
 * Cores differ in speed, by design or because another program shares one. So runs come in pairs,
 * and the slower lends the start of its last slice to the other's thread. That thread does the loan
 * first, and the lender goes on from its sums, so the size of a loan changes no result. */
#ifndef CLEAVE_MODELS_NETWORK_RUNS_H
#define CLEAVE_MODELS_NETWORK_RUNS_H

#include "base/sizes.h"
#include "models/network/crew.h"
#include "models/network/trainer.h"

typedef struct Runs {
    size_t count;
    size_t tasks; /* the runs, after as many loans if there may be any */
    size_t rounds;
    size_t lent[MAX_INPUT_SLICES]; /* inputs, by each run */
    struct {
        _Alignas(CACHE_LINE) double seconds;
    } spent[2 * MAX_INPUT_SLICES]; /* by each task since the loans were last set */
} Runs;

/* Sets the trainer's `run_slices` too. */
void runs_open(Runs *runs, Trainer *trainer, size_t threads);

/* One task: learns from the trainer's block, and feeds the next. */
void runs_advance(Runs *runs, const Trainer *trainer, Crew *crew, size_t task);

/* Call it between rounds. */
void runs_balance(Runs *runs, const Trainer *trainer);

#endif

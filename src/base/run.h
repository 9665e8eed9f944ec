/* A run is one piece of long work, such as a fit or a matrix product. Through it the work reports
 * its progress and learns that it should stop.
 *
 * Work that nobody watches has the run NULL, which only Ctrl-C stops. When stopped, a solver leaves
 * a usable model and returns STATUS_OK, and its caller finds the reason in `stop`. Work whose
 * result is useless when half done returns run_status() instead. */
#ifndef CLEAVE_BASE_RUN_H
#define CLEAVE_BASE_RUN_H

#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum Stop {
    STOP_NONE,
    STOP_INTERRUPT,  /* Ctrl-C */
    STOP_TIME_LIMIT, /* the deadline passed */
    STOP_CALLBACK,   /* the listener asked for it, or failed */
    STOP_DIVERGED,   /* the solver's numbers ceased to be finite */
} Stop;

typedef struct Progress {
    const char *unit; /* what `step` counts: "epoch", "iteration", "pair" */
    size_t step;
    size_t total;        /* 0 if unknown */
    const char *measure; /* what `value` is: "loss", "gap", "mistakes" */
    double value;
    bool validated;
    double validation; /* the same measure on the validation rows */
} Progress;

/* {0} has no deadline and no listener. */
typedef struct Run {
    double deadline;                                           /* on clock_seconds(); 0 for none */
    bool (*listener)(void *context, const Progress *progress); /* false asks for a stop */
    void *context;
    _Atomic Stop stop;
} Run;

/* For any thread. Call it at least every 50 ms; once true it stays true. */
bool run_stopped(Run *run);

/* STATUS_INTERRUPTED if run_stopped(), else STATUS_OK. */
Status run_status(Run *run);

/* For any thread. The first reason given is kept. */
void run_stop(Run *run, Stop reason);

/* May run Lua, so never inside a parallel task. Returns run_stopped(). */
bool run_report(Run *run, const Progress *progress);

/* The reason as Lua spells it, or NULL for STOP_NONE. */
const char *stop_name(Stop reason);

#endif

/* What a training loop tells its caller, and how it learns that it should stop. */
#ifndef CLEAVE_BASE_MONITOR_H
#define CLEAVE_BASE_MONITOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum Stop { STOP_NONE, STOP_INTERRUPT, STOP_TIME_LIMIT, STOP_CALLBACK } Stop;

typedef struct Progress {
    const char *unit; /* what `step` counts: "epoch", "iteration", "pair" */
    size_t step;
    size_t total;        /* 0 if unknown */
    const char *measure; /* what `value` is: "loss", "gap", "mistakes" */
    double value;
    bool validated;
    double validation; /* the same measure on the validation rows */
} Progress;

/* {0} is a monitor that only Ctrl-C stops. */
typedef struct Monitor {
    double deadline; /* on clock_seconds(); 0 for none */
    bool (*listener)(void *context, const Progress *progress);
    void *context;
    _Atomic Stop stop;
} Monitor;

double clock_seconds(void);

/* For any thread. Call it at least every 50 ms; once true it stays true. */
bool monitor_stopped(Monitor *monitor);

/* May run Lua, so never inside a parallel region. Returns monitor_stopped(). */
bool monitor_report(Monitor *monitor, const Progress *progress);

#endif

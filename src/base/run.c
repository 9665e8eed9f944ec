#include "base/run.h"

#include "base/clock.h"
#include "base/interrupt.h"

void run_stop(Run *run, Stop reason)
{
    Stop none = STOP_NONE;
    atomic_compare_exchange_strong(&run->stop, &none, reason);
}

bool run_stopped(Run *run)
{
    if (!run)
        return interrupt_pending();
    if (run->stop != STOP_NONE)
        return true;
    if (interrupt_pending())
        run_stop(run, STOP_INTERRUPT);
    else if (run->deadline > 0 && clock_seconds() >= run->deadline)
        run_stop(run, STOP_TIME_LIMIT);
    return run->stop != STOP_NONE;
}

Status run_status(Run *run) { return run_stopped(run) ? STATUS_INTERRUPTED : STATUS_OK; }

bool run_report(Run *run, const Progress *progress)
{
    bool listening = run && run->listener && run->stop == STOP_NONE;
    if (listening && !run->listener(run->context, progress))
        run_stop(run, STOP_CALLBACK);
    return run_stopped(run);
}

const char *stop_name(Stop reason)
{
    switch (reason) {
    case STOP_INTERRUPT:
        return "interrupt";
    case STOP_TIME_LIMIT:
        return "time_limit";
    case STOP_CALLBACK:
        return "callback";
    case STOP_DIVERGED:
        return "diverged";
    case STOP_NONE:
        break;
    }
    return NULL;
}

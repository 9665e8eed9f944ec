#include "base/monitor.h"

#include "base/interrupt.h"

#include <time.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool monitor_stopped(Monitor *monitor)
{
    if (monitor->stop != STOP_NONE)
        return true;
    if (interrupt_pending())
        monitor->stop = STOP_INTERRUPT;
    else if (monitor->deadline > 0 && clock_seconds() >= monitor->deadline)
        monitor->stop = STOP_TIME_LIMIT;
    return monitor->stop != STOP_NONE;
}

bool monitor_report(Monitor *monitor, const Progress *progress)
{
    bool listening = monitor->listener && monitor->stop == STOP_NONE;
    if (listening && !monitor->listener(monitor->context, progress))
        monitor->stop = STOP_CALLBACK;
    return monitor_stopped(monitor);
}

/* Exit handlers that want the exit status, which only glibc can tell them. */
#ifndef CLEAVE_BIND_EXIT_H
#define CLEAVE_BIND_EXIT_H

#include <stdlib.h>

/* Defines `static void name(void)`, which has `handler(status, NULL)` run at exit. With another C
 * library, such as musl, the handler gets the `assumed` status. */
#ifdef __GLIBC__
#define DEFINE_EXIT_HOOK(name, handler, assumed)                                                   \
    static void name(void) { on_exit(handler, NULL); }
#else
#define DEFINE_EXIT_HOOK(name, handler, assumed)                                                   \
    static void name##_handler(void) { handler(assumed, NULL); }                                   \
    static void name(void) { atexit(name##_handler); }
#endif

#endif

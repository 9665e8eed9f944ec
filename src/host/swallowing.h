/* Notices a loop that swallows an interrupt, as in `while true do pcall(work) end`.
 *
 * A script may catch an interrupt and go on, say to save a half-trained model. But if control comes
 * round to the very call that caught it, the error was only skipped, and the user still waits. */
#ifndef CLEAVE_HOST_SWALLOWING_H
#define CLEAVE_HOST_SWALLOWING_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Swallowing {
    lua_CFunction catchers[3]; /* pcall, xpcall and coroutine.resume */
    int new_calls;             /* of catchers, begun after the interrupt and not yet over */
    enum { NOT_CAUGHT, CAUGHT, CAME_ROUND } stage;
    uint64_t place; /* a hash of the stack of the catcher's caller */
} Swallowing;

/* Call it at each interrupt. */
void swallowing_reset(Swallowing *swallowing);

/* Takes the hook events that follow. True when the call that caught the interrupt is repeated. */
bool swallowing_observe(Swallowing *swallowing, lua_State *L, lua_Debug *event);

#endif

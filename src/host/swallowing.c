#include "host/swallowing.h"

#include "base/sizes.h"

enum { FRAMES_COMPARED = 16 };

static uint64_t hash_stack(lua_State *L, int first_level)
{
    uint64_t hash = 0;
    lua_Debug frame;
    for (int i = 0; i < FRAMES_COMPARED && lua_getstack(L, first_level + i, &frame); i++) {
        lua_getinfo(L, "Sl", &frame);
        hash = (hash + (uintptr_t)frame.source) * 1000003 + (uint64_t)frame.currentline;
    }
    return hash;
}

static bool is_catcher(const Swallowing *swallowing, lua_State *L, lua_Debug *event)
{
    lua_getinfo(L, "f", event);
    lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    for (size_t i = 0; i < COUNT_OF(swallowing->catchers); i++)
        if (function == swallowing->catchers[i])
            return true;
    return false;
}

static bool returns_failure(lua_State *L, lua_Debug *event)
{
    lua_getinfo(L, "r", event);
    if (!lua_getlocal(L, event, event->ftransfer))
        return false;
    bool failed = !lua_toboolean(L, -1);
    lua_pop(L, 1);
    return failed;
}

/* Only a catcher that was running at the interrupt can have caught it. Its error is no guide,
 * since xpcall's handler may have replaced that. */
static void observe_return(Swallowing *swallowing, lua_State *L, lua_Debug *event)
{
    if (swallowing->new_calls > 0) {
        swallowing->new_calls--;
    } else if (returns_failure(L, event)) {
        swallowing->stage = CAUGHT;
        swallowing->place = hash_stack(L, 1);
    }
}

void swallowing_reset(Swallowing *swallowing)
{
    swallowing->new_calls = 0;
    swallowing->stage = NOT_CAUGHT;
}

bool swallowing_observe(Swallowing *swallowing, lua_State *L, lua_Debug *event)
{
    if (event->event == LUA_HOOKLINE) {
        if (swallowing->stage == CAUGHT && hash_stack(L, 0) == swallowing->place)
            swallowing->stage = CAME_ROUND;
        return false;
    }
    if (event->event == LUA_HOOKCOUNT || !is_catcher(swallowing, L, event))
        return false;
    if (event->event == LUA_HOOKRET) {
        observe_return(swallowing, L, event);
        return false;
    }
    swallowing->new_calls++;
    return swallowing->stage == CAME_ROUND && hash_stack(L, 1) == swallowing->place;
}

#include "host/ctrl_c.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "bind/errors.h"
#include "host/swallowing.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#if LUA_VERSION_RELEASE_NUM < 50403
#error "cleave needs Lua 5.4.3 or later: before it, closing a failed coroutine loses its error"
#endif

/* Launchers may deliver one Ctrl-C twice, so only a later one shows that the first went unheard. */
#define PATIENCE_SECONDS 1.0

enum {
    INSTRUCTIONS_PER_EVENT = 100,
    EVENTS_WATCHED = 200000, /* after an interrupt, for a loop that swallows it */
};

static _Atomic(lua_State *) running; /* NULL outside the user's code */
static atomic_int events_left;       /* no hook is wanted at 0 */
static _Atomic double requested_at;
static atomic_bool spare_session;
static atomic_bool newly_requested;
static Swallowing swallowing;

static void on_event(lua_State *L, lua_Debug *event);

static void set_hook(lua_State *L)
{
    int mask = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT;
    lua_sethook(L, on_event, mask, INSTRUCTIONS_PER_EVENT);
}

static void on_event(lua_State *L, lua_Debug *event)
{
    if (!running || events_left <= 0) {
        lua_sethook(L, NULL, 0, 0);
        if (running && events_left > 0) /* a signal came in between */
            set_hook(L);
        return;
    }
    events_left--;
    if (atomic_exchange(&newly_requested, false))
        swallowing_reset(&swallowing);
    if (swallowing_observe(&swallowing, L, event) || interrupt_pending()) {
        swallowing_reset(&swallowing);
        raise_interrupt(L);
    }
}

static void on_unheard_signal(void)
{
    static const char HINT[] = "\nThis call cannot be interrupted. Wait, or quit with Ctrl-\\.\n";
    if (spare_session) {
        (void)!write(STDERR_FILENO, HINT, sizeof HINT - 1);
    } else {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
}

static void on_signal(int number)
{
    (void)number;
    lua_State *L = running;
    if (!interrupt_pending())
        requested_at = clock_seconds();
    else if (L && clock_seconds() - requested_at > PATIENCE_SECONDS)
        on_unheard_signal();
    interrupt_request();
    newly_requested = true;
    events_left = EVENTS_WATCHED;
    if (L)
        set_hook(L);
}

/* Returns the coroutine that ran before. */
static lua_State *switch_to(lua_State *L)
{
    lua_State *previous = atomic_load_explicit(&running, memory_order_relaxed);
    atomic_store_explicit(&running, L, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (L && events_left > 0)
        set_hook(L);
    return previous;
}

int ctrl_c_pcall(lua_State *L, int arguments, int results, int handler)
{
    events_left = interrupt_pending() ? EVENTS_WATCHED : 0;
    lua_State *previous = switch_to(L);
    int status = lua_pcall(L, arguments, results, handler);
    switch_to(previous);
    interrupt_take();
    return status;
}

void ctrl_c_spare_session(void) { spare_session = true; }

/* A hook belongs to one coroutine, so resume, close and wrap are replaced by versions that keep
 * `running` true. They call the originals in their own frame, which leaves messages unchanged. */

static lua_CFunction original_resume, original_close;

/* The original must not raise, or `running` would outlive the coroutine. */
static int run_in_coroutine(lua_State *L, lua_CFunction original)
{
    if (!running)
        return original(L);
    lua_State *previous = switch_to(lua_tothread(L, 1));
    int results = original(L);
    switch_to(previous);
    return results;
}

static int coroutine_resume(lua_State *L)
{
    return lua_isthread(L, 1) ? run_in_coroutine(L, original_resume) : original_resume(L);
}

/* Only a coroutine that yielded or failed has variables to close, and closing it never raises. */
static int coroutine_close(lua_State *L)
{
    bool has_work = lua_isthread(L, 1) && lua_status(lua_tothread(L, 1)) != LUA_OK;
    return has_work ? run_in_coroutine(L, original_close) : original_close(L);
}

/* What the original wrap returns would raise, so this is built on resume and close. */
static int call_wrapped(lua_State *L)
{
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    int results = run_in_coroutine(L, original_resume);
    if (lua_toboolean(L, -results))
        return results - 1;
    int status = lua_status(lua_tothread(L, 1));
    if (status != LUA_OK && status != LUA_YIELD)
        run_in_coroutine(L, original_close); /* leaves the final error on top */
    if (status != LUA_ERRMEM && lua_type(L, -1) == LUA_TSTRING) {
        luaL_where(L, 1);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    return lua_error(L);
}

static int coroutine_wrap(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_State *coroutine = lua_newthread(L);
    lua_pushvalue(L, 1);
    lua_xmove(L, coroutine, 1);
    lua_pushcclosure(L, call_wrapped, 1);
    return 1;
}

/* Returns the function that was in that field of the table on top. */
static lua_CFunction replace(lua_State *L, const char *name, lua_CFunction replacement)
{
    lua_getfield(L, -1, name);
    lua_CFunction original = lua_tocfunction(L, -1);
    lua_pushcfunction(L, replacement);
    lua_setfield(L, -3, name);
    lua_pop(L, 1);
    return original;
}

void ctrl_c_install(lua_State *L)
{
    lua_getglobal(L, "coroutine");
    original_resume = replace(L, "resume", coroutine_resume);
    original_close = replace(L, "close", coroutine_close);
    replace(L, "wrap", coroutine_wrap);
    lua_getglobal(L, "pcall");
    lua_getglobal(L, "xpcall");
    swallowing = (Swallowing){
        .catchers = {lua_tocfunction(L, -2), lua_tocfunction(L, -1), coroutine_resume}};
    lua_pop(L, 3);

    /* Without SA_RESTART, so that a blocked read gives up. */
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
}

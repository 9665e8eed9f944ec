/* A host that runs one script in two Lua states at once, each on a thread of its own, and again in
 * the second state after closing the first. It fails if the script does, or if the handler of any
 * signal has changed. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

enum { STANDARD_SIGNALS = 32 };

typedef struct Guest {
    lua_State *L;
    const char *script;
    bool failed;
} Guest;

static Guest guest_open(const char *script)
{
    Guest guest = {.L = luaL_newstate(), .script = script};
    luaL_openlibs(guest.L);
    return guest;
}

static void *guest_run(void *argument)
{
    Guest *guest = argument;
    if (luaL_dofile(guest->L, guest->script)) {
        fprintf(stderr, "%s\n", lua_tostring(guest->L, -1));
        guest->failed = true;
    }
    return NULL;
}

static sighandler_t handler_of(int number)
{
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    return action.sa_handler;
}

static bool run_guests(const char *script)
{
    Guest first = guest_open(script), second = guest_open(script);
    pthread_t thread;
    if (pthread_create(&thread, NULL, guest_run, &first) != 0)
        return false;
    guest_run(&second);
    pthread_join(thread, NULL);
    lua_close(first.L);
    guest_run(&second);
    lua_close(second.L);
    return !first.failed && !second.failed;
}

int main(int argc, char **argv)
{
    sighandler_t before[STANDARD_SIGNALS];
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        before[number] = handler_of(number);
    bool passed = argc == 2 && run_guests(argv[1]);
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        if (handler_of(number) != before[number]) {
            fprintf(stderr, "the handler of signal %d changed\n", number);
            passed = false;
        }
    }
    puts("the host finished");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The cleave executable: runs what the command line asks for, in the order that lua5.4 does. */
#include "base/interrupt.h"
#include "base/version.h"
#include "host/arguments.h"
#include "host/ctrl_c.h"
#include "host/library.h"

#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_INTERRUPTED = 128 + SIGINT };

/* Each step below returns an exit status, and the first that fails ends the run. */
typedef struct Host {
    lua_State *L;
    Arguments arguments;
} Host;

/* An error object that can describe itself is shown without a traceback. */
static int add_traceback(lua_State *L)
{
    const char *message = lua_tostring(L, 1);
    if (!message && luaL_callmeta(L, 1, "__tostring") && lua_type(L, -1) == LUA_TSTRING)
        return 1;
    if (!message)
        message = lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
    luaL_traceback(L, L, message, 1);
    return 1;
}

static bool is_interrupt(const char *message)
{
    const char *found = strstr(message, "interrupted!");
    return found && found < strchrnul(message, '\n');
}

/* Prints and pops the error on top of the stack. */
static int report_error(const Host *host)
{
    const char *message = lua_tostring(host->L, -1);
    message = message ? message : "(error object is not a string)";
    fprintf(stderr, "%s: %s\n", host->arguments.program, message);
    int status = is_interrupt(message) || interrupt_pending() ? EXIT_INTERRUPTED : EXIT_FAILURE;
    lua_pop(host->L, 1);
    return status;
}

/* Calls the function that lies under its arguments on the stack. */
static int call(const Host *host, int arguments, int results)
{
    lua_State *L = host->L;
    int handler = lua_gettop(L) - arguments;
    lua_pushcfunction(L, add_traceback);
    lua_insert(L, handler);
    int outcome = ctrl_c_pcall(L, arguments, results, handler);
    lua_remove(L, handler);
    return outcome == LUA_OK ? EXIT_SUCCESS : report_error(host);
}

static int run_code(const Host *host, const char *code, const char *name)
{
    if (luaL_loadbuffer(host->L, code, strlen(code), name) != LUA_OK)
        return report_error(host);
    return call(host, 0, 0);
}

/* NULL is standard input. */
static int run_file(const Host *host, const char *path)
{
    return luaL_loadfile(host->L, path) == LUA_OK ? call(host, 0, 0) : report_error(host);
}

static int run_lua_init(const Host *host)
{
    const char *chunk_name = getenv("LUA_INIT_5_4") ? "=LUA_INIT_5_4" : "=LUA_INIT";
    const char *value = getenv(chunk_name + 1);
    if (!value || host->arguments.ignore_environment)
        return EXIT_SUCCESS;
    return *value == '@' ? run_file(host, value + 1) : run_code(host, value, chunk_name);
}

/* Takes "module" or "global=module". */
static int require_into_global(const Host *host, const char *request)
{
    lua_State *L = host->L;
    const char *equals = strchrnul(request, '=');
    const char *global = lua_pushlstring(L, request, (size_t)(equals - request));
    lua_getglobal(L, "require");
    lua_pushstring(L, *equals ? equals + 1 : request);
    int status = call(host, 1, 1);
    if (status == EXIT_SUCCESS)
        lua_setglobal(L, global);
    lua_pop(L, 1);
    return status;
}

static int run_options(const Host *host)
{
    int status = EXIT_SUCCESS;
    OptionReader reader = arguments_options(&host->arguments);
    for (Option option; status == EXIT_SUCCESS && option_read(&reader, &option);) {
        if (option.letter == 'e')
            status = run_code(host, option.value, "=(command line)");
        else if (option.letter == 'l')
            status = require_into_global(host, option.value);
        else if (option.letter == 'W')
            lua_warning(host->L, "@on", 0);
    }
    return status;
}

/* The script's `...` comes from the global `arg`, which earlier steps may have changed. */
static int run_script(const Host *host)
{
    lua_State *L = host->L;
    if (luaL_loadfile(L, host->arguments.script_path) != LUA_OK)
        return report_error(host);
    if (lua_getglobal(L, "arg") != LUA_TTABLE)
        luaL_error(L, "'arg' is not a table");
    int table = lua_gettop(L);
    int count = (int)luaL_len(L, table);
    count = count < 0 ? 0 : count;
    luaL_checkstack(L, count, "too many arguments to script");
    for (int i = 1; i <= count; i++)
        lua_rawgeti(L, table, i);
    lua_remove(L, table);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return call(host, count, 0);
}

static int run_prompt(const Host *host)
{
    ctrl_c_spare_session();
    library_push(host->L, "cleave.repl", "run");
    lua_pushboolean(host->L, !host->arguments.ignore_environment);
    lua_call(host->L, 1, 0);
    return EXIT_SUCCESS;
}

/* As at the prompt, Ctrl-C stops the code in hand and never the kernel. */
static int run_kernel(const Host *host)
{
    ctrl_c_spare_session();
    library_push(host->L, "cleave.jupyter", "run");
    lua_pushstring(host->L, host->arguments.connection_file);
    lua_call(host->L, 1, 0);
    return EXIT_SUCCESS;
}

static int install_kernel(const Host *host)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        luaL_error(host->L, "cannot find this program's own path, which Jupyter needs");
    library_push(host->L, "cleave.jupyter", "install");
    lua_pushstring(host->L, executable);
    lua_call(host->L, 1, 0);
    return EXIT_SUCCESS;
}

static void print_version(void)
{
    puts("cleave " CLEAVE_VERSION ", " LUA_COPYRIGHT);
    fflush(stdout);
}

/* With nothing else to do. As in lua5.4, an error in piped code does not fail the process. */
static int run_standard_input(const Host *host)
{
    if (!isatty(STDIN_FILENO))
        return run_file(host, NULL) == EXIT_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_SUCCESS;
    print_version();
    return run_prompt(host);
}

/* The script is arg[0], so what comes before it has negative indices. */
static void set_arg(const Host *host)
{
    const Arguments *arguments = &host->arguments;
    lua_newtable(host->L);
    for (int i = 0; i < arguments->count; i++) {
        lua_pushstring(host->L, arguments->words[i]);
        lua_rawseti(host->L, -2, i - arguments->script);
    }
    lua_setglobal(host->L, "arg");
}

static void prepare_state(const Host *host)
{
    if (host->arguments.ignore_environment) {
        lua_pushboolean(host->L, true);
        lua_setfield(host->L, LUA_REGISTRYINDEX, "LUA_NOENV"); /* the package library reads it */
    }
    luaL_openlibs(host->L);
    set_arg(host);
    library_open(host->L);
    ctrl_c_install(host->L);
}

static int run(const Host *host)
{
    const Arguments *arguments = &host->arguments;
    if (arguments->version || arguments->interactive)
        print_version();
    prepare_state(host);
    if (arguments->install_kernel)
        return install_kernel(host);
    int status = run_lua_init(host);
    if (status == EXIT_SUCCESS && arguments->connection_file)
        return run_kernel(host);
    if (status == EXIT_SUCCESS)
        status = run_options(host);
    if (status == EXIT_SUCCESS && arguments->script)
        status = run_script(host);
    if (status != EXIT_SUCCESS)
        return status;
    if (arguments->interactive)
        return run_prompt(host);
    bool had_work = arguments->script || arguments->has_statement || arguments->version;
    return had_work ? EXIT_SUCCESS : run_standard_input(host);
}

static int run_protected(lua_State *L)
{
    lua_pushinteger(L, run(lua_touserdata(L, 1)));
    return 1;
}

int main(int argc, char **argv)
{
    Host host;
    if (!arguments_parse(&host.arguments, argc, argv))
        return EXIT_FAILURE;
    if (host.arguments.help) {
        arguments_print_help(&host.arguments);
        return EXIT_SUCCESS;
    }
    host.L = luaL_newstate();
    if (!host.L) {
        fprintf(stderr, "%s: not enough memory to start\n", host.arguments.program);
        return EXIT_FAILURE;
    }
    lua_pushcfunction(host.L, run_protected);
    lua_pushlightuserdata(host.L, &host);
    bool finished = lua_pcall(host.L, 1, 1, 0) == LUA_OK;
    int status = finished ? (int)lua_tointeger(host.L, -1) : report_error(&host);
    signal(SIGINT, SIG_DFL); /* a finalizer runs with no hooks, so nothing else could stop it */
    lua_close(host.L);
    return status;
}

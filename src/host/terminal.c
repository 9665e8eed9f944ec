#include "host/terminal.h"

#include "base/interrupt.h"
#include "host/ctrl_c.h"

#include <errno.h>
#include <glob.h>
#include <lauxlib.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h> /* before Readline's headers, which need it */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

/* The stack of terminal_read(). */
enum { PROMPT = 1, COMPLETER, CANDIDATES };

/* Readline's callbacks take no context, so the read in progress is kept here. */
static struct {
    lua_State *L;
    bool over;
    char *line; /* NULL at the end of input */
    char word_break[2];
} reading;

/* Asks Lua for the word before the cursor and its candidates. Readline then takes the word to be
 * what follows the one break character that this returns. */
static char *find_word(void)
{
    lua_State *L = reading.L;
    lua_settop(L, COMPLETER);
    lua_pushvalue(L, COMPLETER);
    lua_pushlstring(L, rl_line_buffer, (size_t)rl_point);
    size_t length = lua_pcall(L, 1, 2, 0) == LUA_OK ? lua_rawlen(L, -1) : 0;
    reading.word_break[0] = '\0';
    if (length < (size_t)rl_point)
        reading.word_break[0] = rl_line_buffer[(size_t)rl_point - length - 1];
    return reading.word_break;
}

static char *next_candidate(const char *word, int index)
{
    (void)word;
    lua_State *L = reading.L;
    if (index == 0 && rl_point == 0) /* where Readline looks for no word */
        find_word();
    if (!lua_istable(L, CANDIDATES))
        return NULL;
    char *copy =
        lua_rawgeti(L, CANDIDATES, index + 1) == LUA_TSTRING ? strdup(lua_tostring(L, -1)) : NULL;
    lua_pop(L, 1);
    rl_completion_suppress_append = 1;
    return copy;
}

static void on_line(char *line)
{
    reading.line = line;
    reading.over = true;
    rl_callback_handler_remove();
}

static void abandon_line(void)
{
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_point = rl_end;
    rl_redisplay();
    fputs("^C", rl_outstream);
    rl_callback_handler_remove();
    rl_crlf();
}

/* Signals are let in only while waiting, so none can slip between the checks and the wait. Returns
 * false after Ctrl-C. */
static bool edit_line(void)
{
    sigset_t all, usual;
    sigfillset(&all);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (!reading.over) {
        pthread_sigmask(SIG_BLOCK, &all, &usual);
        bool signalled = interrupt_pending() || rl_pending_signal();
        bool ready = !signalled && (ppoll(&input, 1, NULL, &usual) > 0 || errno != EINTR);
        pthread_sigmask(SIG_SETMASK, &usual, NULL);
        bool suspended = rl_pending_signal() == SIGTSTP;
        rl_check_signals();
        if (suspended) /* and now resumed, with the shell's output on the screen */
            rl_forced_update_display();
        if (interrupt_take())
            return false;
        if (ready)
            rl_callback_read_char();
    }
    return true;
}

/* Gives the line; or nil at the end of input; or false after Ctrl-C. */
static int terminal_read(lua_State *L)
{
    const char *prompt = luaL_checkstring(L, PROMPT);
    luaL_checktype(L, COMPLETER, LUA_TFUNCTION);
    if (reading.L)
        return luaL_error(L, "a line is already being read");
    reading.L = L;
    reading.over = false;
    rl_callback_handler_install(prompt, on_line);
    bool finished = edit_line();
    reading.L = NULL;
    if (finished) {
        lua_pushstring(L, reading.line);
        free(reading.line);
    } else {
        abandon_line();
        lua_pushboolean(L, false);
    }
    return 1;
}

static int terminal_remember(lua_State *L)
{
    add_history(luaL_checkstring(L, 1));
    return 0;
}

/* xpcall() that Ctrl-C can stop. */
static int terminal_call(lua_State *L)
{
    lua_settop(L, 2);
    lua_insert(L, 1);
    lua_pushboolean(L, ctrl_c_pcall(L, 0, LUA_MULTRET, 1) == LUA_OK);
    lua_replace(L, 1);
    return lua_gettop(L);
}

static int terminal_glob(lua_State *L)
{
    const char *pattern = luaL_checkstring(L, 1);
    lua_newtable(L);
    glob_t found = {0};
    glob(pattern, GLOB_MARK, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        lua_pushstring(L, found.gl_pathv[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    globfree(&found);
    return 1;
}

/* Those that lead to a file. A failure shows when the file is written. */
static int terminal_make_private_folders(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        mkdir(lua_pushlstring(L, path, (size_t)(slash - path)), S_IRWXU);
        lua_pop(L, 1);
    }
    return 0;
}

static const luaL_Reg FUNCTIONS[] = {
    {"read", terminal_read},
    {"remember", terminal_remember},
    {"call", terminal_call},
    {"glob", terminal_glob},
    {"make_private_folders", terminal_make_private_folders},
    {NULL, NULL},
};

int terminal_open(lua_State *L)
{
    rl_readline_name = "cleave";
    rl_completion_word_break_hook = find_word;
    rl_completion_entry_function = next_candidate;
    rl_basic_quote_characters = "";    /* the candidates close their own quotes */
    rl_persistent_signal_handlers = 1; /* for resizing and Ctrl-Z between keys */
    rl_change_environment = 0;
    luaL_newlib(L, FUNCTIONS);
    return 1;
}

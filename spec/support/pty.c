/* A Lua module that runs a command on a pseudo-terminal, for spec/support/terminal.lua. */
#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int check_int(lua_State *L, int index) { return (int)luaL_checkinteger(L, index); }

static struct winsize check_size(lua_State *L, int index)
{
    return (struct winsize){.ws_col = (unsigned short)check_int(L, index),
                            .ws_row = (unsigned short)check_int(L, index + 1)};
}

/* (command, columns, rows) -> descriptor, process */
static int pty_spawn(lua_State *L)
{
    const char *command = luaL_checkstring(L, 1);
    struct winsize size = check_size(L, 2);
    int master = -1;
    pid_t child = forkpty(&master, NULL, NULL, &size);
    if (child < 0)
        return luaL_error(L, "forkpty: %s", strerror(errno));
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    lua_pushinteger(L, master);
    lua_pushinteger(L, child);
    return 2;
}

/* (descriptor, seconds) -> text, or nothing once the command has ended or the time is up */
static int pty_read(lua_State *L)
{
    struct pollfd master = {.fd = check_int(L, 1), .events = POLLIN};
    if (poll(&master, 1, check_int(L, 2) * 1000) <= 0)
        return 0;
    char buffer[4096];
    ssize_t count = read(master.fd, buffer, sizeof buffer);
    if (count <= 0)
        return 0;
    lua_pushlstring(L, buffer, (size_t)count);
    return 1;
}

static int pty_write(lua_State *L)
{
    size_t length = 0;
    const char *keys = luaL_checklstring(L, 2, &length);
    return luaL_fileresult(L, write(check_int(L, 1), keys, length) == (ssize_t)length, NULL);
}

static int pty_resize(lua_State *L)
{
    struct winsize size = check_size(L, 2);
    return luaL_fileresult(L, ioctl(check_int(L, 1), TIOCSWINSZ, &size) == 0, NULL);
}

/* (descriptor, process) -> exit status. Kills the command's group if it still runs. */
static int pty_finish(lua_State *L)
{
    pid_t child = check_int(L, 2);
    int status = 0;
    kill(-child, SIGKILL);
    waitpid(child, &status, 0);
    close(check_int(L, 1));
    lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"spawn", pty_spawn},   {"read", pty_read},     {"write", pty_write},
    {"resize", pty_resize}, {"finish", pty_finish}, {NULL, NULL},
};

__attribute__((visibility("default"))) int luaopen_pty(lua_State *L);

int luaopen_pty(lua_State *L)
{
    luaL_newlib(L, FUNCTIONS);
    return 1;
}

/* Forked workers, which inherit the caller's closures and data and talk to it over a socket. */
#include "base/interrupt.h"
#include "bind/errors.h"
#include "bind/exit.h"
#include "bind/fields.h"
#include "bind/module.h"
#include "bind/object.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* One end of the socket between a parent and its worker. */
typedef struct Channel {
    int socket;
    pid_t worker; /* 0 once it has ended, and at the worker's own end */
    pid_t parent; /* later workers inherit this object, and must leave it alone */
} Channel;

/* Ends the worker and all that it started. Gives its wait status. */
static int end_worker(Channel *channel)
{
    int status = 0;
    if (channel->worker == 0 || channel->parent != getpid())
        return status;
    kill(-channel->worker, SIGKILL);
    while (waitpid(channel->worker, &status, 0) < 0 && errno == EINTR)
        continue;
    channel->worker = 0;
    return status;
}

static void channel_release(void *self)
{
    Channel *channel = self;
    end_worker(channel);
    if (channel->parent != 0)
        close(channel->socket);
}

static const ObjectType CHANNEL = {"cleave.Channel", sizeof(Channel), channel_release};

static void kill_own_group(int signal_number)
{
    (void)signal_number;
    kill(0, SIGKILL);
}

/* The parent's exit handlers, and the positions of the files that it reads, are not the worker's.
 */
static void leave_quietly(int status, void *unused)
{
    (void)unused;
    fflush(NULL);
    _exit(status);
}

DEFINE_EXIT_HOOK(leave_quietly_at_exit, leave_quietly, EXIT_FAILURE)

/* A worker leads a process group, so that the commands which a trial starts end with it. */
static void become_worker(pid_t parent)
{
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGHUP, kill_own_group);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    leave_quietly_at_exit();
}

static int native_spawn(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    Channel *channel = object_new(L, &CHANNEL);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        raise_error(L, "cannot start a worker: %s; lower `jobs`", strerror(errno));
    *channel = (Channel){.socket = ends[0], .parent = getpid()};

    fflush(NULL);
    pid_t worker = fork();
    if (worker == 0) {
        become_worker(channel->parent);
        close(ends[0]);
        channel->socket = ends[1];
        leave_quietly(lua_pcall(L, 1, 0, 0) == LUA_OK ? EXIT_SUCCESS : EXIT_FAILURE, NULL);
    }
    int fork_error = errno;
    close(ends[1]);
    if (worker < 0)
        raise_error(L, "cannot start a worker: %s; lower `jobs`", strerror(fork_error));
    setpgid(worker, worker); /* as the worker does, since either may run first */
    channel->worker = worker;
    return 1;
}

static bool send_all(int socket, const char *bytes, size_t count)
{
    while (count > 0) {
        ssize_t sent = send(socket, bytes, count, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        bytes += sent;
        count -= (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, char *bytes, size_t count)
{
    while (count > 0) {
        ssize_t received = recv(socket, bytes, count, 0);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        bytes += received;
        count -= (size_t)received;
    }
    return true;
}

/* A message is its length, then its bytes, in one write so that the reader wakes once. If the
 * other end is gone, the next `receive` says so. */
static int method_send(lua_State *L)
{
    const Channel *channel = object_check(L, 1, &CHANNEL);
    size_t length;
    const char *text = luaL_checklstring(L, 2, &length);
    char *message = push_scratch(L, sizeof length + length, 1);
    memcpy(message, &length, sizeof length);
    memcpy(message + sizeof length, text, length);
    fflush(NULL); /* a worker may be killed as soon as it has answered */
    send_all(channel->socket, message, sizeof length + length);
    return 0;
}

static int method_receive(lua_State *L)
{
    const Channel *channel = object_check(L, 1, &CHANNEL);
    size_t length;
    if (!receive_all(channel->socket, (char *)&length, sizeof length))
        return 0;
    char *text = push_scratch(L, length, 1);
    if (!receive_all(channel->socket, text, length))
        return 0;
    lua_pushlstring(L, text, length);
    return 1;
}

static int method_stop(lua_State *L)
{
    int status = end_worker(object_check(L, 1, &CHANNEL));
    if (WIFSIGNALED(status))
        lua_pushfstring(L, "signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        lua_pushfstring(L, "exit status %d", WEXITSTATUS(status));
    return 1;
}

/* Waits a second at most, and less after a signal, so that the host's own Ctrl-C hook can run. */
static int native_wait(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    int milliseconds = (int)ceil(1000 * fmin(fmax(luaL_checknumber(L, 2), 0), 1));
    size_t count = lua_rawlen(L, 1);
    struct pollfd *watched = push_scratch(L, count, sizeof *watched);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        const Channel *channel = object_check(L, -1, &CHANNEL);
        watched[i] = (struct pollfd){.fd = channel->socket, .events = POLLIN};
        lua_pop(L, 1);
    }
    poll(watched, count, milliseconds);
    if (interrupt_pending())
        raise_interrupt(L);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushboolean(L, watched[i].revents != 0);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int native_discard_output(lua_State *L)
{
    if (!freopen("/dev/null", "w", stdout))
        raise_error(L, "cannot open /dev/null: %s", strerror(errno));
    return 0;
}

static const luaL_Reg METHODS[] = {
    {"send", method_send},
    {"receive", method_receive},
    {"stop", method_stop},
    {NULL, NULL},
};

static const luaL_Reg FUNCTIONS[] = {
    {"spawn", native_spawn},
    {"wait", native_wait},
    {"discard_output", native_discard_output},
    {NULL, NULL},
};

void open_process(lua_State *L)
{
    object_define(L, &CHANNEL, METHODS, NULL);
    lua_pop(L, 1);
    luaL_setfuncs(L, FUNCTIONS, 0);
}

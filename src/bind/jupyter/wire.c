/* The optional module cleave.wire: what a Jupyter kernel needs from ZeroMQ, Nettle and the system.
 * It lives as long as the kernel's process, so its sockets and pipes are never closed. */
#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <zmq.h>

#define SOCKET "cleave.Socket"

enum { MAX_WATCHED = 8, READ_BYTES = 1 << 16, LINGER_MILLISECONDS = 1000 };

static void *context;
static pid_t evaluator;

static void check(lua_State *L, int result, const char *action)
{
    if (result < 0)
        luaL_error(L, "cannot %s: %s", action, zmq_strerror(errno));
}

/* Sockets */

static int wire_bind(lua_State *L)
{
    static const char *const KINDS[] = {"router", "pub", NULL};
    int type = luaL_checkoption(L, 1, NULL, KINDS) == 0 ? ZMQ_ROUTER : ZMQ_PUB;
    const char *address = luaL_checkstring(L, 2);
    context = context ? context : zmq_ctx_new();
    void *socket = zmq_socket(context, type);
    check(L, socket ? 0 : -1, "open a socket");
    zmq_setsockopt(socket, ZMQ_SNDHWM, &(int){0}, sizeof(int)); /* never drop output */
    zmq_setsockopt(socket, ZMQ_LINGER, &(int){LINGER_MILLISECONDS}, sizeof(int));
    check(L, zmq_bind(socket, address), lua_pushfstring(L, "listen on %s", address));
    *(void **)lua_newuserdatauv(L, sizeof socket, 0) = socket;
    luaL_setmetatable(L, SOCKET);
    return 1;
}

static void *check_socket(lua_State *L, int index)
{
    return *(void **)luaL_checkudata(L, index, SOCKET);
}

static int wire_send(lua_State *L)
{
    void *socket = check_socket(L, 1);
    lua_Integer count = luaL_len(L, 2);
    for (lua_Integer i = 1; i <= count; i++) {
        size_t length;
        lua_geti(L, 2, i);
        const char *frame = luaL_checklstring(L, -1, &length);
        check(L, TEMP_FAILURE_RETRY(zmq_send(socket, frame, length, i < count ? ZMQ_SNDMORE : 0)),
              "send a message");
        lua_pop(L, 1);
    }
    return 0;
}

static int wire_receive(lua_State *L)
{
    void *socket = check_socket(L, 1);
    lua_newtable(L);
    for (int i = 1, more = 1; more; i++) {
        zmq_msg_t frame;
        zmq_msg_init(&frame);
        check(L, TEMP_FAILURE_RETRY(zmq_msg_recv(&frame, socket, 0)), "receive a message");
        lua_pushlstring(L, zmq_msg_data(&frame), zmq_msg_size(&frame));
        more = zmq_msg_more(&frame);
        zmq_msg_close(&frame);
        lua_rawseti(L, -2, i);
    }
    return 1;
}

/* Takes a list of sockets and descriptors, and gives the set of those that can be read. */
static int wire_poll(lua_State *L)
{
    zmq_pollitem_t items[MAX_WATCHED];
    int count = (int)luaL_len(L, 1);
    long milliseconds = (long)luaL_optinteger(L, 2, -1);
    luaL_argcheck(L, count <= MAX_WATCHED, 1, "too many");
    for (int i = 0; i < count; i++) {
        bool is_descriptor = lua_geti(L, 1, i + 1) == LUA_TNUMBER;
        items[i] = (zmq_pollitem_t){.socket = is_descriptor ? NULL : check_socket(L, -1),
                                    .fd = (int)lua_tointeger(L, -1),
                                    .events = ZMQ_POLLIN};
        lua_pop(L, 1);
    }
    check(L, TEMP_FAILURE_RETRY(zmq_poll(items, count, milliseconds)), "wait for a message");
    lua_newtable(L);
    for (int i = 0; i < count; i++) {
        lua_geti(L, 1, i + 1);
        lua_pushboolean(L, items[i].revents != 0);
        lua_settable(L, -3);
    }
    return 1;
}

/* Closes the listed sockets, and waits until what they have sent has left. */
static int wire_finish(lua_State *L)
{
    for (lua_Integer i = 1; lua_geti(L, 1, i) != LUA_TNIL; i++, lua_pop(L, 1))
        zmq_close(check_socket(L, -1));
    zmq_ctx_term(context);
    return 0;
}

/* Signatures and pictures */

static int wire_sign(lua_State *L)
{
    size_t key_length;
    size_t length;
    const char *key = luaL_checklstring(L, 1, &key_length);
    const char *text = luaL_checklstring(L, 2, &length);
    struct hmac_sha256_ctx hmac;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char hex[BASE16_ENCODE_LENGTH(sizeof digest)];
    hmac_sha256_set_key(&hmac, key_length, (const uint8_t *)key);
    hmac_sha256_update(&hmac, length, (const uint8_t *)text);
    hmac_sha256_digest(&hmac, sizeof digest, digest);
    base16_encode_update(hex, sizeof digest, digest);
    lua_pushlstring(L, hex, sizeof hex);
    return 1;
}

/* In a time that does not tell where two signatures differ. */
static int wire_same(lua_State *L)
{
    size_t lengths[2];
    const char *a = luaL_checklstring(L, 1, &lengths[0]);
    const char *b = luaL_checklstring(L, 2, &lengths[1]);
    lua_pushboolean(L, lengths[0] == lengths[1] && memeql_sec(a, b, lengths[0]));
    return 1;
}

static int wire_base64(lua_State *L)
{
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    luaL_Buffer buffer;
    char *text = luaL_buffinitsize(L, &buffer, BASE64_ENCODE_RAW_LENGTH(length));
    base64_encode_raw(text, length, (const uint8_t *)bytes);
    luaL_pushresultsize(&buffer, BASE64_ENCODE_RAW_LENGTH(length));
    return 1;
}

/* The evaluator's process */

static int wire_interrupt(lua_State *L)
{
    (void)L;
    kill(evaluator, SIGINT);
    return 0;
}

enum { REQUESTS, ANSWERS, OUTPUT, ERRORS, PIPE_COUNT };

static void set_descriptor(lua_State *L, const char *name, int descriptor)
{
    lua_pushinteger(L, descriptor);
    lua_setfield(L, -2, name);
}

static void become_evaluator(lua_State *L, int pipes[PIPE_COUNT][2], pid_t server)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server || !freopen("/dev/null", "r", stdin))
        _exit(1);
    dup2(pipes[OUTPUT][1], STDOUT_FILENO);
    dup2(pipes[ERRORS][1], STDERR_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
    set_descriptor(L, "input", pipes[REQUESTS][0]);
    set_descriptor(L, "output", pipes[ANSWERS][1]);
}

/* Forks. Each side gets the descriptors `input` and `output`, which lead to the other. The server
 * also gets the evaluator's `stdout` and `stderr`, and from then on ignores Ctrl-C. */
static int wire_fork(lua_State *L)
{
    int pipes[PIPE_COUNT][2];
    for (int k = 0; k < PIPE_COUNT; k++)
        check(L, pipe2(pipes[k], O_CLOEXEC), "make a pipe");
    pid_t server = getpid();
    fflush(NULL);
    evaluator = fork();
    check(L, evaluator, "start the evaluator");
    for (int k = 0; k < PIPE_COUNT; k++)
        close(pipes[k][(k == REQUESTS) == (evaluator == 0)]); /* the other side's end */
    lua_newtable(L);
    if (evaluator == 0) {
        become_evaluator(L, pipes, server);
        return 1;
    }
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    set_descriptor(L, "input", pipes[ANSWERS][0]);
    set_descriptor(L, "output", pipes[REQUESTS][1]);
    set_descriptor(L, "stdout", pipes[OUTPUT][0]);
    set_descriptor(L, "stderr", pipes[ERRORS][0]);
    return 1;
}

/* What a descriptor has, waiting for the first byte. Gives nothing at its end. */
static int wire_read(lua_State *L)
{
    int descriptor = (int)luaL_checkinteger(L, 1);
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, READ_BYTES);
    ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, bytes, READ_BYTES));
    if (count <= 0)
        return 0;
    luaL_pushresultsize(&buffer, (size_t)count);
    return 1;
}

/* If a second descriptor is given, waits for one byte from it afterwards. If the other side has
 * gone, the next read says so. */
static int wire_write(lua_State *L)
{
    int descriptor = (int)luaL_checkinteger(L, 1);
    size_t length;
    const char *bytes = luaL_checklstring(L, 2, &length);
    for (size_t done = 0; done < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes + done, length - done));
        if (count < 0)
            break;
        done += (size_t)count;
    }
    if (lua_isinteger(L, 3))
        TEMP_FAILURE_RETRY(read((int)lua_tointeger(L, 3), &(char){0}, 1));
    return 0;
}

static int wire_pid(lua_State *L)
{
    lua_pushinteger(L, getpid());
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"bind", wire_bind},       {"send", wire_send},
    {"receive", wire_receive}, {"poll", wire_poll},
    {"finish", wire_finish},   {"sign", wire_sign},
    {"same", wire_same},       {"base64", wire_base64},
    {"fork", wire_fork},       {"interrupt", wire_interrupt},
    {"read", wire_read},       {"write", wire_write},
    {"pid", wire_pid},         {NULL, NULL},
};

__attribute__((visibility("default"))) int luaopen_cleave_wire(lua_State *L);

int luaopen_cleave_wire(lua_State *L)
{
    luaL_newmetatable(L, SOCKET);
    luaL_newlib(L, FUNCTIONS);
    return 1;
}

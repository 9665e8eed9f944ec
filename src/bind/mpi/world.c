/* The optional module cleave.mpi: strings between ranks. No call blocks, so a rank can also tend
 * its workers. MPI belongs to the process rather than to a Lua state, and so does this state. */
#include "bind/exit.h"

#include <lauxlib.h>
#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { TAG = 0 };

/* A message that MPI may still be reading. */
typedef struct Outgoing {
    struct Outgoing *next;
    MPI_Request request;
    char bytes[];
} Outgoing;

/* A file that the script saved on this rank, where saving is left to rank 0. */
typedef struct Skipped {
    struct Skipped *next;
    char path[];
} Skipped;

static Outgoing *outgoing;
static Skipped *skipped;
static time_t joined_at;

static void free_delivered(void)
{
    for (Outgoing **link = &outgoing; *link;) {
        Outgoing *message = *link;
        int delivered;
        MPI_Test(&message->request, &delivered, MPI_STATUS_IGNORE);
        if (delivered) {
            *link = message->next;
            free(message);
        } else {
            link = &message->next;
        }
    }
}

static int world_send(lua_State *L)
{
    int rank = (int)luaL_checkinteger(L, 1);
    size_t length;
    const char *text = luaL_checklstring(L, 2, &length);
    Outgoing *message = length <= INT_MAX ? malloc(sizeof *message + length) : NULL;
    if (!message)
        return luaL_error(L, "not enough memory for a message to rank %d", rank);
    memcpy(message->bytes, text, length);
    message->next = outgoing;
    outgoing = message;
    /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): free_delivered() completes the request */
    MPI_Isend(message->bytes, (int)length, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &message->request);
    return 0;
    /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
}

static int world_receive(lua_State *L)
{
    int source = (int)luaL_optinteger(L, 1, MPI_ANY_SOURCE);
    free_delivered();
    int arrived, length;
    MPI_Status status;
    MPI_Iprobe(source, TAG, MPI_COMM_WORLD, &arrived, &status);
    if (!arrived)
        return 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, (size_t)length);
    MPI_Recv(bytes, length, MPI_BYTE, status.MPI_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    luaL_pushresultsize(&buffer, (size_t)length);
    lua_pushinteger(L, status.MPI_SOURCE);
    return 2;
}

static int world_skip_file(lua_State *L)
{
    size_t length;
    const char *path = luaL_checklstring(L, 1, &length);
    Skipped *file = malloc(sizeof *file + length + 1);
    if (!file)
        return luaL_error(L, "not enough memory");
    memcpy(file->path, path, length + 1);
    file->next = skipped;
    skipped = file;
    return 0;
}

/* Names the skipped files that rank 0 did not write either, once its script is over. */
static void report_unwritten(int rank)
{
    struct stat status;
    for (const Skipped *file = skipped; file; file = file->next)
        if (stat(file->path, &status) != 0 || status.st_mtime < joined_at)
            fprintf(stderr,
                    "cleave: rank %d did not write %s; under MPI, rank 0 alone saves files\n", rank,
                    file->path);
}

/* An empty message tells those who might wait for this rank that its script is over. A rank that
 * fails skips MPI_Finalize, which makes the launcher end the others. */
static void leave(int status, void *unused)
{
    (void)unused;
    if (status != EXIT_SUCCESS)
        return;
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int other = 0; other < size; other++)
        if ((rank == 0) != (other == 0))
            MPI_Send(NULL, 0, MPI_BYTE, other, TAG, MPI_COMM_WORLD);
    MPI_Finalize(); /* waits for every rank */
    report_unwritten(rank);
}

DEFINE_EXIT_HOOK(leave_at_exit, leave, EXIT_SUCCESS)

/* Sets the fields `neighbours` and `cpus`. Each CPU is divided among the ranks that may run on it.
 */
static void describe_machine(lua_State *L)
{
    cpu_set_t allowed;
    int users[CPU_SETSIZE], neighbours;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        users[cpu] = CPU_ISSET(cpu, &allowed) != 0;
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);

    double cpus = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        cpus += CPU_ISSET(cpu, &allowed) ? 1.0 / users[cpu] : 0;
    lua_pushinteger(L, neighbours);
    lua_setfield(L, -2, "neighbours");
    lua_pushinteger(L, (lua_Integer)(cpus + 1e-6)); /* three thirds are a whole CPU */
    lua_setfield(L, -2, "cpus");
}

static const luaL_Reg WORLD[] = {
    {"send", world_send},
    {"receive", world_receive},
    {"skip_file", world_skip_file},
    {NULL, NULL},
};

/* Gives nothing if MPI is another's already: the host program's, or another Lua state's. */
static int mpi_join(lua_State *L)
{
    int taken, threading, size;
    MPI_Initialized(&taken);
    if (taken)
        return 0;
    joined_at = time(NULL);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    leave_at_exit();
    setenv("CLEAVE_RANK_TAKEN", "1", 1); /* a cleave that this one starts is not a rank as well */
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    luaL_newlib(L, WORLD);
    lua_pushinteger(L, size);
    lua_setfield(L, -2, "size");
    describe_machine(L);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {{"join", mpi_join}, {NULL, NULL}};

__attribute__((visibility("default"))) int luaopen_cleave_mpi(lua_State *L);

int luaopen_cleave_mpi(lua_State *L)
{
    luaL_newlib(L, FUNCTIONS);
    return 1;
}

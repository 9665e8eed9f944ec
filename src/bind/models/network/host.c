#include "bind/models/network/host.h"

#include "bind/errors.h"
#include "bind/matrix_object.h"
#include "bind/models/network/object.h"

#include <string.h>

static void push_tensor(lua_State *L, Tensor tensor, bool doubles)
{
    Matrix *matrix = push_empty_matrix(L);
    finish_matrix(L, matrix, matrix_init_dense(matrix, tensor.rows, tensor.cols));
    for (size_t i = 0; i < tensor.rows; i++) {
        double *row = matrix->values + i * tensor.cols;
        if (doubles)
            memcpy(row, (double *)tensor.data + i * tensor.stride, tensor.cols * sizeof *row);
        else
            layers_float()->to_doubles((float *)tensor.data + i * tensor.stride, tensor.cols, row);
    }
}

static void read_tensor(lua_State *L, int index, Tensor tensor, bool doubles)
{
    const double *values = check_dense(L, index, tensor.rows, tensor.cols);
    const LayerTable *table = doubles ? layers_double() : layers_float();
    for (size_t i = 0; i < tensor.rows; i++)
        table->from_doubles(values + i * tensor.cols, tensor.cols,
                            (char *)tensor.data + i * tensor.stride * table->real_bytes);
}

/* Calls host[step](layer, how many results are wanted, the given tensors as matrices...). */
static int call_lua(lua_State *L)
{
    static const char *const STEPS[] = {[FOREIGN_FORWARD] = "forward",
                                        [FOREIGN_BACKWARD] = "backward",
                                        [FOREIGN_SLOPE] = "slope",
                                        [FOREIGN_LOSS] = "loss"};
    const ForeignCall *call = lua_touserdata(L, 1);
    int results = (int)(call->count - call->given), first = lua_gettop(L) + 1;
    luaL_checkstack(L, (int)call->count + LUA_MINSTACK, NULL);
    lua_getfield(L, 2, STEPS[call->step]);
    lua_pushinteger(L, (lua_Integer)call->layer);
    lua_pushinteger(L, results);
    for (size_t t = 0; t < call->given; t++)
        push_tensor(L, call->tensors[t], call->doubles);
    lua_call(L, (int)call->given + 2, results);
    for (size_t t = call->given; t < call->count; t++)
        if (call->tensors[t].data)
            read_tensor(L, first + (int)(t - call->given), call->tensors[t], call->doubles);
    lua_pushboolean(L, true);
    return 1;
}

static bool call_protected(void *context, const ForeignCall *call)
{
    LuaHost *host = context;
    unsigned long mode = denormals_flush();
    denormals_restore(host->float_mode);
    bool succeeded = run_link_call(&host->link, call_lua, (void *)call);
    denormals_restore(mode);
    return succeeded;
}

Host host_open(lua_State *L, int index, LuaHost *host)
{
    run_link_open(L, index, &host->link);
    host->float_mode = denormals_flush();
    denormals_restore(host->float_mode);
    return (Host){call_protected, host};
}

void host_check(LuaHost *host, Status status)
{
    if (status != STATUS_OK)
        run_link_close(&host->link, status, NULL);
}

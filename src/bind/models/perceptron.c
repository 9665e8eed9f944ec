/* The userdata cleave.Perceptron. lua/cleave/models/perceptron holds its public methods. */
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/planes.h"
#include "bind/models/training.h"
#include "bind/module.h"
#include "models/linear/planes.h"
#include "models/perceptron/train.h"

#include <string.h>

/* Counts that a double still holds exactly, even when those of many planes are added. */
#define MAX_COUNT 0x1p48

static void release(void *self) { perceptron_release(self); }

static const ObjectType PERCEPTRON = {"cleave.Perceptron", sizeof(Perceptron), release};

static Perceptron *check_started(lua_State *L)
{
    Perceptron *self = object_check(L, 1, &PERCEPTRON);
    if (!self->current.values)
        raise_error(L, "this perceptron has no weights yet");
    return self;
}

static int native_new(lua_State *L)
{
    object_new_with_fields(L, &PERCEPTRON, 1);
    return 1;
}

static int native_start(lua_State *L)
{
    static const char *const VARIANTS[] = {"plain", "average", "pocket", NULL};
    Perceptron *self = object_check(L, 1, &PERCEPTRON);
    int variant = luaL_checkoption(L, 2, NULL, VARIANTS);
    const Matrix *planes = check_planes(L, 3);
    check_status(L, perceptron_start(self, (PerceptronVariant)variant, planes), NULL);
    object_report_bytes(L, matrix_bytes(planes) + matrix_bytes(&self->kept));
    return 0;
}

static int native_planes(lua_State *L)
{
    push_matrix_copy(L, perceptron_planes(check_started(L)));
    return 1;
}

static int native_current(lua_State *L)
{
    const Matrix *current = &check_started(L)->current;
    lua_Integer k = luaL_checkinteger(L, 2);
    luaL_argcheck(L, k >= 1 && (size_t)k <= current->rows, 2, "no such plane");
    const double *plane = plane_at(current, (size_t)k - 1);
    double bias = plane[current->cols - 1];
    push_numbers(L, plane, current->cols - 1);
    lua_pushnumber(L, bias);
    return 2;
}

static int native_values(lua_State *L)
{
    lua_settop(L, 2);
    push_plane_values(L, perceptron_planes(check_started(L)), 2);
    return 1;
}

static void set_copy(lua_State *L, const char *name, const Matrix *matrix)
{
    if (!matrix->values)
        return;
    push_matrix_copy(L, matrix);
    lua_setfield(L, -2, name);
}

static int native_progress(lua_State *L)
{
    const Perceptron *self = check_started(L);
    lua_newtable(L);
    if (self->variant != PERCEPTRON_PLAIN)
        set_copy(L, "current", &self->current);
    set_copy(L, "lag", &self->lag);
    set_copy(L, "tallies", &self->tallies);
    set_integer(L, "epochs", (lua_Integer)self->epochs);
    set_integer(L, "position", (lua_Integer)self->position);
    set_integer(L, "visits", (lua_Integer)self->visits);
    if (self->loss > 0)
        set_number(L, "loss", self->loss);
    return 1;
}

static void read_matrix(lua_State *L, const char *name, Matrix *into)
{
    if (!into->values)
        return;
    lua_getfield(L, 2, name);
    const Matrix *saved = check_planes(L, -1);
    if (saved->rows != into->rows || saved->cols != into->cols)
        raise_error(L, "the perceptron's '%s' has the wrong shape", name);
    memcpy(into->values, saved->values, matrix_bytes(saved));
    lua_pop(L, 1);
}

static size_t checked_count(lua_State *L, double count)
{
    if (!(count >= 0 && count <= MAX_COUNT))
        raise_error(L, "the perceptron cannot have a count of %f", count);
    return (size_t)count;
}

static int native_set_progress(lua_State *L)
{
    Perceptron *self = check_started(L);
    luaL_checktype(L, 2, LUA_TTABLE);
    if (self->variant != PERCEPTRON_PLAIN)
        read_matrix(L, "current", &self->current);
    read_matrix(L, "lag", &self->lag);
    read_matrix(L, "tallies", &self->tallies);
    for (size_t k = 0; k < matrix_entries(&self->tallies); k++)
        checked_count(L, self->tallies.values[k]);
    self->epochs = checked_count(L, field_number(L, 2, "epochs"));
    self->position = checked_count(L, field_number(L, 2, "position"));
    self->visits = checked_count(L, field_number(L, 2, "visits"));
    self->loss = field_number_or(L, 2, "loss", 0);
    return 0;
}

static int call_on_update(lua_State *L)
{
    const PerceptronUpdate *update = lua_touserdata(L, 1);
    lua_getfield(L, 2, "on_update");
    lua_pushinteger(L, (lua_Integer)update->number);
    lua_pushinteger(L, (lua_Integer)update->epoch);
    lua_pushinteger(L, (lua_Integer)update->row + 1);
    lua_pushinteger(L, (lua_Integer)update->plane + 1);
    lua_call(L, 4, 1);
    return 1;
}

static bool on_update(void *link, const PerceptronUpdate *update)
{
    return run_link_call(link, call_on_update, (void *)update);
}

static int native_train(lua_State *L)
{
    static const char *const ORDERS[] = {"cyclic", "random", NULL};
    static const char *const FORMS[] = {"primal", "dual", NULL};
    Perceptron *self = check_started(L);
    Examples examples = check_examples(L, 2);
    luaL_checktype(L, 3, LUA_TTABLE);
    luaL_checktype(L, 4, LUA_TTABLE);
    luaL_argcheck(L, examples.classes >= 2, 2, "a perceptron needs classes");
    RunLink link;
    PerceptronSettings settings = {
        .rate = field_number(L, 3, "rate"),
        .epochs = field_count(L, 3, "epochs"),
        .shuffle = field_choice(L, 3, "order", ORDERS),
        .dual = field_choice(L, 3, "form", FORMS),
        .seed = (uint64_t)field_integer(L, 3, "seed"),
        .on_update = field_flag(L, 4, "on_update") ? on_update : NULL,
        .context = &link,
    };
    if (field_flag(L, 3, "new_rows"))
        self->position = 0;
    PerceptronOutcome outcome;
    Error error;
    run_link_open(L, 4, &link);
    Status status = perceptron_train(self, &examples, &settings, &link.run, &outcome, &error);
    run_link_close(&link, status, &error);
    lua_newtable(L);
    set_flag(L, "converged", outcome.converged);
    set_integer(L, "iterations", (lua_Integer)self->epochs);
    set_integer(L, "mistakes", (lua_Integer)outcome.mistakes);
    set_number(L, "objective", outcome.loss);
    set_integer(L, "updates", (lua_Integer)outcome.updates);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"new", native_new},
    {"start", native_start},
    {"train", native_train},
    {"planes", native_planes},
    {"current", native_current},
    {"values", native_values},
    {"progress", native_progress},
    {"set_progress", native_set_progress},
    {NULL, NULL},
};

void open_perceptron(lua_State *L)
{
    object_define(L, &PERCEPTRON, NULL, NULL);
    lua_pop(L, 1);
    luaL_newlib(L, FUNCTIONS);
    lua_setfield(L, -2, "perceptron");
}

#include "bind/module.h"

#include "base/sizes.h"
#include "bind/errors.h"
#include "bind/object.h"
#include "simd/isa.h"

static void (*const OPENERS[])(lua_State *L) = {
    open_errors,     open_objects, open_runtime,      open_random,      open_scores,
    open_kernel,     open_text,    open_matrix,       open_dataset,     open_transforms,
    open_tfidf,      open_readers, open_table_reader, open_arff_reader, open_planes,
    open_perceptron, open_linear,  open_network,      open_svm,         open_files,
    open_storage,    open_json,    open_model_text,   open_process,     open_sqlite,
    open_digest,     open_cells,   open_formats,      open_frame,       open_sql,
};

int luaopen_cleave_native(lua_State *L)
{
    luaL_checkversion(L);
    Error error;
    if (isa_choose(&error) != STATUS_OK)
        return luaL_error(L, "%s", error.message);
    lua_newtable(L);
    for (size_t i = 0; i < COUNT_OF(OPENERS); i++)
        OPENERS[i](L);
    return 1;
}

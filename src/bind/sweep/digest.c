/* Short fingerprints that tell data apart. They guard against mistakes, not against forgery. */
#include "bind/matrix_object.h"
#include "bind/module.h"

#include <stdio.h>
#include <zlib.h>

typedef struct Digest {
    uLong crc, adler;
} Digest;

static void add_bytes(Digest *digest, const void *bytes, size_t count)
{
    if (count == 0)
        return;
    digest->crc = crc32_z(digest->crc, bytes, count);
    digest->adler = adler32_z(digest->adler, bytes, count);
}

static void add_matrix(Digest *digest, const Matrix *matrix)
{
    size_t entries = matrix_entries(matrix);
    add_bytes(digest, &matrix->cols, sizeof matrix->cols);
    add_bytes(digest, matrix->values, entries * sizeof *matrix->values);
    if (matrix_is_sparse(matrix)) {
        add_bytes(digest, matrix->row_start, (matrix->rows + 1) * sizeof *matrix->row_start);
        add_bytes(digest, matrix->columns, entries * sizeof *matrix->columns);
    }
}

static int native_digest(lua_State *L)
{
    Digest digest = {.crc = 0, .adler = 1};
    if (lua_type(L, 1) == LUA_TSTRING)
        add_bytes(&digest, lua_tostring(L, 1), lua_rawlen(L, 1));
    else
        add_matrix(&digest, check_matrix(L, 1));
    char text[17];
    snprintf(text, sizeof text, "%08x%08x", (unsigned)digest.crc, (unsigned)digest.adler);
    lua_pushstring(L, text);
    return 1;
}

void open_digest(lua_State *L)
{
    lua_pushcfunction(L, native_digest);
    lua_setfield(L, -2, "digest");
}

/* Short fingerprints that tell data apart. They guard against mistakes, not against forgery. */
#include "base/sizes.h"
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

/* The values count as doubles, whatever their storage. */
static void add_matrix(Digest *digest, const StoredMatrix *matrix)
{
    enum { BLOCK_VALUES = 4096 };
    size_t entries = stored_entries(matrix);
    add_bytes(digest, &matrix->cols, sizeof matrix->cols);
    for (size_t first = 0; first < entries; first += BLOCK_VALUES) {
        double block[BLOCK_VALUES];
        size_t count = size_min(BLOCK_VALUES, entries - first);
        stored_read(matrix, first, count, block);
        add_bytes(digest, block, count * sizeof *block);
    }
    if (stored_is_sparse(matrix)) {
        const Matrix *sparse = stored_doubles(matrix);
        add_bytes(digest, sparse->row_start, (sparse->rows + 1) * sizeof *sparse->row_start);
        add_bytes(digest, sparse->columns, entries * sizeof *sparse->columns);
    }
}

static int native_digest(lua_State *L)
{
    Digest digest = {.crc = 0, .adler = 1};
    if (lua_type(L, 1) == LUA_TSTRING)
        add_bytes(&digest, lua_tostring(L, 1), lua_rawlen(L, 1));
    else
        add_matrix(&digest, check_stored(L, 1));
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

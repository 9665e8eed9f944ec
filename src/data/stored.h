/* A matrix as a user holds it: doubles or, if it is dense, a compact form of the very same values.
 *
 * Most code takes a Matrix, which is always doubles, and so cannot misread compact values. Code
 * that must not spend eight bytes on each takes a StoredMatrix, and reads it through the functions
 * here, which give the same bits for every storage. {0} is an empty one. */
#ifndef CLEAVE_DATA_STORED_H
#define CLEAVE_DATA_STORED_H

#include "base/assert.h"
#include "data/matrix.h"

typedef enum Storage { STORAGE_DOUBLES, STORAGE_FLOATS, STORAGE_BYTES } Storage;

enum { PALETTE_SIZE = 256 };

/* What each byte stands for. So k / 255, -0 and NaN are all kept exactly. Values may repeat. */
typedef struct Palette {
    double values[PALETTE_SIZE];
    float rounded[PALETTE_SIZE];
    bool is_scale; /* whether byte k stands for exactly k (high + low), which is faster to read */
    double high, low;
} Palette;

typedef struct StoredMatrix {
    union {
        Matrix doubles; /* of a compact matrix, only the shape is set */
        struct {
            size_t rows, cols;
        };
    };
    Storage storage;
    void *items;      /* compact only: the floats or bytes, row by row */
    Palette *palette; /* bytes only */
} StoredMatrix;

static inline bool stored_is_compact(const StoredMatrix *x)
{
    return x->storage != STORAGE_DOUBLES;
}

static inline bool stored_is_sparse(const StoredMatrix *x) { return matrix_is_sparse(&x->doubles); }

static inline size_t stored_entries(const StoredMatrix *x) { return matrix_entries(&x->doubles); }

static inline size_t storage_size(Storage storage)
{
    return storage == STORAGE_BYTES    ? 1
           : storage == STORAGE_FLOATS ? sizeof(float)
                                       : sizeof(double);
}

/* A view of doubles, which must not be released. */
static inline StoredMatrix stored_view(const Matrix *matrix)
{
    return (StoredMatrix){.doubles = *matrix};
}

/* For a matrix that is known not to be compact, as a sparse one never is. */
static inline const Matrix *stored_doubles(const StoredMatrix *x)
{
    ASSERT(!stored_is_compact(x));
    return &x->doubles;
}

/* Where entry k lies, for copying or prefetching. */
static inline void *stored_address(const StoredMatrix *x, size_t k)
{
    return stored_is_compact(x) ? (char *)x->items + k * storage_size(x->storage)
                                : (char *)(x->doubles.values + k);
}

static inline double stored_entry(const StoredMatrix *x, size_t k)
{
    if (x->storage == STORAGE_DOUBLES)
        return x->doubles.values[k];
    return x->storage == STORAGE_FLOATS ? ((const float *)x->items)[k]
                                        : x->palette->values[((const uint8_t *)x->items)[k]];
}

static inline double stored_value(const StoredMatrix *x, size_t i, size_t j)
{
    return stored_is_sparse(x) ? row_value(matrix_row(&x->doubles, i), j)
                               : stored_entry(x, i * x->cols + j);
}

/* Writes out `count` entries from entry `first` on. The second rounds them as a cast does. */
void stored_read(const StoredMatrix *x, size_t first, size_t count, double *to);
void stored_read_floats(const StoredMatrix *x, size_t first, size_t count, float *to);

/* How many doubles the buffer of stored_row() must hold. */
static inline size_t stored_row_room(const StoredMatrix *x)
{
    return stored_is_compact(x) ? x->cols : 0;
}

/* Row i. A compact row is written out into `buffer`, and lasts until that is used again. */
static inline Row stored_row(const StoredMatrix *x, size_t i, double *buffer)
{
    if (!stored_is_compact(x))
        return matrix_row(&x->doubles, i);
    stored_read(x, i * x->cols, x->cols, buffer);
    return (Row){buffer, NULL, x->cols};
}

/* Fills an empty matrix from some rows. Each row of the result depends on its own row alone. */
typedef Status RowMap(Matrix *result, const Matrix *rows, const void *context);

/* What `map` gives for all of x, which is dense and `cols` wide for dense rows. Of a compact x only
 * a few rows at a time are doubles, and `map` runs on several threads. */
Status stored_map_rows(Matrix *result, const StoredMatrix *x, size_t cols, RowMap *map,
                       const void *context);

/* All that fill a matrix expect it empty. Release it even if they fail. */

/* Dense. The items and the palette are not set. */
Status stored_init(StoredMatrix *x, size_t rows, size_t cols, Storage storage);

/* The same, with the storage and the palette of another. */
Status stored_init_like(StoredMatrix *x, size_t rows, size_t cols, const StoredMatrix *other);

void stored_set_palette(StoredMatrix *x, const double values[PALETTE_SIZE]);

/* As matrix_take() and matrix_copy(), in the same storage. */
Status stored_take(StoredMatrix *result, const StoredMatrix *x, const uint32_t *rows, size_t count);
Status stored_copy(StoredMatrix *result, const StoredMatrix *x);

/* The listed rows (NULL: the first `count`) as doubles. */
Status stored_take_doubles(Matrix *result, const StoredMatrix *x, const uint32_t *rows,
                           size_t count);

/* The doubles of x itself if it has them, else `copy`, filled; NULL if memory ran out. */
const Matrix *stored_as_doubles(const StoredMatrix *x, Matrix *copy);

/* Changes the storage to doubles. A failure leaves the matrix as it was. */
Status stored_widen(StoredMatrix *x);

/* Sets entry k, after widening the matrix if its storage cannot hold that value. */
Status stored_set(StoredMatrix *x, size_t k, double value);

size_t stored_bytes(const StoredMatrix *x);
void stored_release(StoredMatrix *x);

#endif

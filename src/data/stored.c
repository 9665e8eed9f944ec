#include "data/stored.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "data/bits.h"
#include "simd/elementwise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void stored_read(const StoredMatrix *x, size_t first, size_t count, double *restrict to)
{
    if (x->storage == STORAGE_BYTES && x->palette->is_scale) {
        elementwise_kernels()->scale_bytes(to, stored_address(x, first), x->palette->high,
                                           x->palette->low, count);
    } else if (x->storage == STORAGE_BYTES) {
        const uint8_t *bytes = stored_address(x, first);
        const double *values = x->palette->values;
#pragma GCC unroll 8
        for (size_t k = 0; k < count; k++)
            to[k] = values[bytes[k]];
    } else if (x->storage == STORAGE_FLOATS) {
        const float *floats = stored_address(x, first);
#pragma omp simd
        for (size_t k = 0; k < count; k++)
            to[k] = floats[k];
    } else {
        memcpy(to, stored_address(x, first), count * sizeof *to);
    }
}

void stored_read_floats(const StoredMatrix *x, size_t first, size_t count, float *restrict to)
{
    if (x->storage == STORAGE_BYTES && x->palette->is_scale) {
        elementwise_kernels()->scale_bytes_to_floats(to, stored_address(x, first), x->palette->high,
                                                     count);
    } else if (x->storage == STORAGE_BYTES) {
        const uint8_t *bytes = stored_address(x, first);
        const float *rounded = x->palette->rounded;
#pragma GCC unroll 8
        for (size_t k = 0; k < count; k++)
            to[k] = rounded[bytes[k]];
    } else if (x->storage == STORAGE_FLOATS) {
        memcpy(to, stored_address(x, first), count * sizeof *to);
    } else {
        const double *doubles = stored_address(x, first);
#pragma omp simd
        for (size_t k = 0; k < count; k++)
            to[k] = (float)doubles[k];
    }
}

/* So many doubles, and as many results, stay in the second-level cache. */
enum { SLAB_VALUES = 1 << 14 };

typedef struct Mapping {
    Matrix *result;
    const StoredMatrix *x;
    RowMap *map;
    const void *context;
    size_t slab_rows;
    _Atomic Status status;
} Mapping;

static void map_slabs(void *context, size_t first, size_t end)
{
    Mapping *job = context;
    const StoredMatrix *x = job->x;
    Matrix slab = {0};
    Status status = matrix_init_dense(&slab, size_min(job->slab_rows, x->rows), x->cols);
    for (size_t index = first; status == STATUS_OK && index < end; index++) {
        size_t top = index * job->slab_rows;
        slab.rows = size_min(job->slab_rows, x->rows - top);
        stored_read(x, top * x->cols, matrix_entries(&slab), slab.values);
        Matrix part = {0};
        status = job->map(&part, &slab, job->context);
        ASSERT(status != STATUS_OK || (part.cols == job->result->cols && !part.columns));
        if (status == STATUS_OK)
            memcpy(job->result->values + top * part.cols, part.values, matrix_bytes(&part));
        matrix_release(&part);
    }
    matrix_release(&slab);
    if (status != STATUS_OK)
        job->status = status;
}

Status stored_map_rows(Matrix *result, const StoredMatrix *x, size_t cols, RowMap *map,
                       const void *context)
{
    enum { ROW_MULTIPLE = 4 }; /* vector loops take rows in such blocks */
    if (!stored_is_compact(x))
        return map(result, &x->doubles, context);
    Status status = matrix_init_dense(result, x->rows, cols);
    if (status != STATUS_OK)
        return status;
    size_t widest = size_max(x->cols, cols);
    size_t slab_rows = round_up(SLAB_VALUES / (widest + 1) + 1, ROW_MULTIPLE);
    Mapping job = {result, x, map, context, slab_rows, STATUS_OK};
    status = parallel_ranges(NULL, divide_up(x->rows, slab_rows), (double)x->rows * (double)widest,
                             map_slabs, &job);
    return status == STATUS_OK ? job.status : status;
}

Status stored_init(StoredMatrix *x, size_t rows, size_t cols, Storage storage)
{
    if (storage == STORAGE_DOUBLES)
        return matrix_init_dense(&x->doubles, rows, cols);
    *x = (StoredMatrix){
        .doubles = {.rows = rows, .cols = cols},
        .storage = storage,
        .items = memory_new(size_product(rows, cols), storage_size(storage)),
        .palette = storage == STORAGE_BYTES ? memory_new(1, sizeof(Palette)) : NULL,
    };
    return x->items && (x->palette || storage != STORAGE_BYTES) ? STATUS_OK : STATUS_NO_MEMORY;
}

Status stored_init_like(StoredMatrix *x, size_t rows, size_t cols, const StoredMatrix *other)
{
    Status status = stored_init(x, rows, cols, other->storage);
    if (status == STATUS_OK && other->palette)
        *x->palette = *other->palette;
    return status;
}

/* A step such as 1 / 255 needs two doubles, so that each multiple rounds as its quotient does. */
static void find_scale(Palette *palette)
{
    enum { LAST = PALETTE_SIZE - 1 };
    uint8_t codes[PALETTE_SIZE];
    double scaled[PALETTE_SIZE];
    float rounded[PALETTE_SIZE];
    for (size_t code = 0; code < PALETTE_SIZE; code++)
        codes[code] = (uint8_t)code;
    palette->high = palette->values[1];
    palette->low = fma(-LAST, palette->high, palette->values[LAST]) / LAST;
    elementwise_kernels()->scale_bytes(scaled, codes, palette->high, palette->low, PALETTE_SIZE);
    elementwise_kernels()->scale_bytes_to_floats(rounded, codes, palette->high, PALETTE_SIZE);
    palette->is_scale = true;
    for (size_t code = 0; code < PALETTE_SIZE; code++)
        palette->is_scale &= bits_of(scaled[code]) == bits_of(palette->values[code]) &&
                             bits_of(rounded[code]) == bits_of(palette->rounded[code]);
}

void stored_set_palette(StoredMatrix *x, const double values[PALETTE_SIZE])
{
    for (size_t code = 0; code < PALETTE_SIZE; code++) {
        x->palette->values[code] = values[code];
        x->palette->rounded[code] = (float)values[code];
    }
    find_scale(x->palette);
}

typedef struct Taking {
    void *to;
    const StoredMatrix *x;
    const uint32_t *rows;
} Taking;

static size_t first_entry(const Taking *job, size_t i)
{
    return (job->rows ? job->rows[i] : i) * job->x->cols;
}

static void copy_rows(void *context, size_t first, size_t end)
{
    const Taking *job = context;
    size_t bytes = job->x->cols * storage_size(job->x->storage);
    for (size_t i = first; i < end; i++)
        memcpy((char *)job->to + i * bytes, stored_address(job->x, first_entry(job, i)), bytes);
}

static void widen_rows(void *context, size_t first, size_t end)
{
    const Taking *job = context;
    size_t cols = job->x->cols;
    for (size_t i = first; i < end; i++)
        stored_read(job->x, first_entry(job, i), cols, (double *)job->to + i * cols);
}

Status stored_take(StoredMatrix *result, const StoredMatrix *x, const uint32_t *rows, size_t count)
{
    if (!stored_is_compact(x))
        return matrix_take(&result->doubles, &x->doubles, rows, count);
    Status status = stored_init_like(result, count, x->cols, x);
    if (status == STATUS_OK)
        parallel_ranges_to_end(count, (double)stored_entries(result), copy_rows,
                               &(Taking){result->items, x, rows});
    return status;
}

Status stored_copy(StoredMatrix *result, const StoredMatrix *x)
{
    return stored_is_compact(x) ? stored_take(result, x, NULL, x->rows)
                                : matrix_copy(&result->doubles, &x->doubles);
}

Status stored_take_doubles(Matrix *result, const StoredMatrix *x, const uint32_t *rows,
                           size_t count)
{
    if (!stored_is_compact(x))
        return matrix_take(result, &x->doubles, rows, count);
    Status status = matrix_init_dense(result, count, x->cols);
    if (status == STATUS_OK)
        parallel_ranges_to_end(count, (double)matrix_entries(result), widen_rows,
                               &(Taking){result->values, x, rows});
    return status;
}

const Matrix *stored_as_doubles(const StoredMatrix *x, Matrix *copy)
{
    if (!stored_is_compact(x))
        return &x->doubles;
    return stored_take_doubles(copy, x, NULL, x->rows) == STATUS_OK ? copy : NULL;
}

Status stored_widen(StoredMatrix *x)
{
    if (!stored_is_compact(x))
        return STATUS_OK;
    Matrix doubles = {0};
    if (!stored_as_doubles(x, &doubles))
        return STATUS_NO_MEMORY;
    stored_release(x);
    x->doubles = doubles;
    return STATUS_OK;
}

Status stored_set(StoredMatrix *x, size_t k, double value)
{
    if (x->storage == STORAGE_FLOATS && fits_float(value)) {
        ((float *)x->items)[k] = (float)value;
        return STATUS_OK;
    }
    for (size_t code = 0; x->palette && code < PALETTE_SIZE; code++) {
        if (bits_of(x->palette->values[code]) == bits_of(value)) {
            ((uint8_t *)x->items)[k] = (uint8_t)code;
            return STATUS_OK;
        }
    }
    Status status = stored_widen(x);
    if (status == STATUS_OK)
        x->doubles.values[k] = value;
    return status;
}

size_t stored_bytes(const StoredMatrix *x)
{
    if (!stored_is_compact(x))
        return matrix_bytes(&x->doubles);
    return stored_entries(x) * storage_size(x->storage) + (x->palette ? sizeof(Palette) : 0);
}

void stored_release(StoredMatrix *x)
{
    matrix_release(&x->doubles);
    free(x->items);
    free(x->palette);
    *x = (StoredMatrix){0};
}

#include "data/rearrange.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

/* A counting sort by column. While it runs, row_start[j] is where column j's next entry goes. */
static Status transpose_sparse(Matrix *result, const Matrix *source)
{
    size_t entries = matrix_entries(source);
    Status status = matrix_init_sparse(result, source->cols, source->rows, entries);
    if (status != STATUS_OK)
        return status;
    size_t *next = result->row_start;
    for (size_t k = 0; k < entries; k++)
        next[source->columns[k] + 1]++;
    for (size_t j = 0; j < source->cols; j++)
        next[j + 1] += next[j];
    for (size_t i = 0; i < source->rows; i++) {
        if (run_stopped(NULL))
            return STATUS_INTERRUPTED;
        Row row = matrix_row(source, i);
        for (size_t k = 0; k < row.count; k++) {
            size_t place = next[row_column(row, k)]++;
            result->columns[place] = (uint32_t)i;
            result->values[place] = row.values[k];
        }
    }
    for (size_t j = source->cols; j > 0; j--)
        next[j] = next[j - 1];
    next[0] = 0;
    return STATUS_OK;
}

enum { BAND = 16 }; /* rows read side by side, so that writes fill whole cache lines */

typedef struct Transposition {
    Matrix *result;
    const Matrix *source;
} Transposition;

static void transpose_bands(void *context, size_t first, size_t end)
{
    const Matrix *source = ((Transposition *)context)->source;
    double *out = ((Transposition *)context)->result->values;
    for (size_t top = first * BAND; top < end * BAND; top += BAND)
        for (size_t j = 0; j < source->cols; j++)
            for (size_t i = top; i < size_min(top + BAND, source->rows); i++)
                out[j * source->rows + i] = source->values[i * source->cols + j];
}

Status matrix_transpose(Matrix *result, const Matrix *source)
{
    if (matrix_is_sparse(source))
        return transpose_sparse(result, source);
    Status status = matrix_init_dense(result, source->cols, source->rows);
    if (status != STATUS_OK)
        return status;
    return parallel_ranges(NULL, divide_up(source->rows, BAND), (double)matrix_entries(source),
                           transpose_bands, &(Transposition){result, source});
}

/* Fills row i, once the rows before it are filled. */
static void append_row(Matrix *result, size_t i, Row row)
{
    if (!matrix_is_sparse(result)) {
        memcpy(result->values + i * result->cols, row.values, row.count * sizeof *row.values);
        return;
    }
    size_t next = result->row_start[i];
    for (size_t k = 0; k < row.count; k++) {
        if (row.values[k] != 0) {
            result->columns[next] = (uint32_t)row_column(row, k);
            result->values[next++] = row.values[k];
        }
    }
    result->row_start[i + 1] = next;
}

Status matrix_stack(Matrix *result, const StoredMatrix *parts, size_t count)
{
    size_t rows = 0;
    size_t entries = 0, room = 0;
    bool sparse = false;
    for (size_t p = 0; p < count; p++) {
        rows += parts[p].rows;
        entries += stored_entries(&parts[p]);
        room = size_max(room, stored_row_room(&parts[p]));
        sparse |= stored_is_sparse(&parts[p]);
    }
    double *buffer = memory_new(room, sizeof *buffer);
    if (!buffer)
        return STATUS_NO_MEMORY;
    Status status = sparse ? matrix_init_sparse(result, rows, parts->cols, entries)
                           : matrix_init_dense(result, rows, parts->cols);
    for (size_t p = 0, filled = 0; p < count; p++) {
        for (size_t i = 0; status == STATUS_OK && i < parts[p].rows; i++) {
            append_row(result, filled++, stored_row(&parts[p], i, buffer));
            status = run_status(NULL);
        }
    }
    free(buffer);
    return status;
}

#include "models/kernel/encoding.h"

#include "base/sizes.h"
#include "simd/gram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 128,
    NARROW = 32, /* up to this width the kernel function, not the product, is the cost */
};

/* A column costs the tile the same for every pair of rows, and the index only where both are
 * non-zero. The two break even at this share of rows. */
#define FREQUENT_SHARE 0.08

static size_t sample_size(const Matrix *x) { return size_min(x->rows, SAMPLE_ROWS); }

static Row sample_row(const Matrix *x, size_t i)
{
    return matrix_row(x, i * x->rows / sample_size(x));
}

/* Lists the column of each non-zero in the sample, or only counts them. */
static size_t sample_columns(const Matrix *x, uint32_t *columns)
{
    size_t count = 0;
    for (size_t i = 0; i < sample_size(x); i++) {
        Row row = sample_row(x, i);
        for (size_t k = 0; k < row.count; k++) {
            if (columns && row.values[k] != 0)
                columns[count] = (uint32_t)row_column(row, k);
            count += row.values[k] != 0;
        }
    }
    return count;
}

static int compare_columns(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void choose_columns(Encoding *encoding, const Matrix *x)
{
    size_t entries = sample_columns(x, NULL);
    double rows = (double)sample_size(x);
    if (x->cols <= NARROW || (double)entries > FREQUENT_SHARE * rows * (double)x->cols) {
        encoding->width = x->cols;
        return;
    }
    uint32_t *columns = encoding->columns = arena_new(&encoding->arena, entries, sizeof *columns);
    if (!columns)
        return;
    sample_columns(x, columns);
    qsort(columns, entries, sizeof *columns, compare_columns);
    for (size_t start = 0, end = 0; start < entries; start = end) {
        while (end < entries && columns[end] == columns[start])
            end++;
        if ((double)(end - start) >= FREQUENT_SHARE * rows)
            columns[encoding->width++] = columns[start];
    }
}

/* Pixels, counts and flags are multiples of their smallest value. Encoding checks the guess. */
static void measure_sample(Encoding *encoding, const Matrix *x, bool centred, double *values)
{
    double smallest = INFINITY;
    for (size_t i = 0; i < sample_size(x); i++) {
        encoding_split(encoding, sample_row(x, i), values, NULL, NULL);
        for (size_t j = 0; j < encoding->width; j++) {
            encoding->centre[j] += centred ? values[j] / (double)sample_size(x) : 0;
            double size = values[j] != 0 ? fabs(values[j]) : INFINITY;
            smallest = size < smallest ? size : smallest;
        }
    }
    if (encoding->width < NARROW || !gram_kernels()->shorts_pay || smallest < 1e-9 ||
        smallest > 1e9)
        return;
    encoding->step = smallest;
    for (size_t j = 0; j < encoding->width; j++)
        encoding->centre[j] -= remainder(encoding->centre[j], smallest);
}

Status encoding_choose(Encoding *encoding, const Matrix *x, bool centred)
{
    choose_columns(encoding, x);
    encoding->padded = round_up(encoding->width, 8);
    encoding->centre = arena_zeroed(&encoding->arena, encoding->padded, sizeof(double));
    double *values = arena_new(&encoding->arena, encoding->padded, sizeof *values);
    if (encoding->arena.failed) {
        encoding_release(encoding);
        return STATUS_NO_MEMORY;
    }
    measure_sample(encoding, x, centred, values);
    return STATUS_OK;
}

void encoding_release(Encoding *encoding)
{
    arena_release(&encoding->arena);
    *encoding = (Encoding){0};
}

size_t encoding_split(const Encoding *encoding, Row row, double *frequent, double *rare_values,
                      uint32_t *rare_columns)
{
    size_t leading = encoding->columns || row.columns ? 0 : size_min(row.count, encoding->width);
    if (frequent) {
        memcpy(frequent, row.values, leading * sizeof *frequent);
        memset(frequent + leading, 0, (encoding->padded - leading) * sizeof *frequent);
    }
    size_t rare = 0;
    for (size_t k = leading, slot = 0; k < row.count; k++) {
        size_t column = row_column(row, k);
        if (!encoding->columns)
            slot = column;
        while (encoding->columns && slot < encoding->width && encoding->columns[slot] < column)
            slot++;
        if (slot < encoding->width && (!encoding->columns || encoding->columns[slot] == column)) {
            if (frequent)
                frequent[slot] = row.values[k];
        } else if (row.values[k] != 0) {
            if (rare_values) {
                rare_values[rare] = row.values[k];
                rare_columns[rare] = (uint32_t)column;
            }
            rare++;
        }
    }
    return rare;
}

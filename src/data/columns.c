#include "data/columns.h"

#include "base/memory.h"
#include "base/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Selection {
    StoredMatrix *result;
    const StoredMatrix *source;
    const uint32_t *columns;
} Selection;

/* `size` is a constant, so each copy is one instruction. */
static inline void select_items(const Selection *job, size_t i, size_t size)
{
    size_t count = job->result->cols;
    const char *from = stored_address(job->source, i * job->source->cols);
    char *restrict to = stored_address(job->result, i * count);
    for (size_t j = 0; j < count; j++)
        memcpy(to + j * size, from + job->columns[j] * size, size);
}

static void select_in_rows(void *context, size_t first, size_t end)
{
    const Selection *job = context;
    for (size_t i = first; i < end; i++) {
        if (job->source->storage == STORAGE_BYTES)
            select_items(job, i, 1);
        else if (job->source->storage == STORAGE_FLOATS)
            select_items(job, i, sizeof(float));
        else
            select_items(job, i, sizeof(double));
    }
}

static Status select_dense(StoredMatrix *result, const StoredMatrix *source,
                           const uint32_t *columns, size_t count)
{
    Status status = stored_init_like(result, source->rows, count, source);
    if (status != STATUS_OK)
        return status;
    parallel_ranges_to_end(source->rows, (double)stored_entries(result), select_in_rows,
                           &(Selection){result, source, columns});
    return STATUS_OK;
}

typedef struct Move {
    uint32_t key; /* what it is sorted by */
    uint32_t item;
} Move;

static int by_key(const void *a, const void *b)
{
    uint32_t first = ((const Move *)a)->key;
    uint32_t second = ((const Move *)b)->key;
    return (first > second) - (first < second);
}

/* `moves` gives each old column's new one. `kept` is room to sort a row's entries by new column. */
static void move_entries(Matrix *result, const Matrix *source, const Move *moves, Move *kept)
{
    for (size_t i = 0, next = 0; i < source->rows; i++) {
        Row row = matrix_row(source, i);
        size_t count = 0;
        for (uint32_t k = 0; k < row.count; k++) {
            Move wanted = {(uint32_t)row_column(row, k), 0};
            const Move *move = bsearch(&wanted, moves, result->cols, sizeof *moves, by_key);
            if (move)
                kept[count++] = (Move){move->item, k};
        }
        qsort(kept, count, sizeof *kept, by_key);
        for (size_t k = 0; k < count; k++, next++) {
            result->columns[next] = kept[k].key;
            result->values[next] = row.values[kept[k].item];
        }
        result->row_start[i + 1] = next;
    }
}

Status columns_select(StoredMatrix *result, const StoredMatrix *source, const uint32_t *columns,
                      size_t count)
{
    if (!stored_is_sparse(source))
        return select_dense(result, source, columns, count);
    Move *moves = memory_new(count, 2 * sizeof *moves);
    if (!moves)
        return STATUS_NO_MEMORY;
    for (uint32_t j = 0; j < count; j++)
        moves[j] = (Move){columns[j], j};
    qsort(moves, count, sizeof *moves, by_key);
    Status status =
        matrix_init_sparse(&result->doubles, source->rows, count, stored_entries(source));
    if (status == STATUS_OK)
        move_entries(&result->doubles, stored_doubles(source), moves, moves + count);
    free(moves);
    return status;
}

/* Writes from entry `next` on, and returns the entry after the last. */
static size_t append_shifted(Matrix *result, size_t next, Row row, ptrdiff_t shift)
{
    for (size_t k = 0; k < row.count; k++) {
        size_t column = row_column(row, k) + (size_t)shift; /* below 0 wraps past the end */
        if (column >= result->cols)
            continue;
        if (result->columns)
            result->columns[next] = (uint32_t)column;
        result->values[next++] = row.values[k];
    }
    return next;
}

Status columns_join(Matrix *result, const Matrix *left, const Matrix *right)
{
    size_t cols = left->cols + right->cols;
    size_t entries = matrix_entries(left) + matrix_entries(right);
    bool sparse = matrix_is_sparse(left) || matrix_is_sparse(right);
    Status status = sparse ? matrix_init_sparse(result, left->rows, cols, entries)
                           : matrix_init_dense(result, left->rows, cols);
    for (size_t i = 0, next = 0; status == STATUS_OK && i < left->rows; i++) {
        next = append_shifted(result, next, matrix_row(left, i), 0);
        next = append_shifted(result, next, matrix_row(right, i), (ptrdiff_t)left->cols);
        if (sparse)
            result->row_start[i + 1] = next;
    }
    return status;
}

Status columns_shift(Matrix *result, const Matrix *source, ptrdiff_t shift, size_t cols)
{
    Status status = matrix_init_sparse(result, source->rows, cols, matrix_entries(source));
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++)
        result->row_start[i + 1] =
            append_shifted(result, result->row_start[i], matrix_row(source, i), shift);
    return status;
}

static Status replace_sparse(Matrix *result, const Matrix *source, size_t column,
                             const double *values)
{
    Status status = matrix_init_sparse(result, source->rows, source->cols,
                                       matrix_entries(source) + source->rows);
    for (size_t i = 0, next = 0; status == STATUS_OK && i < source->rows; i++) {
        Row row = matrix_row(source, i);
        size_t before = 0;
        while (before < row.count && row_column(row, before) < column)
            before++;
        size_t after = before + (before < row.count && row_column(row, before) == column);
        next = append_shifted(result, next, (Row){row.values, row.columns, before}, 0);
        next = append_shifted(result, next, (Row){values + i, NULL, values[i] != 0},
                              (ptrdiff_t)column);
        next = append_shifted(result, next,
                              (Row){row.values + after, row.columns + after, row.count - after}, 0);
        result->row_start[i + 1] = next;
    }
    return status;
}

Status columns_replace(Matrix *result, const Matrix *source, size_t column, const double *values)
{
    if (matrix_is_sparse(source))
        return replace_sparse(result, source, column, values);
    Status status = matrix_copy(result, source);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++)
        result->values[i * source->cols + column] = values[i];
    return status;
}

void columns_recode(Matrix *matrix, size_t column, const double *values, size_t count)
{
    for (size_t i = 0; i < matrix->rows; i++) {
        Row row = matrix_row(matrix, i);
        size_t k = row_find(row, column);
        if (k < row.count && is_code(row.values[k], count))
            matrix->values[(size_t)(row.values - matrix->values) + k] =
                values[(size_t)row.values[k] - 1];
    }
}

void columns_count_codes(const StoredMatrix *matrix, size_t column, size_t *uses, size_t count)
{
    for (size_t i = 0; i < matrix->rows; i++) {
        double value = stored_value(matrix, i, column);
        if (is_code(value, count))
            uses[(size_t)value - 1]++;
    }
}

/* Every fit and prediction asks this, so it runs at the speed of memory: x * 0 is 0 or NaN. */
static bool doubles_are_finite(const double *values, size_t count)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t k = 0; k < count / 2; k++)
        total += values[k] * 0 + values[count - 1 - k] * 0;
    return total == 0 && isfinite(values[count / 2]);
}

static bool floats_are_finite(const float *values, size_t count)
{
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t k = 0; k < count / 2; k++)
        total += values[k] * 0 + values[count - 1 - k] * 0;
    return total == 0 && isfinite(values[count / 2]);
}

typedef struct FiniteCheck {
    const StoredMatrix *matrix;
    atomic_bool finite;
} FiniteCheck;

static void check_range(void *context, size_t first, size_t end)
{
    FiniteCheck *check = context;
    const void *values = stored_address(check->matrix, first);
    if (!(check->matrix->storage == STORAGE_FLOATS ? floats_are_finite(values, end - first)
                                                   : doubles_are_finite(values, end - first)))
        check->finite = false;
}

/* Of bytes it asks only the palette, which may hold values that no byte stands for. */
static bool is_surely_finite(const StoredMatrix *matrix)
{
    if (matrix->storage == STORAGE_BYTES)
        return doubles_are_finite(matrix->palette->values, PALETTE_SIZE);
    size_t count = stored_entries(matrix);
    FiniteCheck check = {matrix, true};
    parallel_ranges_to_end(count, (double)count, check_range, &check);
    return check.finite;
}

bool columns_find_nonfinite(const StoredMatrix *matrix, size_t *row, size_t *column)
{
    size_t entries = stored_entries(matrix);
    size_t k = is_surely_finite(matrix) ? entries : 0;
    while (k < entries && isfinite(stored_entry(matrix, k)))
        k++;
    if (k == entries)
        return false;
    if (!stored_is_sparse(matrix)) {
        *row = k / matrix->cols;
        *column = k % matrix->cols;
        return true;
    }
    const Matrix *sparse = stored_doubles(matrix);
    for (*row = 0; sparse->row_start[*row + 1] <= k;)
        ++*row;
    *column = sparse->columns[k];
    return true;
}

#include "data/arithmetic.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>

static inline double apply(double a, Operator operation, double b)
{
    switch (operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return a / b;
    default:
        return b == 2 ? a * a : pow(a, b);
    }
}

typedef struct Combination {
    Matrix *result;
    const Matrix *a, *b;
    Operator operation;
} Combination;

static void combine_rows(void *context, size_t first, size_t end)
{
    const Combination *job = context;
    const Matrix *a = job->a, *b = job->b;
    Operator operation = job->operation;
    size_t cols = job->result->cols;
    size_t a_step = a->cols != 1;
    size_t b_step = b->cols != 1;
    for (size_t i = first; i < end; i++) {
        const double *left = matrix_row(a, a->rows == 1 ? 0 : i).values;
        const double *right = matrix_row(b, b->rows == 1 ? 0 : i).values;
        double *out = job->result->values + i * cols;
        for (size_t j = 0; j < cols; j++)
            out[j] = apply(left[j * a_step], operation, right[j * b_step]);
    }
}

static Status combine_dense(Matrix *result, const Matrix *a, Operator operation, const Matrix *b)
{
    size_t rows = a->rows == 1 ? b->rows : a->rows;
    size_t cols = a->cols == 1 ? b->cols : a->cols;
    Status status = matrix_init_dense(result, rows, cols);
    if (status != STATUS_OK || cols == 0)
        return status;
    return parallel_ranges(NULL, rows, (double)matrix_entries(result), combine_rows,
                           &(Combination){result, a, b, operation});
}

static bool is_number(const Matrix *matrix)
{
    return !matrix_is_sparse(matrix) && matrix->rows == 1 && matrix->cols == 1;
}

static Status combine_stored(Matrix *result, const Matrix *sparse, Operator operation, double b)
{
    Status status = matrix_copy(result, sparse);
    for (size_t k = 0; k < matrix_entries(result); k++) {
        if (run_stopped(NULL))
            return STATUS_INTERRUPTED;
        result->values[k] = apply(result->values[k], operation, b);
    }
    return status;
}

Status matrix_combine(Matrix *result, const Matrix *a, Operator operation, const Matrix *b)
{
    if (operation == MULTIPLY && is_number(a) && matrix_is_sparse(b))
        return matrix_combine(result, b, operation, a);
    if (matrix_is_sparse(a) && is_number(b) && apply(0, operation, b->values[0]) == 0)
        return combine_stored(result, a, operation, b->values[0]);
    Matrix a_copy = {0};
    Matrix b_copy = {0};
    a = matrix_as_dense(a, &a_copy);
    b = matrix_as_dense(b, &b_copy);
    Status status = a && b ? combine_dense(result, a, operation, b) : STATUS_NO_MEMORY;
    matrix_release(&a_copy);
    matrix_release(&b_copy);
    return status;
}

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
    const Transposition *job = context;
    size_t rows = job->source->rows, cols = job->source->cols;
    for (size_t top = first * BAND; top < end * BAND; top += BAND)
        for (size_t j = 0; j < cols; j++)
            for (size_t i = top; i < size_min(top + BAND, rows); i++)
                job->result->values[j * rows + i] = job->source->values[i * cols + j];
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

/* Pairwise, so that the error grows with the logarithm of the count. */
static double sum(const double *values, size_t count)
{
    if (count > 64)
        return sum(values, count / 2) + sum(values + count / 2, count - count / 2);
    double total = 0;
    for (size_t k = 0; k < count; k++)
        total += values[k];
    return total;
}

double matrix_total(const Matrix *matrix) { return sum(matrix->values, matrix_entries(matrix)); }

Status matrix_column_sums(Matrix *result, const Matrix *source)
{
    Status status = matrix_init_zeros(result, 1, source->cols);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++) {
        Row row = matrix_row(source, i);
        for (size_t k = 0; k < row.count; k++)
            result->values[row_column(row, k)] += row.values[k];
    }
    return status;
}

Status matrix_row_sums(Matrix *result, const Matrix *source)
{
    Status status = matrix_init_dense(result, source->rows, 1);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++) {
        Row row = matrix_row(source, i);
        result->values[i] = sum(row.values, row.count);
    }
    return status;
}

static inline bool ranks_before(const double *values, uint32_t a, uint32_t b)
{
    if (values[a] < values[b] || values[a] > values[b])
        return values[a] < values[b];
    return !isnan(values[a]) == !isnan(values[b]) ? a < b : !isnan(values[a]);
}

/* Restores a heap whose root ranks last. */
static void sift_down(const double *values, uint32_t *heap, size_t count, size_t parent)
{
    uint32_t column = heap[parent];
    for (size_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
        child += child + 1 < count && ranks_before(values, heap[child], heap[child + 1]);
        if (ranks_before(values, heap[child], column))
            break;
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = column;
}

static void row_smallest(Row row, size_t k, uint32_t *heap)
{
    for (uint32_t j = 0; j < k; j++)
        heap[j] = j;
    for (size_t parent = k / 2; parent-- > 0;)
        sift_down(row.values, heap, k, parent);
    for (uint32_t j = (uint32_t)k; j < row.count; j++) {
        if (ranks_before(row.values, j, heap[0])) {
            heap[0] = j;
            sift_down(row.values, heap, k, 0);
        }
    }
    for (size_t count = k - 1; count > 0; count--) {
        uint32_t last = heap[0];
        heap[0] = heap[count];
        sift_down(row.values, heap, count, 0);
        heap[count] = last;
    }
}

typedef struct Ranking {
    const Matrix *matrix;
    size_t k;
    uint32_t *columns;
} Ranking;

static void rank_rows(void *context, size_t first, size_t end)
{
    const Ranking *job = context;
    for (size_t i = first; i < end; i++)
        row_smallest(matrix_row(job->matrix, i), job->k, job->columns + i * job->k);
}

Status matrix_smallest(const Matrix *matrix, size_t k, uint32_t *columns)
{
    Matrix copy = {0};
    const Matrix *dense = matrix_as_dense(matrix, &copy);
    if (!dense)
        return STATUS_NO_MEMORY;
    Status status = parallel_ranges(NULL, dense->rows, (double)matrix_entries(dense), rank_rows,
                                    &(Ranking){dense, k, columns});
    matrix_release(&copy);
    return status;
}

#include "data/reduce.h"

#include "base/threads.h"
#include "data/rearrange.h"

#include <math.h>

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

/* The greatest value times `sign`, which is 1 or -1, among the row's and its absent zeros. */
static double extreme(Row row, size_t length, double sign)
{
    double best = row.count < length ? 0 : row.values[0];
    for (size_t k = 0; k < row.count && !isnan(best); k++)
        if (!(sign * row.values[k] <= sign * best))
            best = row.values[k];
    return best;
}

static size_t first_greatest(Row row, size_t length)
{
    double best = extreme(row, length, 1);
    for (size_t k = 0; k < row.count; k++) {
        if (best == 0 && row_column(row, k) != k)
            return k; /* the first absent zero */
        if (row.values[k] == best || isnan(row.values[k]))
            return row_column(row, k);
    }
    return row.count;
}

/* Two passes, the second of which also corrects the rounding of the mean (Chan, Golub and LeVeque,
 * "Algorithms for computing the sample variance", 1983). */
static double standard_deviation(Row row, size_t length)
{
    double mean = sum(row.values, row.count) / (double)length;
    double zeros = (double)(length - row.count);
    double deviations = -zeros * mean;
    double squares = zeros * mean * mean;
    for (size_t k = 0; k < row.count; k++) {
        deviations += row.values[k] - mean;
        squares += (row.values[k] - mean) * (row.values[k] - mean);
    }
    double variance = (squares - deviations * deviations / (double)length) / (double)length;
    return variance < 0 ? 0 : sqrt(variance);
}

static double reduce(Row row, size_t length, Reduction reduction)
{
    switch (reduction) {
    case REDUCE_MIN:
        return extreme(row, length, -1);
    case REDUCE_MAX:
        return extreme(row, length, 1);
    case REDUCE_STD:
        return standard_deviation(row, length);
    case REDUCE_ARGMAX:
        return (double)first_greatest(row, length) + 1;
    case REDUCE_SUM:
        break;
    }
    return sum(row.values, row.count);
}

double matrix_reduce_all(const Matrix *matrix, Reduction reduction)
{
    Row all = {matrix->values, NULL, matrix_entries(matrix)};
    return reduce(all, matrix->rows * matrix->cols, reduction);
}

Status matrix_reduce_rows(Matrix *result, const Matrix *source, Reduction reduction)
{
    Status status = matrix_init_dense(result, source->rows, 1);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++) {
        result->values[i] = reduce(matrix_row(source, i), source->cols, reduction);
        status = run_status(NULL);
    }
    return status;
}

/* Sums are common enough to spare them a transposed copy. */
static Status column_sums(Matrix *result, const Matrix *source)
{
    Status status = matrix_init_zeros(result, 1, source->cols);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++) {
        Row row = matrix_row(source, i);
        for (size_t k = 0; k < row.count; k++)
            result->values[row_column(row, k)] += row.values[k];
    }
    return status;
}

Status matrix_reduce_columns(Matrix *result, const Matrix *source, Reduction reduction)
{
    if (reduction == REDUCE_SUM)
        return column_sums(result, source);
    Matrix transposed = {0};
    Status status = matrix_transpose(&transposed, source);
    if (status == STATUS_OK)
        status = matrix_reduce_rows(result, &transposed, reduction);
    matrix_release(&transposed);
    result->cols = result->rows; /* a column and a row have the same layout */
    result->rows = 1;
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
    const Matrix *dense;
    size_t k;
    uint32_t *columns;
} Ranking;

static void rank_rows(void *context, size_t first, size_t end)
{
    const Ranking *ranking = context;
    for (size_t i = first; i < end; i++)
        row_smallest(matrix_row(ranking->dense, i), ranking->k, ranking->columns + i * ranking->k);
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

#include "data/polynomial.h"

#include "base/run.h"
#include "base/threads.h"

/* The ways to pick `picks` of `kinds` things, with repeats and without order. */
static double multisets(size_t kinds, size_t picks)
{
    double count = 1;
    for (size_t k = 0; k < picks; k++)
        count = count * (double)(kinds + k) / (double)(k + 1);
    return count;
}

double polynomial_terms(size_t columns, size_t degree)
{
    return multisets(columns + 1, degree) - 1;
}

typedef struct Expansion {
    Row row;
    size_t source_cols;
    double *values;    /* where the next term goes */
    uint32_t *columns; /* likewise; NULL if dense */
} Expansion;

/* Writes `product` times every choice of `factors` more entries from `first` on. `column` starts
 * as the degree's last, and each choice steps back over the terms that sort after it. */
static void expand(Expansion *expansion, size_t first, size_t factors, double product,
                   size_t column)
{
    if (factors == 0) {
        *expansion->values++ = product;
        if (expansion->columns)
            *expansion->columns++ = (uint32_t)column;
        return;
    }
    Row row = expansion->row;
    for (size_t k = first; k < row.count; k++) {
        size_t later_columns = expansion->source_cols - 1 - row_column(row, k);
        size_t later_terms = row.columns ? (size_t)multisets(later_columns, factors) : 0;
        expand(expansion, k, factors - 1, product * row.values[k], column - later_terms);
    }
}

static Status init_result(Matrix *result, const Matrix *source, size_t degree)
{
    size_t cols = (size_t)polynomial_terms(source->cols, degree);
    if (!matrix_is_sparse(source))
        return matrix_init_dense(result, source->rows, cols);
    size_t entries = 0;
    for (size_t i = 0; i < source->rows; i++)
        entries += (size_t)polynomial_terms(matrix_row(source, i).count, degree);
    Status status = matrix_init_sparse(result, source->rows, cols, entries);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++)
        result->row_start[i + 1] =
            result->row_start[i] + (size_t)polynomial_terms(matrix_row(source, i).count, degree);
    return status;
}

typedef struct Polynomial {
    Matrix *result;
    const Matrix *source;
    size_t degree;
} Polynomial;

static void expand_rows(void *context, size_t first, size_t end)
{
    const Polynomial *job = context;
    Matrix *result = job->result;
    const Matrix *source = job->source;
    for (size_t i = first; i < end; i++) {
        size_t start = result->columns ? result->row_start[i] : i * result->cols;
        Expansion expansion = {matrix_row(source, i), source->cols, result->values + start,
                               result->columns ? result->columns + start : NULL};
        for (size_t factors = 1; factors <= job->degree && !run_stopped(NULL); factors++)
            expand(&expansion, 0, factors, 1, (size_t)polynomial_terms(source->cols, factors) - 1);
    }
}

Status polynomial_expand(Matrix *result, const Matrix *source, size_t degree)
{
    Status status = init_result(result, source, degree);
    if (status != STATUS_OK)
        return status;
    status = parallel_ranges(NULL, source->rows, (double)matrix_entries(result), expand_rows,
                             &(Polynomial){result, source, degree});
    if (status != STATUS_OK)
        matrix_release(result);
    return status;
}

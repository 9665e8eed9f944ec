#include "data/arithmetic.h"

#include "base/threads.h"

typedef struct Combination {
    Matrix *result;
    const Matrix *a, *b;
    Operator operation;
} Combination;

static bool is_number(const Matrix *matrix)
{
    return !matrix_is_sparse(matrix) && matrix->rows == 1 && matrix->cols == 1;
}

/* Whether its stored values line up with the result's, so that rows need not be told apart. */
static bool lines_up(const Matrix *matrix, const Matrix *result)
{
    return is_number(matrix) || (matrix->rows == result->rows && matrix->cols == result->cols);
}

static Operand entries_from(const Matrix *matrix, size_t first)
{
    return is_number(matrix) ? (Operand){matrix->values, 0} : (Operand){matrix->values + first, 1};
}

static void combine_entries(void *context, size_t first, size_t end)
{
    const Combination *c = context;
    elementwise_kernels()->combine(c->result->values + first, entries_from(c->a, first),
                                   c->operation, entries_from(c->b, first), end - first);
}

static Operand row_of(const Matrix *matrix, size_t i)
{
    return (Operand){matrix_row(matrix, matrix->rows == 1 ? 0 : i).values, matrix->cols != 1};
}

static void combine_rows(void *context, size_t first, size_t end)
{
    const Combination *c = context;
    for (size_t i = first; i < end; i++)
        elementwise_kernels()->combine(c->result->values + i * c->result->cols, row_of(c->a, i),
                                       c->operation, row_of(c->b, i), c->result->cols);
}

static Status fill(Matrix *result, const Matrix *a, Operator operation, const Matrix *b)
{
    Combination combination = {result, a, b, operation};
    size_t entries = matrix_entries(result);
    if (entries == 0)
        return STATUS_OK;
    if (lines_up(a, result) && lines_up(b, result))
        return parallel_ranges(NULL, entries, (double)entries, combine_entries, &combination);
    return parallel_ranges(NULL, result->rows, (double)entries, combine_rows, &combination);
}

static bool keeps_zero(Operator operation, const Matrix *number)
{
    double zero = 0;
    elementwise_kernels()->combine(&zero, (Operand){&zero, 0}, operation, entries_from(number, 0),
                                   1);
    return zero == 0;
}

static Status combine_dense(Matrix *result, const Matrix *a, Operator operation, const Matrix *b)
{
    size_t rows = a->rows == 1 ? b->rows : a->rows;
    size_t cols = a->cols == 1 ? b->cols : a->cols;
    Status status = matrix_init_dense(result, rows, cols);
    return status == STATUS_OK ? fill(result, a, operation, b) : status;
}

Status matrix_combine(Matrix *result, const Matrix *a, Operator operation, const Matrix *b)
{
    if (operation == MULTIPLY && is_number(a) && matrix_is_sparse(b))
        return matrix_combine(result, b, operation, a);
    if (matrix_is_sparse(a) && is_number(b) && keeps_zero(operation, b)) {
        Status status = matrix_copy(result, a);
        return status == STATUS_OK ? fill(result, result, operation, b) : status;
    }
    Matrix a_copy = {0};
    Matrix b_copy = {0};
    a = matrix_as_dense(a, &a_copy);
    b = matrix_as_dense(b, &b_copy);
    Status status = a && b ? combine_dense(result, a, operation, b) : STATUS_NO_MEMORY;
    matrix_release(&a_copy);
    matrix_release(&b_copy);
    return status;
}

Status bytes_combine(StoredMatrix *result, const StoredMatrix *bytes, Operator operation,
                     double number, bool number_first)
{
    double values[PALETTE_SIZE];
    Operand palette = {bytes->palette->values, 1}, single = {&number, 0};
    elementwise_kernels()->combine(values, number_first ? single : palette, operation,
                                   number_first ? palette : single, PALETTE_SIZE);
    Status status = stored_copy(result, bytes);
    if (status == STATUS_OK)
        stored_set_palette(result, values);
    return status;
}

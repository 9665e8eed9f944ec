#include "data/factor.h"

#include "base/library.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "data/columns.h"
#include "data/rearrange.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

#define LAPACK_FUNCTIONS(F) F(LAPACKE_dgesvx) F(LAPACKE_dgelsd) F(LAPACKE_dgesdd) F(LAPACKE_dsyevd)
LIBRARY(lapack, "liblapacke.so.3", "liblapacke", LAPACK_FUNCTIONS)

/* OpenBLAS may stand behind LAPACK. Its own threads would make the last bits depend on the
 * machine's cores, and those of its OpenMP build hang in a sweep's forked workers. */
void openblas_set_num_threads(int count);
#define OPENBLAS_FUNCTIONS(F) F(openblas_set_num_threads)
LIBRARY(openblas, "liblapacke.so.3", "liblapacke", OPENBLAS_FUNCTIONS)

/* LAPACK counts in 32 bits, and the SVD's workspace is about four times a square matrix. */
enum { MAX_VALUES = 400000000 };

/* How far mirrored values may differ, as a share of the largest: rounding in single precision. */
#define ASYMMETRY 1e-7

/* A dense copy for LAPACK to overwrite. */
static Status working_copy(Matrix *copy, const Matrix *a, const char *call, Error *error)
{
    size_t row;
    size_t column;
    StoredMatrix view = stored_view(a);
    if (a->rows * a->cols == 0 || a->rows * a->cols > MAX_VALUES)
        return error_set(error, "%s takes a matrix of 1 to %d values, not %zu x %zu", call,
                         MAX_VALUES, a->rows, a->cols);
    if (columns_find_nonfinite(&view, &row, &column))
        return error_set(error, "%s: the value in row %zu, column %zu is not finite", call, row + 1,
                         column + 1);
    Status status = lapack_load(call, error);
    if (status == STATUS_OK && openblas_load(call, error) == STATUS_OK)
        openblas.openblas_set_num_threads(1);
    return status == STATUS_OK ? matrix_to_dense(copy, a) : status;
}

static Status status_of(lapack_int info, const char *call, Error *error)
{
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return STATUS_NO_MEMORY;
    return info == 0 ? STATUS_OK : error_set(error, "%s did not converge", call);
}

/* LU factors of the equilibrated matrix, with an estimate of its condition. */
static Status solve_square(Matrix *x, Matrix *a, Matrix *b, Error *error)
{
    int n = (int)a->rows;
    int targets = (int)b->cols;
    Arena arena = {0};
    double *factors = arena_new(&arena, a->rows * a->rows, sizeof(double));
    lapack_int *pivots = arena_new(&arena, a->rows, sizeof *pivots);
    double *scales = arena_new(&arena, 2 * a->rows, sizeof(double));
    double *errors = arena_new(&arena, 2 * b->cols, sizeof(double));
    Status status = arena.failed ? STATUS_NO_MEMORY : matrix_init_dense(x, b->rows, b->cols);
    if (status == STATUS_OK) {
        char scaled = 'N';
        double inverse_condition;
        double growth;
        lapack_int info = lapack.LAPACKE_dgesvx(
            LAPACK_ROW_MAJOR, 'E', 'N', n, targets, a->values, n, factors, n, pivots, &scaled,
            scales, scales + n, b->values, targets, x->values, targets, &inverse_condition, errors,
            errors + targets, &growth);
        status = info > 0 ? error_set(error, "matrix:solve: the matrix is singular, so there is no "
                                             "single answer; add a small multiple of "
                                             "cleave.identity, or use svd")
                          : status_of(info, "matrix:solve", error);
    }
    arena_release(&arena);
    return status;
}

/* By the SVD. Singular values within rounding of zero count as zero. */
static Status solve_least_squares(Matrix *x, Matrix *a, const Matrix *b, Error *error)
{
    size_t longer = size_max(a->rows, a->cols);
    if (longer * b->cols > MAX_VALUES)
        return error_set(error, "matrix:solve: the answer would have over %d values", MAX_VALUES);
    Matrix answer = {0}; /* it starts as b, and has room for x */
    double *singular = memory_new(size_min(a->rows, a->cols), sizeof *singular);
    Status status = singular ? matrix_init_zeros(&answer, longer, b->cols) : STATUS_NO_MEMORY;
    if (status == STATUS_OK) {
        for (size_t k = 0; k < matrix_entries(b); k++)
            answer.values[k] = b->values[k];
        lapack_int rank;
        lapack_int info = lapack.LAPACKE_dgelsd(
            LAPACK_ROW_MAJOR, (int)a->rows, (int)a->cols, (int)b->cols, a->values, (int)a->cols,
            answer.values, (int)b->cols, singular, DBL_EPSILON * (double)longer, &rank);
        status = status_of(info, "matrix:solve", error);
    }
    if (status == STATUS_OK)
        status = matrix_take(x, &answer, NULL, a->cols);
    matrix_release(&answer);
    free(singular);
    return status;
}

Status matrix_solve(Matrix *x, const Matrix *a, const Matrix *b, Error *error)
{
    Matrix left = {0};
    Matrix right = {0};
    Status status = working_copy(&left, a, "matrix:solve", error);
    if (status == STATUS_OK)
        status = working_copy(&right, b, "matrix:solve (its argument)", error);
    if (status == STATUS_OK)
        status = a->rows == a->cols ? solve_square(x, &left, &right, error)
                                    : solve_least_squares(x, &left, &right, error);
    matrix_release(&left);
    matrix_release(&right);
    return status;
}

/* A vector's sign is arbitrary. This makes the largest value of each column of `v` positive, and
 * turns the same column of `partner` with it, so that LAPACK builds agree. */
static void settle_signs(Matrix *v, Matrix *partner)
{
    for (size_t j = 0; j < v->cols; j++) {
        double largest = 0;
        for (size_t i = 0; i < v->rows; i++)
            if (fabs(v->values[i * v->cols + j]) > fabs(largest))
                largest = v->values[i * v->cols + j];
        for (size_t i = 0; largest < 0 && i < v->rows; i++)
            v->values[i * v->cols + j] *= -1;
        for (size_t i = 0; largest < 0 && partner && i < partner->rows; i++)
            partner->values[i * partner->cols + j] *= -1;
    }
}

Status matrix_svd(Matrix *u, Matrix *s, Matrix *v, const Matrix *a, Error *error)
{
    size_t count = size_min(a->rows, a->cols);
    Matrix copy = {0};
    Matrix v_transposed = {0};
    Status status = working_copy(&copy, a, "matrix:svd", error);
    if (status == STATUS_OK && (matrix_init_dense(u, a->rows, count) != STATUS_OK ||
                                matrix_init_dense(s, 1, count) != STATUS_OK ||
                                matrix_init_dense(&v_transposed, count, a->cols) != STATUS_OK))
        status = STATUS_NO_MEMORY;
    if (status == STATUS_OK) {
        lapack_int info = lapack.LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'S', (int)a->rows, (int)a->cols,
                                                copy.values, (int)a->cols, s->values, u->values,
                                                (int)count, v_transposed.values, (int)a->cols);
        status = status_of(info, "matrix:svd", error);
    }
    if (status == STATUS_OK)
        status = matrix_transpose(v, &v_transposed);
    if (status == STATUS_OK)
        settle_signs(v, u);
    matrix_release(&copy);
    matrix_release(&v_transposed);
    return status;
}

static Status check_symmetric(const Matrix *a, Error *error)
{
    if (a->rows != a->cols)
        return error_set(error, "matrix:eigen takes a symmetric matrix, not one of %zu x %zu",
                         a->rows, a->cols);
    double largest = 0;
    for (size_t k = 0; k < matrix_entries(a); k++)
        largest = fmax(largest, fabs(a->values[k]));
    for (size_t i = 0; i < a->rows; i++)
        for (size_t j = 0; j < i; j++)
            if (fabs(a->values[i * a->cols + j] - a->values[j * a->cols + i]) > ASYMMETRY * largest)
                return error_set(error,
                                 "matrix:eigen takes a symmetric matrix, but the values at "
                                 "(%zu, %zu) and (%zu, %zu) differ",
                                 j + 1, i + 1, i + 1, j + 1);
    return STATUS_OK;
}

static void reverse_columns(Matrix *matrix)
{
    for (size_t i = 0; i < matrix->rows; i++) {
        double *row = matrix->values + i * matrix->cols;
        for (size_t left = 0, right = matrix->cols - 1; left < right; left++, right--) {
            double value = row[left];
            row[left] = row[right];
            row[right] = value;
        }
    }
}

Status matrix_eigen(Matrix *values, Matrix *vectors, const Matrix *a, Error *error)
{
    Status status = working_copy(vectors, a, "matrix:eigen", error);
    if (status == STATUS_OK)
        status = check_symmetric(vectors, error);
    if (status == STATUS_OK)
        status = matrix_init_dense(values, 1, a->rows);
    if (status == STATUS_OK) {
        lapack_int info = lapack.LAPACKE_dsyevd(LAPACK_ROW_MAJOR, 'V', 'U', (int)a->rows,
                                                vectors->values, (int)a->rows, values->values);
        status = status_of(info, "matrix:eigen", error);
    }
    if (status == STATUS_OK) {
        reverse_columns(values);
        reverse_columns(vectors);
        settle_signs(vectors, NULL);
    }
    return status;
}

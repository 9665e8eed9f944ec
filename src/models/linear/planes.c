#include "models/linear/planes.h"

#include "base/assert.h"
#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>

/* The work of applying some planes to all rows. A vector instruction does about four products. */
static double vector_operations(const Matrix *x, size_t planes)
{
    return (double)matrix_entries(x) * (double)planes / 4;
}

double plane_value(const double *plane, const Matrix *x, size_t i)
{
    return row_dot(plane, matrix_row(x, i)) + plane[x->cols];
}

void plane_add_row(double *plane, double factor, const Matrix *x, size_t i)
{
    row_add(plane, factor, matrix_row(x, i));
    plane[x->cols] += factor;
}

typedef struct Norms {
    const Matrix *x;
    double *squares;
} Norms;

static void square_rows(void *context, size_t first, size_t end)
{
    const Norms *job = context;
    for (size_t i = first; i < end; i++) {
        Row row = matrix_row(job->x, i);
        job->squares[i] = squared_norm(row.values, row.count) + 1;
    }
}

void row_squared_norms(const Matrix *x, double *squares)
{
    parallel_ranges_to_end(x->rows, vector_operations(x, 1), square_rows, &(Norms){x, squares});
}

static RowBlock dense_block(const Matrix *x, const uint32_t *rows, size_t left)
{
    RowBlock block = {.length = x->cols};
    for (size_t r = 0; r < DOT_ROWS; r++) {
        block.rows[r] = matrix_row(x, rows[size_min(r, left - 1)]).values;
        block.ahead[r] = matrix_row(x, rows[size_min(r + DOT_ROWS, left - 1)]).values;
    }
    return block;
}

/* Sparse rows may be so short that a call for each would show. */
static void add_sparse_rows(double *plane, const Matrix x, WeightedRows list, const double *along)
{
    double bias = plane[x.cols];
    for (size_t k = 0; k < list.count; k++) {
        Row row = matrix_row(&x, list.rows[k]);
        double factor = list.weights[k] * (along ? row_dot(along, row) + along[x.cols] : 1);
        row_add(plane, factor, row);
        bias += factor;
    }
    plane[x.cols] = bias;
}

void plane_add_rows(double *plane, const Matrix *x, WeightedRows list, const double *along)
{
    if (matrix_is_sparse(x)) {
        add_sparse_rows(plane, *x, list, along);
        return;
    }
    const uint32_t *rows = list.rows;
    const double *factors = list.weights;
    size_t count = list.count;
    size_t k = 0;
    for (; k + DOT_ROWS <= count; k += DOT_ROWS) {
        RowBlock block = dense_block(x, rows + k, count - k);
        double scales[DOT_ROWS];
        if (along)
            linear_kernels()->dot_block(&block, &along, 1, scales);
        for (size_t r = 0; r < DOT_ROWS; r++) {
            scales[r] = along ? factors[k + r] * (scales[r] + along[x->cols]) : factors[k + r];
            plane[x->cols] += scales[r];
        }
        linear_kernels()->add_block(&block, scales, plane);
    }
    for (; k < count; k++)
        plane_add_row(plane, factors[k] * (along ? plane_value(along, x, rows[k]) : 1), x, rows[k]);
}

typedef struct Evaluation {
    const double *const *planes;
    size_t count;
    const Matrix *x;
    double *const *values;
    size_t stride;
} Evaluation;

enum { TASK_ROWS = 64 * DOT_ROWS };

/* Rows in their own order need no prefetching. */
static void evaluate_sparse_rows(Evaluation job, size_t first, size_t end)
{
    const Matrix x = *job.x;
    for (size_t p = 0; p < job.count && !run_stopped(NULL); p++) {
        const double *plane = job.planes[p];
        for (size_t i = first; i < end; i++)
            job.values[p][i * job.stride] = row_dot(plane, matrix_row(&x, i)) + plane[x.cols];
    }
}

static void evaluate_rows(void *context, size_t index, int worker)
{
    (void)worker;
    const Evaluation job = *(const Evaluation *)context;
    uint32_t rows[TASK_ROWS];
    size_t first = index * TASK_ROWS, length = size_min(TASK_ROWS, job.x->rows - first);
    if (matrix_is_sparse(job.x)) {
        evaluate_sparse_rows(job, first, first + length);
        return;
    }
    for (size_t r = 0; r < length; r++)
        rows[r] = (uint32_t)(first + r);
    double products[PLANE_GROUP * DOT_ROWS];
    for (size_t at = 0; at < length && !run_stopped(NULL); at += DOT_ROWS) {
        RowBlock block = dense_block(job.x, rows + at, length - at);
        linear_kernels()->dot_block(&block, job.planes, job.count, products);
        for (size_t p = 0; p < job.count; p++)
            for (size_t r = 0; r < size_min(DOT_ROWS, length - at); r++)
                job.values[p][(first + at + r) * job.stride] =
                    products[p * DOT_ROWS + r] + job.planes[p][job.x->cols];
    }
}

bool planes_at_rows(const double *const *planes, size_t count, const Matrix *x,
                    double *const *values, size_t stride)
{
    ASSERT(count <= PLANE_GROUP);
    parallel_for(threads_for(vector_operations(x, count)), divide_up(x->rows, TASK_ROWS),
                 evaluate_rows, &(Evaluation){planes, count, x, values, stride});
    return !run_stopped(NULL);
}

Status planes_decide(const Matrix *planes, const Matrix *x, Matrix *scores)
{
    Status status = matrix_init_dense(scores, x->rows, planes->rows);
    for (size_t first = 0; status == STATUS_OK && first < planes->rows; first += PLANE_GROUP) {
        const double *group[PLANE_GROUP];
        double *columns[PLANE_GROUP];
        size_t count = size_min(PLANE_GROUP, planes->rows - first);
        for (size_t p = 0; p < count; p++) {
            group[p] = plane_at(planes, first + p);
            columns[p] = scores->values + first + p;
        }
        if (!planes_at_rows(group, count, x, columns, planes->rows)) {
            matrix_release(scores);
            status = STATUS_INTERRUPTED;
        }
    }
    return status;
}

/* The logarithm of 1 / (1 + e^-value). */
static double log_sigmoid(double value) { return fmin(value, 0) - log1p(exp(-fabs(value))); }

/* The curves are divided by the highest before they are summed, since all of them may underflow. */
Status planes_probabilities(const Matrix *scores, Matrix *probabilities)
{
    size_t classes = size_max(scores->cols, 2);
    Status status = matrix_init_dense(probabilities, scores->rows, classes);
    for (size_t i = 0; status == STATUS_OK && i < scores->rows; i++) {
        Row row = matrix_row(scores, i);
        double *shares = plane_at(probabilities, i), highest = -INFINITY, sum = 0;
        for (size_t k = 0; k < classes; k++) {
            double value = row_value(row, scores->cols == 1 ? 0 : k);
            shares[k] = log_sigmoid(scores->cols == 1 && k == 0 ? -value : value);
            highest = fmax(highest, shares[k]);
        }
        for (size_t k = 0; k < classes; k++)
            sum += shares[k] = exp(shares[k] - highest);
        for (size_t k = 0; k < classes; k++)
            shares[k] /= sum;
    }
    return status;
}

bool all_zero(const double *values, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (values[k] != 0)
            return false;
    return true;
}

bool planes_are_finite(const Matrix *planes)
{
    for (size_t k = 0; k < matrix_entries(planes); k++)
        if (!isfinite(planes->values[k]))
            return false;
    return true;
}

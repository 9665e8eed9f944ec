#include "models/svm/newton.h"

#include "base/assert.h"
#include "base/sizes.h"
#include "models/svm/smo.h"

#include <string.h>

/* Added to the diagonal, relative to its mean, so that a singular matrix can be inverted. That
 * bends the direction a little, but the step along it uses the true K, and so still descends. */
#define RIDGE 1e-10

typedef struct NewtonSystem {
    Dual *dual;
    const KernelRows *rows;
    size_t count, width; /* width is the padded length of a row */
    bool fixed[NEWTON_MAX_VARIABLES];
    /* Minus the kernel's inverse within the constraints so far: times the slopes, a direction. */
    void *inverse[NEWTON_MAX_VARIABLES];
    double *slopes, *direction, *product;
} NewtonSystem;

/* The inversion makes count² passes over a row, and a step of SMO two passes over its variables.
 * The fixed work of a pass is worth about 64 values, and that of a step 200. */
size_t newton_cost(size_t count, size_t scanned)
{
    return count > NEWTON_MAX_VARIABLES ? SIZE_MAX
                                        : count * count * (count + 64) / (2 * scanned + 200);
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void multiply(const NewtonSystem *newton, double *result, void *const *matrix, Format format,
                     const double *vector)
{
    memset(result, 0, newton->width * sizeof *result);
    gram_kernels()->formats[format].accumulate(result, newton->width, matrix, vector,
                                               newton->count);
}

/* inverse -= product product' / pivot */
static void subtract_outer(NewtonSystem *newton, double pivot)
{
    const SmoKernels *kernels = smo_kernels();
    for (size_t i = 0; i < newton->count; i++)
        if (!newton->fixed[i])
            kernels->add_scaled(newton->inverse[i], newton->product, -newton->product[i] / pivot,
                                newton->width);
}

/* Sweeps each row in turn (Goodnight 1979). Fails if the matrix is not positive definite. */
static bool invert(NewtonSystem *newton)
{
    for (size_t k = 0; k < newton->count; k++) {
        double *row = newton->inverse[k];
        double pivot = row[k];
        if (!(pivot > 0) || run_stopped(newton->rows->source->run))
            return false;
        memcpy(newton->product, row, newton->width * sizeof *row);
        subtract_outer(newton, pivot);
        for (size_t i = 0; i < newton->count; i++)
            row[i] = ((double *)newton->inverse[i])[k] = newton->product[i] / pivot;
        row[k] = -1 / pivot;
    }
    return true;
}

/* Confines later directions to those orthogonal to the normal n: H becomes H − Hn(Hn)'/(n'Hn). */
static void constrain(NewtonSystem *newton, const double *normal)
{
    multiply(newton, newton->product, newton->inverse, FORMAT_DOUBLE, normal);
    double pivot = dot(newton->product, normal, newton->count);
    if (pivot < 0)
        subtract_outer(newton, pivot);
}

static Status newton_open(NewtonSystem *newton, Workspace *workspace)
{
    const Gram *gram = &newton->rows->source->gram;
    size_t count = newton->count;
    size_t cells = (count + 3) * newton->width;
    double *space = workspace_reserve(workspace, cells, sizeof *space);
    if (!space)
        return STATUS_NO_MEMORY;
    newton->slopes = memset(space, 0, cells * sizeof *space);
    newton->direction = space + newton->width;
    newton->product = space + 2 * newton->width;
    /* Independent errors of size e move the eigenvalues by up to 2e√count; the ridge covers that.
     */
    double ridge = 0;
    for (size_t i = 0; i < count; i++) {
        double *row = newton->inverse[i] = space + (3 + i) * newton->width;
        for (size_t j = 0; j < count; j++)
            row[j] = smo_entry(newton->rows->cache.rows[i], j, gram_format(gram) == FORMAT_DOUBLE);
        ridge += 2 * gram_error(gram, newton->rows->ids[i]) / sqrt((double)count) +
                 RIDGE * fabs(row[i]) / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        ((double *)newton->inverse[i])[i] += ridge;
    return STATUS_OK;
}

/* Subtracts each group's mean over the variables that are not fixed, and zeroes the fixed. Done to
 * a direction, it keeps the constraints exact however inexact the inverse is. */
static void centre(const NewtonSystem *newton, double *vector)
{
    const uint8_t *group = newton->dual->group;
    double sums[MAX_GROUPS] = {0};
    double counts[MAX_GROUPS] = {0};
    for (size_t i = 0; i < newton->count; i++) {
        sums[group[i]] += newton->fixed[i] ? 0 : vector[i];
        counts[group[i]] += !newton->fixed[i];
    }
    for (size_t i = 0; i < newton->count; i++)
        vector[i] = newton->fixed[i] ? 0 : vector[i] - sums[group[i]] / counts[group[i]];
}

/* Where variable i ceases to be free: at a bound or, if ε > 0, at the kink of |β| on the way. */
static double bound_ahead(const Dual *dual, size_t i, double direction)
{
    return direction > 0 ? dual_ceiling(dual, i) : dual_floor(dual, i);
}

/* Goes along the Newton direction to its minimum, or to a bound. Returns whether it met one. */
static bool advance(NewtonSystem *newton)
{
    Dual *dual = newton->dual;
    double *direction = newton->direction;
    for (size_t i = 0; i < newton->count; i++)
        newton->slopes[i] = dual->gradient[i] + dual->rise[dual->group[i]][i];
    centre(newton, newton->slopes);
    multiply(newton, direction, newton->inverse, FORMAT_DOUBLE, newton->slopes);
    centre(newton, direction);
    multiply(newton, newton->product, newton->rows->cache.rows,
             gram_format(&newton->rows->source->gram), direction);
    double decrease = -dot(newton->slopes, direction, newton->count);
    double curvature = dot(newton->product, direction, newton->count);
    double length = curvature > 0 ? decrease / curvature : INFINITY;
    size_t blocker = newton->count;
    for (size_t i = 0; i < newton->count; i++) {
        double room = (bound_ahead(dual, i, direction[i]) - dual->beta[i]) / direction[i];
        if (direction[i] != 0 && room < length) {
            length = room;
            blocker = i;
        }
    }
    if (!(decrease > 0 && length < INFINITY))
        return false;
    for (size_t i = 0; i < newton->count; i++) {
        double bound = bound_ahead(dual, i, direction[i]);
        double value = dual->beta[i] + length * direction[i];
        dual->beta[i] = i == blocker || (value - bound) * direction[i] > 0 ? bound : value;
        dual->gradient[i] += length * newton->product[i];
        dual_refresh(dual, i);
    }
    return blocker < newton->count;
}

/* Returns how many variables it fixed. */
static size_t fix_bounded(NewtonSystem *newton)
{
    size_t count = 0;
    for (size_t i = 0; i < newton->count; i++) {
        if (!newton->fixed[i] && !dual_is_free(newton->dual, i)) {
            memset(newton->direction, 0, newton->count * sizeof *newton->direction);
            newton->direction[i] = 1;
            newton->fixed[i] = true;
            constrain(newton, newton->direction);
            count++;
        }
    }
    return count;
}

Status newton_solve(Dual *dual, const KernelRows *rows, Workspace *workspace)
{
    ASSERT(dual->count <= NEWTON_MAX_VARIABLES && rows->cache.used == dual->count);
    NewtonSystem newton = {dual, rows, dual->count, .width = round_up(dual->count, SMO_ALIGNMENT)};
    Status status = newton_open(&newton, workspace);
    if (status != STATUS_OK || !invert(&newton))
        return status;
    for (int group = 0; group < dual->groups; group++) {
        for (size_t i = 0; i < dual->count; i++)
            newton.direction[i] = dual->group[i] == group;
        constrain(&newton, newton.direction);
    }
    /* Each turn fixes another variable or is the last, so there are at most `count` turns. */
    for (bool blocked = true; blocked && !run_stopped(rows->source->run);)
        blocked = advance(&newton) && fix_bounded(&newton) > 0;
    return STATUS_OK;
}

#include "models/svm/newton.h"

#include "base/sizes.h"
#include "models/svm/smo.h"
#include "simd/gram.h"

#include <string.h>

/* The problem on the free variables. */
typedef struct Face {
    size_t count, width; /* width is the padded length of a row */
    uint32_t variables[SMO_MAX_VARIABLES];
    bool fixed[SMO_MAX_VARIABLES];
    void *kernel[SMO_MAX_VARIABLES];
    void *inverse[SMO_MAX_VARIABLES]; /* of the kernel, within the constraints so far */
    double *slopes, *direction, *product;
} Face;

static size_t count_free(const Dual *dual)
{
    size_t count = 0;
    for (size_t i = 0; i < dual->count; i++)
        count += dual_is_free(dual, i);
    return count;
}

size_t newton_cost(const Dual *dual)
{
    size_t free = count_free(dual);
    return free * free * (free + 64) / (2 * dual->count + 200) + 100;
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void multiply(const Face *face, double *result, void *const *matrix, const double *vector)
{
    memset(result, 0, face->width * sizeof *result);
    gram_kernels()->formats[FORMAT_DOUBLE].accumulate(result, face->width, matrix, vector,
                                                      face->count);
}

/* inverse -= product product' / pivot */
static void subtract_outer(Face *face, double pivot)
{
    for (size_t i = 0; i < face->count; i++)
        if (face->product[i] != 0)
            smo_kernels()->add_scaled(face->inverse[i], face->product, -face->product[i] / pivot,
                                      face->width);
}

/* Sweeps each row in turn (Goodnight 1979). Fails if the matrix is not positive definite. */
static bool invert(Face *face)
{
    for (size_t k = 0; k < face->count; k++) {
        double *row = face->inverse[k];
        double pivot = row[k];
        if (!(pivot > 0))
            return false;
        memcpy(face->product, row, face->width * sizeof *row);
        subtract_outer(face, pivot);
        for (size_t i = 0; i < face->count; i++)
            row[i] = ((double *)face->inverse[i])[k] = face->product[i] / pivot;
        row[k] = -1 / pivot;
    }
    return true;
}

/* Confines later directions to those orthogonal to `normal`. The sweep left the inverse negated, so
 * that its product with the slopes is the Newton direction itself. */
static void constrain(Face *face, const double *normal)
{
    multiply(face, face->product, face->inverse, normal);
    double pivot = dot(face->product, normal, face->count);
    if (pivot < 0)
        subtract_outer(face, pivot);
}

static Status face_open(Face *face, const Dual *dual, void *const *rows, bool wide, double ridge,
                        Workspace *workspace)
{
    face->count = 0;
    for (size_t i = 0; i < dual->count; i++)
        if (dual_is_free(dual, i))
            face->variables[face->count++] = (uint32_t)i;
    size_t width = face->width = round_up(face->count, SMO_ALIGNMENT);
    size_t cells = (2 * face->count + 3) * width;
    double *space = workspace_reserve(workspace, cells, sizeof *space);
    if (!space)
        return STATUS_NO_MEMORY;
    face->slopes = memset(space, 0, cells * sizeof *space);
    face->direction = space + width;
    face->product = space + 2 * width;
    for (size_t a = 0; a < face->count; a++) {
        size_t i = face->variables[a];
        double *kernel = face->kernel[a] = space + (3 + a) * width;
        double *inverse = face->inverse[a] = kernel + face->count * width;
        for (size_t b = 0; b < face->count; b++)
            kernel[b] = inverse[b] = smo_entry(rows[i], face->variables[b], wide);
        inverse[a] += ridge + 1e-11 * fabs(kernel[a]);
        face->slopes[a] = dual->gradient[i] + dual->rise[dual->group[i]][i];
        face->fixed[a] = false;
    }
    return STATUS_OK;
}

/* Subtracts each group's mean over the variables that are not fixed, and zeroes the fixed. Done to
 * a direction, it keeps the constraints exact however inexact the inverse is. */
static void centre(const Face *face, const Dual *dual, double *vector)
{
    double sums[MAX_GROUPS] = {0};
    double counts[MAX_GROUPS] = {0};
    for (size_t a = 0; a < face->count; a++) {
        sums[dual->group[face->variables[a]]] += face->fixed[a] ? 0 : vector[a];
        counts[dual->group[face->variables[a]]] += !face->fixed[a];
    }
    for (size_t a = 0; a < face->count; a++) {
        int group = dual->group[face->variables[a]];
        vector[a] = face->fixed[a] ? 0 : vector[a] - sums[group] / counts[group];
    }
}

/* A free variable stays on its side of zero. */
static double bound_ahead(const Dual *dual, size_t i, double direction)
{
    if (dual->beta[i] > 0)
        return direction > 0 ? dual->upper[i] : 0;
    return direction < 0 ? dual->lower[i] : 0;
}

/* Goes along the Newton direction to its minimum, or to a bound. Returns whether it met one. */
static bool advance(Face *face, const Dual *dual, double *values)
{
    centre(face, dual, face->slopes);
    multiply(face, face->direction, face->inverse, face->slopes);
    centre(face, dual, face->direction);
    multiply(face, face->product, face->kernel, face->direction);
    double fall = -dot(face->slopes, face->direction, face->count);
    double bend = dot(face->product, face->direction, face->count);
    double length = bend > 0 ? fall / bend : INFINITY;
    size_t blocker = face->count;
    for (size_t a = 0; a < face->count; a++) {
        size_t i = face->variables[a];
        double room = (bound_ahead(dual, i, face->direction[a]) - values[i]) / face->direction[a];
        if (face->direction[a] != 0 && room < length) {
            length = room;
            blocker = a;
        }
    }
    if (!(fall > 0 && length < INFINITY))
        return false;
    for (size_t a = 0; a < face->count; a++) {
        size_t i = face->variables[a];
        double bound = bound_ahead(dual, i, face->direction[a]);
        double value = values[i] + length * face->direction[a];
        values[i] = a == blocker || (value - bound) * face->direction[a] > 0 ? bound : value;
        face->slopes[a] += length * face->product[a];
    }
    if (blocker == face->count)
        return false;
    face->fixed[blocker] = true;
    memset(face->direction, 0, face->count * sizeof *face->direction);
    face->direction[blocker] = 1;
    constrain(face, face->direction);
    return true;
}

Status newton_solve(double *values, const Dual *dual, void *const *rows, bool wide, double error,
                    Workspace *workspace)
{
    memcpy(values, dual->beta, dual->count * sizeof *values);
    Face face;
    /* Rounding can leave the matrix indefinite by about this much. */
    double ridge = 2 * error * sqrt((double)dual->count);
    Status status = face_open(&face, dual, rows, wide, ridge, workspace);
    if (status != STATUS_OK || !invert(&face))
        return status;
    for (int group = 0; group < dual->groups; group++) {
        for (size_t a = 0; a < face.count; a++)
            face.direction[a] = dual->group[face.variables[a]] == group;
        constrain(&face, face.direction);
    }
    while (advance(&face, dual, values))
        continue;
    return STATUS_OK;
}

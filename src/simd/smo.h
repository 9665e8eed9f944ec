/* The scans that choose variables for sequential minimal optimisation, and make up its steps.
 *
 * A variable's slope is its gradient plus an offset, which is infinite where a bound blocks the
 * move. Every count is a multiple of SMO_ALIGNMENT, and ties go to the lowest index. */
#ifndef CLEAVE_SIMD_SMO_H
#define CLEAVE_SIMD_SMO_H

#include "simd/isa.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SMO_ALIGNMENT = 8 };

/* Stands in for a curvature that is not positive, as it can be with the sigmoid kernel. */
#define SMO_LEAST_CURVATURE 1e-12

typedef struct Pick {
    size_t index;
    double slope;
} Pick;

/* The steepest slopes: the lowest of those that can rise, the highest of those that can fall. */
typedef struct Slopes {
    double lowest, highest;
} Slopes;

typedef struct SmoScan {
    size_t count;
    double *gradient;
    const double *rise, *fall; /* the offsets */
    const double *diagonal;
    bool in_double; /* whether kernel rows are doubles or floats */
} SmoScan;

/* One way to move, up or down. A variable's key is its slope times `sign`. */
typedef struct SmoSide {
    const double *gradient, *offsets;
    double sign, limit;
} SmoSide;

static inline double smo_entry(const void *row, size_t j, bool in_double)
{
    return in_double ? ((const double *)row)[j] : ((const float *)row)[j];
}

typedef struct SmoKernels {
    Slopes (*slopes)(const SmoScan *scan);

    /* How many variables would gain from a move that is paired with one of the steepest. */
    size_t (*count_active)(const SmoScan *scan, Slopes steepest);

    /* Lists the variables from `first` to `end` whose keys are below the limit. `found` needs room
     * for them all, listed or not. */
    size_t (*list_below)(SmoSide side, size_t first, size_t end, uint32_t *found);

    /* gradient += step * (risen - fallen), then the variable with the lowest slope. */
    Pick (*step)(const SmoScan *scan, const void *risen, const void *fallen, double step);

    /* The variable whose fall, paired with the rise of `first`, gains the most (Fan, Chen and Lin
     * 2005). The slope is the highest of all, not its own. */
    Pick (*partner)(const SmoScan *scan, Pick first, const void *first_row);

    /* values += factor * others */
    void (*add_scaled)(double *values, const double *others, double factor, size_t count);

    /* The sum of (a * b)^2. This `count` may be any number. */
    double (*squared_products)(const double *a, const double *b, size_t count);

    /* A kernel row's dot product with the values. This `count` too may be any number. */
    double (*dot)(const void *row, bool in_double, const double *values, size_t count);
} SmoKernels;

DECLARE_KERNELS(SmoKernels, smo_kernels)

#endif

/* The two scans that make up a step of sequential minimal optimisation.
 *
 * A variable's slope is its gradient plus an offset, which is infinite where a bound blocks the
 * move. Every count is a multiple of SMO_ALIGNMENT, and ties go to the lowest index. */
#ifndef CLEAVE_SIMD_SMO_H
#define CLEAVE_SIMD_SMO_H

#include "simd/isa.h"

#include <stdbool.h>
#include <stddef.h>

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
    bool wide; /* whether kernel rows are doubles or floats */
} SmoScan;

typedef struct SmoKernels {
    Slopes (*slopes)(const SmoScan *scan);

    /* gradient += step * (risen - fallen), then the variable with the lowest slope. */
    Pick (*step)(const SmoScan *scan, const void *risen, const void *fallen, double step);

    /* The variable whose fall, paired with the rise of `first`, gains the most (Fan, Chen and Lin
     * 2005). The slope is the highest of all, not its own. */
    Pick (*partner)(const SmoScan *scan, Pick first, const void *first_row);

    /* values += factor * others */
    void (*add_scaled)(double *values, const double *others, double factor, size_t count);
} SmoKernels;

DECLARE_KERNELS(SmoKernels, smo_kernels)

#endif

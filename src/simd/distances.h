/* The vector loop of the search for nearest rows. */
#ifndef CLEAVE_SIMD_DISTANCES_H
#define CLEAVE_SIMD_DISTANCES_H

#include "simd/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { PANEL_QUERIES = 32, SCREEN_ROWS = 4 };

typedef struct QueryPanel {
    size_t length;
    double *values;               /* column j of query q is at j * PANEL_QUERIES + q */
    double limits[PANEL_QUERIES]; /* of the squared distance */
} QueryPanel;

typedef struct DistanceKernels {
    /* Sets bit 2 q of near[r] if the squared distance from rows[r] to query q is below that
     * query's limit, and clears all other bits. */
    void (*screen)(const QueryPanel *panel, const double *const *rows, uint64_t *near);
} DistanceKernels;

DECLARE_KERNELS(DistanceKernels, distance_kernels)

#endif

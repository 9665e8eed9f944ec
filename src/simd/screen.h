/* The vector loops of the perceptron's screen (models/perceptron/screen.h). */
#ifndef CLEAVE_SIMD_SCREEN_H
#define CLEAVE_SIMD_SCREEN_H

#include "simd/isa.h"

#include <stddef.h>
#include <stdint.h>

/* A set of doubts has bit p * SCREEN_ROWS + r for plane p and row r. */
typedef uint64_t Doubts;

enum { SCREEN_ROWS = 4, SCREEN_PLANES = 64 / SCREEN_ROWS };

typedef struct RoundedPlane {
    float *weights;
    float error; /* no value is further from the truth than this times the row's length */
    float positive_class;
} RoundedPlane;

typedef struct RoundedRows {
    float *values;
    size_t stride; /* in whole cache lines; a plane is as long, and both are padded with zeros */
    float classes[SCREEN_ROWS], norms[SCREEN_ROWS];
    const char *ahead[SCREEN_ROWS]; /* the next rows, which are fetched meanwhile */
    size_t ahead_size;              /* of each of their entries */
} RoundedRows;

typedef struct ScreenKernels {
    /* Sets the weights and the error. The plane is no longer than `norm_bound`. */
    void (*round_plane)(RoundedPlane *rounded, const double *plane, size_t length,
                        double norm_bound);

    /* The pairs in which the row is not surely on its own side of the plane. */
    Doubts (*find_doubts)(const RoundedRows *rows, const RoundedPlane *planes, size_t count);
} ScreenKernels;

DECLARE_KERNELS(ScreenKernels, screen_kernels)

#endif

/* The dense double-precision matrix product. */
#ifndef CLEAVE_SIMD_DOT_H
#define CLEAVE_SIMD_DOT_H

#include "simd/isa.h"

#include <stddef.h>

enum { DOT_MAX_DEPTH = 128 };

/* Parts of three row-major matrices; a stride is the distance from one row to the next. */
typedef struct DotBlock {
    size_t rows, depth, cols;
    const double *a, *b;
    double *c;
    size_t a_stride, b_stride, c_stride;
} DotBlock;

typedef struct DotKernels {
    /* c += a b. Each sum runs in order of depth, so it is the same however the blocks are cut. */
    void (*accumulate)(const DotBlock *block);
} DotKernels;

DECLARE_KERNELS(DotKernels, dot_kernels)

#endif

/* The most multiply-adds that one core can do, with nothing to load or store. */
#ifndef CLEAVE_BENCH_PEAK_H
#define CLEAVE_BENCH_PEAK_H

#include "simd/isa.h"

#include <stddef.h>

typedef struct PeakKernels {
    /* Returns how many floating-point operations it did. */
    double (*spin)(size_t rounds);
} PeakKernels;

DECLARE_KERNELS(PeakKernels, peak_kernels)

#endif

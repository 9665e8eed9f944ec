/* The frame of a kernel check: a program that compares one table of vector kernels with plain
 * loops. kernels_spec.lua runs each once for every instruction set, named by CLEAVE_ISA. */
#ifndef CLEAVE_SPEC_SIMD_CHECK_H
#define CLEAVE_SPEC_SIMD_CHECK_H

#include "simd/isa.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_UNSUPPORTED = 77 };

static long comparisons, mismatches;

static inline void check_begin(void)
{
    Error error;
    if (isa_choose(&error) != STATUS_OK)
        exit(EXIT_UNSUPPORTED);
}

/* The tolerance is relative to the expected value, and absolute below 1. */
static inline void check_near(const char *what, double expected, double actual, double tolerance)
{
    comparisons++;
    if (expected == actual || fabs(expected - actual) <= tolerance * fmax(1, fabs(expected)))
        return;
    if (mismatches++ < 10)
        printf("%s: expected %.17g, got %.17g\n", what, expected, actual);
}

static inline int check_end(void)
{
    printf("%s: %ld of %ld differ\n", isa_name(isa_active()), mismatches, comparisons);
    return mismatches > 0 || comparisons == 0;
}

#endif

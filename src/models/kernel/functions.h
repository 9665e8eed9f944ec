/* What the list in simd/kernel_functions.h says about each kernel. */
#ifndef CLEAVE_MODELS_KERNEL_FUNCTIONS_H
#define CLEAVE_MODELS_KERNEL_FUNCTIONS_H

#include "simd/kernel_functions.h"

/* Both are indexed by KernelKind. The names end with "precomputed" and then NULL. */
extern const char *const KERNEL_NAMES[KERNEL_PRECOMPUTED + 2];
extern const char *const KERNEL_FORMULAS[KERNEL_PRECOMPUTED];

typedef struct KernelBounds {
    double largest, steepest; /* of |K| and |dK/dx| */
} KernelBounds;

/* For rows whose squared norms are at most `norm`. */
KernelBounds kernel_bounds(const Kernel *kernel, double norm);

/* False for a precomputed kernel, about which nothing is known. */
bool kernel_is_convex(const Kernel *kernel);

#endif

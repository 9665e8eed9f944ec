#include "models/kernel/functions.h"

#include <math.h>
#include <stddef.h>

#define NAME(tag, name, ...) [KERNEL_##tag] = (name),
const char *const KERNEL_NAMES[] = {
    [KERNEL_PRECOMPUTED] = "precomputed", NULL, KERNEL_FUNCTIONS(NAME)};

#define FORMULA(tag, name, argument, formula, ...) [KERNEL_##tag] = #formula,
const char *const KERNEL_FORMULAS[] = {KERNEL_FUNCTIONS(FORMULA)};

#define BOUNDS(tag, name, argument, formula, largest, steepest, convex)                            \
    if (kernel->kind == KERNEL_##tag)                                                              \
        return (KernelBounds){largest, steepest};

KernelBounds kernel_bounds(const Kernel *kernel, double norm)
{
    double gamma = kernel->gamma;
    double coef0 = kernel->coef0;
    double degree = kernel->degree;
    KERNEL_FUNCTIONS(BOUNDS)
    return (KernelBounds){INFINITY, INFINITY};
}

#define CONVEX(tag, name, argument, formula, largest, steepest, convex) [KERNEL_##tag] = (convex),

bool kernel_is_convex(const Kernel *kernel)
{
    double coef0 = kernel->coef0;
    const bool is_convex[KERNEL_PRECOMPUTED + 1] = {KERNEL_FUNCTIONS(CONVEX)};
    return is_convex[kernel->kind];
}

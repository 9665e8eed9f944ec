/* The built-in kernels. This list is the only place where C knows them: the enum, the names that
 * Lua uses, the vector code in both precisions, the error estimates and the exported formulas are
 * all made from it, so an entry that lacks a part does not compile.
 *
 * Each kernel is a function of one number x, which is either the dot product of two rows or their
 * squared distance. An entry has these parts, in order:
 *
 *   tag        for the enum, after KERNEL_
 *   name       as users write it
 *   argument   what x is: DOT_PRODUCT or SQUARED_DISTANCE
 *   formula    K, from x, gamma, coef0, arithmetic, exp(), tanh() and pow(..., degree)
 *   largest    a bound on |K| for rows whose squared norms are at most `norm`
 *   steepest   a bound on |dK/dx| for such rows, by which an error in x is magnified
 *   convex     whether every kernel matrix is positive semi-definite, so that w is unique */
#ifndef CLEAVE_SIMD_KERNEL_FUNCTIONS_H
#define CLEAVE_SIMD_KERNEL_FUNCTIONS_H

#include <stdbool.h>

/* clang-format off */
#define KERNEL_FUNCTIONS(ENTRY)                                                                    \
    ENTRY(LINEAR, "linear", DOT_PRODUCT, x,                                                        \
          norm, 1, true)                                                                           \
    ENTRY(POLY, "poly", DOT_PRODUCT, pow(gamma * x + coef0, degree),                               \
          pow(gamma * norm + fabs(coef0), degree),                                                 \
          degree * gamma * pow(gamma * norm + fabs(coef0), fmax(degree - 1, 0)), coef0 >= 0)       \
    ENTRY(RBF, "rbf", SQUARED_DISTANCE, exp(-gamma * x),                                           \
          1, gamma, true)                                                                          \
    ENTRY(CAUCHY, "cauchy", SQUARED_DISTANCE, 1 / (1 + gamma * x),                                 \
          1, gamma, true)                                                                          \
    ENTRY(SIGMOID, "sigmoid", DOT_PRODUCT, tanh(gamma * x + coef0),                                \
          1, gamma, false)
/* clang-format on */

typedef enum KernelArgument { DOT_PRODUCT, SQUARED_DISTANCE } KernelArgument;

#define KERNEL_TAG(tag, name, argument, formula, largest, steepest, convex) KERNEL_##tag,
typedef enum KernelKind {
    KERNEL_FUNCTIONS(KERNEL_TAG) KERNEL_PRECOMPUTED, /* looked up in a table, and always last */
} KernelKind;

typedef struct Kernel {
    KernelKind kind;
    int degree;
    double gamma, coef0;
} Kernel;

static inline bool kernel_uses_distance(KernelKind kind)
{
#define KERNEL_ARGUMENT(tag, name, argument, ...) [KERNEL_##tag] = (argument),
    static const KernelArgument ARGUMENTS[KERNEL_PRECOMPUTED + 1] = {
        KERNEL_FUNCTIONS(KERNEL_ARGUMENT)};
    return ARGUMENTS[kind] == SQUARED_DISTANCE;
}

#endif

/* The five kinds of SVM, as Chang and Lin (2011) state them, each put as the dual of dual.h.
 *
 *                  linear term   bounds of β                   sums of the groups
 *     C-SVC        −y            0 ≤ yβ ≤ C                    0
 *     hard margin  0             0 ≤ yβ                        ±1, a group for each class
 *     ν-SVC        0             0 ≤ yβ ≤ 1                    ±νn/2, a group for each class
 *     ε-SVR        −y            −C ≤ β ≤ C, with the ε term   0
 *     ν-SVR        −y            0 ≤ α ≤ C, −C ≤ −α* ≤ 0       ±Cνn/2, for α and for −α*
 *     one-class    0             0 ≤ β ≤ 1                     νn
 *
 * An example's weight multiplies its bounds, and n is the sum of the weights.
 *
 * A hard margin is found as the nearest points of the two classes' convex hulls (Bennett and
 * Bredensteiner 2000). Unlike C-SVC with an infinite C, that stays bounded when the hulls meet. */
#ifndef CLEAVE_MODELS_SVM_PROBLEM_H
#define CLEAVE_MODELS_SVM_PROBLEM_H

#include "models/examples.h"
#include "models/svm/solver.h"

typedef enum SvmType { SVM_C_SVC, SVM_NU_SVC, SVM_EPSILON_SVR, SVM_NU_SVR, SVM_ONE_CLASS } SvmType;

typedef struct SvmOptions {
    SvmType type;
    Kernel kernel;
    double cost; /* C; infinite for a hard margin */
    double nu, epsilon, tolerance;
    bool probability;
    size_t landmarks; /* for each machine of an approximate fit; 0 for an exact one */
    uint64_t seed;
    size_t cache_bytes;
} SvmOptions;

/* The examples that one machine learns from, its members. For a classifier, the first `positives`
 * are its first class, which has y = +1. */
typedef struct SvmProblem {
    const SvmOptions *options;
    const Examples *examples;
    const uint32_t *data_rows; /* each example's row in the KernelData; NULL if the same */
    const uint32_t *members;   /* examples, all with some weight */
    size_t count, positives;
} SvmProblem;

static inline bool svm_is_hard_margin(const SvmOptions *options)
{
    return options->type == SVM_C_SVC && isinf(options->cost);
}

/* Whether the solution must be divided by its margin to put the support vectors at +1 and −1. */
static inline bool svm_is_rescaled(const SvmOptions *options)
{
    return options->type == SVM_NU_SVC || svm_is_hard_margin(options);
}

/* The bound of |β| at weight 1. */
static inline double svm_unit_bound(const SvmOptions *options)
{
    return options->type == SVM_NU_SVC || options->type == SVM_ONE_CLASS ? 1 : options->cost;
}

/* What is subtracted from a regressor's targets, so that a large offset does not use up the
 * gradient's digits. As Σβ = 0, it changes the bias alone. */
double problem_target_offset(const SvmProblem *problem);

/* Makes room for the dual in the solver, and fills it in. */
Status problem_state(const SvmProblem *problem, DualSolver *solver);

/* Sets the bounds of variable i afresh. */
void problem_set_bounds(const SvmProblem *problem, Dual *dual, size_t i);

/* What the first group's variables must add up to. The second's add up to its negative. */
double problem_required_sum(const SvmOptions *options, const Dual *dual);

#endif

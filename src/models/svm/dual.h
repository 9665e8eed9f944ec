/* The one problem that every kind of SVM reduces to (see problem.h):
 *
 *     minimise   ½ β'Kβ + p'β + ε Σ|β|
 *     subject to lower ≤ β ≤ upper, and the sum of β over each group stays as it starts.
 *
 * K is the kernel matrix and p the linear term. The ν problems have two groups, and the rest one.
 *
 * The notation of Fan, Chen and Lin (2005) and of LIBSVM has α ≥ 0, Q = yy'∘K and the gradient
 * G = Qα + p. We fold the labels into the variables: β = yα, so that α'Qα = β'Kβ and our gradient,
 * Kβ + p, is yG. For SVR, β = α − α*, which halves the variables and gives the ε term.
 *
 * A variable's slope is the objective's derivative by it, on the side to which it moves: its
 * gradient ± ε. A step raises one variable and lowers another of its group by as much, so it gains
 * if the first has the lower slope. Such a pair is violating. Those that can rise are the paper's
 * I_up, and those that can fall its I_low. The gap, m(α) − M(α) in the paper, is
 *
 *     the highest slope in I_low  −  the lowest slope in I_up,
 *
 * and the KKT conditions of optimality hold exactly when it is not positive. */
#ifndef CLEAVE_MODELS_SVM_DUAL_H
#define CLEAVE_MODELS_SVM_DUAL_H

#include "base/memory.h"
#include "models/svm/sizes.h"
#include "simd/smo.h"

#include <math.h>
#include <stdint.h>

enum { MAX_GROUPS = 2 };

/* Start from {0}. The arrays are padded with variables that cannot move. */
typedef struct Dual {
    size_t count;
    int groups;
    double epsilon;
    double *beta, *lower, *upper;
    double *gradient; /* Kβ + p */
    uint8_t *group;
    /* What to add to the gradient to get the slope of a rise or a fall: ±ε, or an infinity that
     * keeps a variable from being chosen if it is at that bound or in another group. */
    double *rise[MAX_GROUPS], *fall[MAX_GROUPS];
    Workspace space;
} Dual;

/* Makes room. The caller sets each variable, then refreshes it. */
Status dual_resize(Dual *dual, size_t count, int groups, double epsilon);

/* Copies the chosen variables: the same problem with all the others held fixed. */
Status dual_restrict(Dual *part, const Dual *whole, const uint32_t *chosen, size_t count);

/* Must follow any change to variable i's value or bounds. */
static inline void dual_refresh(Dual *dual, size_t i)
{
    double beta = dual->beta[i];
    double epsilon = dual->epsilon;
    int group = dual->group[i];
    dual->rise[group][i] = beta >= dual->upper[i] ? INFINITY : beta >= 0 ? epsilon : -epsilon;
    dual->fall[group][i] = beta <= dual->lower[i] ? -INFINITY : beta > 0 ? epsilon : -epsilon;
}

/* Whether it is strictly between its bounds, and off the kink at zero. */
static inline bool dual_is_free(const Dual *dual, size_t i)
{
    return dual->rise[dual->group[i]][i] == dual->fall[dual->group[i]][i];
}

/* How far variable i can rise, or fall, before the objective changes its form. */
static inline double dual_ceiling(const Dual *dual, size_t i)
{
    return dual->epsilon > 0 && dual->beta[i] < 0 ? 0 : dual->upper[i];
}

static inline double dual_floor(const Dual *dual, size_t i)
{
    return dual->epsilon > 0 && dual->beta[i] > 0 ? 0 : dual->lower[i];
}

SmoScan dual_scan(const Dual *dual, int group);

/* Fills in each group's steepest slopes, and returns the widest gap. */
double dual_gap(const Dual *dual, Slopes slopes[MAX_GROUPS]);

/* The Lagrange multiplier of the group's sum, which is the slope that its free variables share. If
 * none is free, the KKT conditions allow an interval, and this is its middle. */
double dual_multiplier(const Dual *dual, int group);

/* By how much the primal's value, at this β and these multipliers, exceeds the dual's. The bounds
 * must be finite. */
double dual_duality_gap(const Dual *dual);

/* For assertions: whether each variable is within its bounds and has been refreshed. */
bool dual_is_consistent(const Dual *dual);

#endif

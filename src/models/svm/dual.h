/* The one problem that every kind of SVM reduces to, in signed variables (beta = y * alpha):
 *
 *     minimise  1/2 beta' K beta + linear' beta + epsilon * |beta|_1
 *     such that lower <= beta <= upper, and each group's sum stays as it starts.
 *
 * The nu formulations have two groups, and the rest one. The point is optimal when, in each group,
 * no variable that can rise has a lower slope than one that can fall. The gap measures that. */
#ifndef CLEAVE_MODELS_SVM_DUAL_H
#define CLEAVE_MODELS_SVM_DUAL_H

#include "base/memory.h"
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
    double *gradient; /* K beta + linear */
    uint8_t *group;
    double *rise[MAX_GROUPS], *fall[MAX_GROUPS]; /* as SmoScan has them; see dual_refresh() */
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

/* The slope that the group's free variables share: the multiplier of its constraint. */
double dual_multiplier(const Dual *dual, int group);

#endif

#include "models/svm/dual.h"

#include "base/sizes.h"

#include "simd/gram.h"

Status dual_resize(Dual *dual, size_t count, int groups, double epsilon)
{
    size_t padded = round_up(count, GRAM_ALIGNMENT);
    size_t stride =
        padded + CACHE_LINE / sizeof(double); /* keeps the arrays out of each other's cache sets */
    size_t arrays = 4 + 2 * (size_t)groups;   /* of doubles; `group` adds a byte */
    double *space = workspace_reserve(&dual->space, stride, arrays * sizeof(double) + 1);
    if (!space)
        return STATUS_NO_MEMORY;
    dual->count = count;
    dual->groups = groups;
    dual->epsilon = epsilon;
    dual->beta = space;
    dual->lower = space + stride;
    dual->upper = space + 2 * stride;
    dual->gradient = space + 3 * stride;
    dual->group = (uint8_t *)(space + arrays * stride);
    for (size_t i = count; i < padded; i++)
        dual->gradient[i] = 0;
    for (int group = 0; group < groups; group++) {
        dual->rise[group] = space + (4 + 2 * group) * stride;
        dual->fall[group] = dual->rise[group] + stride;
        for (size_t i = groups > 1 ? 0 : count; i < padded; i++) {
            dual->rise[group][i] = INFINITY;
            dual->fall[group][i] = -INFINITY;
        }
    }
    return STATUS_OK;
}

Status dual_restrict(Dual *part, const Dual *whole, const uint32_t *chosen, size_t count)
{
    Status status = dual_resize(part, count, whole->groups, whole->epsilon);
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        size_t from = chosen[i];
        int group = part->group[i] = whole->group[from];
        part->beta[i] = whole->beta[from];
        part->lower[i] = whole->lower[from];
        part->upper[i] = whole->upper[from];
        part->gradient[i] = whole->gradient[from];
        part->rise[group][i] = whole->rise[group][from];
        part->fall[group][i] = whole->fall[group][from];
    }
    return status;
}

SmoScan dual_scan(const Dual *dual, int group)
{
    return (SmoScan){
        .count = round_up(dual->count, SMO_ALIGNMENT),
        .gradient = dual->gradient,
        .rise = dual->rise[group],
        .fall = dual->fall[group],
    };
}

static Slopes steepest_slopes(const Dual *dual, int group)
{
    SmoScan scan = dual_scan(dual, group);
    return smo_kernels()->slopes(&scan);
}

double dual_gap(const Dual *dual, Slopes slopes[MAX_GROUPS])
{
    double gap = 0;
    for (int group = 0; group < dual->groups; group++) {
        slopes[group] = steepest_slopes(dual, group);
        gap = fmax(gap, slopes[group].highest - slopes[group].lowest);
    }
    return gap;
}

double dual_multiplier(const Dual *dual, int group)
{
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < dual->count; i++) {
        if (dual->rise[group][i] == dual->fall[group][i]) {
            sum += dual->gradient[i] + dual->rise[group][i];
            count++;
        }
    }
    if (count > 0)
        return sum / (double)count;
    Slopes slopes = steepest_slopes(dual, group);
    if (isinf(slopes.lowest))
        return isinf(slopes.highest) ? 0 : slopes.highest;
    return isinf(slopes.highest) ? slopes.lowest : (slopes.lowest + slopes.highest) / 2;
}

/* With the multipliers in place of the sums' constraints, the problem falls apart into one term for
 * each variable, (gradient − multiplier) β + ε|β|. The gap adds up how far each is above its least
 * value, which it takes at a bound or at 0. For C-SVC that is Σ (Cξ + α(y f − 1)). */
double dual_duality_gap(const Dual *dual)
{
    double multipliers[MAX_GROUPS] = {0};
    for (int group = 0; group < dual->groups; group++)
        multipliers[group] = dual_multiplier(dual, group);
    double gap = 0;
    for (size_t i = 0; i < dual->count; i++) {
        double excess = dual->gradient[i] - multipliers[dual->group[i]];
        double at_upper = (excess + dual->epsilon) * dual->upper[i];
        double at_lower = (excess - dual->epsilon) * dual->lower[i];
        double least = at_upper < 0 ? at_upper : at_lower < 0 ? at_lower : 0;
        gap += (excess + copysign(dual->epsilon, dual->beta[i])) * dual->beta[i] - least;
    }
    return gap;
}

bool dual_is_consistent(const Dual *dual)
{
    for (size_t i = 0; i < dual->count; i++) {
        double beta = dual->beta[i];
        int group = dual->group[i];
        if (beta < dual->lower[i] || beta > dual->upper[i] ||
            (beta == dual->upper[i]) != (dual->rise[group][i] == INFINITY) ||
            (beta == dual->lower[i]) != (dual->fall[group][i] == -INFINITY))
            return false;
    }
    return true;
}

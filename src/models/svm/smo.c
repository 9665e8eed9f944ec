#include "models/svm/smo.h"

#include "base/assert.h"
#include "base/sizes.h"

static double lesser(double a, double b) { return a < b ? a : b; }

/* Raises variable i and lowers j by the length that minimises the objective, stopping at a bound
 * or at the kink of |beta|. Returns the length, or 0 if neither value changed. */
static double move_pair(Dual *dual, size_t i, size_t j, double violation, double curvature)
{
    double *beta = dual->beta;
    double ceiling = dual_ceiling(dual, i);
    double floor = dual_floor(dual, j);
    double room_i = ceiling - beta[i];
    double room_j = beta[j] - floor;
    double ideal = violation / (curvature > SMO_LEAST_CURVATURE ? curvature : SMO_LEAST_CURVATURE);
    double length = lesser(ideal, lesser(room_i, room_j));
    double risen = length == room_i ? ceiling : lesser(beta[i] + length, ceiling);
    double fallen = length == room_j ? floor : -lesser(length - beta[j], -floor);
    if (!(length > 0) || (risen == beta[i] && fallen == beta[j]))
        return 0;
    beta[i] = risen;
    beta[j] = fallen;
    dual_refresh(dual, i);
    dual_refresh(dual, j);
    return length;
}

size_t smo_optimise(Dual *dual, void *const *rows, bool in_double, double target, size_t limit)
{
    ASSERT(dual->count <= SMO_MAX_VARIABLES && dual_is_consistent(dual));
    const SmoKernels *kernels = smo_kernels();
    _Alignas(CACHE_LINE) double diagonal[SMO_MAX_VARIABLES];
    SmoScan scans[MAX_GROUPS] = {0};
    for (int group = 0; group < dual->groups; group++) {
        scans[group] = dual_scan(dual, group);
        scans[group].diagonal = diagonal;
        scans[group].in_double = in_double;
    }
    for (size_t i = 0; i < scans[0].count; i++)
        diagonal[i] = i < dual->count ? smo_entry(rows[i], i, in_double) : 0;

    /* The groups take turns. A turn with nothing to do is a step of no length, which only finds
     * the next group's i. The loop ends when every group has been idle in a row. */
    size_t steps = 0;
    int group = 0;
    Pick first = kernels->step(&scans[group], rows[0], rows[0], 0);
    for (int idle = 0; idle < dual->groups && steps < limit;) {
        size_t i = first.index;
        Pick second = kernels->partner(&scans[group], first, rows[i]);
        size_t j = second.index;
        double length = 0;
        if (second.slope - first.slope > target) { /* the group's gap */
            double violation = dual->gradient[j] + dual->fall[group][j] - first.slope;
            double curvature = diagonal[i] + diagonal[j] - 2 * smo_entry(rows[i], j, in_double);
            length = move_pair(dual, i, j, violation, curvature);
        }
        steps += length > 0;
        idle = length > 0 ? 0 : idle + 1;
        group = group + 1 < dual->groups ? group + 1 : 0;
        first = kernels->step(&scans[group], rows[i], rows[length > 0 ? j : i], length);
    }
    return steps;
}

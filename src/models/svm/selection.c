#include "models/svm/selection.h"

#include "base/sizes.h"

#include <string.h>

/* The loops here add comparisons to counters instead of branching on them, as no predictor could
 * guess which variables violate the most. */

size_t select_active(const Dual *dual, const Slopes slopes[MAX_GROUPS], uint32_t *chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < dual->count; i++) {
        int group = dual->group[i];
        bool would_rise = dual->gradient[i] + dual->rise[group][i] < slopes[group].highest;
        bool would_fall = dual->gradient[i] + dual->fall[group][i] > slopes[group].lowest;
        chosen[count] = (uint32_t)i;
        count += would_rise | would_fall;
    }
    return count;
}

size_t select_free(const Dual *dual, uint32_t *chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < dual->count; i++) {
        chosen[count] = (uint32_t)i;
        count += dual_is_free(dual, i);
    }
    return count;
}

typedef struct Candidates {
    size_t count;
    double *keys;
    uint32_t *places; /* in the list of active variables */
    double *spare;    /* room for twice the keys */
} Candidates;

/* Quickselect: the key of the given rank. `rank` comes back as its rank among equal keys. */
static double key_of_rank(const Candidates *candidates, size_t *rank)
{
    const double *keys = candidates->keys;
    double *lower = candidates->spare;
    double *higher = lower + candidates->count;
    for (size_t count = candidates->count;;) {
        double a = keys[0];
        double b = keys[count / 2];
        double c = keys[count - 1];
        double pivot = (a < b) == (b < c) ? b : (a < b) == (a < c) ? c : a; /* the median */
        size_t below = 0;
        size_t above = 0;
        for (size_t k = 0; k < count; k++) {
            double key = keys[k];
            lower[below] = higher[above] = key;
            below += key < pivot;
            above += key > pivot;
        }
        if (*rank < below) {
            keys = lower;
            count = below;
        } else if (*rank >= count - above) {
            *rank -= count - above;
            keys = higher;
            count = above;
        } else {
            *rank -= below;
            return pivot;
        }
    }
}

/* The list of active variables doubles as the record of which are taken. */
enum { TAKEN_BIT = 31 };

/* Marks the candidates with the lowest keys, and returns how many. Ties go to the earliest. */
static size_t take_lowest(const Candidates *candidates, size_t wanted, uint32_t *active)
{
    size_t rank = wanted - 1;
    double last = candidates->count > wanted ? key_of_rank(candidates, &rank) : INFINITY;
    size_t ties = 0;
    for (size_t k = 0; k < candidates->count; k++) {
        double key = candidates->keys[k];
        uint32_t taken = (key < last) | ((key == last) & (ties <= rank));
        active[candidates->places[k]] |= taken << TAKEN_BIT;
        ties += key == last;
    }
    return size_min(candidates->count, wanted);
}

static void list_free_members(Candidates *candidates, const WorkingSet *set, const Dual *dual,
                              const uint32_t *active, size_t active_count)
{
    size_t count = 0;
    for (size_t k = 0, place = 0; k < set->count && place < active_count;) {
        uint32_t member = set->members[k];
        uint32_t variable = active[place];
        candidates->keys[count] = set->ages[k];
        candidates->places[count] = (uint32_t)place;
        count += (member == variable) & dual_is_free(dual, member);
        k += member <= variable;
        place += variable <= member;
    }
    candidates->count = count;
}

/* Those not yet taken whose slope, times `sign`, is below the limit. */
static void list_violators(Candidates *candidates, const double *gradient, const double *offsets,
                           double sign, double limit, const uint32_t *active, size_t active_count)
{
    size_t count = 0;
    for (size_t place = 0; place < active_count; place++) {
        size_t i = active[place] & ~(1U << TAKEN_BIT);
        double key = sign * (gradient[i] + offsets[i]);
        candidates->keys[count] = key;
        candidates->places[count] = (uint32_t)place;
        count += (key < limit) & (i == active[place]);
    }
    candidates->count = count;
}

static void replace_members(WorkingSet *set, uint32_t *active, size_t active_count)
{
    size_t count = 0;
    for (size_t place = 0; place < active_count; place++) {
        uint32_t entry = active[place];
        active[count] = entry & ~(1U << TAKEN_BIT);
        count += entry >> TAKEN_BIT;
    }
    uint32_t ages[WORKING_SET_SIZE] = {0};
    for (size_t old = 0, new = 0; old < set->count &&new < count;) {
        uint32_t was = set->members[old];
        ages[new] = (set->ages[old] + 1) * (was == active[new]);
        old += was <= active[new];
        new += active[new] <= was;
    }
    memcpy(set->members, active, count * sizeof *active);
    memcpy(set->ages, ages, count * sizeof *ages);
    set->count = count;
}

Status select_working_set(WorkingSet *set, const Dual *dual, const Slopes slopes[MAX_GROUPS],
                          uint32_t *active, size_t active_count)
{
    double *space =
        workspace_reserve(&set->space, active_count, 3 * sizeof(double) + sizeof(uint32_t));
    if (!space)
        return STATUS_NO_MEMORY;
    Candidates candidates = {0, space, (uint32_t *)(space + 3 * active_count),
                             space + active_count};
    list_free_members(&candidates, set, dual, active, active_count);
    size_t kept = take_lowest(&candidates, WORKING_SET_SIZE / 2, active);
    size_t each_side = (WORKING_SET_SIZE - kept) / (2 * (size_t)dual->groups);
    for (int group = 0; group < dual->groups; group++) {
        list_violators(&candidates, dual->gradient, dual->rise[group], 1, slopes[group].highest,
                       active, active_count);
        take_lowest(&candidates, each_side, active);
        list_violators(&candidates, dual->gradient, dual->fall[group], -1, -slopes[group].lowest,
                       active, active_count);
        take_lowest(&candidates, each_side, active);
    }
    replace_members(set, active, active_count);
    return STATUS_OK;
}

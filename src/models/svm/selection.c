#include "models/svm/selection.h"

#include "base/assert.h"
#include "base/sizes.h"

#include <string.h>

/* The loops here add comparisons to counters instead of branching on them, as no predictor could
 * guess which variables violate the most. */

size_t count_active(const Dual *dual, const Slopes slopes[MAX_GROUPS])
{
    size_t count = 0;
    for (int group = 0; group < dual->groups; group++) {
        SmoScan scan = dual_scan(dual, group);
        count += smo_kernels()->count_active(&scan, slopes[group]);
    }
    return count;
}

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

/* One scan may add all of its variables to twice the wanted, and those are at most half a set. */
enum { SCAN_LENGTH = 512, MAX_CANDIDATES = SCAN_LENGTH + WORKING_SET_SIZE };

/* The `wanted` lowest keys seen so far, in order of arrival, among others not yet discarded. */
typedef struct Candidates {
    size_t wanted, count;
    double keys[MAX_CANDIDATES];
    uint32_t variables[MAX_CANDIDATES];
    double lower[MAX_CANDIDATES], higher[MAX_CANDIDATES]; /* room for quickselect */
} Candidates;

typedef struct Choice {
    Candidates kept, sides[2 * MAX_GROUPS]; /* see side_of() */
    bool taken[];                           /* for each variable of the problem */
} Choice;

/* Quickselect: the key of the given rank. `rank` comes back as its rank among equal keys. */
static double key_of_rank(Candidates *candidates, size_t *rank)
{
    const double *keys = candidates->keys;
    double *lower = candidates->lower;
    double *higher = candidates->higher;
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

/* Of more than the wanted, leaves those alone and returns their highest key. Ties go to the
 * earliest. */
static double discard_surplus(Candidates *candidates)
{
    size_t rank = candidates->wanted - 1;
    double last = key_of_rank(candidates, &rank);
    size_t kept = 0;
    size_t ties = 0;
    for (size_t k = 0; k < candidates->count; k++) {
        double key = candidates->keys[kept] = candidates->keys[k];
        candidates->variables[kept] = candidates->variables[k];
        kept += (key < last) | ((key == last) & (ties <= rank));
        ties += key == last;
    }
    candidates->count = kept;
    return last;
}

static void keep_wanted(Candidates *candidates)
{
    if (candidates->count > candidates->wanted)
        discard_surplus(candidates);
}

static void take(const Candidates *candidates, bool *taken)
{
    for (size_t k = 0; k < candidates->count; k++)
        taken[candidates->variables[k]] = true;
}

static void find_youngest_free(Candidates *candidates, const WorkingSet *set, const Dual *dual,
                               size_t wanted)
{
    candidates->wanted = wanted;
    candidates->count = 0;
    for (size_t k = 0; k < set->count; k++) {
        candidates->keys[candidates->count] = set->ages[k];
        candidates->variables[candidates->count] = set->members[k];
        candidates->count += dual_is_free(dual, set->members[k]);
    }
    keep_wanted(candidates);
}

/* Each discarding lowers the limit, so that few of a large problem's variables get past the scan.
 */
static void find_violators(Candidates *candidates, SmoSide side, const bool *taken,
                           size_t variables, size_t wanted)
{
    candidates->wanted = wanted;
    candidates->count = 0;
    size_t padded = round_up(variables, SMO_ALIGNMENT);
    for (size_t first = 0; first < padded; first += SCAN_LENGTH) {
        if (candidates->count > 2 * wanted)
            side.limit = discard_surplus(candidates);
        uint32_t found[SCAN_LENGTH];
        size_t hits =
            smo_kernels()->list_below(side, first, size_min(first + SCAN_LENGTH, padded), found);
        for (const uint32_t *i = found; i < found + hits; i++) {
            candidates->keys[candidates->count] =
                side.sign * (side.gradient[*i] + side.offsets[*i]);
            candidates->variables[candidates->count] = *i;
            candidates->count += !taken[*i];
        }
    }
    keep_wanted(candidates);
}

static void replace_members(WorkingSet *set, const bool *taken, size_t variables)
{
    uint32_t members[WORKING_SET_SIZE];
    size_t count = 0;
    for (const bool *at = taken; (at = memchr(at, true, (size_t)(taken + variables - at))); at++)
        members[count++] = (uint32_t)(at - taken);
    uint32_t ages[WORKING_SET_SIZE] = {0};
    for (size_t old = 0, now = 0; old < set->count && now < count;) {
        uint32_t was = set->members[old];
        ages[now] = (set->ages[old] + 1) * (was == members[now]);
        old += was <= members[now];
        now += members[now] <= was;
    }
    memcpy(set->members, members, count * sizeof *members);
    memcpy(set->ages, ages, count * sizeof *ages);
    set->count = count;
}

/* Each group has two sides: those that would rise, then those that would fall. */
static SmoSide side_of(const Dual *dual, const Slopes slopes[MAX_GROUPS], int side)
{
    int group = side / 2;
    return side % 2 == 0 ? (SmoSide){dual->gradient, dual->rise[group], 1, slopes[group].highest}
                         : (SmoSide){dual->gradient, dual->fall[group], -1, -slopes[group].lowest};
}

/* A variable that both sides choose leaves the set one short, which does no harm. */
Status select_working_set(WorkingSet *set, const Dual *dual, const Slopes slopes[MAX_GROUPS])
{
    size_t marks = dual->count * sizeof(bool);
    Choice *choice = workspace_reserve(&set->space, 1, sizeof *choice + marks);
    if (!choice)
        return STATUS_NO_MEMORY;
    memset(choice->taken, 0, marks);
    size_t size = dual->count > SMALL_PROBLEM ? WORKING_SET_SIZE : WORKING_SET_SIZE / 2;
    find_youngest_free(&choice->kept, set, dual, size / 2);
    take(&choice->kept, choice->taken);
    int sides = 2 * dual->groups;
    size_t wanted = (size - choice->kept.count) / (size_t)sides;

    for (int side = 0; side < sides; side++)
        find_violators(&choice->sides[side], side_of(dual, slopes, side), choice->taken,
                       dual->count, wanted);
    for (int side = 0; side < sides; side++)
        take(&choice->sides[side], choice->taken);
    replace_members(set, choice->taken, dual->count);
    ASSERT(set->count <= WORKING_SET_SIZE);
    return STATUS_OK;
}

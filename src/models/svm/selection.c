#include "models/svm/selection.h"

#include "base/sizes.h"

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

typedef struct Candidate {
    double key;
    uint32_t place;
} Candidate;

/* The candidates with the lowest keys so far, in a heap with the highest of them on top. */
typedef struct Shortlist {
    size_t size;
    Candidate heap[MAX_WORKING_SET / 2 + 1];
} Shortlist;

static const uint32_t NOBODY = UINT32_MAX;

static void shortlist_open(Shortlist *list, size_t size, double below)
{
    list->size = size;
    for (size_t k = 0; k < size; k++)
        list->heap[k] = (Candidate){below, NOBODY};
    list->heap[size] = (Candidate){-INFINITY, NOBODY}; /* spares a bounds check */
}

static inline void shortlist_offer(Shortlist *list, double key, size_t place)
{
    Candidate *heap = list->heap;
    if (!(key < heap[0].key))
        return;
    size_t hole = 0;
    for (size_t child = 1; child < list->size; child = 2 * hole + 1) {
        child += heap[child + 1].key > heap[child].key;
        if (heap[child].key <= key)
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = (Candidate){key, (uint32_t)place};
}

/* The list of active variables doubles as the record of which are taken. */
static const uint32_t TAKEN = 1U << 31;

static void take(const Shortlist *list, uint32_t *active)
{
    for (size_t k = 0; k < list->size; k++)
        if (list->heap[k].place != NOBODY)
            active[list->heap[k].place] |= TAKEN;
}

static size_t keep_young_members(const WorkingSet *set, size_t size, const Dual *dual,
                                 uint32_t *active, size_t active_count)
{
    Shortlist youngest;
    shortlist_open(&youngest, size, INFINITY);
    size_t free = 0;
    for (size_t k = 0, place = 0; k < set->count; k++) {
        while (place < active_count && active[place] < set->members[k])
            place++;
        if (place < active_count && active[place] == set->members[k] &&
            dual_is_free(dual, set->members[k])) {
            shortlist_offer(&youngest, set->ages[k], place);
            free++;
        }
    }
    take(&youngest, active);
    return size_min(free, size);
}

static void take_violators(size_t each_side, const Dual *dual, int group, Slopes slopes,
                           uint32_t *active, size_t active_count)
{
    Shortlist risers;
    Shortlist fallers;
    shortlist_open(&risers, each_side, slopes.highest);
    shortlist_open(&fallers, each_side, -slopes.lowest);
    for (size_t place = 0; place < active_count; place++) {
        size_t i = active[place];
        if (i & TAKEN)
            continue;
        shortlist_offer(&risers, dual->gradient[i] + dual->rise[group][i], place);
        shortlist_offer(&fallers, -dual->gradient[i] - dual->fall[group][i], place);
    }
    take(&risers, active);
    take(&fallers, active);
}

void select_working_set(WorkingSet *set, size_t size, const Dual *dual,
                        const Slopes slopes[MAX_GROUPS], uint32_t *active, size_t active_count)
{
    size_t kept = keep_young_members(set, size / 2, dual, active, active_count);
    size_t each_side = (size - kept) / (2 * (size_t)dual->groups);
    for (int group = 0; group < dual->groups; group++)
        take_violators(each_side, dual, group, slopes[group], active, active_count);

    WorkingSet old = *set;
    set->count = 0;
    for (size_t place = 0, k = 0; place < active_count; place++) {
        if (!(active[place] & TAKEN))
            continue;
        uint32_t member = active[place] & ~TAKEN;
        while (k < old.count && old.members[k] < member)
            k++;
        set->ages[set->count] = k < old.count && old.members[k] == member ? old.ages[k] + 1 : 0;
        set->members[set->count++] = member;
    }
}

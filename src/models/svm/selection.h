/* Choosing which variables to work on. Both give positions in ascending order. */
#ifndef CLEAVE_MODELS_SVM_SELECTION_H
#define CLEAVE_MODELS_SVM_SELECTION_H

#include "models/svm/dual.h"

enum { MAX_WORKING_SET = 512 };

/* Those that are in some violating pair. The rest are at a bound, and pressed against it. */
size_t select_active(const Dual *dual, const Slopes slopes[MAX_GROUPS], uint32_t *chosen);

/* Start each problem with `count` at 0. */
typedef struct WorkingSet {
    size_t count;
    uint32_t members[MAX_WORKING_SET];
    uint32_t ages[MAX_WORKING_SET]; /* rounds spent in the set */
} WorkingSet;

/* Keeps the youngest free members, up to half of `size`, and fills up with the worst violators on
 * each side from among the `active`. */
void select_working_set(WorkingSet *set, size_t size, const Dual *dual,
                        const Slopes slopes[MAX_GROUPS], uint32_t *active, size_t active_count);

#endif

/* Choosing which variables to work on. All give positions in ascending order. */
#ifndef CLEAVE_MODELS_SVM_SELECTION_H
#define CLEAVE_MODELS_SVM_SELECTION_H

#include "models/svm/dual.h"

/* Those that are in some violating pair. The rest are at a bound, and pressed against it. */
size_t select_active(const Dual *dual, const Slopes slopes[MAX_GROUPS], uint32_t *chosen);
size_t count_active(const Dual *dual, const Slopes slopes[MAX_GROUPS]);

size_t select_free(const Dual *dual, uint32_t *chosen);

/* Start each problem with `count` at 0. */
typedef struct WorkingSet {
    size_t count;
    uint32_t members[WORKING_SET_SIZE];
    uint32_t ages[WORKING_SET_SIZE]; /* rounds spent in the set */
    Workspace space;
} WorkingSet;

/* Renews the working set. It keeps up to half of the set, the free members that joined last, which
 * stops the same variables from zigzagging in and out. It fills up with the worst violators, in
 * equal numbers: those that can rise with the lowest slopes, and those that can fall with the
 * highest (Joachims 1999; Zanni, Serafini and Zanghirati 2006). So it holds the pair that makes the
 * gap. */
Status select_working_set(WorkingSet *set, const Dual *dual, const Slopes slopes[MAX_GROUPS]);

#endif

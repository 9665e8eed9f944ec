/* Gathers the pairs' solutions into one model, in which each support vector appears once. */
#ifndef CLEAVE_MODELS_SVM_ASSEMBLE_H
#define CLEAVE_MODELS_SVM_ASSEMBLE_H

#include "models/svm/model.h"

#include <stdatomic.h>

/* The model's coefficients while it is trained: laid out as in SvmModel, but with a column for
 * every example that has weight. Each pair has cells of its own, so threads may fill it at once. */
typedef struct Assembly {
    size_t sides, count;
    uint32_t *by_class; /* each column's example, sorted by class */
    size_t *starts;     /* of each class's columns, then the count */
    double *coefficients;
    atomic_bool *is_support; /* for each column */
    Arena arena;
} Assembly;

Status assembly_open(Assembly *assembly, const Examples *examples);

static inline size_t assembly_class_size(const Assembly *assembly, size_t side)
{
    return assembly->starts[side + 1] - assembly->starts[side];
}

/* `coefficients` has the first class's members, and then the second's. */
void assembly_add_pair(Assembly *assembly, size_t first, size_t second, const double *coefficients);

/* Gives the model its vectors and coefficients, and room for its offsets and sigmoids. */
Status assembly_finish(Assembly *assembly, SvmModel *model, const SvmOptions *options,
                       const Examples *examples);

void assembly_release(Assembly *assembly);

#endif

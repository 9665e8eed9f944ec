/* The first stage of an approximate fit (approximate.h): an exact fit on a random sample. */
#ifndef CLEAVE_MODELS_SVM_PILOT_H
#define CLEAVE_MODELS_SVM_PILOT_H

#include "base/random.h"
#include "models/svm/machine.h"

/* Deals samples of a problem's members, going round each class in a random order. A sample is half
 * of each class as far as the smaller one allows, so that a rare class is seen well. */
typedef struct Sampler {
    uint32_t *order;
    size_t sizes[2], dealt[2]; /* of the first class, then the second; a regressor has only one */
} Sampler;

typedef struct Sample {
    uint32_t *members; /* places in the problem, with the first class's first */
    size_t count, positives;
    double stands_for[2]; /* how many of its class's members each one does */
} Sample;

/* `members` has room for `count`, which is at most the problem's. */
Sample sampler_deal(Sampler *sampler, uint32_t *members, size_t count);

static inline double sample_stands_for(const Sample *sample, size_t place)
{
    return sample->stands_for[place >= sample->positives];
}

/* Start from {0}. */
typedef struct Pilot {
    Sampler sampler;
    Sample sample;
    SvmOptions options;
    Examples examples; /* weighted to undo the sample's balance of the classes */
    SvmProblem problem;
    Machine machine;
    double *coefficients;
    double *values;       /* f at each of the sample */
    double typical_error; /* a regressor's median, on rows that were held out */
    double support;       /* about how many support vectors the whole problem would have */
    Arena arena;
} Pilot;

/* Solves a sample of `count` of the problem's members. It moves the solver. */
Status pilot_fit(Pilot *pilot, DualSolver *solver, const SvmProblem *problem, size_t count,
                 uint64_t stream, Error *error);

void pilot_release(Pilot *pilot);

#endif

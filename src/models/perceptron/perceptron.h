/* Rosenblatt's perceptron, in the terms of Li Hang, Statistical Learning Methods, chapter 2.
 *
 * A row is a mistake when y (w . x + b) <= 0; then w += rate y x and b += rate y. The dual form is
 * the same loop over the rows of the Gram matrix: there w[i] is alpha[i] y[i], and a mistake on
 * row i adds rate y to w[i] alone. */
#ifndef CLEAVE_MODELS_PERCEPTRON_PERCEPTRON_H
#define CLEAVE_MODELS_PERCEPTRON_PERCEPTRON_H

#include "base/run.h"
#include "models/examples.h"

typedef enum PerceptronVariant {
    PERCEPTRON_PLAIN,
    PERCEPTRON_AVERAGED, /* predicts with the mean of the planes after every row visited */
    PERCEPTRON_POCKET,   /* predicts with the best plane that it has checked */
} PerceptronVariant;

/* What is counted for each plane: the columns of `tallies`. */
enum {
    TALLY_UPDATES,
    TALLY_MISTAKES,    /* in the present epoch */
    TALLY_LAST_UPDATE, /* the visit at which it came */
    TALLY_LONGEST_RUN, /* of visits with no update */
    TALLY_COLUMNS,
};

/* All that a fit needs to go on exactly where it stopped. {0} is an unfitted perceptron. */
typedef struct Perceptron {
    PerceptronVariant variant;
    Matrix current; /* the planes that the rule updates */
    Matrix kept;    /* the mean or the pocket; empty if plain */
    Matrix lag;     /* averaged only: the sum of each update times the visits before it */
    Matrix tallies;
    size_t epochs;   /* finished ones */
    size_t position; /* rows visited in the present epoch */
    size_t visits;   /* rows visited in all */
    double loss;     /* of the present epoch's mistakes in earlier calls */
} Perceptron;

typedef struct PerceptronUpdate {
    size_t number, epoch; /* from 1 */
    size_t row, plane;    /* from 0 */
} PerceptronUpdate;

typedef struct PerceptronSettings {
    double rate;
    size_t epochs; /* to run in this call */
    bool shuffle;
    bool dual; /* the examples' rows are those of the Gram matrix */
    uint64_t seed;
    /* May be NULL. Runs on the caller's thread, and returns false to stop. */
    bool (*on_update)(void *context, const PerceptronUpdate *update);
    void *context;
} PerceptronSettings;

typedef struct PerceptronOutcome {
    bool converged;
    size_t mistakes; /* in the last epoch that finished */
    double loss;     /* of those mistakes */
    size_t updates;  /* since the start values */
} PerceptronOutcome;

/* Forgets everything, and starts from a copy of these planes. */
Status perceptron_start(Perceptron *self, PerceptronVariant variant, const Matrix *planes);

Status perceptron_train(Perceptron *self, const Examples *examples,
                        const PerceptronSettings *settings, Run *run, PerceptronOutcome *outcome,
                        Error *error);

/* The planes that predict. */
static inline const Matrix *perceptron_planes(const Perceptron *self)
{
    return self->variant == PERCEPTRON_PLAIN ? &self->current : &self->kept;
}

void perceptron_release(Perceptron *self);

#endif

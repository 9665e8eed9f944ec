/* The perceptron (Rosenblatt 1958), in the terms of Li Hang, Statistical Learning Methods, ch. 2.
 *
 * Problem. Find a plane (w, b) with y (w . x + b) > 0 for every row x and its label y = +-1.
 *
 * Method. Visit the rows in turn. A row with y (w . x + b) <= 0 is a mistake, and causes the update
 * w += rate y x, b += rate y. If some plane separates the rows, the mistakes end (Novikoff 1962).
 * The dual form is the same loop over the rows of the Gram matrix: there w[i] is alpha[i] y[i], and
 * a mistake on row i adds rate y to w[i] alone.
 *
 * Where no plane separates the rows, two variants predict with a steadier plane than the last: the
 * averaged perceptron (Freund and Schapire 1999) and the pocket algorithm (Gallant 1990).
 *
 *     perceptron.h    the model and its settings
 *     rule.h          the test for a mistake, and the update, for one plane
 *     screen.h        a quick proof, in floats, that most rows are no mistake
 *     train.h         the epochs, which all planes go through together */
#ifndef CLEAVE_MODELS_PERCEPTRON_PERCEPTRON_H
#define CLEAVE_MODELS_PERCEPTRON_PERCEPTRON_H

#include "models/examples.h"

typedef enum PerceptronVariant {
    PERCEPTRON_PLAIN,
    PERCEPTRON_AVERAGED, /* predicts with the mean of the planes after every row visited */
    PERCEPTRON_POCKET,   /* predicts with the best plane that it has checked */
} PerceptronVariant;

/* What is counted for each plane: the columns of `tallies`. */
enum {
    TALLY_UPDATES,
    TALLY_MISTAKES,       /* in the present epoch */
    TALLY_LAST_UPDATE,    /* the visit at which it came */
    TALLY_LONGEST_STREAK, /* of visits with no update */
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

/* Forgets everything, and starts from a copy of these planes. */
Status perceptron_start(Perceptron *self, PerceptronVariant variant, const Matrix *planes);

/* A column of the tallies, summed over the planes. */
size_t perceptron_tally(const Perceptron *self, size_t column);

/* The planes that predict. */
static inline const Matrix *perceptron_planes(const Perceptron *self)
{
    return self->variant == PERCEPTRON_PLAIN ? &self->current : &self->kept;
}

void perceptron_release(Perceptron *self);

#endif

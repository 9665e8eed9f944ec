/* One pass over rows that are only some of a linear model's data.
 *
 * Each row gets one step of dual coordinate descent on the problem of linear.h. For a new row,
 * whose dual variable is 0, that is the smallest move of the plane that the row's loss repays: the
 * passive-aggressive update, PA-I for the hinge and PA-II for its square (Crammer, Dekel, Keshet,
 * Shalev-Shwartz and Singer 2006, "Online passive-aggressive algorithms"). The latest plane leans
 * towards the latest rows, so the mean of the planes after every row is the one that predicts. */
#ifndef CLEAVE_MODELS_LINEAR_ONLINE_H
#define CLEAVE_MODELS_LINEAR_ONLINE_H

#include "models/linear/linear.h"

typedef struct OnlinePlanes {
    Matrix *mean, *latest;
    Matrix *lag;   /* the sum of each step times the visits before it */
    Matrix *duals; /* planes x rows, or NULL if the rows are new and will not come again */
    size_t visits;
} OnlinePlanes;

/* Visits the rows in a random order. A row too large to square is refused before any step. */
Status linear_pass(const Examples *examples, const LinearSettings *settings, OnlinePlanes *planes,
                   Run *run, Error *error);

#endif

/* A function f(x) = Σ βⱼ K(zⱼ, x) + b over a few of a problem's members, the landmarks zⱼ, and the
 * sums over other members that fitting it needs. Its parameters are the β and then b. */
#ifndef CLEAVE_MODELS_SVM_LANDMARKS_H
#define CLEAVE_MODELS_SVM_LANDMARKS_H

#include "models/svm/solver.h"

/* Start from {0}. Members are numbered as the solver's variables are. */
typedef struct Landmarks {
    const DualSolver *solver; /* of the whole problem, for its kernel and its bounds */
    const uint32_t *members;  /* borrowed */
    size_t count;
    size_t stride; /* of a list of parameters, which is padded with zeros */
    Columns columns;
    int threads;
    struct LandmarkWorker *workers;
    Workspace partial_sums;
    Arena arena;
} Landmarks;

Status landmarks_open(Landmarks *landmarks, const DualSolver *solver, const uint32_t *members,
                      size_t count);

/* Writes each member's kernel values against the landmarks as a row of `table`. */
Status landmarks_tabulate(Landmarks *landmarks, const uint32_t *members, size_t count,
                          double *table);

/* What a member's kernel row is multiplied by, given its place in the list and f there. Any thread
 * may call it. */
typedef double RowFactor(void *context, size_t place, double value);

/* Evaluates f at the members. `sum` gains each one's factor times the derivatives of its value by
 * the parameters, which are its kernel values and a 1. */
Status landmarks_sum(Landmarks *landmarks, const double *parameters, const uint32_t *members,
                     size_t count, RowFactor *factor, void *context, double *sum);

void landmarks_release(Landmarks *landmarks);

#endif

/* One binary machine: C-SVC, nu-SVC, epsilon-SVR, nu-SVR or one-class, as Chang and Lin (2011)
 * state them, put in the solver's terms. Its value at x is sum(coefficient * K(row, x)) - rho. */
#ifndef CLEAVE_MODELS_SVM_MACHINE_H
#define CLEAVE_MODELS_SVM_MACHINE_H

#include "models/examples.h"
#include "models/svm/solver.h"

typedef enum SvmType { SVM_C_SVC, SVM_NU_SVC, SVM_EPSILON_SVR, SVM_NU_SVR, SVM_ONE_CLASS } SvmType;

typedef struct SvmOptions {
    SvmType type;
    Kernel kernel;
    double cost; /* infinite for a hard margin */
    double nu, epsilon, tolerance;
    bool probability;
    uint64_t seed;
    size_t cache_bytes;
} SvmOptions;

/* Which examples a machine learns from. For a classifier, the first `positives` are its first
 * class. */
typedef struct SvmProblem {
    const SvmOptions *options;
    const Examples *examples;
    const uint32_t *data_rows; /* each example's row in the data; NULL if the same */
    const uint32_t *members;   /* examples, all with some weight */
    size_t count, positives;
} SvmProblem;

/* A solution as it stood in the solver, from which a larger C can start without a kernel row. */
typedef struct SavedSolution {
    double cost; /* 0 if there is nothing to remember */
    bool in_double;
    Workspace values; /* beta, then the gradient */
} SavedSolution;

typedef struct Machine {
    Outcome outcome;
    size_t steps;
    double objective, gap, rho;
    double squared_norm; /* the squared norm of w */
    double scale;        /* from the solver's variables to the coefficients */
    double bound;        /* of |coefficient| at weight 1 */
    double epsilon;      /* the tube's half-width, which nu-SVR finds for itself */
} Machine;

/* Sets up the problem's dual, and starts it from the memory, else from a guess at the coefficients,
 * else afresh. Either may be NULL. */
Status machine_start(DualSolver *solver, const SvmProblem *problem, const SavedSolution *memory,
                     const double *guess, Error *error);

/* Runs the solver. Writes a coefficient for each member. */
Status machine_solve(DualSolver *solver, const SvmProblem *problem, Machine *machine,
                     double *coefficients);

Status machine_remember(const DualSolver *solver, const SvmProblem *problem, SavedSolution *memory);

/* For a classifier that has been solved: solves it again without the members of one fold, and
 * writes their decision values. The solver stays at that solution. */
Status machine_hold_out(DualSolver *solver, const SvmProblem *problem, const uint8_t *folds,
                        int fold, double *values);

#endif

/* The state of one plane's fit, which two methods advance in rounds. A round ends by asking for
 * one vector's value at every row, so that all planes can share that pass over the data. */
#ifndef CLEAVE_MODELS_LINEAR_SOLVER_H
#define CLEAVE_MODELS_LINEAR_SOLVER_H

#include "base/memory.h"
#include "base/random.h"
#include "base/run.h"
#include "models/linear/curvature.h"
#include "models/linear/loss.h"

typedef enum Phase {
    PHASE_DESCENT,
    PHASE_NEWTON,
    PHASE_CONVERGED,
    PHASE_STALLED,
    PHASE_OVERFLOWED,
    PHASE_NO_MEMORY,
} Phase;

typedef struct Descent {
    Random random;
    double *squares;  /* of the rows' lengths; shared by all planes */
    double violation; /* the largest in the last epoch */
    double work;      /* rows visited */
    double budget;    /* rows to visit before Newton's method takes over */
} Descent;

typedef struct Newton {
    Curvature curvature;
    double *gradient, *direction;
    double *changes;    /* of the rows' values along the direction */
    double *factors;    /* one for each listed row; the same memory, between line searches */
    double stiffness;   /* how firmly the duals hold to their anchors */
    double drift;       /* roughly how far rounding may have moved `values` */
    size_t inner_steps; /* since the anchors moved */
} Newton;

typedef struct Solver {
    _Alignas(64) const Matrix *x;
    const Sketch *sketch;
    double longest_row;
    Loss loss;
    double tolerance;
    bool alone; /* the only plane, so threads must share its rows */
    Run *run;
    Arena arena;
    Phase phase;
    size_t rounds;
    size_t last_gain; /* the round that last narrowed the gap by much */
    double gap_then;  /* the gap after that round */

    double *plane;
    double *values; /* of the plane, at every row */
    double *duals;
    uint32_t *rows; /* a list for either method's use */

    double *best;        /* the plane with the least objective so far */
    double upper, lower; /* that objective, and the greatest dual objective */
    double at_zero;      /* the objective of a plane of zeros */

    const double *question; /* the vector whose values the next round needs */
    double *answer;         /* where they go */

    Descent descent;
    Newton newton;
} Solver;

static inline bool solver_is_running(const Solver *solver) { return solver->phase <= PHASE_NEWTON; }

static inline void solver_ask(Solver *solver, const double *question, double *answer)
{
    solver->question = question;
    solver->answer = answer;
}

static inline double solver_gap(const Solver *solver)
{
    return solver->upper > 0 ? larger(solver->upper - solver->lower, 0) / solver->upper : 0;
}

/* The gap that ends the fit, near this objective. */
double solver_goal(const Solver *solver, double objective);

/* The objective of `plane`, given `values`. */
double solver_objective(const Solver *solver);

/* Takes note of the plane's objective and of a duality gap there. Gives solver_is_running(). */
bool solver_record(Solver *solver, double objective, double gap);

/* Each begins from `plane`, `values` and `duals`. */
void descent_begin(Solver *solver);
void newton_begin(Solver *solver);

void descent_round(Solver *solver);
void newton_round(Solver *solver);

#endif

/* The Cholesky factor U of Newton's matrix H = I + sum of weights[k] x[k] x[k]', so that H = U' U.
 *
 * This is the blocked, right-looking algorithm (Golub and Van Loan, Matrix Computations, 4.2): it
 * factors a panel of rows, and subtracts their outer products from all that lies below. Building H
 * is a sum of outer products too, so one vector kernel does nearly all the work of both. */
#ifndef CLEAVE_MODELS_LINEAR_CHOLESKY_H
#define CLEAVE_MODELS_LINEAR_CHOLESKY_H

#include "base/memory.h"
#include "base/run.h"
#include "models/linear/planes.h"

/* A factor of this size takes 32 MB, and each plane has its own. */
enum { MAX_CHOLESKY_SIZE = 2048 };

typedef struct Cholesky {
    size_t size, stride;
    double *upper;  /* row by row; what lies below the diagonal means nothing */
    double *strips; /* up to DEPTH rows, cut into strips of STRIP columns that lie together */
    size_t parts;   /* of a list of sparse rows; each is summed in a matrix after `upper` */
} Cholesky;

/* How many parts to ask for, to add rows of x. */
size_t cholesky_parts(const Matrix *x);

/* Check arena->failed afterwards. */
Cholesky cholesky_new(Arena *arena, size_t size, size_t parts);

/* Roughly the processor cycles for a factor of so many rows of x; infinite if x is too wide. */
double cholesky_cycles(const Matrix *x, size_t rows);

/* Once the run has stopped, the factor means nothing. */
void cholesky_factor(Cholesky *self, const Matrix *x, WeightedRows list, Run *run);

/* The same in steps, for rows that come in parts. Before it is finished, `upper` holds H - I. */
void cholesky_clear(const Cholesky *self);
void cholesky_add(const Cholesky *self, const Matrix *x, WeightedRows list, Run *run);
void cholesky_finish(const Cholesky *self, Run *run);

/* Replaces the vector by the matrix's inverse times it. */
void cholesky_solve(const Cholesky *self, double *vector);

#endif

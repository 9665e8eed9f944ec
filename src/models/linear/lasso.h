/* Solves the subproblem of proximal_newton.h roughly:
 *
 *     minimise over d   g . d + d . H d / 2 + sum of |w[j] + d[j]|
 *
 * The method is cyclic coordinate descent (Friedman, Hastie and Tibshirani 2010, "Regularization
 * paths for generalized linear models via coordinate descent"). A step gives one d[j] its best
 * value, for which it needs (H d)[j]. With few features, H is written out and H d is kept up to
 * date. With many, the vector of c[i] h[i] x[i] . d is kept instead, and a step reads column j of
 * the data.
 *
 * Columns that are not centred all resemble the bias's column of ones, which would make progress
 * slow. So each step also gives the bias its best value, which acts as centring would.
 *
 * Where columns are nearly dependent, the steps zigzag along a narrow valley. So every few passes a
 * pattern move (Hooke and Jeeves 1961) goes on in their overall direction, as far as that pays. */
#ifndef CLEAVE_MODELS_LINEAR_LASSO_H
#define CLEAVE_MODELS_LINEAR_LASSO_H

#include "models/linear/cholesky.h"
#include "models/linear/plane_fit.h"

typedef struct Lasso {
    Cholesky hessian; /* never factored; empty if the columns are read instead */
    double *diagonal; /* of H */
    double *border;   /* its last column, which couples each weight to the bias */
    uint32_t *active; /* the features that may move */
    size_t active_count;
    double *image; /* the vector that is kept, without the bias's part */
    size_t image_size;
    double *earlier_direction, *earlier_image; /* where the pattern began */
} Lasso;

/* Whether H costs too much for these rows, so that TrainingRows must hold their columns. */
bool lasso_reads_columns(const Matrix *x);

/* The most that one will allocate. */
size_t lasso_bytes(const Matrix *x);

/* Check arena->failed afterwards. */
Lasso lasso_new(const Matrix *x, Arena *arena);

/* w is the fit's plane. `curvatures` holds c[i] h[i] for every row, and is overwritten. */
void lasso_solve(Lasso *self, PlaneFit *fit, const double *gradient, double *curvatures,
                 double *direction);

#endif

/* An SVM in time linear in the rows. It minimises the usual primal over all the rows,
 *
 *     ½ ‖w‖² + C Σ loss(f(x)),
 *
 * but f may use only a fixed number of them, the landmarks (landmarks.h), as in the reduced SVMs of
 * Lee and Mangasarian (2001) and of Keerthi, Chapelle and DeCoste (2006).
 *
 *   1. A pilot is fitted exactly on a sample (pilot.h). Its support vectors become the landmarks.
 *   2. The sample gives an estimate of the primal's matrix of second derivatives.
 *   3. Stochastic gradient descent goes through the rows in batches. Each gradient is multiplied by
 *      that matrix's inverse, as in Newton's method, so that few steps are needed.
 *   4. The result is the mean of the steps' points (Polyak and Juditsky 1992), which cancels the
 *      noise of the batches. */
#ifndef CLEAVE_MODELS_SVM_APPROXIMATE_H
#define CLEAVE_MODELS_SVM_APPROXIMATE_H

#include "models/svm/probability.h"

/* For C-SVC with a finite C, and ε-SVR, with a convex kernel. Writes a coefficient for each member,
 * and the sigmoid if the options ask for one. If an exact fit would be as quick, it does nothing
 * but move the solver, and leaves `machine->approximate` false. */
Status approximate_machine(DualSolver *solver, const SvmProblem *problem, uint64_t stream,
                           Machine *machine, double *coefficients, Sigmoid *sigmoid, Error *error);

#endif

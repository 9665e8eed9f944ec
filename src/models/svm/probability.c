#include "models/svm/probability.h"

#include "base/random.h"
#include "base/sizes.h"

#include <string.h>

/* These, and the constants of the sigmoid's fit, are those of LIBSVM. */
enum { FOLDS = 5, MAX_NEWTON_STEPS = 100 };

/* No pair is ever quite certain, which keeps the coupling well posed. */
#define LEAST_PROBABILITY 1e-7

static double sigmoid_at(Sigmoid sigmoid, double value)
{
    return 1 / (1 + exp(sigmoid.slope * value + sigmoid.offset));
}

/* Decision values with Platt's targets, which stop short of 0 and 1 by the rule of succession. */
typedef struct Sample {
    const SvmProblem *problem;
    const double *values;
    double weights[2], targets[2]; /* of the first class, then the second */
} Sample;

static double member_weight(const SvmProblem *problem, size_t i)
{
    return example_weight(problem->examples, problem->members[i]);
}

static double cross_entropy(const Sample *sample, Sigmoid sigmoid)
{
    double total = 0;
    for (size_t i = 0; i < sample->problem->count; i++) {
        double z = sigmoid.slope * sample->values[i] + sigmoid.offset;
        double target = sample->targets[i >= sample->problem->positives];
        total += member_weight(sample->problem, i) *
                 ((target - 1) * z + fmax(z, 0) + log1p(exp(-fabs(z))));
    }
    return total;
}

/* Gives the Newton step, and returns the rate at which the loss falls along it. */
static double newton_step(const Sample *sample, Sigmoid sigmoid, Sigmoid *step)
{
    double by_slope = 0;
    double by_offset = 0;
    double hessian[3] = {1e-12, 0, 1e-12}; /* a ridge keeps it invertible */
    for (size_t i = 0; i < sample->problem->count; i++) {
        double value = sample->values[i];
        double weight = member_weight(sample->problem, i);
        double p = sigmoid_at(sigmoid, value);
        double residual = weight * (sample->targets[i >= sample->problem->positives] - p);
        double curvature = weight * p * (1 - p);
        by_slope += value * residual;
        by_offset += residual;
        hessian[0] += value * value * curvature;
        hessian[1] += value * curvature;
        hessian[2] += curvature;
    }
    double determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
    step->slope = (hessian[1] * by_offset - hessian[2] * by_slope) / determinant;
    step->offset = (hessian[1] * by_slope - hessian[0] * by_offset) / determinant;
    return -(by_slope * step->slope + by_offset * step->offset);
}

/* Newton's method with backtracking (Lin, Lin and Weng 2007). A step is halved until it gains
 * 1e-4 of what its slope promises, which is Armijo's rule. */
Sigmoid sigmoid_fit(const SvmProblem *problem, const double *values)
{
    Sample sample = {.problem = problem, .values = values};
    for (size_t i = 0; i < problem->count; i++)
        sample.weights[i >= problem->positives] += member_weight(problem, i);
    double positives = (double)problem->positives;
    sample.targets[0] = (positives + 1) / (positives + 2);
    sample.targets[1] = 1 / ((double)problem->count - positives + 2);
    Sigmoid sigmoid = {0, log(sample.weights[1] / sample.weights[0])};
    double loss = cross_entropy(&sample, sigmoid);
    for (int steps = 0; steps < MAX_NEWTON_STEPS; steps++) {
        Sigmoid step;
        double decrease = newton_step(&sample, sigmoid, &step);
        bool improved = false;
        for (int halvings = 0; !improved && decrease > 1e-12 * loss && halvings < 32; halvings++) {
            double length = ldexp(1, -halvings);
            Sigmoid trial = {sigmoid.slope + length * step.slope,
                             sigmoid.offset + length * step.offset};
            double trial_loss = cross_entropy(&sample, trial);
            improved = trial_loss < loss - 1e-4 * length * decrease;
            sigmoid = improved ? trial : sigmoid;
            loss = improved ? trial_loss : loss;
        }
        if (!improved)
            break;
    }
    return sigmoid;
}

/* Deals each class out in a random order, so that every fold has its share of both. */
static void deal_folds(uint8_t *folds, uint32_t *order, const SvmProblem *problem, uint64_t stream)
{
    Random random = random_new(problem->options->seed, stream);
    for (size_t i = 0; i < problem->count; i++)
        order[i] = (uint32_t)i;
    random_shuffle(&random, order, problem->positives);
    random_shuffle(&random, order + problem->positives, problem->count - problem->positives);
    for (size_t i = 0; i < problem->count; i++)
        folds[order[i]] = (uint8_t)(i % FOLDS);
}

Status sigmoid_calibrate(Sigmoid *sigmoid, DualSolver *solver, const SvmProblem *problem,
                         const Machine *machine, uint64_t stream)
{
    Arena arena = {0};
    double *own_values = arena_new(&arena, problem->count, sizeof *own_values);
    double *values = arena_new(&arena, problem->count, sizeof *values);
    uint32_t *order = arena_new(&arena, problem->count, sizeof *order);
    uint8_t *folds = arena_new(&arena, problem->count, sizeof *folds);
    Status status = arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
    /* The machine's own values stand in where there are too few rows to hold any out. */
    for (size_t i = 0; status == STATUS_OK && i < problem->count; i++)
        own_values[i] =
            machine->scale * (solver->top.dual.gradient[i] - solver->linear[i]) - machine->rho;
    bool validated = false;
    bool can_hold_out = size_min(problem->positives, problem->count - problem->positives) >= FOLDS;
    if (status == STATUS_OK && can_hold_out && machine->outcome == OUTCOME_CONVERGED) {
        deal_folds(folds, order, problem, stream);
        for (int fold = 0; status == STATUS_OK && fold < FOLDS; fold++)
            status = machine_hold_out(solver, problem, machine, folds, fold, values);
        validated = status == STATUS_OK && !run_stopped(solver->run);
    }
    if (status == STATUS_OK)
        *sigmoid = sigmoid_fit(problem, validated ? values : own_values);
    if (validated && sigmoid->slope > 0) /* chance has inverted a machine that knows nothing */
        *sigmoid = sigmoid_fit(problem, memset(values, 0, problem->count * sizeof *values));
    arena_release(&arena);
    return status;
}

/* Q such that p' Q p sums (r_ji p_i - r_ij p_j)^2 over the pairs. */
static void coupling_matrix(double *q, size_t classes, const Sigmoid *sigmoids,
                            const double *values, size_t step)
{
    memset(q, 0, classes * classes * sizeof *q);
    for (size_t i = 0, pair = 0; i < classes; i++) {
        for (size_t j = i + 1; j < classes; j++, pair++) {
            double r = sigmoid_at(sigmoids[pair], values[pair * step]);
            r = fmin(fmax(r, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY);
            q[i * classes + i] += (1 - r) * (1 - r);
            q[j * classes + j] += r * r;
            q[i * classes + j] = q[j * classes + i] = -r * (1 - r);
        }
    }
}

void couple_pairs(double *p, size_t classes, const uint32_t *order, const Sigmoid *sigmoids,
                  const double *values, size_t step, double *scratch)
{
    if (classes == 2) {
        p[0] = fmin(fmax(sigmoid_at(*sigmoids, *values), LEAST_PROBABILITY), 1 - LEAST_PROBABILITY);
        p[1] = 1 - p[0];
        return;
    }
    double *q = scratch;
    double *qp = scratch + classes * classes;
    coupling_matrix(q, classes, sigmoids, values, step);
    for (size_t i = 0; i < classes; i++)
        p[i] = 1 / (double)classes;

    /* Coordinate descent, with LIBSVM's stopping rule so that its models give its numbers. */
    for (size_t sweep = 0; sweep < size_max(100, classes); sweep++) {
        double pqp = 0;
        for (size_t i = 0; i < classes; i++) {
            qp[i] = 0;
            for (size_t j = 0; j < classes; j++)
                qp[i] += q[i * classes + j] * p[j];
            pqp += p[i] * qp[i];
        }
        double worst = 0;
        for (size_t i = 0; i < classes; i++)
            worst = fmax(worst, fabs(qp[i] - pqp));
        if (worst < 0.005 / (double)classes)
            return;
        for (size_t turn = 0; turn < classes; turn++) {
            size_t i = order ? order[turn] : turn;
            const double *row = q + i * classes;
            double change = (pqp - qp[i]) / row[i];
            double shrink = 1 / (1 + change);
            pqp = (pqp + change * (change * row[i] + 2 * qp[i])) * shrink * shrink;
            p[i] += change;
            for (size_t j = 0; j < classes; j++) {
                qp[j] = (qp[j] + change * row[j]) * shrink;
                p[j] *= shrink;
            }
        }
    }
}

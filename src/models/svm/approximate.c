#include "models/svm/approximate.h"

#include "base/sizes.h"
#include "models/linear/cholesky.h"
#include "models/svm/landmarks.h"
#include "models/svm/pilot.h"
#include "models/svm/start.h"

#include <string.h>

/* These were found by trial. */
enum {
    PILOT_ROWS = 5,      /* for each landmark that is allowed */
    STEP_ROWS = 4,       /* for each landmark that is used */
    LEAST_ROWS = 1024,   /* in either, however few the landmarks */
    SETTLING_STEPS = 20, /* before the mean begins */
    LEAST_STEPS = 32,    /* in the mean, which also covers every row */
    TABLE_ROWS = 960,    /* whose kernel values are held at once */
};

/* A step is this share of Newton's, but moves f near the kinks by at most so much of `width`, as
 * the curvature is known only so far. */
#define STEP_LENGTH 0.25
#define LONGEST_MOVE 0.15

typedef struct Descent {
    const SvmProblem *problem;
    const DualSolver *solver;
    Pilot pilot;
    Landmarks landmarks;
    Cholesky curvature; /* of the primal, over `ridge` */
    double ridge;
    double width;           /* of f's uncertainty: the margin, or a regressor's typical error */
    double total_curvature; /* of all rows' losses */
    double *parameters, *mean, *downhill, *step;
    double *sum_keeper; /* see take_step() */
    Sample batch;
    Arena arena;
} Descent;

static size_t sample_size(size_t landmarks, size_t rows_each)
{
    return size_max(size_product(rows_each, landmarks), LEAST_ROWS);
}

/* An exact fit computes each support vector's kernel row about twice. */
static bool exact_is_quicker(const SvmProblem *problem, double support, size_t landmarks)
{
    double rows = (double)problem->count;
    double batch = (double)sample_size(landmarks, STEP_ROWS);
    double visited = SETTLING_STEPS * batch + fmax(rows, LEAST_STEPS * batch);
    return problem->count <= sample_size(landmarks, PILOT_ROWS) ||
           2 * support * rows <= visited * (double)landmarks;
}

/* A pilot with few support vectors has found a simple boundary, which needs fewer landmarks. */
static size_t landmarks_needed(const Pilot *pilot)
{
    size_t allowed = pilot->options.landmarks;
    size_t supporting = 0;
    for (size_t k = 0; k < pilot->sample.count; k++)
        supporting += pilot->coefficients[k] != 0;
    return size_min(allowed, size_max(allowed / 3 + 2, supporting / 2));
}

/* The pilot's support vectors, from both ends of the sample to have both classes, and then its
 * other rows if those are too few. */
static void choose_landmarks(uint32_t *chosen, size_t wanted, const Pilot *pilot)
{
    size_t count = 0;
    for (int supporting = 1; supporting >= 0; supporting--) {
        for (size_t turn = 0; turn < pilot->sample.count && count < wanted; turn++) {
            size_t k = turn % 2 ? pilot->sample.count - 1 - turn / 2 : turn / 2;
            if ((pilot->coefficients[k] != 0) == supporting)
                chosen[count++] = pilot->sample.members[k];
        }
    }
}

static Status descent_open(Descent *descent)
{
    Arena *arena = &descent->arena;
    size_t count = landmarks_needed(&descent->pilot);
    uint32_t *chosen = arena_new(arena, count, sizeof *chosen);
    if (!chosen)
        return STATUS_NO_MEMORY;
    choose_landmarks(chosen, count, &descent->pilot);
    Status status = landmarks_open(&descent->landmarks, descent->solver, chosen, count);
    size_t stride = descent->landmarks.stride;
    descent->parameters = arena_zeroed(arena, stride, sizeof(double));
    descent->mean = arena_zeroed(arena, stride, sizeof(double));
    descent->downhill = arena_zeroed(arena, stride, sizeof(double));
    descent->step = arena_zeroed(arena, stride, sizeof(double));
    descent->sum_keeper = arena_zeroed(arena, stride, sizeof(double));
    descent->batch.count = sample_size(count, STEP_ROWS);
    descent->batch.members = arena_new(arena, descent->batch.count, sizeof(uint32_t));
    descent->curvature = cholesky_new(arena, count + 1, 1);
    /* Rounding moves the eigenvalues of the landmarks' kernel matrix by about this much. */
    double squares = 0;
    for (size_t j = 0; status == STATUS_OK && j < count; j++)
        squares +=
            pow(gram_error(&descent->solver->source.gram, descent->landmarks.columns.ids[j]), 2);
    descent->ridge = fmax(2 * sqrt(squares), 1e-100);
    descent->width = descent->problem->examples->classes
                         ? 1
                         : fmax(descent->pilot.typical_error, descent->problem->options->tolerance);
    return arena->failed ? STATUS_NO_MEMORY : status;
}

/* The loss has a kink, at the margin or the tube's edge, and no curvature elsewhere. Summed over
 * many rows it acts as if each kink were smoothed, so a row's curvature is taken to be a bell
 * around its kink, as wide as f is uncertain. `place` is in the pilot's sample. */
static double loss_curvature(const Descent *descent, size_t place)
{
    const Pilot *pilot = &descent->pilot;
    const SvmProblem *problem = descent->problem;
    const Dual *dual = &descent->solver->top.dual;
    uint32_t i = pilot->sample.members[place];
    bool classifies = problem->examples->classes > 0;
    double target = classifies ? -descent->solver->linear[i]
                               : problem->examples->y->values[problem->members[i]];
    double width = descent->width;
    double distance = (fabs(pilot->values[place] - target) - dual->epsilon) / width;
    double jump = (dual->upper[i] - dual->lower[i]) * sample_stands_for(&pilot->sample, place);
    return jump / (2 * width) * fmax(pow(1 + distance * distance, -1.5), 1e-6);
}

/* ‖w‖² is β'Kβ, so its share of the curvature is the landmarks' kernel matrix. */
static Status add_landmarks_kernel(Descent *descent, double *table)
{
    Landmarks *landmarks = &descent->landmarks;
    size_t count = landmarks->count;
    Status status = STATUS_OK;
    for (size_t first = 0; status == STATUS_OK && first < count; first += TABLE_ROWS) {
        size_t rows = size_min(TABLE_ROWS, count - first);
        status = landmarks_tabulate(landmarks, landmarks->members + first, rows, table);
        for (size_t i = 0; status == STATUS_OK && i < rows; i++)
            for (size_t j = first + i; j < count; j++)
                descent->curvature.upper[(first + i) * descent->curvature.stride + j] +=
                    table[i * count + j] / descent->ridge;
    }
    return status;
}

static Status factor_curvature(Descent *descent)
{
    const Sample *sample = &descent->pilot.sample;
    Matrix table = {0};
    Status status = matrix_init_dense(&table, TABLE_ROWS, descent->landmarks.count);
    cholesky_clear(&descent->curvature);
    if (status == STATUS_OK)
        status = add_landmarks_kernel(descent, table.values);
    for (size_t first = 0; status == STATUS_OK && first < sample->count; first += TABLE_ROWS) {
        uint32_t rows[TABLE_ROWS];
        double weights[TABLE_ROWS];
        size_t count = size_min(TABLE_ROWS, sample->count - first);
        for (uint32_t k = 0; k < count; k++) {
            rows[k] = k;
            weights[k] = loss_curvature(descent, first + k) / descent->ridge;
            descent->total_curvature += weights[k] * descent->ridge;
        }
        status =
            landmarks_tabulate(&descent->landmarks, sample->members + first, count, table.values);
        if (status == STATUS_OK)
            cholesky_add(&descent->curvature, &table,
                         (WeightedRows){.rows = rows, .weights = weights, .count = count},
                         descent->solver->run);
    }
    matrix_release(&table);
    if (status != STATUS_OK)
        return status;
    cholesky_finish(&descent->curvature, descent->solver->run);
    for (size_t j = 0; j < descent->landmarks.count; j++)
        descent->sum_keeper[j] = 1;
    cholesky_solve(&descent->curvature, descent->sum_keeper);
    return run_status(descent->solver->run);
}

/* Moves by a share of Newton's step for the direction in `downhill`, and clears that. As in
 * the exact SVM, Σβ stays zero: the right amount of `sum_keeper` restores it at the least cost. */
static void take_step(Descent *descent, double length, double longest_move)
{
    size_t count = descent->landmarks.count;
    memcpy(descent->step, descent->downhill, (count + 1) * sizeof *descent->step);
    cholesky_solve(&descent->curvature, descent->step);
    double squares = 0; /* of the changes in f, weighted by the curvature */
    for (size_t j = 0; j <= count; j++)
        squares += descent->downhill[j] * descent->step[j] / descent->ridge;
    length = fmin(length, longest_move * descent->width / sqrt(squares / descent->total_curvature));
    double sum = 0;
    double keeper_sum = 0;
    for (size_t j = 0; j <= count; j++) {
        descent->parameters[j] += length / descent->ridge * descent->step[j];
        descent->downhill[j] = 0;
        sum += j < count ? descent->parameters[j] : 0;
        keeper_sum += j < count ? descent->sum_keeper[j] : 0;
    }
    for (size_t j = 0; j <= count; j++)
        descent->parameters[j] -= sum / keeper_sum * descent->sum_keeper[j];
}

/* From zero, Newton's step for these factors is the least-squares fit to the pilot's values. */
static double toward_pilot(void *context, size_t place, double value)
{
    const Descent *descent = context;
    double offset = -descent->pilot.machine.rho;
    return loss_curvature(descent, place) * (descent->pilot.values[place] - offset - value);
}

/* Minus the loss's derivative, which is the β that the KKT conditions would give the row. */
static double against_loss(void *context, size_t place, double value)
{
    const Descent *descent = context;
    const Dual *dual = &descent->solver->top.dual;
    uint32_t i = descent->batch.members[place];
    double slope = value + descent->solver->linear[i];
    double beta = slope < -dual->epsilon  ? dual->upper[i]
                  : slope > dual->epsilon ? dual->lower[i]
                                          : 0;
    return beta * sample_stands_for(&descent->batch, place);
}

/* Minus the derivative of ½ β'Kβ is the sum of the landmarks' own rows, each times −β. */
static double against_norm(void *context, size_t place, double value)
{
    (void)value;
    return -((const Descent *)context)->parameters[place];
}

static Status sum_rows(Descent *descent, const uint32_t *members, size_t count, RowFactor *factor)
{
    return landmarks_sum(&descent->landmarks, descent->parameters, members, count, factor, descent,
                         descent->downhill);
}

static Status start_from_pilot(Descent *descent)
{
    const Pilot *pilot = &descent->pilot;
    Status status = sum_rows(descent, pilot->sample.members, pilot->sample.count, toward_pilot);
    if (status != STATUS_OK)
        return status;
    take_step(descent, 1, INFINITY);
    descent->parameters[descent->landmarks.count] -=
        pilot->machine.rho + problem_target_offset(descent->problem);
    return STATUS_OK;
}

/* Leaves the result in `mean`, even if it is stopped. */
static Status descend(Descent *descent, size_t *steps)
{
    const Landmarks *landmarks = &descent->landmarks;
    Sample *batch = &descent->batch;
    for (size_t total = SIZE_MAX; *steps < total; ++*steps) {
        *batch = sampler_deal(&descent->pilot.sampler, batch->members, batch->count);
        double whole_pass = ceil(fmax(batch->stands_for[0], batch->stands_for[1]));
        total = SETTLING_STEPS + size_max((size_t)whole_pass, LEAST_STEPS);
        Status status = sum_rows(descent, batch->members, batch->count, against_loss);
        if (status == STATUS_OK)
            status = sum_rows(descent, landmarks->members, landmarks->count, against_norm);
        if (status != STATUS_OK)
            return status;
        take_step(descent, STEP_LENGTH, LONGEST_MOVE);
        double averaged = *steps < SETTLING_STEPS ? 1 : (double)(*steps + 1 - SETTLING_STEPS);
        for (size_t j = 0; j <= landmarks->count; j++)
            descent->mean[j] += (descent->parameters[j] - descent->mean[j]) / averaged;
        if (descent->solver->reports)
            run_report(descent->solver->run,
                       &(Progress){.unit = "iteration",
                                   .step = *steps + 1,
                                   .total = total,
                                   .measure = "rows",
                                   .value = (double)((*steps + 1) * batch->count)});
    }
    return STATUS_OK;
}

static double note_value(void *context, size_t place, double value)
{
    ((double *)context)[place] = value;
    return 0;
}

/* With far fewer landmarks than rows, f is little surer of its own rows than of new ones. So
 * Platt's scaling needs no cross-validation, and a large sample serves. */
static Status calibrate(Descent *descent, Sigmoid *sigmoid)
{
    Pilot *pilot = &descent->pilot;
    Status status = landmarks_sum(&descent->landmarks, descent->mean, pilot->sample.members,
                                  pilot->sample.count, note_value, pilot->values, descent->step);
    if (status == STATUS_OK)
        *sigmoid = sigmoid_fit(&pilot->problem, pilot->values);
    return status;
}

static double note_norm(void *context, size_t place, double value)
{
    const Descent *descent = context;
    descent->pilot.coefficients[place] = descent->mean[place] * value;
    return 0;
}

/* As Σβ = 0, β'Kβ is the sum of β times f over the landmarks. */
static Status find_squared_norm(Descent *descent, double *squared_norm)
{
    Landmarks *landmarks = &descent->landmarks;
    Status status = landmarks_sum(landmarks, descent->mean, landmarks->members, landmarks->count,
                                  note_norm, descent, descent->step);
    *squared_norm = 0;
    for (size_t j = 0; status == STATUS_OK && j < landmarks->count; j++)
        *squared_norm += descent->pilot.coefficients[j];
    return status;
}

static void adopt_pilot(const Descent *descent, Machine *machine, double *coefficients,
                        Sigmoid *sigmoid)
{
    const Pilot *pilot = &descent->pilot;
    *machine = pilot->machine;
    machine->steps = 0;
    machine->approximate = true;
    memset(coefficients, 0, descent->problem->count * sizeof *coefficients);
    for (size_t k = 0; k < pilot->sample.count; k++)
        coefficients[pilot->sample.members[k]] = pilot->coefficients[k];
    if (pilot->options.probability)
        *sigmoid = sigmoid_fit(&pilot->problem, pilot->values);
}

static void adopt_mean(const Descent *descent, Machine *machine, double *coefficients)
{
    const Landmarks *landmarks = &descent->landmarks;
    memset(coefficients, 0, descent->problem->count * sizeof *coefficients);
    for (size_t j = 0; j < landmarks->count; j++)
        coefficients[landmarks->members[j]] = descent->mean[j];
    machine->rho = -descent->mean[landmarks->count] - problem_target_offset(descent->problem);
}

/* A stop before the descent has settled leaves the pilot as the result. */
static Status improve_on_pilot(Descent *descent, Machine *machine, double *coefficients,
                               Sigmoid *sigmoid)
{
    Status status = descent_open(descent);
    if (status == STATUS_OK)
        status = factor_curvature(descent);
    if (status == STATUS_OK)
        status = start_from_pilot(descent);
    if (status == STATUS_OK)
        status = descend(descent, &machine->steps);
    if (machine->steps > SETTLING_STEPS)
        adopt_mean(descent, machine, coefficients);
    if (status == STATUS_OK && descent->problem->options->probability)
        status = calibrate(descent, sigmoid);
    if (status == STATUS_OK)
        status = find_squared_norm(descent, &machine->squared_norm);
    machine->outcome = status == STATUS_OK ? OUTCOME_CONVERGED : OUTCOME_STOPPED;
    return status == STATUS_INTERRUPTED ? STATUS_OK : status;
}

Status approximate_machine(DualSolver *solver, const SvmProblem *problem, uint64_t stream,
                           Machine *machine, double *coefficients, Sigmoid *sigmoid, Error *error)
{
    machine->approximate = false;
    size_t allowed = problem->options->landmarks;
    if (exact_is_quicker(problem, (double)problem->count, allowed))
        return STATUS_OK;
    Descent descent = {.problem = problem, .solver = solver};
    Pilot *pilot = &descent.pilot;
    Status status =
        pilot_fit(pilot, solver, problem, sample_size(allowed, PILOT_ROWS), stream, error);
    if (status == STATUS_OK &&
        (run_stopped(solver->run) ||
         !exact_is_quicker(problem, pilot->support, landmarks_needed(pilot)))) {
        adopt_pilot(&descent, machine, coefficients, sigmoid);
        /* The solver only lends the whole problem's bounds, and its kernel in a fit precision. */
        status = start_solver(solver, problem, NULL, NULL, error);
        if (status == STATUS_OK)
            status = improve_on_pilot(&descent, machine, coefficients, sigmoid);
    }
    landmarks_release(&descent.landmarks);
    pilot_release(pilot);
    arena_release(&descent.arena);
    return status;
}

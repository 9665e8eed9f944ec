#include "models/svm/pilot.h"

#include "base/sizes.h"
#include "models/svm/start.h"

#include <stdlib.h>

/* A classifier's pilot only has to find the margin, which lies at ±1. */
#define ROUGH_TOLERANCE 0.05

/* One in this many of a regressor's sample gets no weight, and so shows the error on new rows. */
enum { HELD_OUT_EVERY = 16 };

Sample sampler_deal(Sampler *sampler, uint32_t *members, size_t count)
{
    size_t negatives = size_min(sampler->sizes[1], count - size_min(sampler->sizes[0], count / 2));
    Sample sample = {members, count, .positives = count - negatives};
    const uint32_t *order = sampler->order;
    for (int side = 0; side < 2; order += sampler->sizes[side++]) {
        size_t quota = side == 0 ? sample.positives : negatives;
        sample.stands_for[side] = (double)sampler->sizes[side] / (double)size_max(quota, 1);
        for (size_t k = 0; k < quota; k++)
            *members++ = order[sampler->dealt[side]++ % sampler->sizes[side]];
    }
    return sample;
}

static Sampler sampler_new(uint32_t *order, const SvmProblem *problem, uint64_t stream)
{
    Sampler sampler = {order, .sizes = {problem->positives, problem->count - problem->positives}};
    Random random = random_new(problem->options->seed, stream);
    for (size_t i = 0; i < problem->count; i++)
        order[i] = (uint32_t)i;
    random_shuffle(&random, order, sampler.sizes[0]);
    random_shuffle(&random, order + sampler.sizes[0], sampler.sizes[1]);
    return sampler;
}

static Status state_sample(Pilot *pilot, const SvmProblem *problem, size_t count, uint64_t stream)
{
    Arena *arena = &pilot->arena;
    uint32_t *order = arena_new(arena, problem->count, sizeof *order);
    uint32_t *places = arena_new(arena, count, sizeof *places);
    uint32_t *members = arena_new(arena, count, sizeof *members);
    double *weights = arena_new(arena, problem->examples->x->rows, sizeof *weights);
    pilot->coefficients = arena_new(arena, count, sizeof *pilot->coefficients);
    pilot->values = arena_new(arena, count, sizeof *pilot->values);
    if (arena->failed)
        return STATUS_NO_MEMORY;
    pilot->sampler = sampler_new(order, problem, stream);
    pilot->sample = sampler_deal(&pilot->sampler, places, count);
    bool classifies = problem->examples->classes > 0;
    double share = (double)count / (double)problem->count;
    for (size_t k = 0; k < count; k++) {
        uint32_t example = members[k] = problem->members[places[k]];
        weights[example] = classifies || k % HELD_OUT_EVERY != 0
                               ? example_weight(problem->examples, example) * share *
                                     sample_stands_for(&pilot->sample, k)
                               : 0;
    }
    pilot->examples = *problem->examples;
    pilot->examples.weights = weights;
    pilot->options = *problem->options;
    if (classifies)
        pilot->options.tolerance = ROUGH_TOLERANCE;
    pilot->problem =
        (SvmProblem){&pilot->options, &pilot->examples,       problem->data_rows, members,
                     count,           pilot->sample.positives};
    return STATUS_OK;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double held_out_error(const Pilot *pilot, double *errors)
{
    size_t count = 0;
    for (size_t k = 0; k < pilot->problem.count; k += HELD_OUT_EVERY)
        errors[count++] =
            fabs(pilot->values[k] - pilot->examples.y->values[pilot->problem.members[k]]);
    qsort(errors, count, sizeof *errors, compare_numbers);
    return errors[count / 2];
}

Status pilot_fit(Pilot *pilot, DualSolver *solver, const SvmProblem *problem, size_t count,
                 uint64_t stream, Error *error)
{
    Status status = state_sample(pilot, problem, count, stream);
    if (status == STATUS_OK)
        status = start_solver(solver, &pilot->problem, NULL, NULL, error);
    solver->state.next_report = SIZE_MAX;
    if (status == STATUS_OK)
        status = machine_solve(solver, &pilot->problem, &pilot->machine, pilot->coefficients);
    if (status != STATUS_OK)
        return status;
    for (size_t k = 0; k < count; k++) {
        pilot->values[k] = solver->top.dual.gradient[k] - solver->linear[k] - pilot->machine.rho;
        pilot->support += pilot->coefficients[k] != 0 ? sample_stands_for(&pilot->sample, k) : 0;
    }
    if (problem->examples->classes == 0)
        pilot->typical_error = held_out_error(pilot, solver->spare);
    return STATUS_OK;
}

void pilot_release(Pilot *pilot) { arena_release(&pilot->arena); }

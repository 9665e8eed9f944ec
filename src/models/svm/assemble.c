#include "models/svm/assemble.h"

#include <stdlib.h>

Status pair_keep_support(PairResult *pair, const SvmProblem *problem, const double *coefficients)
{
    size_t count = 0;
    for (size_t i = 0; i < problem->count; i++)
        count += coefficients[i] != 0;
    pair->support = memory_new(count, sizeof *pair->support);
    if (!pair->support)
        return STATUS_NO_MEMORY;
    for (size_t i = 0; i < problem->count; i++)
        if (coefficients[i] != 0)
            pair->support[pair->count++] = (Support){problem->members[i], coefficients[i]};
    return STATUS_OK;
}

/* Sorts the marked examples by class, and replaces each mark with the example's place. */
static void place_vectors(SvmModel *model, const Examples *examples, uint32_t *places)
{
    size_t *starts = model->starts;
    for (size_t i = 0; i < examples->x->rows; i++)
        starts[example_class(examples, i)] += places[i];
    for (size_t side = 1; side <= svm_sides(model); side++)
        starts[side] += starts[side - 1];
    for (size_t i = examples->x->rows; i-- > 0;) {
        if (places[i]) {
            places[i] = (uint32_t)--starts[example_class(examples, i)];
            model->examples[places[i]] = (uint32_t)i;
        }
    }
}

static void place_coefficients(SvmModel *model, const Examples *examples, const PairResult *pair,
                               const uint32_t *places)
{
    for (const Support *support = pair->support; support < pair->support + pair->count; support++) {
        bool is_first = example_class(examples, support->example) == pair->first;
        size_t against = is_first ? pair->second - 1 : pair->first;
        model->coefficients.values[against * model->count + places[support->example]] =
            support->coefficient;
    }
}

Status svm_assemble(SvmModel *model, const SvmOptions *options, const Examples *examples,
                    const PairResult *pairs, const Machine *machines)
{
    uint32_t *places = memory_zeroed(examples->x->rows, sizeof *places);
    if (!places)
        return STATUS_NO_MEMORY;
    size_t count = 0;
    for (size_t pair = 0; pair < pair_count(examples->classes); pair++) {
        for (size_t k = 0; k < pairs[pair].count; k++) {
            count += !places[pairs[pair].support[k].example];
            places[pairs[pair].support[k].example] = 1;
        }
    }
    model->kernel = options->kernel;
    Status status = svm_model_init(model, examples->classes, count, options->probability);
    if (status == STATUS_OK) {
        place_vectors(model, examples, places);
        for (size_t pair = 0; pair < pair_count(examples->classes); pair++) {
            if (pairs[pair].count > 0)
                place_coefficients(model, examples, &pairs[pair], places);
            model->rho[pair] = machines[pair].rho;
            if (model->sigmoids)
                model->sigmoids[pair] = pairs[pair].sigmoid;
        }
        status = options->kernel.kind == KERNEL_PRECOMPUTED
                     ? matrix_init_dense(&model->vectors, count, 0)
                     : matrix_take(&model->vectors, examples->x, model->examples, count);
    }
    free(places);
    return status;
}

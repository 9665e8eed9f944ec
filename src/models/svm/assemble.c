#include "models/svm/assemble.h"

#include <stdlib.h>

/* A counting sort. */
static void sort_by_class(Assembly *assembly, const Examples *examples)
{
    size_t *starts = assembly->starts;
    for (size_t i = 0; i < examples->x->rows; i++)
        starts[example_class(examples, i)] += example_weight(examples, i) > 0;
    for (size_t side = 1; side <= assembly->sides; side++)
        starts[side] += starts[side - 1];
    for (size_t i = examples->x->rows; i-- > 0;)
        if (example_weight(examples, i) > 0)
            assembly->by_class[--starts[example_class(examples, i)]] = (uint32_t)i;
    assembly->count = starts[assembly->sides];
}

Status assembly_open(Assembly *assembly, const Examples *examples)
{
    size_t rows = examples->x->rows;
    *assembly = (Assembly){.sides = examples->classes ? examples->classes : 2};
    assembly->by_class = arena_new(&assembly->arena, rows, sizeof *assembly->by_class);
    assembly->starts = arena_zeroed(&assembly->arena, assembly->sides + 1, sizeof(size_t));
    assembly->is_support = arena_zeroed(&assembly->arena, rows, sizeof *assembly->is_support);
    /* With many classes this is large, and a fit that stops early should not have to clear it. */
    assembly->coefficients = memory_lazily_zeroed((assembly->sides - 1) * rows, sizeof(double));
    if (assembly->arena.failed || !assembly->coefficients)
        return STATUS_NO_MEMORY;
    sort_by_class(assembly, examples);
    return STATUS_OK;
}

static void add_class(Assembly *assembly, size_t own, size_t against, const double *coefficients)
{
    for (size_t i = 0; i < assembly_class_size(assembly, own); i++) {
        size_t column = assembly->starts[own] + i;
        if (coefficients[i] == 0)
            continue;
        assembly->coefficients[against * assembly->count + column] = coefficients[i];
        if (!assembly->is_support[column])
            assembly->is_support[column] = true;
    }
}

void assembly_add_pair(Assembly *assembly, size_t first, size_t second, const double *coefficients)
{
    add_class(assembly, first, second - 1, coefficients);
    add_class(assembly, second, first, coefficients + assembly_class_size(assembly, first));
}

/* Keeps only the listed columns, in place, and writes only where there is a non-zero to move. */
static void keep_columns(Assembly *assembly, const uint32_t *columns, size_t count)
{
    double *to = assembly->coefficients;
    for (size_t row = 0; count < assembly->count && row + 1 < assembly->sides; row++) {
        double *from = assembly->coefficients + row * assembly->count;
        for (size_t v = 0; v < count; v++, to++) {
            double value = from[columns[v]];
            if (value != 0) {
                from[columns[v]] = 0;
                *to = value;
            }
        }
    }
}

Status assembly_finish(Assembly *assembly, SvmModel *model, const SvmOptions *options,
                       const Examples *examples)
{
    size_t count = 0;
    for (size_t column = 0; column < assembly->count; column++)
        count += assembly->is_support[column];
    model->kernel = options->kernel;
    model->sums_to_zero = options->type != SVM_ONE_CLASS;
    Status status = svm_model_init(model, examples->classes, count, options->probability);
    if (status != STATUS_OK)
        return status;

    uint32_t *columns = model->examples; /* until they are turned into examples, below */
    for (size_t side = 0, v = 0; side < assembly->sides; side++) {
        for (size_t column = assembly->starts[side]; column < assembly->starts[side + 1]; column++)
            if (assembly->is_support[column])
                columns[v++] = (uint32_t)column;
        model->starts[side + 1] = v;
    }
    keep_columns(assembly, columns, count);
    for (size_t v = 0; v < count; v++)
        model->examples[v] = assembly->by_class[columns[v]];

    size_t rows = assembly->sides - 1;
    double *values = memory_resize(assembly->coefficients, rows * count, sizeof *values);
    if (!values)
        return STATUS_NO_MEMORY;
    assembly->coefficients = NULL;
    model->coefficients = (Matrix){.rows = rows, .cols = count, .values = values};
    return options->kernel.kind == KERNEL_PRECOMPUTED
               ? matrix_init_dense(&model->vectors, count, 0)
               : stored_take_doubles(&model->vectors, examples->x, model->examples, count);
}

void assembly_release(Assembly *assembly)
{
    free(assembly->coefficients);
    arena_release(&assembly->arena);
}

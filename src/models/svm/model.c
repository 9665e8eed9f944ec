#include "models/svm/model.h"

#include "base/sizes.h"

enum { MAX_COLLAPSED_WEIGHTS = 1 << 24 }; /* 128 MB */

Status svm_model_init(SvmModel *model, size_t classes, size_t count, bool probability)
{
    size_t pairs = pair_count(classes);
    model->classes = classes;
    model->count = count;
    model->examples = arena_zeroed(&model->arena, count, sizeof *model->examples);
    model->starts = arena_zeroed(&model->arena, svm_sides(model) + 1, sizeof *model->starts);
    model->rho = arena_zeroed(&model->arena, pairs, sizeof *model->rho);
    model->sigmoids = probability ? arena_zeroed(&model->arena, pairs, sizeof(Sigmoid)) : NULL;
    return model->arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
}

size_t svm_model_bytes(const SvmModel *model)
{
    return model->arena.bytes + matrix_bytes(&model->vectors) + matrix_bytes(&model->coefficients);
}

void svm_model_release(SvmModel *model)
{
    matrix_release(&model->vectors);
    matrix_release(&model->coefficients);
    arena_release(&model->arena);
    *model = (SvmModel){0};
}

bool svm_collapses(const Kernel *kernel, size_t classes, size_t features)
{
    return kernel->kind == KERNEL_LINEAR &&
           size_product(pair_count(classes), features) <= MAX_COLLAPSED_WEIGHTS;
}

/* For each column, the value nearest to zero among all the vectors. */
static void find_origin(double *origin, uint32_t *seen, const Matrix *vectors)
{
    for (size_t v = 0; v < vectors->rows; v++) {
        Row row = matrix_row(vectors, v);
        for (size_t k = 0; k < row.count; k++) {
            size_t j = row_column(row, k);
            if (seen[j] == v && (v == 0 || fabs(row.values[k]) < fabs(origin[j])))
                origin[j] = row.values[k];
            seen[j]++;
        }
    }
    for (size_t j = 0; j < vectors->cols; j++)
        origin[j] = seen[j] == vectors->rows ? origin[j] : 0;
}

/* If the coefficients sum to zero, w = Σ β (x − origin) for any origin. One among the vectors keeps
 * a large offset from multiplying the rounding errors of β. */
Status svm_weights(Matrix *weights, const SvmModel *model)
{
    size_t sides = svm_sides(model);
    Arena arena = {0};
    double *origin = arena_zeroed(&arena, model->vectors.cols, sizeof *origin);
    uint32_t *seen = arena_zeroed(&arena, model->vectors.cols, sizeof *seen);
    Status status =
        arena.failed ? STATUS_NO_MEMORY
                     : matrix_init_zeros(weights, pair_count(model->classes), model->vectors.cols);
    if (status == STATUS_OK && model->sums_to_zero)
        find_origin(origin, seen, &model->vectors);
    for (size_t own = 0; status == STATUS_OK && own < sides; own++) {
        for (size_t m = 0; m + 1 < sides; m++) {
            double *w = weights->values + pair_against(sides, own, m) * weights->cols;
            for (size_t v = model->starts[own]; v < model->starts[own + 1]; v++) {
                double coefficient = model->coefficients.values[m * model->count + v];
                Row row = matrix_row(&model->vectors, v);
                for (size_t k = 0; coefficient != 0 && k < row.count; k++)
                    w[row_column(row, k)] +=
                        coefficient * (row.values[k] - origin[row_column(row, k)]);
            }
        }
    }
    arena_release(&arena);
    return status;
}

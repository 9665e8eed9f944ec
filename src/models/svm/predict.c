#include "models/svm/predict.h"

#include "base/sizes.h"
#include "models/svm/evaluate.h"

#include <stdlib.h>

/* A model this small is evaluated in double precision, which costs it nothing to speak of. */
enum { TRIVIAL_MODEL = 8000 };

/* The rounding error that a decision value may carry, where the margin is 1: a quarter of the
 * default tolerance, as in training. */
#define ALLOWED_ERROR 2.5e-4

/* Vector v is row ids[v] of the Gram. The errors of a machine's terms add in squares, and each of
 * its two classes may use up half of the allowance. */
static bool is_precise_enough(const SvmModel *model, const Gram *gram, const uint32_t *ids)
{
    size_t sides = svm_sides(model);
    for (size_t own = 0; own < sides; own++) {
        for (size_t m = 0; m + 1 < sides; m++) {
            double squares = 0;
            for (size_t v = model->starts[own]; v < model->starts[own + 1]; v++) {
                double coefficient = model->coefficients.values[m * model->count + v];
                double error = coefficient != 0 ? gram_error(gram, ids[v]) : 0;
                squares +=
                    error < USELESS_ERROR ? coefficient * error * coefficient * error : INFINITY;
            }
            if (!(squares <= ALLOWED_ERROR * ALLOWED_ERROR / 2))
                return false;
        }
    }
    return gram_resolves_spread(gram);
}

static void batches_release(Batches *batches)
{
    for (size_t b = 0; b < batches->count; b++)
        batch_release(&batches->items[b]);
    free(batches->items);
    *batches = (Batches){0};
}

static Status batches_load(Batches *batches, const Gram *gram, const uint32_t *ids, size_t count)
{
    batches->items = memory_zeroed(divide_up(count, BATCH_ROWS), sizeof *batches->items);
    Status status = batches->items ? STATUS_OK : STATUS_NO_MEMORY;
    for (size_t first = 0; status == STATUS_OK && first < count; first += BATCH_ROWS)
        status = batch_load(&batches->items[batches->count++], gram, ids + first,
                            size_min(BATCH_ROWS, count - first));
    if (status != STATUS_OK)
        batches_release(batches);
    return status;
}

/* Copies the encoded support vectors into batches. `ids` counts from 0, here and below. */
static Status load_vectors(Predictor *predictor, const SvmModel *model, Points *points,
                           const uint32_t *ids)
{
    Format format = points->format;
    Status status =
        batches_load(&predictor->batches[format],
                     &(Gram){.kernel = model->kernel, .points = points}, ids, model->count);
    workspace_release(&points->word_space);
    points_release(&predictor->points[format]);
    predictor->points[format] = *points;
    *points = (Points){0};
    return status;
}

static Status predictor_open(Predictor *predictor, const SvmModel *model, const uint32_t *ids)
{
    StoredMatrix vectors = stored_view(&model->vectors);
    Points points = {0};
    Gram gram = {.kernel = model->kernel, .points = &points};
    predictor->fastest = FORMAT_DOUBLE;
    Status status =
        encoding_choose(&predictor->encoding, &vectors, kernel_uses_distance(gram.kernel.kind));
    if (status == STATUS_OK && model->count * (vectors.cols + FUNCTION_COST) > TRIVIAL_MODEL) {
        status = points_encode_fastest(&points, &predictor->encoding, gram.kernel.kind, &vectors);
        if (status == STATUS_OK && points.out_of_range == 0 &&
            is_precise_enough(model, &gram, ids)) {
            predictor->fastest = points.format;
            status = load_vectors(predictor, model, &points, ids);
        }
    }
    points_release(&points);
    if (status != STATUS_OK)
        predictor_release(predictor);
    predictor->ready = status == STATUS_OK;
    return status;
}

static Status encode_vectors(Predictor *predictor, const SvmModel *model, Format format,
                             const uint32_t *ids)
{
    if (predictor->batches[format].items)
        return STATUS_OK;
    StoredMatrix vectors = stored_view(&model->vectors);
    Points points = {0};
    Status status = points_encode(&points, &predictor->encoding, model->kernel.kind, format,
                                  &vectors, NULL, model->count);
    if (status == STATUS_OK)
        status = load_vectors(predictor, model, &points, ids);
    points_release(&points);
    return status;
}

/* Each input row is evaluated in the fastest format that holds it, whatever rows are beside it. */
static Status predict_from_rows(Evaluation *evaluation, Predictor *predictor, const Query *query,
                                const uint32_t *ids)
{
    const SvmModel *model = evaluation->model;
    Status status = predictor->ready ? STATUS_OK : predictor_open(predictor, model, ids);
    evaluation->encoding = &predictor->encoding;
    Format first = query->precise ? FORMAT_DOUBLE : predictor->fastest;
    for (int format = first; status == STATUS_OK && evaluation->count > 0; format++) {
        evaluation->format = (Format)format;
        evaluation->batches = &predictor->batches[format];
        status = encode_vectors(predictor, model, (Format)format, ids);
        if (status == STATUS_OK)
            status = evaluate_kernel(evaluation);
    }
    return status;
}

/* For a Gram that already holds the support vectors as rows and the inputs as columns. */
static Status predict_from_gram(Evaluation evaluation, const Gram *gram, const uint32_t *ids)
{
    Batches batches = {0};
    Status status = batches_load(&batches, gram, ids, evaluation.model->count);
    evaluation.gram = gram;
    evaluation.batches = &batches;
    if (status == STATUS_OK)
        status = evaluate_kernel(&evaluation);
    batches_release(&batches);
    return status;
}

static Status predict(Evaluation *evaluation, Predictor *predictor, const Query *query,
                      uint32_t *ids)
{
    const SvmModel *model = evaluation->model;
    if (svm_collapses(&model->kernel, model->classes, model->vectors.cols)) {
        Status status =
            predictor->weights.values ? STATUS_OK : svm_weights(&predictor->weights, model);
        return status == STATUS_OK ? evaluate_linear(evaluation, &predictor->weights) : status;
    }
    if (query->data && query->data->has_points) {
        Gram gram = kernel_data_gram(query->data, &model->kernel);
        for (size_t v = 0; v < model->count; v++)
            ids[v] = query->example_rows[model->examples[v]];
        if (is_precise_enough(model, &gram, ids)) {
            evaluation->gram_columns = query->x_rows;
            return predict_from_gram(*evaluation, &gram, ids);
        }
    }
    bool precomputed = model->kernel.kind == KERNEL_PRECOMPUTED;
    for (size_t v = 0; v < model->count; v++)
        ids[v] = precomputed && !query->by_vector ? model->examples[v] : (uint32_t)v;
    if (!precomputed)
        return predict_from_rows(evaluation, predictor, query, ids);
    Gram table = {model->kernel, .table = stored_doubles(query->x)->values, .row_step = 1,
                  .column_step = query->x->cols};
    evaluation->gram_columns = evaluation->pending;
    return predict_from_gram(*evaluation, &table, ids);
}

static size_t output_width(const SvmModel *model, Output output)
{
    if (output == OUTPUT_PROBABILITY || (output == OUTPUT_DECISION && model->classes > 2))
        return model->classes;
    return pair_count(model->classes);
}

Status svm_predict(Matrix *result, const SvmModel *model, Predictor *predictor, const Query *query)
{
    size_t rows = query->x->rows;
    uint32_t *numbers = memory_new(rows + model->count, sizeof *numbers);
    Status status = numbers ? matrix_init_dense(result, rows, output_width(model, query->output))
                            : STATUS_NO_MEMORY;
    if (status == STATUS_OK) {
        for (size_t i = 0; i < rows; i++)
            numbers[i] = (uint32_t)i;
        Evaluation evaluation = {model,
                                 query->x,
                                 query->output,
                                 result,
                                 .pending = numbers,
                                 .count = rows,
                                 .query = query,
                                 .kept = rows == 1 ? &predictor->row_buffers : NULL};
        status = predict(&evaluation, predictor, query, numbers + rows);
    }
    free(numbers);
    if (status != STATUS_OK)
        matrix_release(result);
    return status;
}

void predictor_release(Predictor *predictor)
{
    encoding_release(&predictor->encoding);
    for (int format = 0; format < FORMAT_COUNT; format++) {
        batches_release(&predictor->batches[format]);
        points_release(&predictor->points[format]);
    }
    matrix_release(&predictor->weights);
    kept_buffers_free(predictor->row_buffers);
    *predictor = (Predictor){0};
}

#include "models/svm/evaluate.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

/* A block's sums for all machines should stay in the second-level cache. */
enum { SUMS_CACHE_BYTES = 256 << 10 };

static const uint32_t DONE = UINT32_MAX;

/* One thread's memory. */
typedef struct Buffers {
    _Alignas(CACHE_LINE) /* so that threads share none */
        double *sums;    /* for each machine, a block of inputs */
    double *coupling;    /* scratch for probabilities */
    double *row;         /* scratch for a compact row */
    char *values;        /* a batch's kernel values */
    Points points;
    Columns columns;
    Workspace sum_space, coupling_space, row_space, value_space;
    size_t near_zero_count;
    Status status; /* the first failure on this thread */
} Buffers;

static Status buffers_open(Buffers *buffers, const Evaluation *evaluation, size_t block_width)
{
    size_t classes = evaluation->model->classes;
    size_t coupling = evaluation->output == OUTPUT_PROBABILITY ? classes * (classes + 1) : 0;
    size_t batch_rows = evaluation->batches ? size_min(BATCH_ROWS, evaluation->model->count) : 0;

    buffers->sums =
        workspace_reserve(&buffers->sum_space, pair_count(classes) * block_width, sizeof(double));
    buffers->coupling = workspace_reserve(&buffers->coupling_space, coupling, sizeof(double));
    buffers->row =
        workspace_reserve(&buffers->row_space, stored_row_room(evaluation->x), sizeof(double));
    buffers->values = workspace_reserve(&buffers->value_space, batch_rows * (block_width + ROW_GAP),
                                        sizeof(double));
    return buffers->sums && buffers->coupling && buffers->row && buffers->values ? STATUS_OK
                                                                                 : STATUS_NO_MEMORY;
}

static void buffers_release(Buffers *buffers)
{
    points_release(&buffers->points);
    columns_release(&buffers->columns);
    workspace_release(&buffers->sum_space);
    workspace_release(&buffers->coupling_space);
    workspace_release(&buffers->row_space);
    workspace_release(&buffers->value_space);
}

void kept_buffers_free(Buffers *buffers)
{
    if (buffers)
        buffers_release(buffers);
    free(buffers);
}

static void count_votes(double *votes, size_t classes, const double *values, size_t step)
{
    memset(votes, 0, classes * sizeof *votes);
    for (size_t first = 0; first < classes; first++)
        for (size_t second = first + 1; second < classes; second++, values += step)
            votes[*values > 0 ? first : second]++;
}

/* Turns one input's sums, which lie `step` apart, into its row of the result. */
static void write_result(const Evaluation *evaluation, Buffers *buffers, size_t row, double *sums,
                         size_t step)
{
    const SvmModel *model = evaluation->model;
    size_t pairs = pair_count(model->classes);
    double *out = evaluation->result->values + row * evaluation->result->cols;
    for (size_t pair = 0; pair < pairs; pair++) {
        sums[pair * step] -= model->rho[pair];
        buffers->near_zero_count += fabs(sums[pair * step]) < evaluation->query->near_zero;
    }
    if (evaluation->output == OUTPUT_PROBABILITY) {
        couple_pairs(out, model->classes, evaluation->query->class_order, model->sigmoids, sums,
                     step, buffers->coupling);
    } else if (evaluation->output == OUTPUT_DECISION && model->classes > 2) {
        count_votes(out, model->classes, sums, step);
    } else if (evaluation->output == OUTPUT_DECISION && model->classes == 2) {
        *out = 0 - *sums;
    } else {
        for (size_t pair = 0; pair < pairs; pair++)
            out[pair] = sums[pair * step];
    }
}

/* Adds the kernel rows of support vectors first..end - 1 to the machines that they belong to. */
static void feed_machines(const SvmModel *model, const FormatKernels *kernels, double *sums,
                          size_t width, void *const *rows, size_t first, size_t end)
{
    size_t sides = svm_sides(model);
    for (size_t own = 0; own < sides; own++) {
        size_t from = size_max(first, model->starts[own]);
        size_t to = size_min(end, model->starts[own + 1]);
        for (size_t m = 0; from < to && m + 1 < sides; m++)
            kernels->accumulate(sums + pair_against(sides, own, m) * width, width,
                                rows + (from - first),
                                model->coefficients.values + m * model->count + from, to - from);
    }
}

static Status sum_machines(const Evaluation *evaluation, Buffers *buffers, const Gram *gram,
                           size_t width)
{
    const SvmModel *model = evaluation->model;
    Format format = gram_format(gram);
    size_t stride = round_up(width, GRAM_ALIGNMENT) + ROW_GAP;
    void *rows[BATCH_ROWS];
    for (size_t i = 0; i < size_min(BATCH_ROWS, model->count); i++)
        rows[i] = buffers->values + i * stride * format_size(format);
    memset(buffers->sums, 0, pair_count(model->classes) * width * sizeof *buffers->sums);
    for (size_t b = 0; b < evaluation->batches->count; b++) {
        if (run_stopped(NULL))
            return STATUS_INTERRUPTED;
        const Batch *batch = &evaluation->batches->items[b];
        gram_fill(gram, batch, &buffers->columns, 0, width, rows);
        feed_machines(model, &gram_kernels()->formats[format], buffers->sums, width, rows,
                      b * BATCH_ROWS, b * BATCH_ROWS + batch->count);
    }
    return STATUS_OK;
}

/* A polynomial kernel of a far-off input may overflow a float and still fit a double. */
static bool needs_double(const Evaluation *evaluation, const double *sums, size_t step)
{
    bool overflowed = false;
    for (size_t pair = 0; pair < pair_count(evaluation->model->classes); pair++)
        overflowed |= !isfinite(sums[pair * step]);
    return overflowed && !evaluation->gram && evaluation->format != FORMAT_DOUBLE;
}

static Status evaluate_by_kernel(const Evaluation *evaluation, Buffers *buffers, size_t first,
                                 size_t count)
{
    uint32_t *pending = evaluation->pending + first;
    uint32_t ids[MAX_BLOCK_WIDTH];
    uint32_t places[MAX_BLOCK_WIDTH]; /* in the block, of each column */
    Gram gram = evaluation->gram ? *evaluation->gram
                                 : (Gram){evaluation->model->kernel, .points = &buffers->points};
    Status status = evaluation->gram
                        ? STATUS_OK
                        : points_encode(&buffers->points, evaluation->encoding, gram.kernel.kind,
                                        evaluation->format, evaluation->x, pending, count);
    size_t columns = 0;
    for (uint32_t j = 0; status == STATUS_OK && j < count; j++) {
        ids[columns] = evaluation->gram ? evaluation->gram_columns[first + j] : j;
        places[columns] = j;
        columns += evaluation->gram || evaluation->format == FORMAT_DOUBLE ||
                   !isnan(buffers->points.norms[j]);
    }
    if (columns == 0)
        return status;
    size_t width = round_up(columns, gram_width_step(&gram));
    status = columns_load(&buffers->columns, &gram, ids, columns);
    if (status == STATUS_OK)
        status = sum_machines(evaluation, buffers, &gram, width);
    for (size_t j = 0; status == STATUS_OK && j < columns; j++) {
        if (needs_double(evaluation, buffers->sums + j, width))
            continue;
        write_result(evaluation, buffers, pending[places[j]], buffers->sums + j, width);
        pending[places[j]] = DONE;
    }
    return status;
}

static size_t choose_block_width(const Evaluation *evaluation)
{
    size_t width = evaluation->encoding ? evaluation->encoding->width : 0;
    Points shape = {.format = evaluation->format,
                    .depth = width / (evaluation->format == FORMAT_SHORT ? 2 : 1)};
    size_t by_panels =
        gram_block_width(evaluation->gram ? evaluation->gram : &(Gram){.points = &shape});
    size_t by_sums = SUMS_CACHE_BYTES / sizeof(double) / pair_count(evaluation->model->classes);
    return round_up(size_min(size_min(by_panels, by_sums + 1), evaluation->count), GRAM_ALIGNMENT);
}

static int choose_threads(const Evaluation *evaluation, size_t block_width)
{
    const SvmModel *model = evaluation->model;
    /* The tile does the multiplications 16 at a time. */
    double row_work = (double)model->count + (double)matrix_entries(&model->vectors) / 16;
    int threads = threads_for((double)evaluation->count * row_work);
    return (int)size_min((size_t)threads, divide_up(evaluation->count, block_width));
}

/* The inputs, cut into blocks that the threads share out. */
typedef struct Blocks {
    const Evaluation *evaluation;
    const Matrix *weights; /* of a linear model; else NULL */
    size_t block_width;
    Buffers *buffers; /* for each thread */
} Blocks;

static Status evaluate_by_weights(const Blocks *blocks, Buffers *buffers, size_t first,
                                  size_t count)
{
    const Matrix *weights = blocks->weights;
    for (size_t i = first; i < first + count; i++) {
        if (run_stopped(NULL))
            return STATUS_INTERRUPTED;
        Row row = stored_row(blocks->evaluation->x, i, buffers->row);
        for (size_t pair = 0; pair < weights->rows; pair++) {
            const double *w = weights->values + pair * weights->cols;
            double sum = 0;
            for (size_t k = 0; k < row.count && row_column(row, k) < weights->cols; k++)
                sum += w[row_column(row, k)] * row.values[k];
            buffers->sums[pair] = sum;
        }
        write_result(blocks->evaluation, buffers, i, buffers->sums, 1);
    }
    return STATUS_OK;
}

static void evaluate_block(void *context, size_t index, int worker)
{
    const Blocks *blocks = context;
    Buffers *buffers = &blocks->buffers[worker];
    size_t first = index * blocks->block_width;
    size_t count = size_min(blocks->block_width, blocks->evaluation->count - first);
    if (buffers->status == STATUS_OK)
        buffers->status =
            buffers_open(buffers, blocks->evaluation, blocks->weights ? 1 : blocks->block_width);
    if (buffers->status == STATUS_OK)
        buffers->status = blocks->weights
                              ? evaluate_by_weights(blocks, buffers, first, count)
                              : evaluate_by_kernel(blocks->evaluation, buffers, first, count);
}

static Status evaluate_blocks(Blocks blocks, int threads)
{
    Buffers **kept = threads == 1 ? blocks.evaluation->kept : NULL;
    blocks.buffers = kept && *kept ? *kept : memory_zeroed((size_t)threads, sizeof *blocks.buffers);
    if (!blocks.buffers)
        return STATUS_NO_MEMORY;
    parallel_for(threads, divide_up(blocks.evaluation->count, blocks.block_width), evaluate_block,
                 &blocks);
    Status status = STATUS_OK;
    for (Buffers *buffers = blocks.buffers; buffers < blocks.buffers + threads; buffers++) {
        status = status == STATUS_OK ? buffers->status : status;
        if (blocks.evaluation->query->near_zero_count)
            *blocks.evaluation->query->near_zero_count += buffers->near_zero_count;
        buffers->status = STATUS_OK;
        buffers->near_zero_count = 0;
        if (!kept)
            buffers_release(buffers);
    }
    if (kept)
        *kept = blocks.buffers;
    else
        free(blocks.buffers);
    return status;
}

Status evaluate_kernel(Evaluation *evaluation)
{
    if (evaluation->count == 0)
        return STATUS_OK;
    size_t block_width = choose_block_width(evaluation);
    Status status = evaluate_blocks((Blocks){evaluation, .block_width = block_width},
                                    choose_threads(evaluation, block_width));
    size_t left = 0;
    for (size_t i = 0; i < evaluation->count; i++)
        if (evaluation->pending[i] != DONE)
            evaluation->pending[left++] = evaluation->pending[i];
    evaluation->count = left;
    return status;
}

Status evaluate_linear(const Evaluation *evaluation, const Matrix *weights)
{
    int threads = threads_for((double)(stored_entries(evaluation->x) * weights->rows));
    return evaluate_blocks((Blocks){evaluation, weights, .block_width = MAX_BLOCK_WIDTH}, threads);
}

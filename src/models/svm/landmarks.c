#include "models/svm/landmarks.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <string.h>

/* One task's rows. With a thousand landmarks, their kernel values stay in the second-level cache.
 */
enum { TASK_ROWS = BATCH_ROWS / 2 };

typedef struct LandmarkWorker {
    Batch batch;
    Workspace values;
    Status status;
} LandmarkWorker;

/* One call's members, and what to do with their rows. */
typedef struct Pass {
    const Landmarks *landmarks;
    const uint32_t *members;
    size_t count;
    double *table; /* if NULL, the rows are summed */
    const double *parameters;
    RowFactor *factor;
    void *context;
} Pass;

static size_t padded_count(const Landmarks *landmarks)
{
    return round_up(landmarks->count, GRAM_ALIGNMENT);
}

Status landmarks_open(Landmarks *landmarks, const DualSolver *solver, const uint32_t *members,
                      size_t count)
{
    *landmarks = (Landmarks){.solver = solver, .members = members, .count = count};
    landmarks->stride = round_up(count + 1, GRAM_ALIGNMENT);
    const Gram *gram = &solver->source.gram;
    int threads = threads_for((double)count * (double)count * gram_cost(gram));
    uint32_t *ids = arena_new(&landmarks->arena, count, sizeof *ids);
    landmarks->workers = arena_zeroed(&landmarks->arena, (size_t)threads, sizeof(LandmarkWorker));
    if (landmarks->arena.failed)
        return STATUS_NO_MEMORY;
    landmarks->threads = threads;
    for (size_t j = 0; j < count; j++)
        ids[j] = solver->top.rows.ids[members[j]];
    return columns_load(&landmarks->columns, gram, ids, count);
}

static Status compute_rows(const Landmarks *landmarks, LandmarkWorker *worker,
                           const uint32_t *members, size_t count, void **rows)
{
    const Gram *gram = &landmarks->solver->source.gram;
    size_t row_bytes = rows_bytes_each(landmarks->count, gram_format(gram));
    char *values = workspace_reserve(&worker->values, TASK_ROWS, row_bytes);
    uint32_t ids[TASK_ROWS];
    for (size_t i = 0; i < count; i++)
        ids[i] = landmarks->solver->top.rows.ids[members[i]];
    if (!values || batch_load(&worker->batch, gram, ids, count) != STATUS_OK)
        return STATUS_NO_MEMORY;
    size_t width = gram_block_width(gram);
    for (size_t first = 0; first < landmarks->count; first += width) {
        for (size_t i = 0; i < count; i++)
            rows[i] = values + i * row_bytes + first * format_size(gram_format(gram));
        gram_fill(gram, &worker->batch, &landmarks->columns, first,
                  size_min(width, padded_count(landmarks) - first), rows);
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = values + i * row_bytes;
    return STATUS_OK;
}

static void sum_rows(const Pass *pass, size_t first, size_t count, void **rows, double *sum)
{
    const Landmarks *landmarks = pass->landmarks;
    Format format = gram_format(&landmarks->solver->source.gram);
    double factors[TASK_ROWS];
    double total = 0;
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        double value = smo_kernels()->dot(rows[i], format == FORMAT_DOUBLE, pass->parameters,
                                          landmarks->count);
        double factor =
            pass->factor(pass->context, first + i, value + pass->parameters[landmarks->count]);
        total += factor;
        rows[used] = rows[i];
        factors[used] = factor;
        used += factor != 0;
    }
    memset(sum, 0, landmarks->stride * sizeof *sum);
    gram_kernels()->formats[format].accumulate(sum, padded_count(landmarks), rows, factors, used);
    sum[landmarks->count] = total;
}

static void run_task(void *context, size_t task, int thread)
{
    const Pass *pass = context;
    const Landmarks *landmarks = pass->landmarks;
    LandmarkWorker *worker = &landmarks->workers[thread];
    size_t first = task * TASK_ROWS;
    size_t count = size_min(TASK_ROWS, pass->count - first);
    void *rows[TASK_ROWS];
    if (worker->status == STATUS_OK)
        worker->status = run_status(landmarks->solver->run);
    if (worker->status == STATUS_OK)
        worker->status = compute_rows(landmarks, worker, pass->members + first, count, rows);
    if (worker->status != STATUS_OK)
        return;
    if (!pass->table) {
        double *sums = landmarks->partial_sums.data;
        sum_rows(pass, first, count, rows, sums + task * landmarks->stride);
        return;
    }
    bool in_double = gram_format(&landmarks->solver->source.gram) == FORMAT_DOUBLE;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < landmarks->count; j++)
            pass->table[(first + i) * landmarks->count + j] = smo_entry(rows[i], j, in_double);
}

static Status run_pass(Pass pass)
{
    const Landmarks *landmarks = pass.landmarks;
    parallel_for(landmarks->threads, divide_up(pass.count, TASK_ROWS), run_task, &pass);
    for (int thread = 0; thread < landmarks->threads; thread++)
        if (landmarks->workers[thread].status != STATUS_OK)
            return landmarks->workers[thread].status;
    return STATUS_OK;
}

Status landmarks_tabulate(Landmarks *landmarks, const uint32_t *members, size_t count,
                          double *table)
{
    return run_pass((Pass){landmarks, members, count, .table = table});
}

Status landmarks_sum(Landmarks *landmarks, const double *parameters, const uint32_t *members,
                     size_t count, RowFactor *factor, void *context, double *sum)
{
    size_t tasks = divide_up(count, TASK_ROWS);
    const double *partial =
        workspace_reserve(&landmarks->partial_sums, tasks * landmarks->stride, sizeof *partial);
    Status status =
        partial ? run_pass((Pass){landmarks, members, count, NULL, parameters, factor, context})
                : STATUS_NO_MEMORY;
    for (size_t task = 0; status == STATUS_OK && task < tasks; task++, partial += landmarks->stride)
        for (size_t j = 0; j <= landmarks->count; j++)
            sum[j] += partial[j];
    return status;
}

void landmarks_release(Landmarks *landmarks)
{
    for (int thread = 0; thread < landmarks->threads; thread++) {
        batch_release(&landmarks->workers[thread].batch);
        workspace_release(&landmarks->workers[thread].values);
    }
    columns_release(&landmarks->columns);
    workspace_release(&landmarks->partial_sums);
    arena_release(&landmarks->arena);
}

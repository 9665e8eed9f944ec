#include "models/kernel/points.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Encoding this many values takes a few tenths of a millisecond. */
enum { VALUES_PER_TASK = 1 << 18 };

/* Sums of a few such squared norms stay far below the largest float, 3e38. */
#define MAX_FLOAT_NORM 1e30

static bool reserve_rows(Points *points, const Encoding *encoding, const StoredMatrix *x,
                         const uint32_t *rows, double *buffer)
{
    size_t count = points->count;
    points->words =
        workspace_reserve(&points->word_space, count, points->stride * format_size(points->format));
    points->norms =
        workspace_reserve(&points->row_space, count + 1, sizeof(double) + sizeof(size_t));
    if (!points->words || !points->norms)
        return false;

    size_t *start = (size_t *)(points->norms + count);
    bool all_frequent = !encoding->columns && x->cols <= encoding->width;
    start[0] = 0;
    for (size_t i = 0; i < count; i++) {
        Row row = all_frequent ? (Row){0} : stored_row(x, rows ? rows[i] : i, buffer);
        start[i + 1] =
            start[i] + (all_frequent ? 0 : encoding_split(encoding, row, NULL, NULL, NULL));
    }
    double *values =
        workspace_reserve(&points->rare_space, start[count], sizeof(double) + sizeof(uint32_t));
    if (values)
        points->rare = (Matrix){count, x->cols, values, start, (uint32_t *)(values + start[count])};
    return values != NULL;
}

static void encode_row(Points *points, const Encoding *encoding, KernelKind kind, size_t i, Row row,
                       double *frequent)
{
    size_t bytes = points->stride * format_size(points->format);
    size_t start = points->rare.row_start[i];
    double *rare = points->rare.values + start;
    size_t rare_count = encoding_split(encoding, row, frequent, rare, points->rare.columns + start);
    /* Differences need no centre, and one far from a row would round the row's digits away. */
    bool takes_differences = points->format == FORMAT_DOUBLE && kernel_uses_distance(kind);
    double norm = 0;
    if (takes_differences)
        memcpy(points->words + i * bytes, frequent, bytes);
    else
        norm = gram_kernels()->formats[points->format].encode(points->words + i * bytes, frequent,
                                                              encoding->centre, encoding->padded,
                                                              encoding->step);
    for (size_t k = 0; k < rare_count; k++)
        norm += rare[k] * rare[k];
    bool fits = points->format == FORMAT_DOUBLE || norm < MAX_FLOAT_NORM;
    points->norms[i] = fits ? norm : NAN;
    if (!fits)
        memset(points->words + i * bytes, 0, bytes);
}

/* The arguments of points_encode(), for its threads. */
typedef struct Encoder {
    Points *points;
    const Encoding *encoding;
    KernelKind kind;
    const StoredMatrix *x;
    const uint32_t *rows;
    size_t rows_per_task;
    double *scratch;
    size_t scratch_stride;
    bool may_stop; /* short work is finished even after Ctrl-C, so that a stopped fit can end */
} Encoder;

static void encode_rows(void *context, size_t task, int worker)
{
    const Encoder *encoder = context;
    if (encoder->may_stop && run_stopped(NULL))
        return;
    size_t end = size_min((task + 1) * encoder->rows_per_task, encoder->points->count);
    double *frequent = encoder->scratch + (size_t)worker * encoder->scratch_stride;
    double *buffer = frequent + encoder->encoding->padded;
    for (size_t i = task * encoder->rows_per_task; i < end; i++)
        encode_row(encoder->points, encoder->encoding, encoder->kind, i,
                   stored_row(encoder->x, encoder->rows ? encoder->rows[i] : i, buffer), frequent);
}

static void summarise_norms(Points *points)
{
    points->out_of_range = 0;
    points->mean_norm = points->largest_norm = 0;
    for (const double *norm = points->norms; norm < points->norms + points->count; norm++) {
        points->out_of_range += isnan(*norm) != 0;
        points->mean_norm += *norm / (double)points->count;
        points->largest_norm = *norm > points->largest_norm ? *norm : points->largest_norm;
    }
}

Status points_encode(Points *points, const Encoding *encoding, KernelKind kind, Format format,
                     const StoredMatrix *x, const uint32_t *rows, size_t count)
{
    size_t per_word = format == FORMAT_SHORT ? 2 : 1;
    points->format = format;
    points->count = count;
    points->depth = divide_up(encoding->width, per_word);
    points->stride = encoding->padded / per_word;
    points->step = encoding->step;
    points->mean_nonzeros = format == FORMAT_FLOAT ? encoding->mean_nonzeros : 0;
    int threads = threads_for((double)count * (double)encoding->padded);
    /* The gap keeps threads from sharing a cache line. */
    size_t scratch_stride = encoding->padded + round_up(stored_row_room(x), ROW_GAP) + ROW_GAP;
    double *scratch =
        workspace_reserve(&points->scratch, threads * scratch_stride, sizeof *scratch);
    if (!scratch || !reserve_rows(points, encoding, x, rows, scratch))
        return STATUS_NO_MEMORY;

    size_t rows_per_task = divide_up(VALUES_PER_TASK, encoding->padded + 1);
    bool may_stop = count > 4 * rows_per_task;
    Encoder encoder = {points,        encoding, kind,           x,       rows,
                       rows_per_task, scratch,  scratch_stride, may_stop};
    parallel_for(threads, divide_up(count, rows_per_task), encode_rows, &encoder);
    if (may_stop && run_stopped(NULL))
        return STATUS_INTERRUPTED;
    summarise_norms(points);
    return STATUS_OK;
}

Status points_encode_fastest(Points *points, const Encoding *encoding, KernelKind kind,
                             const StoredMatrix *x)
{
    /* A few rows are enough to refute most guesses of a step. */
    size_t trials[] = {size_min(x->rows, 16), x->rows};
    bool whole = encoding->step > 0;
    for (size_t trial = 0; whole && trial < COUNT_OF(trials); trial++) {
        Status status = points_encode(points, encoding, kind, FORMAT_SHORT, x, NULL, trials[trial]);
        if (status != STATUS_OK)
            return status;
        whole = points->out_of_range == 0;
    }
    return whole ? STATUS_OK
                 : points_encode(points, encoding, kind, FORMAT_FLOAT, x, NULL, x->rows);
}

void points_release(Points *points)
{
    workspace_release(&points->word_space);
    workspace_release(&points->row_space);
    workspace_release(&points->rare_space);
    workspace_release(&points->scratch);
    *points = (Points){0};
}

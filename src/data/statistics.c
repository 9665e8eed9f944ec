#include "data/statistics.h"

#include "base/memory.h"
#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>
#include <stdlib.h>

/* A dense matrix is shared out in bands of columns, so each sum runs in row order. */
enum { MAX_BAND = 256, BLOCK_ROWS = 128 };

typedef struct Sums {
    size_t present, missing;
    double min, max;
    bool fractions;
    double scale;  /* a power of two that keeps cubes of the values in range */
    double centre; /* in scaled units, as are the sums */
    double first, second, third;
} Sums;

static inline void add_extreme(Sums *sums, double value, size_t times)
{
    if (!isfinite(value)) {
        sums->missing += times;
        return;
    }
    if (sums->present == 0 || value < sums->min || value > sums->max) { /* seldom, so cheap */
        sums->min = sums->present == 0 || value < sums->min ? value : sums->min;
        sums->max = sums->present == 0 || value > sums->max ? value : sums->max;
    }
    if (!sums->fractions && fabs(value) < 0x1p52 && value != (double)(int64_t)value)
        sums->fractions = true;
    sums->present += times;
    sums->centre += value * (double)times * 0x1p-32; /* 2^31 rows of DBL_MAX still fit */
}

static inline void add_powers(Sums *sums, double value, size_t times)
{
    double deviation = isfinite(value) ? value * sums->scale - sums->centre : 0;
    double weighted = deviation * (double)times;
    sums->first += weighted;
    sums->second += weighted * deviation;
    sums->third += weighted * deviation * deviation;
}

/* Takes dense rows a block at a time, so that one column's sums can stay in registers. */
__attribute__((always_inline)) static inline void
visit(const StoredMatrix *matrix, size_t first, size_t end, Sums *sums,
      void (*add)(Sums *sums, double value, size_t times))
{
    for (size_t top = 0; top < matrix->rows && !run_stopped(NULL); top += BLOCK_ROWS) {
        size_t bottom = size_min(top + BLOCK_ROWS, matrix->rows);
        if (stored_is_sparse(matrix)) {
            const Matrix *sparse = stored_doubles(matrix);
            for (size_t k = sparse->row_start[top]; k < sparse->row_start[bottom]; k++)
                add(&sums[sparse->columns[k]], sparse->values[k], 1);
            continue;
        }
        for (size_t j = first; j < end; j++) {
            Sums column = sums[j];
            for (size_t i = top; i < bottom; i++)
                add(&column, stored_entry(matrix, i * matrix->cols + j), 1);
            sums[j] = column;
        }
    }
}

/* Between the passes: counts the zeros that are not stored, and fixes the scale and centre. */
static void settle_centre(Sums *sums, size_t rows)
{
    size_t zeros = rows - sums->present - sums->missing;
    if (zeros > 0)
        add_extreme(sums, 0, zeros);
    int exponent;
    frexp(fmax(fabs(sums->min), fabs(sums->max)), &exponent);
    sums->scale = ldexp(1, exponent < -1000 ? 1000 : -exponent);
    sums->centre = sums->centre / (double)size_max(sums->present, 1) * sums->scale * 0x1p32;
    add_powers(sums, 0, zeros);
}

/* The first moment is the rounding error of the centre, and corrects the mean and variance. */
static ColumnSummary conclude(const Sums *sums)
{
    ColumnSummary summary = {.missing = sums->missing,
                             .min = sums->min,
                             .max = sums->max,
                             .mean = sums->min,
                             .whole = !sums->fractions};
    if (sums->min == sums->max)
        return summary;
    double count = (double)sums->present;
    double error = sums->first / count;
    double std = sqrt(fmax(0, sums->second / count - error * error));
    summary.mean = (sums->centre + error) / sums->scale;
    summary.std = std / sums->scale;
    summary.skewness = std > 0 ? sums->third / count / (std * std * std) : 0;
    return summary;
}

typedef struct Summarizing {
    const StoredMatrix *matrix;
    size_t band; /* columns */
    Sums *sums;  /* `band` for each band, with a gap so that no two share a cache line */
    ColumnSummary *summaries;
} Summarizing;

static void summarize_band(void *context, size_t index, int worker)
{
    (void)worker;
    const Summarizing *job = context;
    size_t first = index * job->band;
    size_t end = size_min(first + job->band, job->matrix->cols);
    Sums *sums = job->sums;
    visit(job->matrix, first, end, sums, add_extreme);
    for (size_t j = first; j < end; j++)
        settle_centre(&sums[j], job->matrix->rows);
    visit(job->matrix, first, end, sums, add_powers);
    for (size_t j = first; j < end; j++)
        job->summaries[j] = conclude(&sums[j]);
}

Status summarize_columns(const StoredMatrix *matrix, ColumnSummary *summaries)
{
    int threads = threads_for((double)stored_entries(matrix));
    size_t cols = size_max(matrix->cols, 1);
    size_t band =
        stored_is_sparse(matrix) ? cols : size_min(divide_up(cols, (size_t)threads), MAX_BAND);
    Sums *sums = memory_zeroed(matrix->cols, sizeof *sums);
    if (!sums)
        return STATUS_NO_MEMORY;
    parallel_for(threads, divide_up(matrix->cols, band), summarize_band,
                 &(Summarizing){matrix, band, sums, summaries});
    free(sums);
    return run_status(NULL);
}

static int ascending(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

size_t find_used_columns(const Matrix *matrix, uint32_t *columns)
{
    size_t count = 0;
    for (size_t k = 0; k < matrix_entries(matrix); k++)
        if (matrix->values[k] != 0)
            columns[count++] = matrix->columns[k];
    qsort(columns, count, sizeof *columns, ascending);
    size_t kept = 0;
    for (size_t k = 0; k < count; k++)
        if (kept == 0 || columns[k] != columns[kept - 1])
            columns[kept++] = columns[k];
    return kept;
}

#include "models/kernel/encoding.h"

#include "base/sizes.h"
#include "simd/gram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 128, /* enough to tell a share of non-zeros to within a few points */
    CENTRE_GROUPS = 9, /* the centre withstands outliers in four of them */
    WIDEST_SKIPPING =
        4096,    /* past this, the panels that skipping reads at random leave the cache */
    NARROW = 32, /* up to this width the kernel function, not the product, is the cost */
};

/* A column costs the tile the same for every pair of rows, and the index only where both are
 * non-zero. The two break even at this share of rows. */
#define FREQUENT_SHARE 0.08

/* Skipping zeros costs a load for each multiply, which pays below this share of non-zeros. */
#define SKIPPING_SHARE 0.25

/* The square of a step, and of its reciprocal, must be far inside the range of floats. */
#define MAX_STEP 1e9

static Status take_sample(Matrix *sample, const StoredMatrix *x)
{
    uint32_t rows[SAMPLE_ROWS];
    size_t count = size_min(x->rows, SAMPLE_ROWS);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(i * x->rows / count);
    return stored_take_doubles(sample, x, rows, count);
}

/* Lists the column of each non-zero in the sample, or only counts them. */
static size_t sample_columns(const Matrix *sample, uint32_t *columns)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        Row row = matrix_row(sample, i);
        for (size_t k = 0; k < row.count; k++) {
            if (columns && row.values[k] != 0)
                columns[count] = (uint32_t)row_column(row, k);
            count += row.values[k] != 0;
        }
    }
    return count;
}

static int compare_columns(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void choose_columns(Encoding *encoding, const Matrix *sample)
{
    size_t entries = sample_columns(sample, NULL);
    double rows = (double)sample->rows;
    if (sample->cols <= NARROW || (double)entries > FREQUENT_SHARE * rows * (double)sample->cols) {
        encoding->width = sample->cols;
        return;
    }
    uint32_t *columns = encoding->columns = arena_new(&encoding->arena, entries, sizeof *columns);
    if (!columns)
        return;
    sample_columns(sample, columns);
    qsort(columns, entries, sizeof *columns, compare_columns);
    for (size_t start = 0, end = 0; start < entries; start = end) {
        while (end < entries && columns[end] == columns[start])
            end++;
        if ((double)(end - start) >= FREQUENT_SHARE * rows)
            columns[encoding->width++] = columns[start];
    }
}

typedef struct Survey {
    double *values;     /* scratch for a row */
    uint32_t *nonzeros; /* for each frequent column */
    double *sums;       /* for each frequent column, a sum over each group of the sample */
    double smallest;    /* size of a non-zero */
} Survey;

/* The median of the groups' means. A plain mean would follow one outlier far away from all other
 * rows, and their differences would be lost to rounding. */
static double median_of_means(const double *sums, size_t rows)
{
    size_t groups = size_min(rows, CENTRE_GROUPS);
    double sorted[CENTRE_GROUPS] = {0};
    for (size_t group = 0; group < groups; group++) {
        double mean = sums[group] / (double)divide_up(rows - group, CENTRE_GROUPS);
        size_t place = group;
        for (; place > 0 && sorted[place - 1] > mean; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = mean;
    }
    return (sorted[(groups - (groups > 0)) / 2] + sorted[groups / 2]) / 2;
}

/* Returns the non-zeros of a typical row. */
static double survey_sample(Survey *survey, const Encoding *encoding, const Matrix *sample)
{
    double share = 1 / (double)sample->rows;
    size_t total = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        encoding_split(encoding, matrix_row(sample, i), survey->values, NULL, NULL);
        for (size_t j = 0; j < encoding->width; j++) {
            double value = survey->values[j];
            double size = value != 0 ? fabs(value) : INFINITY;
            survey->sums[j * CENTRE_GROUPS + i % CENTRE_GROUPS] += value;
            survey->nonzeros[j] += value != 0;
            survey->smallest = size < survey->smallest ? size : survey->smallest;
            total += value != 0;
        }
    }
    return (double)total * share;
}

static void choose_form(Encoding *encoding, const Matrix *sample, bool centred, Survey *survey)
{
    double terms = survey_sample(survey, encoding, sample);
    bool many = encoding->width >= NARROW;
    if (many && encoding->width <= WIDEST_SKIPPING &&
        terms <= SKIPPING_SHARE * (double)encoding->width)
        encoding->mean_nonzeros = terms;
    else if (many && gram_kernels()->shorts_pay && survey->smallest > 1 / MAX_STEP &&
             survey->smallest < MAX_STEP)
        encoding->step = survey->smallest; /* as in pixels and counts; encoding checks the guess */
    for (size_t j = 0; j < encoding->width; j++) {
        bool keeps_zeros = encoding->mean_nonzeros > 0 && survey->nonzeros[j] < sample->rows;
        if (!centred || keeps_zeros)
            continue;
        double centre = median_of_means(survey->sums + j * CENTRE_GROUPS, sample->rows);
        if (isfinite(centre))
            encoding->centre[j] =
                encoding->step > 0 ? centre - remainder(centre, encoding->step) : centre;
    }
}

static Status choose_from_sample(Encoding *encoding, const Matrix *sample, bool centred)
{
    choose_columns(encoding, sample);
    encoding->padded = round_up(encoding->width, 8);
    encoding->centre = arena_zeroed(&encoding->arena, encoding->padded, sizeof(double));
    Arena scratch = {0};
    Survey survey = {.smallest = INFINITY};
    survey.values = arena_new(&scratch, encoding->padded, sizeof *survey.values);
    survey.nonzeros = arena_zeroed(&scratch, encoding->width, sizeof *survey.nonzeros);
    survey.sums = arena_zeroed(&scratch, encoding->width, CENTRE_GROUPS * sizeof *survey.sums);
    bool failed = encoding->arena.failed || scratch.failed;
    if (failed)
        encoding_release(encoding);
    else
        choose_form(encoding, sample, centred, &survey);
    arena_release(&scratch);
    return failed ? STATUS_NO_MEMORY : STATUS_OK;
}

Status encoding_choose(Encoding *encoding, const StoredMatrix *x, bool centred)
{
    Matrix sample = {0};
    Status status = take_sample(&sample, x);
    if (status == STATUS_OK)
        status = choose_from_sample(encoding, &sample, centred);
    matrix_release(&sample);
    return status;
}

void encoding_release(Encoding *encoding)
{
    arena_release(&encoding->arena);
    *encoding = (Encoding){0};
}

size_t encoding_split(const Encoding *encoding, Row row, double *frequent, double *rare_values,
                      uint32_t *rare_columns)
{
    size_t leading = encoding->columns || row.columns ? 0 : size_min(row.count, encoding->width);
    if (frequent) {
        memcpy(frequent, row.values, leading * sizeof *frequent);
        memset(frequent + leading, 0, (encoding->padded - leading) * sizeof *frequent);
    }
    size_t rare = 0;
    for (size_t k = leading, slot = 0; k < row.count; k++) {
        size_t column = row_column(row, k);
        if (!encoding->columns)
            slot = column;
        while (encoding->columns && slot < encoding->width && encoding->columns[slot] < column)
            slot++;
        if (slot < encoding->width && (!encoding->columns || encoding->columns[slot] == column)) {
            if (frequent)
                frequent[slot] = row.values[k];
        } else if (row.values[k] != 0) {
            if (rare_values) {
                rare_values[rare] = row.values[k];
                rare_columns[rare] = (uint32_t)column;
            }
            rare++;
        }
    }
    return rare;
}

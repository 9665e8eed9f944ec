#include "data/text/tfidf.h"

#include "base/memory.h"
#include "base/threads.h"
#include "data/text/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Usage {
    uint32_t rows;     /* how many texts use the term */
    uint32_t last_row; /* the latest of them, from 1 */
} Usage;

static void count_rows(Usage *usage, const Corpus *corpus)
{
    const uint32_t *codes = corpus->codes.items;
    for (uint32_t row = 1; row <= corpus->texts; row++) {
        for (size_t k = corpus->start[row - 1]; k < corpus->start[row]; k++) {
            Usage *term = &usage[codes[k]];
            term->rows += term->last_row != row;
            term->last_row = row;
        }
    }
}

static double idf_of(Usage usage, const Corpus *corpus)
{
    return 1 + log((1 + (double)corpus->texts) / (1 + (double)usage.rows));
}

/* The most used first. Ties go to the term that appeared first. */
static int by_uses(const void *left, const void *right, void *dictionary)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    size_t a_uses = dictionary_uses(dictionary, a), b_uses = dictionary_uses(dictionary, b);
    return a_uses != b_uses ? (a_uses < b_uses) - (a_uses > b_uses) : (a > b) - (a < b);
}

static Status choose_terms(List *chosen, Dictionary *dictionary, const Usage *usage,
                           TermLimits limits)
{
    uint32_t *codes = list_extend(chosen, dictionary->words.count, sizeof *codes);
    if (!codes)
        return STATUS_NO_MEMORY;
    chosen->count = 0;
    for (uint32_t code = 1; code <= dictionary->words.count; code++)
        if (usage[code].rows >= limits.min_rows)
            codes[chosen->count++] = code;
    if (chosen->count > limits.max_features) {
        qsort_r(codes, chosen->count, sizeof *codes, by_uses, dictionary);
        chosen->count = limits.max_features;
    }
    return order_by_text(codes, chosen->count, dictionary);
}

static Status recode(Corpus *corpus, const List *chosen, size_t old_count)
{
    uint32_t *feature = memory_zeroed(old_count + 1, sizeof *feature);
    if (!feature)
        return STATUS_NO_MEMORY;
    for (uint32_t j = 0; j < chosen->count; j++)
        feature[((const uint32_t *)chosen->items)[j]] = j + 1;
    uint32_t *codes = corpus->codes.items;
    for (size_t k = 0; k < corpus->codes.count; k++)
        codes[k] = feature[codes[k]];
    free(feature);
    return STATUS_OK;
}

Status tfidf_learn(Matrix *idf, List *chosen, Corpus *corpus, const Coding *coding,
                   TermLimits limits)
{
    Usage *usage = memory_zeroed(coding_count(coding) + 1, sizeof *usage);
    if (!usage)
        return STATUS_NO_MEMORY;
    count_rows(usage, corpus);
    Status status = STATUS_OK;
    if (!coding->buckets)
        status = choose_terms(chosen, coding->dictionary, usage, limits);
    if (!coding->buckets && status == STATUS_OK)
        status = recode(corpus, chosen, coding_count(coding));
    if (status == STATUS_OK)
        status = matrix_init_dense(idf, coding->buckets ? coding->buckets : chosen->count, 1);
    for (size_t j = 0; j < idf->rows; j++) {
        Usage term = usage[coding->buckets ? j + 1 : ((const uint32_t *)chosen->items)[j]];
        idf->values[j] = term.rows >= limits.min_rows ? idf_of(term, corpus) : 0;
    }
    free(usage);
    return status;
}

typedef struct Weighing {
    Matrix *result;
    const Corpus *corpus;
    const Matrix *idf;
    bool sublinear;
    uint32_t *spare;   /* as many as the corpus has codes */
    size_t *row_start; /* of the result; first each row's count of entries, one place on */
} Weighing;

/* A radix sort from the least significant byte. */
static void sort_codes(uint32_t *codes, uint32_t *spare, size_t count, size_t largest)
{
    for (int shift = 0; largest >> shift; shift += 8) {
        size_t next[256 + 1] = {0};
        for (size_t k = 0; k < count; k++)
            next[(codes[k] >> shift & 255) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            next[digit] += next[digit - 1];
        for (size_t k = 0; k < count; k++)
            spare[next[codes[k] >> shift & 255]++] = codes[k];
        memcpy(codes, spare, count * sizeof *codes);
    }
}

/* Sorts each text's codes, with 0 for those that have no weight, and counts the distinct others. */
static void sort_rows(void *context, size_t first, size_t end)
{
    const Weighing *job = context;
    for (size_t i = first; i < end; i++) {
        size_t start = job->corpus->start[i], count = job->corpus->start[i + 1] - start;
        uint32_t *codes = (uint32_t *)job->corpus->codes.items + start;
        for (size_t k = 0; k < count; k++)
            codes[k] = codes[k] != 0 && job->idf->values[codes[k] - 1] != 0 ? codes[k] : 0;
        sort_codes(codes, job->spare + start, count, job->idf->rows);
        for (size_t k = 0; k < count; k++)
            job->row_start[i + 1] += codes[k] != (k > 0 ? codes[k - 1] : 0);
    }
}

static void weigh_row(const Weighing *job, size_t i)
{
    const uint32_t *codes = job->corpus->codes.items;
    Matrix *result = job->result;
    size_t next = job->row_start[i], last = job->corpus->start[i + 1];
    double squares = 0;
    for (size_t first = job->corpus->start[i], end = first; first < last; first = end) {
        while (end < last && codes[end] == codes[first])
            end++;
        if (codes[first] == 0)
            continue;
        double uses = (double)(end - first);
        double tf = job->sublinear && uses > 1 ? 1 + log(uses) : uses;
        double weight = tf * job->idf->values[codes[first] - 1];
        result->columns[next] = codes[first] - 1;
        result->values[next++] = weight;
        squares += weight * weight;
    }
    for (size_t k = job->row_start[i]; k < next; k++)
        result->values[k] /= sqrt(squares);
    result->row_start[i + 1] = next;
}

static void weigh_rows(void *job, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        weigh_row(job, i);
}

Status tfidf_weigh(Matrix *result, Corpus *corpus, const Matrix *idf, bool sublinear)
{
    size_t rows = corpus->texts;
    double operations = 20.0 * (double)corpus->codes.count + 1000.0 * (double)rows;
    Arena arena = {0};
    Weighing job = {result, corpus, idf, sublinear,
                    .spare = arena_new(&arena, corpus->codes.count, sizeof *job.spare)};
    job.row_start = arena_zeroed(&arena, rows + 1, sizeof *job.row_start);
    Status status =
        arena.failed ? STATUS_NO_MEMORY : parallel_ranges(NULL, rows, operations, sort_rows, &job);
    for (size_t i = 0; status == STATUS_OK && i < rows; i++)
        job.row_start[i + 1] += job.row_start[i];
    if (status == STATUS_OK)
        status = matrix_init_sparse(result, rows, idf->rows, job.row_start[rows]);
    if (status == STATUS_OK)
        status = parallel_ranges(NULL, rows, operations, weigh_rows, &job);
    if (status != STATUS_OK)
        matrix_release(result);
    arena_release(&arena);
    return status;
}

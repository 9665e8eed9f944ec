#include "data/text/tfidf.h"

#include "base/memory.h"
#include "base/run.h"
#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Usage {
    uint32_t rows;     /* how many texts use the term */
    uint32_t last_row; /* the latest of them, from 1 */
} Usage;

typedef struct Candidate {
    uint64_t head; /* the first bytes, most significant first, which settle most comparisons */
    Span text;
    size_t uses;
    uint32_t code;
} Candidate;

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

static Candidate candidate_of(const Dictionary *dictionary, uint32_t code)
{
    Candidate term = {0, dictionary_text(dictionary, code), dictionary_uses(dictionary, code),
                      code};
    for (size_t k = 0; k < sizeof term.head; k++)
        term.head = term.head << 8 | (k < span_length(term.text) ? (uint8_t)term.text.begin[k] : 0);
    return term;
}

static int by_text(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->head != b->head)
        return a->head < b->head ? -1 : 1;
    size_t a_length = span_length(a->text), b_length = span_length(b->text);
    int order = memcmp(a->text.begin, b->text.begin, size_min(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int by_uses(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->uses == b->uses ? by_text(a, b) : a->uses > b->uses ? -1 : 1;
}

static Status choose_terms(List *chosen, const Dictionary *dictionary, const Usage *usage,
                           TermLimits limits)
{
    Candidate *terms = memory_new(dictionary->words.count, sizeof *terms);
    if (!terms)
        return STATUS_NO_MEMORY;
    size_t count = 0;
    for (uint32_t code = 1; code <= dictionary->words.count; code++)
        if (usage[code].rows >= limits.min_rows)
            terms[count++] = candidate_of(dictionary, code);
    if (count > limits.max_features) {
        qsort(terms, count, sizeof *terms, by_uses);
        count = limits.max_features;
    }
    qsort(terms, count, sizeof *terms, by_text);
    uint32_t *codes = list_extend(chosen, count, sizeof *codes);
    for (size_t k = 0; codes && k < count; k++)
        codes[k] = terms[k].code;
    free(terms);
    return codes ? STATUS_OK : STATUS_NO_MEMORY;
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

/* A radix sort, a byte at a time, between two arrays. Gives the one that holds the result. */
static const uint32_t *sort_codes(uint32_t *codes, uint32_t *spare, size_t count, size_t largest)
{
    for (int shift = 0; largest >> shift; shift += 8) {
        size_t next[256 + 1] = {0};
        for (size_t k = 0; k < count; k++)
            next[(codes[k] >> shift & 255) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            next[digit] += next[digit - 1];
        for (size_t k = 0; k < count; k++)
            spare[next[codes[k] >> shift & 255]++] = codes[k];
        uint32_t *sorted = spare;
        spare = codes;
        codes = sorted;
    }
    return codes;
}

/* Makes row i from its ascending codes. */
static void weigh_row(Matrix *result, size_t i, const uint32_t *codes, size_t count,
                      const double *idf, bool sublinear)
{
    size_t next = result->row_start[i];
    double squares = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && codes[end] == codes[first])
            end++;
        if (codes[first] == 0 || idf[codes[first] - 1] == 0)
            continue;
        double uses = (double)(end - first);
        double weight = (sublinear && uses > 1 ? 1 + log(uses) : uses) * idf[codes[first] - 1];
        result->columns[next] = codes[first] - 1;
        result->values[next++] = weight;
        squares += weight * weight;
    }
    for (size_t k = result->row_start[i]; k < next; k++)
        result->values[k] /= sqrt(squares);
    result->row_start[i + 1] = next;
}

Status tfidf_weigh(Matrix *result, Corpus *corpus, const Matrix *idf, bool sublinear)
{
    size_t longest = 0;
    for (size_t i = 0; i < corpus->texts; i++)
        longest = size_max(longest, corpus->start[i + 1] - corpus->start[i]);
    uint32_t *spare = memory_new(longest, sizeof *spare);
    if (!spare)
        return STATUS_NO_MEMORY;
    Status status = matrix_init_sparse(result, corpus->texts, idf->rows, corpus->codes.count);
    for (size_t i = 0; status == STATUS_OK && longest > 0 && i < corpus->texts; i++) {
        uint32_t *codes = (uint32_t *)corpus->codes.items + corpus->start[i];
        size_t count = corpus->start[i + 1] - corpus->start[i];
        weigh_row(result, i, sort_codes(codes, spare, count, idf->rows), count, idf->values,
                  sublinear);
        if (run_stopped(NULL)) {
            matrix_release(result);
            status = STATUS_INTERRUPTED;
        }
    }
    free(spare);
    return status;
}

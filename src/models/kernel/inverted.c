#include "models/kernel/inverted.h"

#include "base/sizes.h"

#include <string.h>

/* A posting is one non-zero, and a bucket lists those of every column that hashes to it. How many
 * it has, and which of them match, is too irregular for the processor to predict. So a search first
 * lists its candidates without looking at them, and then multiplies them all in one plain loop. */
enum {
    BUCKETS_PER_ENTRY = 4, /* so a look-up meets a quarter of a stray posting, on average */
    GROUP = 8,             /* candidates written at once, needed or not; few buckets have more */
    MAX_CANDIDATES = 512,  /* their list takes 4 KB of the stack */
};

typedef struct Posting {
    double value;
    uint32_t row, column;
} Posting;

/* Pairs of a posting and one of a row's non-zeros, which may be in the same column. */
typedef struct Candidates {
    uint32_t postings[MAX_CANDIDATES + GROUP];
    uint32_t nonzeros[MAX_CANDIDATES + GROUP];
} Candidates;

/* Multiplies by 2^64 over the golden ratio (Fibonacci hashing). */
static size_t bucket_of(const InvertedIndex *index, size_t column)
{
    return (column * 0x9e3779b97f4a7c15U) >> (64 - index->bits);
}

static bool reserve(InvertedIndex *index)
{
    for (index->bits = 1; ((size_t)1 << index->bits) < BUCKETS_PER_ENTRY * index->entries;)
        index->bits++;
    size_t start_bytes = (sizeof(uint32_t) << index->bits) + sizeof(uint32_t);
    size_t posting_bytes = index->entries * sizeof(Posting);
    if (index->entries > UINT32_MAX - GROUP ||
        !workspace_reserve(&index->space, posting_bytes + start_bytes, 1))
        return false;
    index->postings = index->space.data;
    index->starts = memset(index->postings + index->entries, 0, start_bytes);
    return true;
}

Status inverted_build(InvertedIndex *index, const Matrix *sparse, const uint32_t *rows,
                      size_t count)
{
    index->entries = 0;
    for (size_t i = 0; i < count; i++)
        index->entries += matrix_row(sparse, rows[i]).count;
    if (index->entries == 0)
        return STATUS_OK;
    if (!reserve(index))
        return STATUS_NO_MEMORY;

    for (size_t i = 0; i < count; i++) {
        Row row = matrix_row(sparse, rows[i]);
        for (size_t k = 0; k < row.count; k++)
            index->starts[bucket_of(index, row_column(row, k))]++;
    }
    uint32_t end = 0; /* each bucket is filled backwards from its end */
    for (size_t bucket = 0; bucket <= (size_t)1 << index->bits; bucket++)
        index->starts[bucket] = end += index->starts[bucket];
    for (size_t i = 0; i < count; i++) {
        Row row = matrix_row(sparse, rows[i]);
        for (size_t k = 0; k < row.count; k++) {
            Posting posting = {row.values[k], (uint32_t)i, (uint32_t)row_column(row, k)};
            index->postings[--index->starts[bucket_of(index, posting.column)]] = posting;
        }
    }
    return STATUS_OK;
}

static void add_candidates(const InvertedIndex *index, const Candidates *candidates, size_t count,
                           Row row, double factor, void *const *out, size_t at, bool in_double)
{
    for (size_t c = 0; c < count; c++) {
        Posting posting = index->postings[candidates->postings[c]];
        size_t k = candidates->nonzeros[c];
        /* Indexing needs no branch, and adding −0 leaves every number as it is, even −0. */
        double choices[] = {-0.0, posting.value * (factor * row.values[k])};
        double product = choices[posting.column == row.columns[k]];
        if (in_double)
            ((double *)out[posting.row])[at] += product;
        else
            ((float *)out[posting.row])[at] += (float)product;
    }
}

void inverted_add_products(const InvertedIndex *index, Row row, double factor, void *const *out,
                           size_t at, bool in_double)
{
    Candidates candidates;
    size_t count = 0;
    for (uint32_t k = 0; index->entries > 0 && k < row.count; k++) {
        size_t bucket = bucket_of(index, row.columns[k]);
        uint32_t first = index->starts[bucket], end = index->starts[bucket + 1];
        do {
            for (uint32_t g = 0; g < GROUP; g++) {
                candidates.postings[count + g] = first + g;
                candidates.nonzeros[count + g] = k;
            }
            count += size_min(end - first, GROUP);
            first += GROUP;
            if (count > MAX_CANDIDATES) {
                add_candidates(index, &candidates, count, row, factor, out, at, in_double);
                count = 0;
            }
        } while (first < end);
    }
    add_candidates(index, &candidates, count, row, factor, out, at, in_double);
}

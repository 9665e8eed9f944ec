#include "models/kernel/inverted.h"

#include <string.h>

typedef struct Bucket {
    uint32_t column;
    uint32_t count; /* 0 in a free bucket */
    uint32_t start;
} Bucket;

typedef struct Posting {
    double value;
    size_t row;
} Posting;

/* The column's bucket, or the free one where it belongs. The hash multiplies by 2^64 over the
 * golden ratio (Fibonacci hashing), and collisions take the next bucket. */
static Bucket *find(const InvertedIndex *index, size_t column)
{
    size_t mask = ((size_t)1 << index->bits) - 1;
    size_t slot = (column * 0x9e3779b97f4a7c15U) >> (64 - index->bits);
    while (index->buckets[slot].count > 0 && index->buckets[slot].column != column)
        slot = (slot + 1) & mask;
    return &index->buckets[slot];
}

static bool reserve(InvertedIndex *index)
{
    for (index->bits = 1; ((size_t)1 << index->bits) < 2 * index->entries;)
        index->bits++;
    size_t bucket_bytes = sizeof(Bucket) << index->bits;
    size_t posting_bytes = index->entries * sizeof(Posting);
    if (index->entries > UINT32_MAX ||
        !workspace_reserve(&index->space, posting_bytes + bucket_bytes, 1))
        return false;
    index->postings = index->space.data;
    index->buckets = memset(index->postings + index->entries, 0, bucket_bytes);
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
        for (size_t k = 0; k < row.count; k++) {
            Bucket *bucket = find(index, row_column(row, k));
            bucket->column = (uint32_t)row_column(row, k);
            bucket->count++;
        }
    }
    uint32_t end = 0; /* each bucket is filled backwards from its end */
    for (size_t slot = 0; slot < (size_t)1 << index->bits; slot++)
        index->buckets[slot].start = end += index->buckets[slot].count;
    for (size_t i = 0; i < count; i++) {
        Row row = matrix_row(sparse, rows[i]);
        for (size_t k = 0; k < row.count; k++)
            index->postings[--find(index, row_column(row, k))->start] = (Posting){row.values[k], i};
    }
    return STATUS_OK;
}

void inverted_add_products(const InvertedIndex *index, Row row, double factor, void *const *out,
                           size_t at, bool in_double)
{
    for (size_t k = 0; index->entries > 0 && k < row.count; k++) {
        const Bucket *bucket = find(index, row.columns[k]);
        const Posting *posting = index->postings + bucket->start;
        const Posting *end = posting + bucket->count;
        double value = factor * row.values[k];
        if (in_double) {
            for (; posting < end; posting++)
                ((double *)out[posting->row])[at] += posting->value * value;
        } else {
            for (; posting < end; posting++)
                ((float *)out[posting->row])[at] += (float)(posting->value * value);
        }
    }
}

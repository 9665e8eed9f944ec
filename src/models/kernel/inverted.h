/* An inverted index over a few sparse rows: for a column, the rows that use it. Its size follows
 * their non-zeros, however high the column numbers go. */
#ifndef CLEAVE_MODELS_KERNEL_INVERTED_H
#define CLEAVE_MODELS_KERNEL_INVERTED_H

#include "base/memory.h"
#include "data/matrix.h"

/* Start from {0}. Building again reuses the memory. */
typedef struct InvertedIndex {
    size_t entries;
    int bits;         /* of the hash table's size */
    uint32_t *starts; /* where each bucket's postings begin, and where the last ends */
    struct Posting *postings;
    Workspace space;
} InvertedIndex;

Status inverted_build(InvertedIndex *index, const Matrix *sparse, const uint32_t *rows,
                      size_t count);

/* Adds `factor` times the dot product of `row` with each indexed row i to out[i][at], a double if
 * `in_double` and otherwise a float. */
void inverted_add_products(const InvertedIndex *index, Row row, double factor, void *const *out,
                           size_t at, bool in_double);

#endif

/* Rows encoded for the tile: the frequent columns as words, and the rare ones sparse. */
#ifndef CLEAVE_MODELS_KERNEL_POINTS_H
#define CLEAVE_MODELS_KERNEL_POINTS_H

#include "models/kernel/encoding.h"
#include "simd/gram.h"

/* Start from {0}. Encoding again reuses the memory. */
typedef struct Points {
    Format format;
    size_t count;
    size_t depth, stride; /* words that a row uses, and occupies */
    double step,
        mean_nonzeros; /* as in the encoding; the second is 0 for other formats than floats */
    char *words;
    /* Each row's squared norm about the centre, or NaN if the format cannot hold the row. For a
     * kernel of distances in double precision, it covers the rare features alone. */
    double *norms;
    double mean_norm, largest_norm;
    size_t out_of_range; /* how many rows have NaN; their words are all zero */
    Matrix rare;         /* a view of the workspaces */
    Workspace word_space, row_space, rare_space, scratch;
} Points;

/* Encodes the listed rows of x (NULL: the first `count`). */
Status points_encode(Points *points, const Encoding *encoding, KernelKind kind, Format format,
                     const StoredMatrix *x, const uint32_t *rows, size_t count);

/* Encodes all of x in the fastest format that holds it. If not even floats do, some rows are
 * counted in `out_of_range`. */
Status points_encode_fastest(Points *points, const Encoding *encoding, KernelKind kind,
                             const StoredMatrix *x);

void points_release(Points *points);

#endif

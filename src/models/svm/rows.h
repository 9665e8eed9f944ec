/* The kernel matrix of one subproblem. A wanted row comes from the first of three places that has
 * it, and has the same bits from each:
 *
 *   1. the subproblem's own cache (cache.h);
 *   2. the cache of an enclosing problem, whose longer row holds all of its values;
 *   3. the features, through models/kernel/gram.h.
 *
 * With very few features, computing is quicker than gathering, so the second is skipped.
 *
 * Rows are wanted a batch at a time, and threads share out their columns. */
#ifndef CLEAVE_MODELS_SVM_ROWS_H
#define CLEAVE_MODELS_SVM_ROWS_H

#include "base/run.h"
#include "models/kernel/gram.h"
#include "models/svm/cache.h"

/* What a problem shares with all its subproblems. */
typedef struct RowSource {
    Gram gram;
    Run *run;

    Batch batch;
    Workspace scratch, places;
    const char *cache_start;
    size_t cache_touched; /* bytes from there that have been written at some time */
} RowSource;

/* Start from {0}. */
typedef struct KernelRows {
    RowSource *source;
    const struct KernelRows *parent;
    size_t count;
    uint32_t *ids;       /* each variable's row in the Gram */
    uint32_t *positions; /* and its number in the parent */
    uint32_t *misses;    /* and how often its row was wanted and not cached */
    bool packed;         /* whether `columns` is loaded */
    Columns columns;
    RowCache cache;
    Workspace id_space, whole_space;
} KernelRows;

/* Up to BATCH_ROWS changed variables, whose rows are to be added to the gradient. */
typedef struct Changes {
    size_t count;
    uint32_t variables[BATCH_ROWS];
    double amounts[BATCH_ROWS];
} Changes;

/* The room that a row of `count` values takes in a cache. */
size_t rows_bytes_each(size_t count, Format format);

Status rows_open(KernelRows *rows, RowSource *source, const uint32_t *ids, size_t count,
                 MemoryBlock room);
Status rows_open_part(KernelRows *part, const KernelRows *parent, const uint32_t *chosen,
                      size_t count);

/* Puts every row in `cache.rows`, whatever the room. For a small problem. */
Status rows_fetch_all(KernelRows *rows);

/* gradient += K * changes. If the run stops it, the gradient and the cache are spoiled. */
Status rows_apply(KernelRows *rows, const Changes *changes, double *gradient);

void rows_release(KernelRows *rows);
void row_source_release(RowSource *source);

#endif

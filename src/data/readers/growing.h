/* Arrays that grow as a file is read. {0} is an empty one of either kind. */
#ifndef CLEAVE_DATA_READERS_GROWING_H
#define CLEAVE_DATA_READERS_GROWING_H

#include "data/matrix.h"

typedef struct List {
    void *items;
    size_t count, capacity;
} List;

bool list_grow(List *list, size_t count, size_t size);

/* Adds `count` unset items of `size` bytes and gives the first, or NULL if memory runs out. */
static inline void *list_extend(List *list, size_t count, size_t size)
{
    if ((!list->items || list->count + count > list->capacity) && !list_grow(list, count, size))
        return NULL;
    list->count += count;
    return (char *)list->items + (list->count - count) * size;
}

Status list_add_number(List *list, double value);
Status list_add_bytes(List *list, const char *bytes, size_t count);
void list_release(List *list);

/* The rows of a sparse matrix, whose entries may arrive in any order within a row. */
typedef struct SparseRows {
    List pending; /* the entries of the row in progress */
    List values, columns, row_ends;
    size_t cols;
} SparseRows;

Status sparse_rows_add(SparseRows *rows, uint32_t column, double value);

/* Of entries in one column the last is kept, and `repeated` becomes that column; else it is -1. */
Status sparse_rows_end_row(SparseRows *rows, int64_t *repeated);

/* Moves the rows into an empty matrix. */
Status sparse_rows_finish(SparseRows *rows, Matrix *matrix);
void sparse_rows_release(SparseRows *rows);

#endif

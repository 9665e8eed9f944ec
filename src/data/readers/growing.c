#include "data/readers/growing.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

bool list_grow(List *list, size_t count, size_t size)
{
    size_t capacity = list->count + list->count / 2 + count + 4;
    /* One list is never all that a reader holds. */
    bool fits = size_product(capacity, size) <= memory_limit() / 2;
    void *items = fits ? memory_resize(list->items, capacity, size) : NULL;
    if (!items)
        return false;
    list->items = items;
    list->capacity = capacity;
    return true;
}

Status list_add_number(List *list, double value)
{
    double *item = list_extend(list, 1, sizeof *item);
    if (!item)
        return STATUS_NO_MEMORY;
    *item = value;
    return STATUS_OK;
}

Status list_add_bytes(List *list, const char *bytes, size_t count)
{
    char *room = list_extend(list, count, 1);
    if (!room)
        return STATUS_NO_MEMORY;
    memcpy(room, bytes, count);
    return STATUS_OK;
}

void list_release(List *list)
{
    free(list->items);
    *list = (List){0};
}

typedef struct Entry {
    uint32_t column, arrival;
    double value;
} Entry;

Status sparse_rows_add(SparseRows *rows, uint32_t column, double value)
{
    Entry *entry = list_extend(&rows->pending, 1, sizeof *entry);
    if (!entry)
        return STATUS_NO_MEMORY;
    *entry = (Entry){column, (uint32_t)rows->pending.count, value};
    rows->cols = size_max(rows->cols, (size_t)column + 1);
    return STATUS_OK;
}

static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* Sorts the entries and drops those that a later one replaces. Gives how many are left. */
static size_t put_in_order(Entry *entries, size_t count, int64_t *repeated)
{
    size_t ascending = 1;
    while (ascending < count && entries[ascending - 1].column < entries[ascending].column)
        ascending++;
    if (ascending >= count)
        return count;
    qsort(entries, count, sizeof *entries, compare_entries);
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        if (k + 1 < count && entries[k + 1].column == entries[k].column)
            *repeated = entries[k].column;
        else
            entries[kept++] = entries[k];
    }
    return kept;
}

Status sparse_rows_end_row(SparseRows *rows, int64_t *repeated)
{
    *repeated = -1;
    Entry *entries = rows->pending.items;
    size_t count = put_in_order(entries, rows->pending.count, repeated);
    rows->pending.count = 0;
    double *values = list_extend(&rows->values, count, sizeof *values);
    uint32_t *columns = list_extend(&rows->columns, count, sizeof *columns);
    size_t *end = list_extend(&rows->row_ends, 1, sizeof *end);
    if (!values || !columns || !end || rows->row_ends.count > MATRIX_MAX_SIDE)
        return STATUS_NO_MEMORY;
    for (size_t k = 0; k < count; k++) {
        values[k] = entries[k].value;
        columns[k] = entries[k].column;
    }
    *end = rows->values.count;
    return STATUS_OK;
}

Status sparse_rows_finish(SparseRows *rows, Matrix *matrix)
{
    size_t count = rows->row_ends.count;
    if (count == 0)
        return matrix_init_sparse(matrix, 0, rows->cols, 0);
    size_t *row_start = memory_zeroed(count + 1, sizeof *row_start);
    if (!row_start)
        return STATUS_NO_MEMORY;
    memcpy(row_start + 1, rows->row_ends.items, count * sizeof *row_start);
    *matrix = (Matrix){count, rows->cols, rows->values.items, row_start, rows->columns.items};
    rows->values = rows->columns = (List){0};
    return STATUS_OK;
}

void sparse_rows_release(SparseRows *rows)
{
    list_release(&rows->pending);
    list_release(&rows->values);
    list_release(&rows->columns);
    list_release(&rows->row_ends);
}

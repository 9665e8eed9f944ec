/* The first node of a network, which copies the block's rows out of the data. No copy of all the
 * data is ever made. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_INPUT_H
#define CLEAVE_MODELS_NETWORK_LAYERS_INPUT_H

#include "models/network/layers/common.h"

static size_t entries_before(Row row, size_t column)
{
    size_t low = 0, high = row.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row.columns[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The entries in these columns of row i of the block, whose data is sparse. */
static Terms terms_of(const Flow *flow, size_t i, Range columns)
{
    Row row = matrix_row(stored_doubles(flow->x), flow_example(flow, i));
    if (columns.count == flow->x->cols)
        return (Terms){row.values, row.columns, row.count};
    size_t first = entries_before(row, columns.first);
    return (Terms){row.values + first, row.columns + first,
                   entries_before(row, end_of(columns)) - first};
}

/* Asks for the start of the row that will take this one's place in the next block. */
static void prefetch_sparse_row(const Flow *flow, size_t i)
{
    if (flow->position + flow->capacity + i >= flow->x->rows)
        return;
    Row row = matrix_row(stored_doubles(flow->x), flow_example(flow, flow->capacity + i));
    __builtin_prefetch(row.columns);
    __builtin_prefetch(row.columns + row.count);
    __builtin_prefetch(row.values);
    __builtin_prefetch(row.values + row.count / 2);
    __builtin_prefetch(row.values + row.count);
}

INLINE void read_entries(const StoredMatrix *x, size_t first, size_t count, Real *to)
{
    if (!stored_is_compact(x))
        reals_from_doubles(stored_doubles(x)->values + first, count, to);
    else
        _Generic(to, float * : stored_read_floats, double * : stored_read)(x, first, count, to);
}

/* Writes out these columns of row i of the block, zeros and all. */
static void read_columns(const Flow *flow, size_t i, Range columns, Real *to)
{
    if (!stored_is_sparse(flow->x)) {
        read_entries(flow->x, flow_example(flow, i) * flow->x->cols + columns.first, columns.count,
                     to);
        return;
    }
    prefetch_sparse_row(flow, i);
    Terms terms = terms_of(flow, i, columns);
    memset(to, 0, columns.count * sizeof *to);
    for (size_t k = 0; k < terms.count; k++)
        to[terms.columns[k] - columns.first] = (Real)terms.values[k];
}

static void input_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    for (size_t i = rows.first; i < end_of(rows); i++)
        read_columns(node->flow, i, (Range){0, node->y.cols}, row_of(node->y, i));
}

static const LayerType INPUT = {.name = "input", .forward = input_forward};

#endif

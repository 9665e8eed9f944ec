#include "models/kernel/table.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

/* One batch of a table's rows, from row `top` and column `start` on. */
typedef struct TableRows {
    char *values;
    size_t stride;
    const Gram *gram;
    const Batch *batch;
    const Columns *columns;
    size_t top, start;
} TableRows;

static void fill_block(void *context, size_t index, int worker)
{
    (void)worker;
    const TableRows *table = context;
    size_t size = format_size(gram_format(table->gram));
    size_t block_width = gram_block_width(table->gram);
    size_t first = table->start + index * block_width;
    size_t width = size_min(block_width, round_up(table->columns->count, GRAM_ALIGNMENT) - first);
    void *out[BATCH_ROWS];
    for (size_t i = 0; i < table->batch->count; i++)
        out[i] = table->values + ((table->top + i) * table->stride + first) * size;
    gram_fill(table->gram, table->batch, table->columns, first, width, out);
}

static void fill_batch(TableRows table)
{
    size_t width = round_up(table.columns->count, GRAM_ALIGNMENT) - table.start;
    int threads = threads_for(gram_cost(table.gram) * (double)(table.batch->count * width));
    parallel_for(threads, divide_up(width, gram_block_width(table.gram)), fill_block, &table);
}

/* `stride` is at least the count of columns, rounded up to GRAM_ALIGNMENT. Of a Gram against
 * itself, only the upper triangle is sure to be filled. Rows and columns both follow `order`. */
static Status fill_table(void *values, size_t stride, const Gram *rows, size_t row_count,
                         const Gram *others, size_t column_count, const uint32_t *order)
{
    size_t count = size_max(row_count, column_count);
    uint32_t *ids = memory_new(count, sizeof *ids);
    if (!ids)
        return STATUS_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        ids[i] = order ? order[i] : (uint32_t)i;
    Batch batch = {0};
    Columns columns = {0};
    Status status = columns_load(&columns, others, ids, column_count);
    for (size_t i = 0; status == STATUS_OK && i < row_count; i += BATCH_ROWS) {
        size_t left = size_min(BATCH_ROWS, row_count - i);
        status = run_stopped(NULL) ? STATUS_INTERRUPTED : batch_load(&batch, rows, ids + i, left);
        if (status == STATUS_OK)
            fill_batch((TableRows){values, stride, others, &batch, &columns, i,
                                   rows == others ? i - i % GRAM_ALIGNMENT : 0});
    }
    batch_release(&batch);
    columns_release(&columns);
    free(ids);
    return status;
}

Status kernel_table(Matrix *result, const Kernel *kernel, const StoredMatrix *a,
                    const StoredMatrix *b)
{
    Encoding encoding = {0};
    Points rows = {0};
    Points columns = {0};
    size_t stride = round_up(b->rows, GRAM_ALIGNMENT);
    Status status = encoding_choose(&encoding, b, false);
    if (status == STATUS_OK)
        status = points_encode(&rows, &encoding, kernel->kind, FORMAT_DOUBLE, a, NULL, a->rows);
    if (status == STATUS_OK)
        status = points_encode(&columns, &encoding, kernel->kind, FORMAT_DOUBLE, b, NULL, b->rows);
    if (status == STATUS_OK)
        status = matrix_init_dense(result, a->rows, stride);
    if (status == STATUS_OK)
        status = fill_table(result->values, stride, &(Gram){.kernel = *kernel, .points = &rows},
                            a->rows, &(Gram){.kernel = *kernel, .points = &columns}, b->rows, NULL);
    if (status == STATUS_OK) {
        result->cols = b->rows;
        for (size_t i = 1; i < a->rows; i++)
            memmove(result->values + i * b->rows, result->values + i * stride,
                    b->rows * sizeof(double));
    } else {
        matrix_release(result);
    }
    points_release(&rows);
    points_release(&columns);
    encoding_release(&encoding);
    return status;
}

/* Copies the upper triangle into rows first..end - 1 of the lower, a cache line at a time. */
static void mirror_rows(void *context, size_t first, size_t end)
{
    enum { SIDE = CACHE_LINE / sizeof(float) };
    const Products *products = context;
    for (size_t top = first; top < end; top += SIDE)
        for (size_t j = 0; j < size_min(top + SIDE, end); j++)
            for (size_t i = size_max(top, j + 1); i < size_min(top + SIDE, end); i++)
                products->values[i * products->stride + j] =
                    products->values[j * products->stride + i];
}

/* The first write to a page makes the system find and clear one. Threads that fill the table work
 * in the same few pages, and would each pay for that, so they first touch a share apiece. */
static void touch_rows(void *context, size_t first, size_t end)
{
    const Products *products = context;
    for (size_t i = first; i < end; i++)
        products->values[i * products->stride] = 0;
}

Status products_compute(Products *products, const Points *points, const uint32_t *order,
                        size_t count)
{
    Gram gram = {.kernel.kind = KERNEL_LINEAR, .points = points};
    products->stride = round_up(count, GRAM_ALIGNMENT) + ROW_GAP; /* an odd count of cache lines */
    products->values = memory_new(size_product(count, products->stride), sizeof(float));
    products->places = memory_zeroed(points->count, sizeof *products->places);
    if (!products->values || !products->places)
        return STATUS_NO_MEMORY;
    for (size_t place = 0; place < count; place++)
        products->places[order ? order[place] : place] = (uint32_t)place;
    double pass_cost = (double)(count * count) / 8;
    Status status = parallel_ranges(NULL, count, pass_cost, touch_rows, products);
    if (status == STATUS_OK)
        status = fill_table(products->values, products->stride, &gram, count, &gram, count, order);
    if (status == STATUS_OK)
        status = parallel_ranges(NULL, count, pass_cost, mirror_rows, products);
    return status;
}

void products_release(Products *products)
{
    free(products->values);
    free(products->places);
    *products = (Products){0};
}

/* Zeros are counted apart, so that storing them or not gives the same bits. */
double cell_variance(const StoredMatrix *x)
{
    double cells = (double)x->rows * (double)x->cols;
    size_t entries = stored_entries(x);
    double sum = 0;
    for (size_t k = 0; k < entries; k++)
        sum += stored_entry(x, k);
    double mean = sum / cells;
    double squares = 0;
    size_t nonzeros = 0;
    for (size_t k = 0; k < entries; k++) {
        double value = stored_entry(x, k), deviation = (value - mean) * (value != 0);
        squares += deviation * deviation;
        nonzeros += value != 0;
    }
    return (squares + (cells - (double)nonzeros) * mean * mean) / cells;
}

size_t last_used_column(const StoredMatrix *x)
{
    size_t last = 0;
    for (size_t k = 0; stored_is_sparse(x) && k < stored_entries(x); k++)
        if (stored_entry(x, k) != 0)
            last = size_max(last, stored_doubles(x)->columns[k] + (size_t)1);
    for (size_t i = 0; !stored_is_sparse(x) && i < x->rows; i++)
        for (size_t j = x->cols; j > last; j--)
            last = stored_value(x, i, j - 1) != 0 ? j : last;
    return last;
}

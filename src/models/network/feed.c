/* The first layer's products. Rows are narrowed straight from the user's matrix as they are needed:
 * a packed copy would cost more to make than it saves in many epochs. */
#include "base/sizes.h"
#include "models/network/trainer.h"

#include <string.h>

enum { GATHER_ROWS = 36 };

static size_t entries_before(Row row, size_t column)
{
    size_t low = 0, high = row.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row_column(row, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Terms trainer_terms(const Trainer *trainer, const Slice *slice, size_t position)
{
    Row row = matrix_row(trainer->examples->x, trainer->order[position]);
    if (trainer->input_slices == 1)
        return (Terms){row.values, row.columns, row.count};
    size_t first = entries_before(row, slice->first);
    return (Terms){row.values + first, row.columns + first,
                   entries_before(row, slice->first + slice->count) - first};
}

static const double *dense_values(const Trainer *trainer, const Slice *slice, size_t position)
{
    return matrix_row(trainer->examples->x, trainer->order[position]).values + slice->first;
}

/* The first slice's sums start from the biases, and the others' from nothing. */
static const float *starting_nets(const Trainer *trainer, const Slice *slice)
{
    return slice->first == 0 ? trainer->values + layer_biases(trainer->network->layers) : NULL;
}

/* The net inputs from `count` of the slice's inputs, starting at the kth, for some rows. */
static Product chunk_product(const Trainer *trainer, const Slice *slice, Group group, size_t k,
                             size_t count)
{
    size_t width = trainer->network->layers[0].width;
    float *nets = slice->nets + group.first * width;
    bool begun = k > 0 || slice->continues;
    return (Product){
        .rows = group.count,
        .depth = count,
        .width = width,
        .a = slice->inputs + group.first * slice->stride + k,
        .a_row = slice->stride,
        .a_step = 1,
        .b = trainer->values + (slice->first + k) * width,
        .start = begun ? nets : starting_nets(trainer, slice),
        .start_stride = begun ? width : 0,
        .c = nets,
    };
}

/* While one group is multiplied, the next is fetched piece by piece. Its pages are looked up first
 * and all at once, so that those misses overlap. */
static void feed_group(const Trainer *trainer, const Slice *slice, Group group)
{
    size_t position = trainer->next.first + group.first, last = trainer->examples->x->rows - 1;
    for (size_t i = 0; i < group.count; i++)
        trainer->units->narrow(dense_values(trainer, slice, position + i), slice->count,
                               slice->inputs + (group.first + i) * slice->stride);

    size_t ahead = position + group.count, column = 0;
    for (size_t i = 0; i < group.count; i++) {
        const double *values = dense_values(trainer, slice, size_min(ahead + i, last));
        __builtin_prefetch(values);
        __builtin_prefetch(values + slice->count - 1);
    }
    for (size_t k = 0; k < slice->count; k += slice->chunk) {
        const void *upcoming[GATHER_ROWS];
        for (size_t i = 0; i < group.count; i++) {
            upcoming[i] = dense_values(trainer, slice, size_min(ahead, last)) +
                          size_min(column, slice->count - slice->chunk);
            column += slice->chunk;
            if (column >= slice->count) {
                column = 0;
                ahead++;
            }
        }
        Product product =
            chunk_product(trainer, slice, group, k, size_min(slice->chunk, slice->count - k));
        product.upcoming = upcoming;
        product.upcoming_bytes = slice->chunk * sizeof(double);
        trainer->products->multiply(&product);
    }
}

static void feed_dense(const Trainer *trainer, const Slice *slice)
{
    size_t rows = trainer->next.count, step = divide_up(rows, divide_up(rows, GATHER_ROWS));
    for (size_t first = 0; first < rows; first += step)
        feed_group(trainer, slice, (Group){first, size_min(step, rows - first)});
}

/* Asks for the start of a sparse row that the block after this one will need. */
static void fetch_sparse(const Trainer *trainer, size_t i)
{
    const Matrix *x = trainer->examples->x;
    size_t position = size_min(trainer->next.first + trainer->next.count + i, x->rows - 1);
    Row row = matrix_row(x, trainer->order[position]);
    __builtin_prefetch(row.columns);
    __builtin_prefetch(row.columns + row.count);
    __builtin_prefetch(row.values);
    __builtin_prefetch(row.values + row.count / 2);
    __builtin_prefetch(row.values + row.count);
}

/* For rows that are stored sparse, but have many entries. */
static void feed_expanded(const Trainer *trainer, const Slice *slice)
{
    const Block *next = &trainer->next;
    memset(slice->inputs, 0, next->count * slice->stride * sizeof *slice->inputs);
    for (size_t i = 0; i < next->count; i++) {
        Terms terms = trainer_terms(trainer, slice, next->first + i);
        float *inputs = slice->inputs + i * slice->stride;
        for (size_t k = 0; k < terms.count; k++)
            inputs[terms.columns[k] - slice->first] = (float)terms.values[k];
    }
    Product product = chunk_product(trainer, slice, (Group){0, next->count}, 0, slice->count);
    trainer->products->multiply(&product);
}

static void feed_sparse(const Trainer *trainer, const Slice *slice)
{
    size_t width = trainer->network->layers[0].width;
    const float *start = starting_nets(trainer, slice);
    for (size_t i = 0; i < trainer->next.count; i++) {
        float *nets = slice->nets + i * width;
        if (start)
            memcpy(nets, start, width * sizeof *nets);
        else
            memset(nets, 0, width * sizeof *nets);
        trainer->products->combine(trainer_terms(trainer, slice, trainer->next.first + i),
                                   trainer->values, width, nets);
    }
}

static void find_overlaps(const Trainer *trainer, const Slice *slice)
{
    trainer->products->transpose(slice->inputs, DEFERRED_ROWS, slice->stride,
                                 slice->transposed_inputs, DEFERRED_ROWS);
    trainer->products->multiply(&(Product){
        .rows = DEFERRED_ROWS,
        .depth = slice->count,
        .width = DEFERRED_ROWS,
        .a = slice->inputs,
        .a_row = slice->stride,
        .a_step = 1,
        .b = slice->transposed_inputs,
        .c = slice->overlaps,
    });
}

void trainer_feed(const Trainer *trainer, const Slice *slice)
{
    for (size_t i = 0; matrix_is_sparse(trainer->examples->x) && i < trainer->next.count; i++)
        fetch_sparse(trainer, i);
    if (!trainer->dense)
        feed_sparse(trainer, slice);
    else if (matrix_is_sparse(trainer->examples->x))
        feed_expanded(trainer, slice);
    else
        feed_dense(trainer, slice);
    if (trainer->deferring)
        find_overlaps(trainer, slice);
}

void trainer_sum_pairs(const Trainer *trainer, size_t first, size_t end, size_t span, Group group)
{
    size_t width = trainer->network->layers[0].width;
    for (size_t s = first; s + span < end; s += 2 * span) {
        float *nets = trainer->slices[s].nets + group.first * width;
        trainer->units->add(nets, trainer->slices[s + span].nets + group.first * width,
                            group.count * width, nets);
    }
}

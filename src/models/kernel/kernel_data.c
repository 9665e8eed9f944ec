#include "models/kernel/kernel_data.h"

#include "base/sizes.h"
#include "models/kernel/table.h"

/* Below this many operations for the whole matrix, double precision costs nothing to speak of. */
#define TRIVIAL_WORK 2e6

/* Looking a product up in a large table costs about as much as computing one of this cost. */
#define WORTH_SHARING 64

Status kernel_data_open(KernelData *data, const StoredMatrix *x, KernelKind kind, bool centred)
{
    *data = (KernelData){.x = x, .kind = kind};
    if (kind == KERNEL_PRECOMPUTED)
        return STATUS_OK;
    Status status = encoding_choose(&data->encoding, x, centred);
    double work = (double)x->rows * (double)x->rows * (double)(x->cols + FUNCTION_COST);
    if (status != STATUS_OK || work < TRIVIAL_WORK)
        return status;
    status = points_encode_fastest(&data->points, &data->encoding, kind, x);
    data->has_points = status == STATUS_OK && data->points.out_of_range == 0;
    if (!data->has_points)
        points_release(&data->points);
    return status;
}

Status kernel_data_share_products(KernelData *data, const uint32_t *order, size_t count,
                                  size_t bytes)
{
    size_t needed = size_product(count, round_up(count, GRAM_ALIGNMENT) * sizeof(float));
    bool pays = data->has_points && gram_cost(&(Gram){.points = &data->points}) >= WORTH_SHARING;
    return pays && needed <= bytes ? products_compute(&data->products, &data->points, order, count)
                                   : STATUS_OK;
}

Gram kernel_data_gram(const KernelData *data, const Kernel *kernel)
{
    if (data->kind == KERNEL_PRECOMPUTED)
        return (Gram){*kernel, .table = stored_doubles(data->x)->values, .row_step = data->x->cols,
                      .column_step = 1};
    return (Gram){*kernel, .points = &data->points,
                  .products = data->products.values ? &data->products : NULL};
}

size_t kernel_data_bytes(const KernelData *data)
{
    return data->points.word_space.bytes + data->points.rare_space.bytes +
           data->points.count * data->products.stride * sizeof(float);
}

void kernel_data_release(KernelData *data)
{
    encoding_release(&data->encoding);
    points_release(&data->points);
    products_release(&data->products);
    *data = (KernelData){0};
}

#include "models/kernel/space.h"

#include "base/sizes.h"
#include "models/kernel/table.h"

#include <stdlib.h>

/* Below this many operations for the whole matrix, double precision costs nothing to speak of. */
#define TRIVIAL_WORK 2e6
#define WORTH_SHARING 64

Status space_open(Space *space, const Matrix *x, KernelKind kind, bool centred)
{
    *space = (Space){.x = x, .kind = kind};
    if (kind == KERNEL_PRECOMPUTED)
        return STATUS_OK;
    Status status = encoding_choose(&space->encoding, x, centred);
    double work = (double)x->rows * (double)x->rows * (double)(x->cols + 16);
    if (status != STATUS_OK || work < TRIVIAL_WORK)
        return status;
    status = points_encode_fastest(&space->points, &space->encoding, kind, x);
    space->has_points = status == STATUS_OK && space->points.misfits == 0;
    if (!space->has_points)
        points_release(&space->points);
    return status;
}

Status space_share_products(Space *space, size_t bytes)
{
    size_t rows = space->x->rows;
    size_t needed = size_product(rows, round_up(rows, GRAM_ALIGNMENT) * sizeof(float));
    bool pays = space->has_points && gram_cost(&(Gram){.points = &space->points}) >= WORTH_SHARING;
    return pays && needed <= bytes ? products_compute(&space->products, &space->points) : STATUS_OK;
}

Gram space_gram(const Space *space, const Kernel *kernel)
{
    if (space->kind == KERNEL_PRECOMPUTED)
        return (Gram){*kernel, .table = space->x->values, .row_step = space->x->cols,
                      .column_step = 1};
    return (Gram){*kernel, .points = &space->points,
                  .products = space->products.values ? &space->products : NULL};
}

size_t space_bytes(const Space *space)
{
    return space->points.word_space.bytes + space->points.rare_space.bytes +
           space->points.count * space->products.stride * sizeof(float);
}

void space_release(Space *space)
{
    encoding_release(&space->encoding);
    points_release(&space->points);
    free(space->products.values);
    *space = (Space){0};
}

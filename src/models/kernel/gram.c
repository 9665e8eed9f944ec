#include "models/kernel/gram.h"

#include "base/assert.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "models/kernel/functions.h"
#include "simd/square.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* In double precision, ‖a‖² + ‖b‖² − 2 a·b serves for the rare features while the kernel magnifies
 * ‖b‖² to no more than this, which loses at most four of sixteen digits. Beyond it, as with a
 * timestamp in a sparse column, the distance is summed from differences. */
#define MAX_CANCELLATION 1e4

static bool uses_tile(const Gram *gram) { return gram->points && !gram->products; }

double gram_cost(const Gram *gram)
{
    if (!uses_tile(gram))
        return FUNCTION_COST;
    const Points *points = gram->points;
    double rare = (double)matrix_entries(&points->rare) / (double)size_max(points->count, 1);
    double tile = points->mean_nonzeros > 0 ? 2 * points->mean_nonzeros : (double)points->depth;
    double cost = FUNCTION_COST + tile + RARE_ENTRY_COST * rare;
    return points->format == FORMAT_DOUBLE ? DOUBLE_COST_FACTOR * cost : cost;
}

bool gram_is_cheaper_than_gathering(const Gram *gram)
{
    return uses_tile(gram) && gram_cost(gram) < GATHER_COST;
}

size_t gram_block_width(const Gram *gram)
{
    size_t column_bytes =
        uses_tile(gram) ? slice_depth(gram->points->depth) * format_size(gram_format(gram)) : 0;
    size_t fitting = BLOCK_PANEL_BYTES / (column_bytes + 1) / GRAM_ALIGNMENT * GRAM_ALIGNMENT;
    return size_min(size_max(fitting, GRAM_ALIGNMENT), MAX_BLOCK_WIDTH);
}

size_t gram_width_step(const Gram *gram)
{
    bool by_vectors = uses_tile(gram) && gram->points->format == FORMAT_DOUBLE;
    return by_vectors ? CACHE_LINE / sizeof(double) : GRAM_ALIGNMENT;
}

/* Rounding K errs by `unit` times its size. Its argument, a sum over the features, errs by about
 * `unit` times the rows' squared norm, and the slope of K magnifies that. */
double gram_error(const Gram *gram, uint32_t id)
{
    bool in_double = gram_format(gram) == FORMAT_DOUBLE;
    double unit = in_double ? DBL_EPSILON / 2 : FLT_EPSILON / 2;
    const Points *points = gram->points;
    if (!points)
        return unit * fabs(gram->table[id * (gram->row_step + gram->column_step)]);
    bool by_distance = kernel_uses_distance(gram->kernel.kind);
    double norm = points->norms[id];
    if (!in_double) {
        /* A dot product errs in proportion to ‖a‖‖b‖, and b may be the longest row. A distant b
         * does no such harm to a kernel of distances, which is flat there. */
        norm = by_distance ? norm : sqrt(norm * points->largest_norm);
        norm += FLT_MIN / FLT_EPSILON; /* below this, underflow errs more than rounding */
    }
    KernelBounds bounds = kernel_bounds(&gram->kernel, norm);
    double magnified = bounds.steepest * norm;
    if (in_double && by_distance)
        magnified = fmin(magnified, MAX_CANCELLATION);
    /* Integer sums are exact. The errors of a floating sum add up like a random walk, as the square
     * root of its terms; each is a small share, taken as 1/8, of a unit of the whole sum. */
    double terms = points->mean_nonzeros > 0 ? points->mean_nonzeros : (double)points->depth;
    double growth = points->format == FORMAT_SHORT ? 1 : 1 + sqrt(terms) / 8;
    return unit * (bounds.largest + growth * magnified);
}

bool gram_resolves_spread(const Gram *gram)
{
    if (gram_format(gram) == FORMAT_DOUBLE)
        return true;
    double norm = gram->points->mean_norm;
    KernelBounds bounds = kernel_bounds(&gram->kernel, norm);
    return bounds.steepest * norm > 100 * (FLT_EPSILON / 2) * bounds.largest;
}

static bool load_words(Batch *batch, const Points *points)
{
    size_t bytes = points->stride * format_size(points->format);
    char *words = workspace_reserve(&batch->words, batch->count, bytes);
    for (size_t i = 0; words && i < batch->count; i++)
        memcpy(words + i * bytes, points->words + batch->ids[i] * bytes, bytes);
    return words != NULL;
}

static const float *float_row(const Points *points, uint32_t id)
{
    return (const float *)points->words + id * points->stride;
}

static bool load_terms(Batch *batch, const Points *points)
{
    Term *terms = workspace_reserve(&batch->words, batch->count * points->depth, sizeof *terms);
    batch->term_starts[0] = 0;
    for (size_t i = 0; terms && i < batch->count; i++) {
        const float *later =
            float_row(points, batch->ids[size_min(i + ROWS_AHEAD, batch->count - 1)]);
        for (size_t k = 0; k < points->depth; k += CACHE_LINE / sizeof(float))
            __builtin_prefetch(later + k);
        Term *end = gram_kernels()->list_terms(terms + batch->term_starts[i],
                                               float_row(points, batch->ids[i]), points->depth);
        batch->term_starts[i + 1] = (uint32_t)(end - terms);
    }
    return terms != NULL;
}

Status batch_load(Batch *batch, const Gram *gram, const uint32_t *ids, size_t count)
{
    const Points *points = gram->points;
    batch->count = count;
    for (size_t i = 0; i < count; i++) {
        batch->ids[i] = ids[i];
        batch->norms[i] = points ? points->norms[ids[i]] : 0;
    }
    if (!uses_tile(gram))
        return STATUS_OK;
    if (!(points->mean_nonzeros > 0 ? load_terms(batch, points) : load_words(batch, points)))
        return STATUS_NO_MEMORY;
    batch->rare_rows = points->rare;
    return inverted_build(&batch->rare, &points->rare, ids, count);
}

void batch_release(Batch *batch)
{
    workspace_release(&batch->words);
    workspace_release(&batch->rare.space);
}

/* Transposes the words from `start` to `end` of `count` rows into a panel of `width` columns.
 * `size` is a constant, so each copy is one move. */
static inline void pack_words(char *panel, size_t width, const Points *points, const uint32_t *ids,
                              size_t count, size_t start, size_t end, size_t size)
{
    for (size_t j = 0; j < count; j++) {
        const char *row = points->words + ids[j] * points->stride * size;
        for (size_t k = start; k < end; k++)
            memcpy(panel + (k * width + j) * size, row + k * size, size);
    }
}

/* The same for a full panel of 32-bit words, and a whole number of squares. */
static void pack_squares(float *panel, size_t width, const Points *points, const uint32_t *ids,
                         size_t start, size_t end)
{
    for (size_t j = 0; j < width; j += SQUARE_SIDE) {
        const float *rows[SQUARE_SIDE];
        for (size_t i = 0; i < SQUARE_SIDE; i++)
            rows[i] = float_row(points, ids[j + i]);
        for (size_t k = start; k < end; k += SQUARE_SIDE)
            transpose_square(rows, k, panel + k * width + j, width);
    }
}

static void pack_panel(char *panel, size_t width, const Points *points, const uint32_t *ids,
                       size_t count)
{
    if (count < width)
        memset(panel, 0, width * points->depth * format_size(points->format));
    for (size_t start = 0; start < points->depth; start += PACKING_DEPTH) {
        size_t end = size_min(start + PACKING_DEPTH, points->depth);
        if (points->format == FORMAT_DOUBLE) {
            pack_words(panel, width, points, ids, count, start, end, sizeof(double));
        } else {
            size_t squared = count < width ? start : end - end % SQUARE_SIDE;
            if (squared > start)
                pack_squares((float *)panel, width, points, ids, start, squared);
            pack_words(panel, width, points, ids, count, squared, end, sizeof(float));
        }
    }
}

typedef struct Packing {
    const Columns *columns;
    const Points *points;
    size_t width; /* of a panel */
} Packing;

static void pack_range(void *context, size_t first_panel, size_t end_panel)
{
    const Packing *packing = context;
    const Columns *columns = packing->columns;
    size_t width = packing->width;
    size_t column_bytes = packing->points->depth * format_size(packing->points->format);
    for (size_t first = first_panel * width; first < end_panel * width; first += width) {
        size_t present = size_min(first, columns->count);
        pack_panel((char *)columns->panels.data + first * column_bytes, width, packing->points,
                   columns->ids + present, size_min(width, columns->count - present));
    }
}

static Status pack_panels(Columns *columns, const Points *points, size_t padded)
{
    if (!workspace_reserve(&columns->panels, padded, points->depth * format_size(points->format)))
        return STATUS_NO_MEMORY;
    Packing packing = {columns, points, gram_kernels()->formats[points->format].panel_width};
    parallel_ranges_to_end(padded / packing.width, (double)(padded * points->depth * PACK_COST),
                           pack_range, &packing);
    return STATUS_OK;
}

Status columns_load(Columns *columns, const Gram *gram, const uint32_t *ids, size_t count)
{
    const Points *points = gram->points;
    size_t padded = round_up(count, GRAM_ALIGNMENT);
    columns->ids = ids;
    columns->count = count;
    if (!points)
        return STATUS_OK;
    float *norms = workspace_reserve(&columns->norms, padded, sizeof *norms);
    if (!norms)
        return STATUS_NO_MEMORY;
    for (size_t j = 0; points->format != FORMAT_DOUBLE && j < padded; j++)
        norms[j] = j < count ? (float)points->norms[ids[j]] : 0;
    return uses_tile(gram) ? pack_panels(columns, points, padded) : STATUS_OK;
}

void columns_release(Columns *columns)
{
    workspace_release(&columns->panels);
    workspace_release(&columns->norms);
}

static void look_up(const Gram *gram, const Batch *batch, const uint32_t *ids, size_t count,
                    size_t width, void *const *out)
{
    ASSERT(count <= MAX_BLOCK_WIDTH);
    const Products *products = gram->products;
    size_t size = format_size(gram_format(gram)), places[MAX_BLOCK_WIDTH];
    for (size_t j = 0; j < count; j++)
        places[j] = products ? products->places[ids[j]] : ids[j] * gram->column_step;
    for (size_t i = 0; i < batch->count; i++) {
        if (products) {
            const float *row =
                products->values + products->places[batch->ids[i]] * products->stride;
            float *values = out[i];
#pragma GCC unroll 4
            for (size_t j = 0; j < count; j++)
                values[j] = row[places[j]];
        } else {
            const double *row = gram->table + batch->ids[i] * gram->row_step;
            double *values = out[i];
            for (size_t j = 0; j < count; j++)
                values[j] = row[places[j]];
        }
        memset((char *)out[i] + count * size, 0, (width - count) * size);
    }
}

/* For two sparse rows. */
static double squared_distance(Row a, Row b)
{
    double sum = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        size_t column_a = i < a.count ? row_column(a, i) : SIZE_MAX;
        size_t column_b = j < b.count ? row_column(b, j) : SIZE_MAX;
        double from_a = column_a <= column_b ? a.values[i++] : 0;
        double from_b = column_b <= column_a ? b.values[j++] : 0;
        sum += (from_a - from_b) * (from_a - from_b);
    }
    return sum;
}

/* Adds the rare features' share to the products of the batch with point `id`, in column j. */
static void add_rare_features(const Gram *gram, const Batch *batch, uint32_t id, void *const *out,
                              size_t j)
{
    const Points *points = gram->points;
    Row row = matrix_row(&points->rare, id);
    bool in_double = points->format == FORMAT_DOUBLE;
    if (!in_double || !kernel_uses_distance(gram->kernel.kind)) {
        inverted_add_products(&batch->rare, row, 1, out, j, in_double);
        return;
    }
    double norm = points->norms[id];
    if (!(kernel_bounds(&gram->kernel, norm).steepest * norm <= MAX_CANCELLATION)) {
        for (size_t i = 0; i < batch->count; i++)
            ((double *)out[i])[j] +=
                squared_distance(matrix_row(&batch->rare_rows, batch->ids[i]), row);
        return;
    }
    inverted_add_products(&batch->rare, row, -2, out, j, true);
    for (size_t i = 0; i < batch->count; i++)
        ((double *)out[i])[j] = fmax(((double *)out[i])[j] + (batch->norms[i] + norm), 0);
}

void gram_fill(const Gram *gram, const Batch *batch, const Columns *columns, size_t first,
               size_t width, void *const *out)
{
    const Points *points = gram->points;
    const uint32_t *ids = columns->ids + first;
    size_t count = size_min(width, columns->count - first);
    if (!uses_tile(gram))
        look_up(gram, batch, ids, count, width, out);
    if (!points)
        return;

    const FormatKernels *kernels = &gram_kernels()->formats[points->format];
    size_t size = format_size(points->format);
    bool has_rare = batch->rare.entries > 0 ||
                    (points->format == FORMAT_DOUBLE && matrix_entries(&points->rare) > 0);
    GramBlock block = {
        .kernel = gram->kernel,
        .format = points->format,
        .rows = batch->count,
        .width = width,
        .depth = points->depth,
        .row_words = batch->words.data,
        .row_stride = points->stride,
        .terms = points->mean_nonzeros > 0 ? batch->words.data : NULL,
        .term_starts = batch->term_starts,
        .row_norms = batch->norms,
        .column_norms = (const float *)columns->norms.data + first,
        .unit = (float)(points->step * points->step),
        .finished = uses_tile(gram) && !has_rare,
        .continues = first + width < columns->count,
        .out = out,
    };
    if (uses_tile(gram)) {
        block.panels = (const char *)columns->panels.data + first * points->depth * size;
        kernels->multiply(&block);
        for (size_t j = 0; !block.finished && j < count; j++)
            add_rare_features(gram, batch, ids[j], out, j);
    }
    if (!block.finished)
        gram_kernels()->finish(&block, 0, batch->count);
}

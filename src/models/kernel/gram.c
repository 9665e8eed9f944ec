#include "models/kernel/gram.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "simd/square.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    PANEL_CACHE_BYTES = 160 << 10,
    ROWS_AHEAD = 4, /* a batch's rows lie anywhere in memory, so they are fetched this early */
};

/* In operations. */
enum { FUNCTION_COST = 16, RARE_ENTRY_COST = 4, PACK_COST = 4 };

static bool uses_tile(const Gram *gram) { return gram->points && !gram->products; }

double gram_cost(const Gram *gram)
{
    if (!uses_tile(gram))
        return FUNCTION_COST;
    const Points *points = gram->points;
    double rare = (double)matrix_entries(&points->rare) / (double)size_max(points->count, 1);
    double tile = points->thin_terms > 0 ? 2 * points->thin_terms : (double)points->depth;
    double cost = FUNCTION_COST + tile + RARE_ENTRY_COST * rare;
    return points->format == FORMAT_DOUBLE ? 3 * cost : cost;
}

size_t gram_stretch(const Gram *gram)
{
    size_t column_bytes =
        uses_tile(gram) ? slice_depth(gram->points->depth) * format_size(gram_format(gram)) : 0;
    size_t fitting = PANEL_CACHE_BYTES / (column_bytes + 1) / GRAM_ALIGNMENT * GRAM_ALIGNMENT;
    return size_min(size_max(fitting, GRAM_ALIGNMENT), MAX_STRETCH);
}

double gram_error(const Gram *gram, uint32_t id)
{
    double unit = gram_format(gram) == FORMAT_DOUBLE ? DBL_EPSILON / 2 : FLT_EPSILON / 2;
    if (!gram->points)
        return unit * fabs(gram->table[id * (gram->row_step + gram->column_step)]);
    return unit * points_error_scale(gram->points, &gram->kernel, id);
}

static bool load_words(Batch *batch, const Points *points)
{
    size_t bytes = points->stride * format_size(points->format);
    char *words = workspace_reserve(&batch->words, batch->count, bytes);
    for (size_t i = 0; words && i < batch->count; i++)
        memcpy(words + i * bytes, points->words + batch->ids[i] * bytes, bytes);
    return words != NULL;
}

static const float *narrow_row(const Points *points, uint32_t id)
{
    return (const float *)points->words + id * points->stride;
}

static bool load_terms(Batch *batch, const Points *points)
{
    Term *terms = workspace_reserve(&batch->words, batch->count * points->depth, sizeof *terms);
    batch->term_starts[0] = 0;
    for (size_t i = 0; terms && i < batch->count; i++) {
        const float *later =
            narrow_row(points, batch->ids[size_min(i + ROWS_AHEAD, batch->count - 1)]);
        for (size_t k = 0; k < points->depth; k += CACHE_LINE / sizeof(float))
            __builtin_prefetch(later + k);
        Term *end = gram_kernels()->list_terms(terms + batch->term_starts[i],
                                               narrow_row(points, batch->ids[i]), points->depth);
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
    if (!(points->thin_terms > 0 ? load_terms(batch, points) : load_words(batch, points)))
        return STATUS_NO_MEMORY;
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

/* The same for a full panel of narrow words, and a whole number of squares. */
static void pack_squares(float *panel, size_t width, const Points *points, const uint32_t *ids,
                         size_t start, size_t end)
{
    for (size_t j = 0; j < width; j += SQUARE_SIDE) {
        const float *rows[SQUARE_SIDE];
        for (size_t i = 0; i < SQUARE_SIDE; i++)
            rows[i] = narrow_row(points, ids[j + i]);
        for (size_t k = start; k < end; k += SQUARE_SIDE)
            transpose_square(rows, k, panel + k * width + j, width);
    }
}

static void pack_panel(char *panel, size_t width, const Points *points, const uint32_t *ids,
                       size_t count)
{
    enum { DEPTH_BLOCK = 128 }; /* this much of the panel stays in the first cache */
    if (count < width)
        memset(panel, 0, width * points->depth * format_size(points->format));
    for (size_t start = 0; start < points->depth; start += DEPTH_BLOCK) {
        size_t end = size_min(start + DEPTH_BLOCK, points->depth);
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
    void *norms = workspace_reserve(&columns->norms, padded, format_size(points->format));
    if (!norms)
        return STATUS_NO_MEMORY;
    for (size_t j = 0; j < padded; j++) {
        double norm = j < count ? points->norms[ids[j]] : 0;
        if (points->format == FORMAT_DOUBLE)
            ((double *)norms)[j] = norm;
        else
            ((float *)norms)[j] = (float)norm;
    }
    return uses_tile(gram) ? pack_panels(columns, points, padded) : STATUS_OK;
}

void columns_release(Columns *columns)
{
    workspace_release(&columns->panels);
    workspace_release(&columns->norms);
}

static void look_up(const Gram *gram, uint32_t id, const uint32_t *ids, size_t count, size_t width,
                    void *out)
{
    size_t size = format_size(gram_format(gram));
    if (gram->products) {
        const float *row = gram->products->values + id * gram->products->stride;
        for (size_t j = 0; j < count; j++)
            ((float *)out)[j] = row[ids[j]];
    } else {
        const double *row = gram->table + id * gram->row_step;
        for (size_t j = 0; j < count; j++)
            ((double *)out)[j] = row[ids[j] * gram->column_step];
    }
    memset((char *)out + count * size, 0, (width - count) * size);
}

void gram_fill(const Gram *gram, const Batch *batch, const Columns *columns, size_t first,
               size_t width, void *const *out)
{
    const Points *points = gram->points;
    const uint32_t *ids = columns->ids + first;
    size_t count = size_min(width, columns->count - first);
    for (size_t i = 0; !uses_tile(gram) && i < batch->count; i++)
        look_up(gram, batch->ids[i], ids, count, width, out[i]);
    if (!points)
        return;

    const FormatKernels *kernels = &gram_kernels()->formats[points->format];
    size_t size = format_size(points->format);
    GramBlock block = {
        .kernel = gram->kernel,
        .rows = batch->count,
        .width = width,
        .depth = points->depth,
        .row_words = batch->words.data,
        .row_stride = points->stride,
        .terms = points->thin_terms > 0 ? batch->words.data : NULL,
        .term_starts = batch->term_starts,
        .row_norms = batch->norms,
        .column_norms = (const char *)columns->norms.data + first * size,
        .unit = (float)(points->step * points->step),
        .finished = uses_tile(gram) && batch->rare.entries == 0,
        .continues = first + width < columns->count,
        .out = out,
    };
    if (uses_tile(gram)) {
        block.panels = (const char *)columns->panels.data + first * points->depth * size;
        kernels->multiply(&block);
        for (size_t j = 0; !block.finished && j < count; j++)
            inverted_add_products(&batch->rare, matrix_row(&points->rare, ids[j]), out, j,
                                  points->format == FORMAT_DOUBLE);
    }
    if (!block.finished)
        kernels->finish(&block, 0, batch->count);
}

#include "models/linear/quantized.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "simd/linear.h"

#include <math.h>
#include <string.h>

/* Shorter rows would be mostly padding, and fewer entries (2 MB) stay in the cache anyway. */
enum { MIN_COLUMNS = 48, MIN_ENTRIES = 1 << 18 };

typedef struct Encoding {
    const QuantizedRows *quantized;
    const Matrix *x;
} Encoding;

static void encode_rows(void *context, size_t first, size_t end)
{
    const Encoding *job = context;
    const QuantizedRows *quantized = job->quantized;
    for (size_t i = first; i < end; i++)
        quantized->units[i] =
            linear_kernels()->encode(matrix_row(job->x, i).values, quantized->cols,
                                     quantized->codes + i * quantized->words, quantized->words);
}

QuantizedRows quantized_new(const Matrix *x, Arena *arena)
{
    if (matrix_is_sparse(x) || x->cols < MIN_COLUMNS || matrix_entries(x) < MIN_ENTRIES)
        return (QuantizedRows){0};
    size_t words = round_up(divide_up(x->cols, 2), CODE_WORDS);
    QuantizedRows quantized = {
        .cols = x->cols,
        .words = words,
        .codes = arena_new(arena, x->rows * words, sizeof(int32_t)),
        .units = arena_new(arena, x->rows, sizeof(double)),
        .error = CODE_STEP * sqrt((double)x->cols),
    };
    if (arena->failed)
        return (QuantizedRows){0};
    parallel_ranges_to_end(x->rows, (double)matrix_entries(x), encode_rows,
                           &(Encoding){&quantized, x});
    return quantized;
}

static CodeBlock code_block(const QuantizedRows *self, const uint32_t *rows, size_t left)
{
    CodeBlock block = {.words = self->words};
    for (size_t r = 0; r < DOT_ROWS; r++) {
        block.rows[r] = self->codes + rows[size_min(r, left - 1)] * self->words;
        block.ahead[r] = self->codes + rows[size_min(r + DOT_ROWS, left - 1)] * self->words;
    }
    return block;
}

void quantized_add_rows(double *plane, const QuantizedRows *self, WeightedRows list,
                        const double *along, float *scratch)
{
    const LinearKernels *kernels = linear_kernels();
    float *sum = memset(scratch, 0, quantized_scratch(self) * sizeof *scratch);
    float *single_along = sum + 2 * self->words;
    for (size_t j = 0; along && j < self->cols; j++)
        single_along[j] = (float)along[j];
    for (size_t k = 0; k < list.count; k += DOT_ROWS) {
        CodeBlock block = code_block(self, list.rows + k, list.count - k);
        float products[DOT_ROWS], scales[DOT_ROWS] = {0};
        if (along)
            kernels->dot_codes(&block, single_along, products);
        for (size_t r = 0; r < size_min(DOT_ROWS, list.count - k); r++) {
            double unit = self->units[list.rows[k + r]], factor = list.weights[k + r];
            if (along)
                factor *= unit * products[r] + along[self->cols];
            plane[self->cols] += factor;
            scales[r] = (float)(factor * unit);
        }
        kernels->add_codes(&block, scales, sum);
    }
    for (size_t j = 0; j < self->cols; j++)
        plane[j] += sum[j];
}

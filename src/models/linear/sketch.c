#include "models/linear/sketch.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "simd/linear.h"

#include <math.h>
#include <string.h>

enum { MIN_COLUMNS = 48, MIN_ENTRIES = 1 << 18 };

typedef struct Encoding {
    const Sketch *sketch;
    const Matrix *x;
} Encoding;

static void encode_rows(void *context, size_t first, size_t end)
{
    const Encoding *job = context;
    const Sketch *sketch = job->sketch;
    for (size_t i = first; i < end; i++)
        sketch->units[i] =
            linear_kernels()->encode(matrix_row(job->x, i).values, sketch->cols,
                                     sketch->codes + i * sketch->words, sketch->words);
}

Sketch sketch_new(const Matrix *x, Arena *arena)
{
    if (matrix_is_sparse(x) || x->cols < MIN_COLUMNS || matrix_entries(x) < MIN_ENTRIES)
        return (Sketch){0};
    size_t words = round_up(divide_up(x->cols, 2), CODE_WORDS);
    Sketch sketch = {
        .cols = x->cols,
        .words = words,
        .codes = arena_new(arena, x->rows * words, sizeof(int32_t)),
        .units = arena_new(arena, x->rows, sizeof(double)),
        .error = CODE_STEP * sqrt((double)x->cols),
    };
    if (arena->failed)
        return (Sketch){0};
    parallel_ranges_to_end(x->rows, (double)matrix_entries(x), encode_rows,
                           &(Encoding){&sketch, x});
    return sketch;
}

static CodeBlock code_block(const Sketch *self, const uint32_t *rows, size_t left)
{
    CodeBlock block = {.words = self->words};
    for (size_t r = 0; r < DOT_ROWS; r++) {
        block.rows[r] = self->codes + rows[size_min(r, left - 1)] * self->words;
        block.ahead[r] = self->codes + rows[size_min(r + DOT_ROWS, left - 1)] * self->words;
    }
    return block;
}

void sketch_add_rows(const Sketch *self, double *plane, const uint32_t *rows, const double *factors,
                     size_t count, const double *along, float *scratch)
{
    const LinearKernels *kernels = linear_kernels();
    float *sum = memset(scratch, 0, 4 * self->words * sizeof *scratch),
          *narrow = sum + 2 * self->words;
    for (size_t j = 0; along && j < self->cols; j++)
        narrow[j] = (float)along[j];
    for (size_t k = 0; k < count; k += DOT_ROWS) {
        CodeBlock block = code_block(self, rows + k, count - k);
        float products[DOT_ROWS], scales[DOT_ROWS] = {0};
        if (along)
            kernels->dot_codes(&block, narrow, products);
        for (size_t r = 0; r < size_min(DOT_ROWS, count - k); r++) {
            double unit = self->units[rows[k + r]], factor = factors[k + r];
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

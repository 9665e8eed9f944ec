/* A copy of dense rows, rounded to 16-bit codes. A sum over many rows spends its time waiting for
 * memory, and this copy is a quarter of the size. It only steers a fit: objectives, and the gap
 * that ends the fit, come from the rows themselves. */
#ifndef CLEAVE_MODELS_LINEAR_QUANTIZED_H
#define CLEAVE_MODELS_LINEAR_QUANTIZED_H

#include "base/memory.h"
#include "models/linear/planes.h"

typedef struct QuantizedRows {
    size_t cols;
    size_t words;   /* in a row; 0 if there is no copy */
    int32_t *codes; /* as simd/linear.h lays them out */
    double *units;  /* what a code of 1 stands for, in each row */
    double error;   /* no row is further from its copy than this many of its units */
} QuantizedRows;

/* Empty unless x is large and dense enough to gain. Check arena->failed afterwards. */
QuantizedRows quantized_new(const Matrix *x, Arena *arena);

static inline double quantized_row_error(const QuantizedRows *self, size_t i)
{
    return self->error * self->units[i];
}

/* The floats that the next function needs: two vectors of two columns a word. */
static inline size_t quantized_scratch(const QuantizedRows *self) { return 4 * self->words; }

/* As plane_add_rows(). */
void quantized_add_rows(double *plane, const QuantizedRows *self, WeightedRows list,
                        const double *along, float *scratch);

#endif

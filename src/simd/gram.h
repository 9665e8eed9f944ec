/* Vector code for kernel (Gram) matrices: encoding rows, multiplying them, and weighted sums of
 * kernel rows. simd/gram_sizes.h defines batch, block, panel, slice and tile. A word is the unit in
 * which the tile reads a row: a double, a float, or two 16-bit integers. */
#ifndef CLEAVE_SIMD_GRAM_H
#define CLEAVE_SIMD_GRAM_H

#include "simd/gram_sizes.h"
#include "simd/isa.h"
#include "simd/kernel_functions.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How features are held. Kernel values are doubles for FORMAT_DOUBLE, and otherwise floats. */
typedef enum Format {
    FORMAT_SHORT, /* whole multiples of one step, two to a 32-bit word: twice the speed of floats */
    FORMAT_FLOAT,
    FORMAT_DOUBLE,
    FORMAT_COUNT,
} Format;

/* The size of a word, and of a kernel value. */
static inline size_t format_size(Format format)
{
    return format == FORMAT_DOUBLE ? sizeof(double) : sizeof(float);
}

/* A non-zero of a row. */
typedef struct Term {
    uint32_t word;
    float value;
} Term;

/* A batch of rows against a block of columns. The "product" of a row and a column is their dot
 * product, except that in double precision a kernel of distances gets the squared distance, summed
 * from differences so that nothing cancels. */
typedef struct GramBlock {
    Kernel kernel;
    Format format;
    size_t rows, width, depth; /* depth counts words */
    const void *row_words;
    size_t row_stride;           /* in words */
    const Term *terms;           /* may stand in for float words that are mostly zero */
    const uint32_t *term_starts; /* for each row, and then the end */
    const double *row_norms;     /* squared, like the columns'; not read in double precision */
    const void *panels; /* each holds one word of its columns, then the next word, and so on */
    const float *column_norms;
    float unit;       /* the square of FORMAT_SHORT's step */
    bool finished;    /* whether `multiply` goes on to turn products into kernel values */
    bool continues;   /* whether the panels after these will be wanted next */
    void *const *out; /* for each row */
} GramBlock;

typedef struct FormatKernels {
    size_t panel_width;

    /* Writes values - centre, and returns its squared norm, or NaN if the format cannot hold it.
     * `count` is a multiple of 8. Only FORMAT_SHORT reads `step`. */
    double (*encode)(void *words, const double *values, const double *centre, size_t count,
                     double step);

    void (*multiply)(const GramBlock *block);

    /* sums += weights[i] * rows[i], for each i in order. */
    void (*accumulate)(double *sums, size_t width, void *const *rows, const double *weights,
                       size_t count);
} FormatKernels;

typedef struct GramKernels {
    bool shorts_pay; /* whether this instruction set multiplies them faster than floats */
    FormatKernels formats[FORMAT_COUNT];

    /* Turns the products in rows first..end - 1 of `out` into kernel values. */
    void (*finish)(const GramBlock *block, size_t first, size_t end);

    /* Writes the row's non-zeros in order, and returns their end. */
    Term *(*list_terms)(Term *terms, const float *row, size_t depth);
} GramKernels;

DECLARE_KERNELS(GramKernels, gram_kernels)

#endif

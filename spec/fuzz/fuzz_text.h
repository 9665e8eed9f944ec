/* What the targets for text formats share. */
#ifndef CLEAVE_SPEC_FUZZ_TEXT_H
#define CLEAVE_SPEC_FUZZ_TEXT_H

#include "data/matrix.h"
#include "data/readers/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/* A copy that ends in NUL, as a source's text does. */
static inline char *copy_input(const uint8_t *data, size_t size)
{
    char *copy = calloc(size + 1, 1);
    require(copy != NULL);
    return memcpy(copy, data, size);
}

static inline void require_sound(const Matrix *matrix)
{
    for (size_t i = 0; i < matrix->rows; i++) {
        Row row = matrix_row(matrix, i);
        for (size_t k = 0; k < row.count; k++) {
            require(row_column(row, k) < matrix->cols);
            require(k == 0 || row_column(row, k - 1) < row_column(row, k));
        }
    }
}

#endif

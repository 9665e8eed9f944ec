#include "data/readers/array.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>
#include <string.h>

static double half_to_double(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1F), fraction = (int)(bits & 0x3FF);
    double size = exponent == 0      ? ldexp(fraction, -24)
                  : exponent != 0x1F ? ldexp(fraction + 0x400, exponent - 25)
                  : fraction         ? NAN
                                     : INFINITY;
    return bits & 0x8000 ? -size : size;
}

static double float_to_double(uint64_t bits, size_t bytes)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return bytes == 8 ? wide.value : bytes == 4 ? narrow.value : half_to_double(bits);
}

static double decode_item(const ArrayLayout *layout, const unsigned char *item)
{
    size_t bytes = layout->item_bytes;
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits = bits << 8 | item[layout->big_endian ? i : bytes - 1 - i];
    if (layout->kind == ITEM_FLOAT)
        return float_to_double(bits, bytes);
    uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
    return layout->kind == ITEM_SIGNED ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

static void decode_row(double *row, const ArrayLayout *layout, const unsigned char *items,
                       size_t stride)
{
    if (layout->item_bytes == 1 && layout->kind == ITEM_UNSIGNED && stride == 1) { /* images */
#pragma omp simd
        for (size_t j = 0; j < layout->cols; j++)
            row[j] = items[j] / layout->divisor;
        return;
    }
    for (size_t j = 0; j < layout->cols; j++)
        row[j] = decode_item(layout, items + j * stride) / layout->divisor;
}

typedef struct Decoding {
    Matrix *matrix;
    const ArrayLayout *layout;
    const unsigned char *items;
} Decoding;

static void decode_rows(void *context, size_t first, size_t end)
{
    const Decoding *decoding = context;
    const ArrayLayout *layout = decoding->layout;
    size_t item = layout->item_bytes;
    size_t row_stride = layout->by_column ? item : layout->cols * item;
    size_t column_stride = layout->by_column ? layout->rows * item : item;
    for (size_t i = first; i < end; i++)
        decode_row(decoding->matrix->values + i * layout->cols, layout,
                   decoding->items + i * row_stride, column_stride);
}

Status array_decode(Matrix *matrix, const ArrayLayout *layout, const char *bytes, size_t size,
                    Error *error)
{
    size_t rows = layout->rows, cols = layout->cols, item = layout->item_bytes;
    if (item < 1 || item > 8 || rows > MATRIX_MAX_SIDE || cols < 1 || cols > MATRIX_MAX_SIDE)
        return error_set(error, "its header describes no array that can be read");
    if (size_product(rows * cols, item) > size)
        return error_set(error, "it is cut short: the header promises more numbers than follow");
    Status status = matrix_init_dense(matrix, rows, cols);
    if (status != STATUS_OK)
        return status;
    Decoding decoding = {matrix, layout, (const unsigned char *)bytes};
    return parallel_ranges(NULL, rows, (double)(rows * cols), decode_rows, &decoding);
}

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
    uint64_t sign = (uint64_t)1 << (8 * size_max(bytes, 1) - 1);
    return layout->kind == ITEM_SIGNED ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

/* The smallest storage that holds every value of that type. */
static Storage storage_for(const ArrayLayout *layout)
{
    if (layout->item_bytes == 1)
        return STORAGE_BYTES;
    size_t widest_exact = layout->kind == ITEM_FLOAT ? sizeof(float) : sizeof(int16_t);
    bool fits = layout->item_bytes <= widest_exact && layout->divisor == 1;
    return fits ? STORAGE_FLOATS : STORAGE_DOUBLES;
}

static Status allocate(StoredMatrix *matrix, const ArrayLayout *layout)
{
    Status status = stored_init(matrix, layout->rows, layout->cols, storage_for(layout));
    if (status != STATUS_OK || matrix->storage != STORAGE_BYTES)
        return status;
    double values[PALETTE_SIZE];
    for (size_t code = 0; code < PALETTE_SIZE; code++)
        values[code] = decode_item(layout, &(unsigned char){(unsigned char)code}) / layout->divisor;
    stored_set_palette(matrix, values);
    return STATUS_OK;
}

/* A block of the file's items, of which `done` came before it. */
typedef struct Decoding {
    StoredMatrix *matrix;
    const ArrayLayout *layout;
    const unsigned char *items;
    size_t done;
} Decoding;

static void decode_items(void *context, size_t first, size_t end)
{
    const Decoding *job = context;
    const ArrayLayout *layout = job->layout;
    Storage storage = job->matrix->storage;
    if (storage == STORAGE_BYTES && !layout->by_column) {
        memcpy(stored_address(job->matrix, job->done + first), job->items + first, end - first);
        return;
    }
    for (size_t k = first; k < end; k++) {
        const unsigned char *item = job->items + k * layout->item_bytes;
        size_t at = job->done + k;
        if (layout->by_column)
            at = at % layout->rows * layout->cols + at / layout->rows;
        void *to = stored_address(job->matrix, at);
        if (storage == STORAGE_BYTES)
            *(unsigned char *)to = *item;
        else if (storage == STORAGE_FLOATS)
            *(float *)to = (float)decode_item(layout, item);
        else
            *(double *)to = decode_item(layout, item) / layout->divisor;
    }
}

Status array_read(StoredMatrix *matrix, const ArrayLayout *layout, Source *source, Error *error)
{
    enum { BLOCK_ITEMS = 1 << 18 };
    size_t rows = layout->rows, cols = layout->cols, item = layout->item_bytes;
    if (item < 1 || item > 8 || rows > MATRIX_MAX_SIDE || cols < 1 || cols > MATRIX_MAX_SIDE)
        return error_set(error, "its header describes no array that can be read");
    Status status = STATUS_OK;
    size_t done = 0;
    do {
        size_t count = size_min(BLOCK_ITEMS, rows * cols - done);
        status = source_fill(source, count * item, error);
        if (status == STATUS_OK && source->size < count * item)
            return error_set(error,
                             "it is cut short: the header promises more numbers than follow");
        if (status == STATUS_OK && done == 0)
            status = allocate(matrix, layout);
        if (status != STATUS_OK)
            return status;
        Decoding job = {matrix, layout, (const unsigned char *)source->bytes, done};
        status = parallel_ranges(NULL, count, (double)(count * item), decode_items, &job);
        source_consume(source, count * item);
        done += count;
    } while (status == STATUS_OK && done < rows * cols);
    return status;
}

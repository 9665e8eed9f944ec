#include "data/compact.h"

#include "base/run.h"
#include "base/sizes.h"
#include "data/bits.h"

enum {
    SLOT_BITS = 12, /* sixteen slots for each code, so that a search seldom meets another value */
    SLOTS = 1 << SLOT_BITS,
    BLOCK_VALUES = 1024,
};

/* A hash table from values to their codes, which are given out in order of first appearance. */
typedef struct Coder {
    double values[PALETTE_SIZE];
    size_t count;
    uint16_t slots[SLOTS]; /* a code plus one, or 0 if free */
} Coder;

/* PALETTE_SIZE if the value is new and no code is left. */
static inline size_t code_of(Coder *coder, double value)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15; /* Knuth's multiplicative hash */
    uint64_t bits = bits_of(value);
    size_t slot = (size_t)((bits ^ bits >> 32) * golden_ratio >> (64 - SLOT_BITS));
    for (; coder->slots[slot] != 0; slot = (slot + 1) % SLOTS)
        if (bits_of(coder->values[coder->slots[slot] - 1]) == bits)
            return coder->slots[slot] - 1U;
    if (coder->count == PALETTE_SIZE)
        return PALETTE_SIZE;
    coder->values[coder->count++] = value;
    coder->slots[slot] = (uint16_t)coder->count;
    return coder->count - 1;
}

static bool write_bytes(uint8_t *restrict bytes, const double *values, size_t count, Coder *coder)
{
    for (size_t k = 0; k < count; k++) {
        size_t code = code_of(coder, values[k]);
        if (code == PALETTE_SIZE)
            return false;
        bytes[k] = (uint8_t)code;
    }
    return true;
}

static bool write_floats(float *floats, const double *values, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (!fits_float(values[k]))
            return false;
        floats[k] = (float)values[k];
    }
    return true;
}

/* As floats if `coder` is NULL. Gives up at the first value that does not fit, or at Ctrl-C. */
static bool write_parts(StoredMatrix *result, const StoredMatrix *parts, size_t count, Coder *coder)
{
    size_t next = 0;
    for (const StoredMatrix *part = parts; part < parts + count; part++) {
        for (size_t first = 0; first < stored_entries(part); first += BLOCK_VALUES) {
            double block[BLOCK_VALUES];
            size_t length = size_min(BLOCK_VALUES, stored_entries(part) - first);
            stored_read(part, first, length, block);
            void *to = stored_address(result, next);
            bool fits =
                coder ? write_bytes(to, block, length, coder) : write_floats(to, block, length);
            if (!fits || run_stopped(NULL))
                return false;
            next += length;
        }
    }
    if (coder)
        stored_set_palette(result, coder->values);
    return true;
}

/* Pixels, scaled or not, first try the palette that an image file gives, which is faster to read.
 */
static bool write_parts_as_bytes(StoredMatrix *result, const StoredMatrix *parts, size_t count)
{
    static const double DIVISORS[] = {1, PALETTE_SIZE - 1};
    for (size_t d = 0; d < COUNT_OF(DIVISORS); d++) {
        Coder regular = {0};
        for (size_t code = 0; code < PALETTE_SIZE; code++)
            code_of(&regular, (double)code / DIVISORS[d]);
        if (write_parts(result, parts, count, &regular))
            return true;
    }
    return write_parts(result, parts, count, &(Coder){0});
}

Status compact_rows(StoredMatrix *result, const StoredMatrix *parts, size_t count, Storage smallest)
{
    size_t rows = 0;
    for (size_t p = 0; p < count; p++)
        rows += parts[p].rows;
    for (Storage storage = smallest; storage != STORAGE_DOUBLES; storage--) {
        Status status = stored_init(result, rows, parts->cols, storage);
        if (status != STATUS_OK)
            return status;
        if (storage == STORAGE_BYTES ? write_parts_as_bytes(result, parts, count)
                                     : write_parts(result, parts, count, NULL))
            return STATUS_OK;
        stored_release(result);
    }
    return run_status(NULL);
}

#include "data/compact.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"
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

/* One attempt to write the parts in a storage. It ends at the first value that does not fit. */
typedef struct Attempt {
    bool (*write)(const struct Attempt *attempt, void *items, const double *values, size_t count);
    double divisor; /* for write_pixels() */
    Coder *coder;   /* for write_codes(), which must see the values in order */
    StoredMatrix *result;
    const StoredMatrix *part;
    size_t written; /* the entries of the parts before this one */
    atomic_bool failed;
} Attempt;

static bool write_codes(const Attempt *attempt, void *items, const double *values, size_t count)
{
    uint8_t *restrict bytes = items;
    for (size_t k = 0; k < count; k++) {
        size_t code = code_of(attempt->coder, values[k]);
        if (code == PALETTE_SIZE)
            return false;
        bytes[k] = (uint8_t)code;
    }
    return true;
}

/* For a palette of code / divisor. Adding 2^52 leaves the nearest integer in the lowest bits. */
static bool write_pixels(const Attempt *attempt, void *items, const double *values, size_t count)
{
    uint8_t *restrict bytes = items;
    const double *palette = attempt->result->palette->values;
    uint64_t differences = 0;
    for (size_t k = 0; k < count; k++) {
        bytes[k] = (uint8_t)bits_of(values[k] * attempt->divisor + 0x1p52);
        differences |= bits_of(palette[bytes[k]]) ^ bits_of(values[k]);
    }
    return differences == 0;
}

static bool write_floats(const Attempt *attempt, void *items, const double *values, size_t count)
{
    (void)attempt;
    float *floats = items;
    for (size_t k = 0; k < count; k++) {
        if (!fits_float(values[k]))
            return false;
        floats[k] = (float)values[k];
    }
    return true;
}

static void write_range(void *context, size_t first, size_t end)
{
    Attempt *attempt = context;
    for (; first < end && !attempt->failed; first += BLOCK_VALUES) {
        double block[BLOCK_VALUES];
        size_t count = size_min(BLOCK_VALUES, end - first);
        stored_read(attempt->part, first, count, block);
        void *items = stored_address(attempt->result, attempt->written + first);
        if (run_stopped(NULL) || !attempt->write(attempt, items, block, count))
            attempt->failed = true;
    }
}

static bool succeeds(Attempt *attempt, const StoredMatrix *parts, size_t count)
{
    for (size_t p = 0; p < count && !attempt->failed; p++) {
        size_t entries = stored_entries(&parts[p]);
        attempt->part = &parts[p];
        if (attempt->coder)
            write_range(attempt, 0, entries);
        else
            parallel_ranges_to_end(entries, (double)entries, write_range, attempt);
        attempt->written += entries;
    }
    return !attempt->failed;
}

/* Pixels, scaled or not, get the palette of an image file, which is faster to write and to read. */
static bool fill_bytes(StoredMatrix *result, const StoredMatrix *parts, size_t count)
{
    static const double DIVISORS[] = {1, PALETTE_SIZE - 1};
    for (size_t d = 0; d < COUNT_OF(DIVISORS); d++) {
        double values[PALETTE_SIZE];
        for (size_t code = 0; code < PALETTE_SIZE; code++)
            values[code] = (double)code / DIVISORS[d];
        stored_set_palette(result, values);
        if (succeeds(&(Attempt){write_pixels, DIVISORS[d], .result = result}, parts, count))
            return true;
    }
    Coder coder = {0};
    bool fits = succeeds(&(Attempt){write_codes, .coder = &coder, .result = result}, parts, count);
    stored_set_palette(result, coder.values);
    return fits;
}

static bool fill_floats(StoredMatrix *result, const StoredMatrix *parts, size_t count)
{
    return succeeds(&(Attempt){write_floats, .result = result}, parts, count);
}

Status compact_rows(StoredMatrix *result, const StoredMatrix *parts, size_t count, Storage smallest)
{
    size_t rows = 0;
    for (size_t p = 0; p < count; p++)
        rows += parts[p].rows;
    for (Storage storage = smallest; storage != STORAGE_DOUBLES; storage--) {
        Status status = stored_init(result, rows, parts->cols, storage);
        if (status != STATUS_OK ||
            (storage == STORAGE_BYTES ? fill_bytes : fill_floats)(result, parts, count))
            return status;
        stored_release(result);
    }
    return run_status(NULL);
}

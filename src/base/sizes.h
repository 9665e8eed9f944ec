/* Arithmetic on counts. */
#ifndef CLEAVE_BASE_SIZES_H
#define CLEAVE_BASE_SIZES_H

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 }; /* bytes */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t size_min(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t size_max(size_t a, size_t b) { return a > b ? a : b; }

static inline size_t divide_up(size_t count, size_t step) { return (count + step - 1) / step; }

static inline size_t round_up(size_t count, size_t step) { return divide_up(count, step) * step; }

/* Saturates, so that an allocation of the product fails instead of wrapping. */
static inline size_t size_product(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

#endif

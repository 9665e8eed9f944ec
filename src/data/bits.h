/* Comparing doubles by their bits, which tells -0 from 0 and one NaN from another. */
#ifndef CLEAVE_DATA_BITS_H
#define CLEAVE_DATA_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline bool fits_float(double value) { return bits_of((float)value) == bits_of(value); }

#endif

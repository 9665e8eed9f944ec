/* The text has 15, 16 or 17 significant digits, the fewest that read back, less trailing zeros. */
#include "data/decimal.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 Wide;

/* Where %g writes no exponent. Each of these doubles is at or just above its power of ten. */
enum { LOWEST_EXPONENT = -4 };
static const double POWERS_OF_TEN[] = {1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,
                                       1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/* Writes digits / 10^places. */
static char *write_scaled(char *out, uint64_t digits, int places)
{
    for (; places >= 4 && digits % 10000 == 0; places -= 4)
        digits /= 10000;
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char text[DECIMAL_BYTES], *end = text + sizeof text, *at = end;
    for (int written = 0; digits > 0 || written <= places; written++, digits /= 10) {
        if (written == places && places > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    memcpy(out, at, (size_t)(end - at));
    return out + (end - at);
}

char *decimal_write_integer(char *out, int64_t value)
{
    if (value < 0)
        *out++ = '-';
    return write_scaled(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* For 1e-4 <= size < 1e15, in exact integer arithmetic. With size = m 2^e, the product
 * size 10^places is m 5^places / 2^shift. Its nearest integer reads back as `size` if it lies
 * within half the gap to the next double, and on this scale that gap is 5^places. */
static char *write_moderate(char *out, double size)
{
    int binary_exponent, above = 1;
    uint64_t mantissa = (uint64_t)(frexp(size, &binary_exponent) * 0x1p53);
    while (size >= POWERS_OF_TEN[above])
        above++;
    int places = DBL_DIG - above - LOWEST_EXPONENT;
    uint64_t gap = 1;
    for (int k = 0; k < places; k++)
        gap *= 5;
    for (int count = DBL_DIG;; count++, places++, gap *= 5) {
        int shift = DBL_MANT_DIG - binary_exponent - places;
        Wide exact = (Wide)mantissa * gap, half = (Wide)1 << (shift - 1);
        uint64_t digits =
            (uint64_t)((exact + half - 1 + (exact >> shift & 1)) >> shift); /* to even */
        Wide rounded = (Wide)digits << shift;
        bool gap_is_halved = rounded < exact && mantissa == (uint64_t)1 << (DBL_MANT_DIG - 1);
        Wide distance = rounded < exact ? exact - rounded : rounded - exact;
        if (count == DBL_DECIMAL_DIG || distance * (gap_is_halved ? 4 : 2) < gap)
            return write_scaled(out, digits, places);
    }
}

/* Only a subnormal number can need fewer digits than printing DBL_DIG of them leaves. glibc's "C"
 * locale is a static object, so getting it cannot fail. */
static char *write_by_trial(char *out, double value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    int length;
    for (int digits = isnormal(value) ? DBL_DIG : 1;; digits++) {
        length = snprintf(out, DECIMAL_BYTES, "%.*g", digits, isnan(value) ? NAN : value);
        if (digits == DBL_DECIMAL_DIG || strtod(out, NULL) == value)
            break;
    }
    uselocale(previous);
    freelocale(plain);
    return out + length;
}

char *decimal_write(char *out, double value)
{
    double size = fabs(value);
    if (size != 0 && !(size >= 1e-4 && size < 1e15))
        return write_by_trial(out, value);
    if (signbit(value))
        *out++ = '-';
    uint64_t whole = (uint64_t)size;
    return (double)whole == size ? write_scaled(out, whole, 0) : write_moderate(out, size);
}

#include "data/readers/number.h"

#include "base/sizes.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NUMBER_BYTES = 1100, /* enough to write any double out in full */
    MAX_WORD_DIGITS = 19,    /* that always fit in 64 bits */
    MAX_EXACT_POWER = 22,    /* of ten, in a double */
    MAX_WORD_POWER = 27,     /* of five, in 64 bits */
    HUGE_EXPONENT = 100000,
};

static const double POWERS_OF_TEN[MAX_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

/* The value is the digits of `written`, read as a whole number, times 10^exponent. */
typedef struct Decimal {
    Span written;
    uint64_t digits; /* wraps if there are more than MAX_WORD_DIGITS */
    int count, exponent;
} Decimal;

/* Signs in data are unpredictable, so nothing here or in number_parse() branches on one. */
static inline bool take_sign(Span *span)
{
    char first = (char)(span->begin < span->end ? *span->begin : '\0');
    span->begin += (first == '-') | (first == '+');
    return first == '-';
}

static inline int take_digits(Span *span, uint64_t *digits)
{
    const char *first = span->begin, *at = first;
    uint64_t value = *digits;
    for (; at < span->end && is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *digits = value;
    span->begin = at;
    return (int)(at - first);
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* The 4 to 8 characters at `text` as the highest bytes of a word, with '0' in the rest. */
static inline uint64_t word_at(const char *text, size_t count)
{
    uint32_t head, tail;
    memcpy(&head, text, sizeof head);
    memcpy(&tail, text + count - sizeof tail, sizeof tail);
    uint64_t zeros = EACH_BYTE('0') >> 8 >> 8 * (count - 1);
    return (uint64_t)le32toh(tail) << 32 | (uint64_t)le32toh(head) << 8 * (8 - count) | zeros;
}

/* The length of a fraction is unpredictable too, so its digits are taken a word at a time. They
 * join in pairs, in fours and then all eight (Lemire 2021). */
static inline int take_fraction(Span *span, uint64_t *digits)
{
    const char *first = span->begin;
    while (span_length(*span) >= 4) {
        size_t count = size_min(span_length(*span), 8);
        uint64_t word = word_at(span->begin, count) ^ EACH_BYTE('0');
        if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xF0)) /* some byte is above 9 */
            break;
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
        word = (word * 10000 + (word >> 32)) & 0x00000000FFFFFFFF;
        *digits = *digits * (uint32_t)POWERS_OF_TEN[count] + word;
        span->begin += count;
    }
    take_digits(span, digits);
    return (int)(span->begin - first);
}

static inline bool add_exponent(Span span, int *exponent)
{
    if (*span.begin != 'e' && *span.begin != 'E')
        return false;
    span.begin++;
    bool negative = take_sign(&span);
    int size = 0;
    for (const char *at = span.begin; at < span.end; at++) {
        if (!is_digit(*at))
            return false;
        size = size < HUGE_EXPONENT ? size * 10 + (*at - '0') : size;
    }
    *exponent += negative ? -size : size;
    return span.begin < span.end;
}

/* digits / 10^power, as a quotient by 5^power of at least 63 bits. Its last bit records any
 * remainder, so the conversion to double is the only rounding. */
static double divide_exactly(uint64_t digits, int power)
{
    uint64_t divisor = 1;
    for (int i = 0; i < power; i++)
        divisor *= 5;
    int digits_shift = __builtin_clzll(digits), divisor_shift = __builtin_clzll(divisor);
    __uint128_t dividend = (__uint128_t)(digits << digits_shift) << 63;
    divisor <<= divisor_shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (__uint128_t)quotient * divisor != dividend;
    return ldexp((double)quotient, divisor_shift - digits_shift - 63 - power);
}

/* strtod is given no decimal mark, so the locale has no say. */
static double convert_slowly(Decimal number)
{
    char text[MAX_NUMBER_BYTES + 16];
    size_t length = 0;
    for (const char *at = number.written.begin; at < number.written.end; at++)
        if (is_digit(*at))
            text[length++] = *at;
    snprintf(text + length, sizeof text - length, "e%d", number.exponent);
    return strtod(text, NULL);
}

static int significant_digits(Decimal number)
{
    for (const char *at = number.written.begin; at < number.written.end && *at <= '0'; at++)
        number.count -= *at == '0'; /* either decimal mark sorts below '0' */
    return number.count;
}

static double convert(Decimal number)
{
    if (number.count > MAX_WORD_DIGITS && significant_digits(number) > MAX_WORD_DIGITS)
        return convert_slowly(number);
    /* Clinger (1990): both operands are exact, so the one operation rounds correctly. */
    if (number.digits <= (uint64_t)1 << 53 && abs(number.exponent) <= MAX_EXACT_POWER) {
        double digits = (double)number.digits, power = POWERS_OF_TEN[abs(number.exponent)];
        return number.exponent < 0 ? digits / power : digits * power;
    }
    if (number.digits != 0 && number.exponent <= 0 && number.exponent >= -MAX_WORD_POWER)
        return divide_exactly(number.digits, -number.exponent);
    return convert_slowly(number);
}

bool number_parse(Span span, char decimal, double *value)
{
    if (span_length(span) > MAX_NUMBER_BYTES)
        return false;
    static const double SIGNS[] = {1, -1};
    double sign = SIGNS[take_sign(&span)];
    Decimal number = {.written = span};
    number.count = take_digits(&span, &number.digits);
    if (span.begin < span.end && *span.begin == decimal) {
        span.begin++;
        number.exponent = -take_fraction(&span, &number.digits);
        number.count -= number.exponent;
    }
    if (number.count == 0) {
        *value = sign * INFINITY;
        return span_equals_any_case(number.written, "inf") ||
               span_equals_any_case(number.written, "infinity");
    }
    number.written.end = span.begin;
    if (span.begin < span.end && !add_exponent(span, &number.exponent))
        return false;
    *value = sign * convert(number);
    return true;
}

static bool take_prefix(Span *span, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = span_length(*span) >= length && memcmp(span->begin, prefix, length) == 0;
    span->begin += found ? length : 0;
    return found;
}

static bool take_group_mark(Span *span, char decimal)
{
    static const char *const MARKS[] = {" ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (take_prefix(span, MARKS[i]))
            return true;
    return take_prefix(span, decimal == '.' ? "," : ".");
}

static size_t copy_digits(Span *span, char **plain)
{
    size_t count = 0;
    for (; span->begin < span->end && is_digit(*span->begin); count++)
        *(*plain)++ = *span->begin++;
    return count;
}

bool number_parse_grouped(Span span, char decimal, double *value)
{
    if (number_parse(span, decimal, value))
        return true;
    char plain[MAX_NUMBER_BYTES], *end = plain;
    if (span_length(span) >= sizeof plain)
        return false;
    *end++ = take_prefix(&span, "\u2212") || take_sign(&span) ? '-' : '+';
    size_t leading = copy_digits(&span, &end);
    if (leading >= 1 && leading <= 3 && plain[1] != '0')
        while (take_group_mark(&span, decimal))
            if (copy_digits(&span, &end) != 3)
                return false;
    memcpy(end, span.begin, span_length(span));
    return number_parse((Span){plain, end + span_length(span)}, decimal, value);
}

static bool take_suffix(Span *span, const char *suffix)
{
    size_t length = strlen(suffix);
    bool found = span_length(*span) >= length && memcmp(span->end - length, suffix, length) == 0;
    span->end -= found ? length : 0;
    return found;
}

static bool take_brackets(Span *span)
{
    Span inside = *span;
    bool found = take_prefix(&inside, "(") && take_suffix(&inside, ")");
    *span = found ? inside : *span;
    return found;
}

static bool take_unit(Span *span, const char *unit)
{
    bool found = take_prefix(span, unit) || take_suffix(span, unit);
    take_prefix(span, "\u00A0");
    take_suffix(span, "\u00A0");
    *span = span_trim(*span);
    return found;
}

bool number_parse_with_unit(Span span, char decimal, const char *unit, double *value)
{
    Span rest = span;
    bool negative = take_brackets(&rest) || take_sign(&rest);
    if (!take_unit(&rest, unit) && !take_brackets(&span))
        return number_parse_grouped(span, decimal, value);
    if (span_equals_any_case(rest, negative ? "" : "-")) {
        *value = 0;
        return true;
    }
    negative = take_brackets(&rest) || negative;
    if (!number_parse_grouped(rest, decimal, value))
        return false;
    *value = negative ? -*value : *value;
    return true;
}

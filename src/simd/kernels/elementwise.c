#include "simd/elementwise.h"

#include "simd/elementary.h"

#include <math.h>

/* doubles_exp() clamps its argument a little beyond this, where libm's result still changes. */
#define EXP_RANGE 700.0

INLINE Doubles doubles_abs(Doubles x) { return (Doubles)((Longs)x & INT64_MAX); }

INLINE Doubles exp_of_any(Doubles x)
{
    Doubles result = doubles_exp(x);
    if (ints_bits((Ints)(doubles_abs(x) > EXP_RANGE)))
        for (int lane = 0; lane < DOUBLE_LANES; lane++)
            result[lane] = fabs(x[lane]) > EXP_RANGE ? exp(x[lane]) : result[lane];
    return result;
}

INLINE Doubles by_lane(Doubles a, Operator operation, Doubles b)
{
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        a[lane] = operation == LOG    ? log(a[lane])
                  : operation == SQRT ? sqrt(a[lane])
                                      : pow(a[lane], b[lane]);
    return a;
}

INLINE Doubles apply(Doubles a, Operator operation, Doubles b)
{
    switch (operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return a / b;
    case GREATER:
        return doubles_select(a > b, doubles_all(1), doubles_all(0));
    case AT_LEAST:
        return doubles_max(b, a);
    case AT_MOST:
        return doubles_min(b, a);
    case EXP:
        return exp_of_any(a);
    case ABS:
        return doubles_abs(a);
    case TANH:
        return doubles_tanh(a);
    case SIGMOID:
        return 1 / (1 + exp_of_any(-a));
    case POWER:
    case LOG:
    case SQRT:
        break;
    }
    return by_lane(a, operation, b);
}

INLINE Doubles load(Operand operand, size_t at, size_t count)
{
    if (operand.step == 0)
        return doubles_all(operand.values[0]);
    if (count == DOUBLE_LANES)
        return doubles_load(operand.values + at);
    double padded[DOUBLE_LANES] = {0};
    return doubles_load(memcpy(padded, operand.values + at, count * sizeof(double)));
}

/* The last few values go through the same vector code, so that their place does not matter. */
static void combine(double *out, Operand a, Operator operation, Operand b, size_t count)
{
    if (operation == POWER && b.step == 0 && b.values[0] == 2) {
        operation = MULTIPLY;
        b = a;
    }
    size_t at = 0;
    for (; at + DOUBLE_LANES <= count; at += DOUBLE_LANES)
        doubles_store(out + at,
                      apply(load(a, at, DOUBLE_LANES), operation, load(b, at, DOUBLE_LANES)));
    if (at < count) {
        Doubles last = apply(load(a, at, count - at), operation, load(b, at, count - at));
        memcpy(out + at, &last, (count - at) * sizeof *out);
    }
}

static void scale_bytes(double *out, const uint8_t *bytes, double high, double low, size_t count)
{
    size_t at = 0;
    for (; at + DOUBLE_LANES <= count; at += DOUBLE_LANES) {
        Doubles wide = doubles_from_bytes(bytes + at);
        doubles_store(out + at, doubles_fma(wide, doubles_all(high), wide * low));
    }
    for (; at < count; at++) {
        Doubles wide = doubles_all(bytes[at]);
        out[at] = doubles_fma(wide, doubles_all(high), wide * low)[0];
    }
}

static void scale_bytes_to_floats(float *out, const uint8_t *bytes, double step, size_t count)
{
    Floats high = floats_all((float)step), low = floats_all((float)(step - (float)step));
    size_t at = 0;
    for (; at + FLOAT_LANES <= count; at += FLOAT_LANES) {
        Floats wide = floats_from_bytes(bytes + at);
        floats_store(out + at, floats_fma(wide, high, wide * low));
    }
    for (; at < count; at++) {
        Floats wide = floats_all(bytes[at]);
        out[at] = floats_fma(wide, high, wide * low)[0];
    }
}

const ElementwiseKernels KERNEL_TABLE(elementwise_kernels) = {combine, scale_bytes,
                                                              scale_bytes_to_floats};

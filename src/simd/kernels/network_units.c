/* A network's elementwise work: activations, their slopes, and the optimisers. */
#include "simd/elementary.h"
#include "simd/network.h"

#include <math.h>

static void narrow(const double *from, size_t count, float *to)
{
    size_t j = 0;
    for (; j + DOUBLE_LANES <= count; j += DOUBLE_LANES)
        doubles_narrow(to + j, doubles_load(from + j));
    for (; j < count; j++)
        to[j] = (float)from[j];
}

static void add(const float *a, const float *b, size_t count, float *sums)
{
    for (size_t j = 0; j < count; j += FLOAT_LANES)
        floats_store(sums + j, floats_load(a + j) + floats_load(b + j));
}

static void scale(float *values, size_t count, float factor)
{
    for (size_t j = 0; j < count; j += FLOAT_LANES)
        floats_store(values + j, floats_load(values + j) * factor);
}

static void activate(Activation activation, float *values, size_t count)
{
    float *end = values + count;
    if (activation == ACTIVATION_RELU)
        for (; values < end; values += FLOAT_LANES)
            floats_store(values, floats_max((Floats){0}, floats_load(values)));
    else if (activation == ACTIVATION_SIGMOID)
        for (; values < end; values += FLOAT_LANES)
            floats_store(values, 1.0F / (1.0F + floats_exp(-floats_load(values))));
    else if (activation == ACTIVATION_TANH)
        for (; values < end; values += FLOAT_LANES)
            floats_store(values, floats_tanh(floats_load(values)));
}

static void apply_slopes(Activation activation, const float *outputs, float shrink, float *deltas,
                         size_t count)
{
    for (size_t j = 0; j < count; j += FLOAT_LANES) {
        Floats y = floats_load(outputs + j) * shrink, delta = floats_load(deltas + j);
        if (activation == ACTIVATION_RELU)
            delta = (Floats)((y > 0) & (Ints)delta);
        else if (activation == ACTIVATION_SIGMOID)
            delta *= y * (1.0F - y);
        else if (activation == ACTIVATION_TANH)
            delta *= 1.0F - y * y;
        floats_store(deltas + j, delta);
    }
}

INLINE Ints lanes_before(size_t first, size_t end)
{
    Ints positions;
    UNROLL
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        positions[lane] = lane;
    return positions + (int32_t)first < (int32_t)end;
}

INLINE float largest_of(const float *values, size_t units)
{
    Floats tops = floats_all(-INFINITY);
    for (size_t j = 0; j < units; j += FLOAT_LANES)
        tops =
            floats_select(lanes_before(j, units), floats_max(tops, floats_load(values + j)), tops);
    float top = tops[0];
    UNROLL
    for (int lane = 1; lane < FLOAT_LANES; lane++)
        top = top > tops[lane] ? top : tops[lane];
    return top;
}

/* Each stage passes over all rows, so that their long chains of dependent steps overlap. */
static void softmax(const float *from, size_t rows, size_t units, size_t width, float *to)
{
    for (size_t start = 0; start < rows * width; start += width) {
        float top = largest_of(from + start, units);
        for (size_t j = start; j < start + width; j += FLOAT_LANES)
            floats_store(to + j, floats_load(from + j) - top);
    }
    for (float *row = to; row < to + rows * width; row += width)
        for (size_t j = 0; j < width; j += FLOAT_LANES)
            floats_store(row + j,
                         (Floats)(lanes_before(j, units) & (Ints)floats_exp(floats_load(row + j))));
    for (float *row = to; row < to + rows * width; row += width) {
        Floats sums = {0};
        for (size_t j = 0; j < width; j += FLOAT_LANES)
            sums += floats_load(row + j);
        float share = 1.0F / floats_sum(sums);
        for (size_t j = 0; j < width; j += FLOAT_LANES)
            floats_store(row + j, floats_load(row + j) * share);
    }
}

/* Each optimiser gives the change to subtract from the parameters at `j`. */

INLINE Floats sgd_change(Step step, Floats gradient, Parameters p, size_t j)
{
    if (step.momentum == 0)
        return gradient * step.rate;
    Floats velocity = floats_fma(floats_all(step.momentum), floats_load(p.first + j), gradient);
    floats_store(p.first + j, velocity);
    return velocity * step.rate;
}

/* Kingma and Ba 2015. */
INLINE Floats adam_change(Step step, Floats gradient, Parameters p, size_t j)
{
    Floats first = floats_load(p.first + j), second = floats_load(p.second + j);
    first = floats_fma(floats_all((float)(1 - ADAM_FIRST_DECAY)), gradient - first, first);
    second = floats_fma(floats_all((float)(1 - ADAM_SECOND_DECAY)),
                        floats_fma(gradient, gradient, -second), second);
    floats_store(p.first + j, first);
    floats_store(p.second + j, second);
    return first * step.rate / (floats_sqrt(second) + step.epsilon);
}

INLINE Floats sign_of(Floats value)
{
    return __builtin_convertvector((value < 0) - (value > 0), Floats);
}

/* iRprop- (Igel and Huesken 2000). A step size of 0 has not been set yet. */
INLINE Floats rprop_change(Step step, Floats gradient, Parameters p, size_t j)
{
    Floats sign = sign_of(gradient), size = floats_load(p.second + j);
    Floats agreement = sign * floats_load(p.first + j);
    size = floats_select(size == 0, floats_all(step.rate), size);
    size = floats_select(agreement > 0, floats_min(size * 1.2F, floats_all(50)), size);
    size = floats_select(agreement < 0, floats_max(size * 0.5F, floats_all(1e-6F)), size);
    sign = floats_select(agreement < 0, (Floats){0}, sign);
    floats_store(p.first + j, sign);
    floats_store(p.second + j, size);
    return sign * size;
}

INLINE void update_with(Floats (*change)(Step, Floats, Parameters, size_t), Step step,
                        const float *gradient, Parameters p, size_t count)
{
    for (size_t j = 0; j < count; j += FLOAT_LANES) {
        Floats value = floats_load(p.values + j);
        Floats slope = floats_fma(floats_all(step.l2), value, floats_load(gradient + j));
        floats_store(p.values + j, value - change(step, slope, p, j));
    }
}

static void update(const Step *step, const float *gradient, Parameters parameters, size_t count)
{
    if (step->optimizer == OPTIMIZER_ADAM)
        update_with(adam_change, *step, gradient, parameters, count);
    else if (step->optimizer == OPTIMIZER_RPROP)
        update_with(rprop_change, *step, gradient, parameters, count);
    else
        update_with(sgd_change, *step, gradient, parameters, count);
}

const UnitKernels KERNEL_TABLE(unit_kernels) = {
    .narrow = narrow,
    .add = add,
    .scale = scale,
    .activate = activate,
    .apply_slopes = apply_slopes,
    .softmax = softmax,
    .update = update,
};

/* The optimisers, which turn a gradient into new values of the parameters. Decay is decoupled from
 * the gradient, as in AdamW (Loshchilov and Hutter 2019). */
#include "simd/network.h"
#include "simd/vector.h"

/* Each optimiser gives the change to subtract from the parameters at `j`. */

INLINE Floats sgd_change(Update u, Floats gradient, Updated p, size_t j)
{
    if (u.momentum == 0)
        return gradient * u.rate;
    Floats velocity = floats_fma(floats_all(u.momentum), floats_load(p.first + j), gradient);
    floats_store(p.first + j, velocity);
    return velocity * u.rate;
}

/* Adam (Kingma and Ba 2015). Its bias corrections are folded into the rate and epsilon, as at the
 * end of their section 2. */
INLINE Floats adam_change(Update u, Floats gradient, Updated p, size_t j)
{
    Floats first = floats_load(p.first + j), second = floats_load(p.second + j);
    first = floats_fma(floats_all(u.first_share), gradient - first, first);
    second =
        floats_fma(floats_all(u.second_share), floats_fma(gradient, gradient, -second), second);
    floats_store(p.first + j, first);
    floats_store(p.second + j, second);
    return first * u.rate / (floats_sqrt(second) + u.epsilon);
}

INLINE Floats sign_of(Floats value)
{
    return __builtin_convertvector((value < 0) - (value > 0), Floats);
}

/* iRprop- (Igel and Huesken 2000). The factors and bounds are those of Riedmiller and Braun
 * 1993. A step size of 0 has not been set yet. */
INLINE Floats rprop_change(Update u, Floats gradient, Updated p, size_t j)
{
    Floats sign = sign_of(gradient), size = floats_load(p.second + j);
    Floats agreement = sign * floats_load(p.first + j);
    size = floats_select(size == 0, floats_all(u.rate), size);
    size = floats_select(agreement > 0, floats_min(size * 1.2F, floats_all(50)), size);
    size = floats_select(agreement < 0, floats_max(size * 0.5F, floats_all(1e-6F)), size);
    sign = floats_select(agreement < 0, (Floats){0}, sign);
    floats_store(p.first + j, sign);
    floats_store(p.second + j, size);
    return sign * size;
}

INLINE void update_with(Floats (*change)(Update, Floats, Updated, size_t), Update u,
                        const float *gradient, Updated p, size_t count)
{
    for (size_t j = 0; j < count; j += FLOAT_LANES) {
        Floats value = floats_load(p.values + j);
        Floats slope = floats_fma(floats_all(u.l2), value, floats_load(gradient + j) * u.gain);
        value = floats_fma(floats_all(-u.decay), value, value);
        floats_store(p.values + j, value - change(u, slope, p, j));
    }
}

static void sgd(const Update *update, const float *gradient, Updated updated, size_t count)
{
    update_with(sgd_change, *update, gradient, updated, count);
}

static void adam(const Update *update, const float *gradient, Updated updated, size_t count)
{
    update_with(adam_change, *update, gradient, updated, count);
}

static void rprop(const Update *update, const float *gradient, Updated updated, size_t count)
{
    update_with(rprop_change, *update, gradient, updated, count);
}

const OptimizerKernels KERNEL_TABLE(optimizer_kernels) = {.sgd = sgd, .adam = adam, .rprop = rprop};

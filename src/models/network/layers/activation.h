/* The activation functions, a = f(z) for each value alone, with dz = da f'(z).
 *
 * To add one, write NAME_value and NAME_slope and give it a line in ACTIVATIONS. Everything else
 * is made from that line, so leaving out a part does not compile. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_ACTIVATION_H
#define CLEAVE_MODELS_NETWORK_LAYERS_ACTIVATION_H

#include "models/network/layers/common.h"

/* The name; whether the slope needs z or can do with a alone; the formula for exported code. */
#define ACTIVATIONS(X)                                                                             \
    X(relu, false, "fmax(x, 0)")                                                                   \
    X(sigmoid, false, "1 / (1 + exp(-x))")                                                         \
    X(tanh, false, "tanh(x)")                                                                      \
    X(gelu, true, "x / (1 + exp(-1.5957691216057308 * x * (1 + 0.044715 * x * x)))")               \
    X(selu, false, "1.0507009873554805 * fmax(x, 0) + 1.7580993408473766 * (exp(fmin(x, 0)) - 1)") \
    X(mish, true, "x * tanh(log(1 + exp(fmin(x, 20))))")

#define SLOPE(name)                                                                                \
    INLINE Reals name##_slope(__attribute__((unused)) Reals z, __attribute__((unused)) Reals a)

INLINE Reals relu_value(Reals z) { return reals_max((Reals){0}, z); }
SLOPE(relu) { return reals_where(a > 0, reals_all(1)); }

INLINE Reals sigmoid_value(Reals z) { return 1 / (1 + reals_exp(-z)); }
SLOPE(sigmoid) { return a * (1 - a); }

INLINE Reals tanh_value(Reals z) { return reals_tanh(z); }
SLOPE(tanh) { return 1 - a * a; }

/* The tanh form of Hendrycks and Gimpel 2016, z (1 + tanh u) / 2 = z sigmoid(2u), where
 * u = sqrt(2 / pi) (z + 0.044715 z^3). */
#define GELU_LINEAR ((Real)1.5957691216057308)
#define GELU_CUBIC ((Real)(1.5957691216057308 * 0.044715))
INLINE Reals gelu_gate(Reals z) { return sigmoid_value(z * (GELU_LINEAR + GELU_CUBIC * z * z)); }
INLINE Reals gelu_value(Reals z) { return z * gelu_gate(z); }
SLOPE(gelu)
{
    Reals gate = gelu_gate(z);
    return gate + a * (1 - gate) * (GELU_LINEAR + 3 * GELU_CUBIC * z * z);
}

/* Klambauer et al. 2017: lambda z above 0, and lambda alpha (e^z - 1) below. These two constants
 * make mean 0 and variance 1 a fixed point of the layer. */
#define SELU_LAMBDA ((Real)1.0507009873554805)
#define SELU_LAMBDA_ALPHA ((Real)1.7580993408473766)
INLINE Reals selu_value(Reals z)
{
    return reals_select(z > 0, SELU_LAMBDA * z, SELU_LAMBDA_ALPHA * (reals_exp(z) - 1));
}
SLOPE(selu) { return reals_select(a > 0, reals_all(SELU_LAMBDA), a + SELU_LAMBDA_ALPHA); }

/* Misra 2019: z tanh(ln(1 + e)) with e = e^z, which is z n / (n + 2) with n = e (e + 2). Beyond
 * z = 20 that ratio is 1 in either precision. */
INLINE Reals mish_exp(Reals z) { return reals_exp(reals_min(reals_all(20), z)); }
INLINE Reals mish_value(Reals z)
{
    Reals e = mish_exp(z), n = e * (e + 2);
    return z * (n / (n + 2));
}
SLOPE(mish)
{
    Reals e = mish_exp(z), n = e * (e + 2), share = 1 / (n + 2);
    return share * (n + 4 * z * (e * (e + 1) * share));
}

typedef struct Activation {
    bool needs_input;
    void (*forward)(const Real *z, Real *a, size_t count);
    void (*backward)(const Real *z, const Real *a, Real *slopes, size_t count);
} Activation;

#define DEFINE_LOOPS(name, needs_input, formula)                                                   \
    static void name##_forward(const Real *z, Real *a, size_t count)                               \
    {                                                                                              \
        for (size_t j = 0; j < count; j += LANES)                                                  \
            reals_store(a + j, name##_value(reals_load(z + j)));                                   \
    }                                                                                              \
    static void name##_backward(const Real *z, const Real *a, Real *slopes, size_t count)          \
    {                                                                                              \
        for (size_t j = 0; j < count; j += LANES)                                                  \
            reals_store(slopes + j, reals_load(slopes + j) *                                       \
                                        name##_slope(reals_load(z + j), reals_load(a + j)));       \
    }
#define DESCRIBE(name, needs_input, formula) {needs_input, name##_forward, name##_backward},
#define NAME(name, needs_input, formula) #name,
#define FORMULA(name, needs_input, formula) formula,

ACTIVATIONS(DEFINE_LOOPS)
static const Activation ACTIVATION_TABLE[] = {ACTIVATIONS(DESCRIBE)};
static const char *const ACTIVATION_NAMES[] = {ACTIVATIONS(NAME) NULL};
static const char *const ACTIVATION_FORMULAS[] = {ACTIVATIONS(FORMULA)};

static Status activation_configure(Layer *layer, Error *error)
{
    (void)error;
    layer->overwrites = !ACTIVATION_TABLE[layer->options.activation].needs_input;
    return STATUS_OK;
}

static void activation_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    const Activation *activation = &ACTIVATION_TABLE[node->layer->options.activation];
    for (size_t i = rows.first; i < end_of(rows); i++)
        activation->forward(row_of(node->x, i), row_of(node->y, i), node->y.cols);
}

static void activation_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    const Activation *activation = &ACTIVATION_TABLE[node->layer->options.activation];
    for (size_t i = rows.first; i < end_of(rows); i++)
        activation->backward(row_of(node->x, i), row_of(node->y, i), row_of(node->dx, i),
                             node->y.cols);
}

static const LayerType ACTIVATION = {
    .name = "activation",
    .configure = activation_configure,
    .forward = activation_forward,
    .backward = activation_backward,
    .elementwise = true,
    .reads_output = true,
};

#endif

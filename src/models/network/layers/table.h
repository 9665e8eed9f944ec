/* The table of all layers. A new one needs its header and a place in TYPES. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_TABLE_H
#define CLEAVE_MODELS_NETWORK_LAYERS_TABLE_H

#include "models/network/layers/activation.h"
#include "models/network/layers/batch_norm.h"
#include "models/network/layers/conv.h"
#include "models/network/layers/dense.h"
#include "models/network/layers/dropout.h"
#include "models/network/layers/embed.h"
#include "models/network/layers/first_dense.h"
#include "models/network/layers/foreign.h"
#include "models/network/layers/input.h"
#include "models/network/layers/loss.h"
#include "models/network/layers/pool.h"
#include "models/network/layers/rbf.h"
#include "models/network/layers/scale.h"

static const LayerType *const TYPES[] = {
    [LAYER_INPUT] = &INPUT,
    [LAYER_DENSE] = &DENSE,
    &ACTIVATION,
    &BATCH_NORM,
    &CONV,
    &DROPOUT,
    &EMBED,
    &FOREIGN,
    &FOREIGN_ACTIVATION,
    &POOL,
    &RBF,
    &SCALE,
    NULL,
};

static void from_doubles(const double *from, size_t count, void *to)
{
    reals_from_doubles(from, count, to);
}

static void to_doubles(const void *from, size_t count, double *to)
{
    size_t j = 0;
    for (; j + DOUBLE_LANES <= count; j += DOUBLE_LANES)
        doubles_store(to + j, doubles_read(from, j, REAL_BITS == 64));
    for (; j < count; j++)
        to[j] = ((const Real *)from)[j];
}

const LayerTable REAL_TABLE(layers) = {
    .types = TYPES,
    .activations = ACTIVATION_NAMES,
    .formulas = ACTIVATION_FORMULAS,
    .first_dense = &FIRST_DENSE,
    .loss = &LOSS,
    .foreign_loss = &FOREIGN_LOSS_NODE,
    .real_bytes = sizeof(Real),
    .from_doubles = from_doubles,
    .to_doubles = to_doubles,
    .apply_output = apply_output,
};

#endif

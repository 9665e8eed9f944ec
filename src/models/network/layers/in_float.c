/* Every layer in single precision, for training. */
#define REAL_BITS 32
#include "models/network/layers/table.h"

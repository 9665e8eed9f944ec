/* Every layer in double precision, for predictions and checks. */
#define REAL_BITS 64
#include "models/network/layers/table.h"

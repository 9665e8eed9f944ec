/* The products of networks in single precision. */
#define REAL_BITS 32
#include "simd/products.h"

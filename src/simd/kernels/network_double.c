/* The products of networks in double precision. */
#define REAL_BITS 64
#include "simd/products.h"

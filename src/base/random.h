/* SplitMix64 (Steele, Lea and Flood 2014). Its whole state is one word, which a model can save. */
#ifndef CLEAVE_BASE_RANDOM_H
#define CLEAVE_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct Random {
    uint64_t state;
} Random;

/* Streams of one seed are unrelated, so parallel tasks can each own one. */
Random random_new(uint64_t seed, uint64_t stream);

static inline uint64_t random_bits(Random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* In the open interval (0, 1). */
static inline double random_uniform(Random *random)
{
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* In [0, bound). */
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)random_bits(random) * bound) >> 64);
}

double random_normal(Random *random);
void random_shuffle(Random *random, uint32_t *items, size_t count);

#endif

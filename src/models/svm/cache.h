/* Kernel rows that were worth keeping. Nested subproblems take their room from one block, as from a
 * stack, so memory is touched once and reused. What is cached never changes a result. */
#ifndef CLEAVE_MODELS_SVM_CACHE_H
#define CLEAVE_MODELS_SVM_CACHE_H

#include "base/memory.h"
#include "base/status.h"

#include <stdint.h>

typedef struct MemoryBlock {
    char *start;
    size_t bytes;
} MemoryBlock;

/* Start from {0}. */
typedef struct RowCache {
    void **rows; /* for each variable, or NULL */
    MemoryBlock room;
    size_t row_bytes, slots, used;
    size_t hand;  /* the next slot to consider for eviction */
    size_t round; /* slots touched in this round are not evicted */
    struct Slot *table;
    Workspace space;
} RowCache;

/* Empties the cache, and lets it use `slots` rows at the start of `room`. */
Status cache_reset(RowCache *cache, size_t variables, size_t row_bytes, MemoryBlock room,
                   size_t slots);

/* What it has not used so far. It must not grow while another cache lives there. */
MemoryBlock cache_spare_room(const RowCache *cache);

/* The variable's row, protected for this round, or NULL. */
void *cache_find(RowCache *cache, uint32_t variable);

/* MemoryBlock for the variable's row, which the caller must fill, or NULL if every slot is
 * protected. */
void *cache_claim(RowCache *cache, uint32_t variable);

#endif

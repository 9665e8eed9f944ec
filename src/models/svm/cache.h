/* A cache of kernel rows. What is cached never changes a result.
 *
 * All caches of a fit share one block of memory as a stack. A subproblem's cache lives in the part
 * that its parent has not used, which is safe because the parent caches nothing meanwhile:
 *
 *     | rows of the whole problem | rows of its subproblem | ... | unused |
 *
 * A full cache replaces its rows in turn, but for those that the present request needs. */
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
    size_t hand;    /* the next slot to consider for eviction */
    size_t request; /* slots touched for this request are not evicted */
    struct Slot *table;
    Workspace space;
} RowCache;

/* Empties the cache, and lets it use `slots` rows at the start of `room`. */
Status cache_reset(RowCache *cache, size_t variables, size_t row_bytes, MemoryBlock room,
                   size_t slots);

/* What it has not used so far. It must not grow while another cache lives there. */
MemoryBlock cache_spare_room(const RowCache *cache);

/* The variable's row, protected for this request, or NULL. */
void *cache_find(RowCache *cache, uint32_t variable);

/* Room for the variable's row, which the caller must fill, or NULL if every slot is
 * protected. */
void *cache_claim(RowCache *cache, uint32_t variable);

#endif

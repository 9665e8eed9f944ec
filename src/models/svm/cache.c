#include "models/svm/cache.h"

#include <string.h>

typedef struct Slot {
    uint32_t variable;
    size_t request;
} Slot;

Status cache_reset(RowCache *cache, size_t variables, size_t row_bytes, MemoryBlock room,
                   size_t slots)
{
    void **rows =
        workspace_reserve(&cache->space, variables * sizeof *rows + slots * sizeof(Slot), 1);
    if (!rows)
        return STATUS_NO_MEMORY;
    *cache = (RowCache){
        .rows = memset(rows, 0, variables * sizeof *rows),
        .room = room,
        .row_bytes = row_bytes,
        .slots = slots,
        .table = (Slot *)(rows + variables),
        .space = cache->space,
    };
    return STATUS_OK;
}

MemoryBlock cache_spare_room(const RowCache *cache)
{
    size_t used = cache->used * cache->row_bytes;
    return (MemoryBlock){cache->room.start + used, cache->room.bytes - used};
}

void *cache_find(RowCache *cache, uint32_t variable)
{
    char *row = cache->rows[variable];
    if (row)
        cache->table[(size_t)(row - cache->room.start) / cache->row_bytes].request = cache->request;
    return row;
}

/* Goes round the slots in turn. Returns `slots` if none can go. */
static size_t evict(RowCache *cache)
{
    for (size_t tries = 0; tries < cache->slots; tries++) {
        size_t slot = cache->hand;
        cache->hand = (slot + 1) % cache->slots;
        if (cache->table[slot].request != cache->request) {
            cache->rows[cache->table[slot].variable] = NULL;
            return slot;
        }
    }
    return cache->slots;
}

void *cache_claim(RowCache *cache, uint32_t variable)
{
    size_t slot = cache->used < cache->slots ? cache->used++ : evict(cache);
    if (slot == cache->slots)
        return NULL;
    cache->table[slot] = (Slot){variable, cache->request};
    return cache->rows[variable] = cache->room.start + slot * cache->row_bytes;
}

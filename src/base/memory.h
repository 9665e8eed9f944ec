/* Checked allocation. A request that overflows or passes memory_limit() gives NULL at once. */
#ifndef CLEAVE_BASE_MEMORY_H
#define CLEAVE_BASE_MEMORY_H

#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

/* Aligned to a cache line, and not NULL for a count of zero. Release with free(). */
void *memory_new(size_t count, size_t size);
void *memory_zeroed(size_t count, size_t size);

/* Zeros whose pages cost nothing until they are written. Not aligned to a cache line. */
void *memory_lazily_zeroed(size_t count, size_t size);

/* As realloc(): the old block survives a failure, and alignment may be lost. */
void *memory_resize(void *block, size_t count, size_t size);

#ifdef CLEAVE_FAULT_INJECTION
/* Makes the nth allocation from now fail (0: none). Returns what was left of the last count. */
long memory_fail_at(long nth);
#endif

/* A block that is reused, and only grows. Start from {0}. */
typedef struct Workspace {
    void *data;
    size_t bytes;
} Workspace;

/* Gives at least that much room, or NULL. Growing loses the contents. */
void *workspace_reserve(Workspace *workspace, size_t count, size_t size);
void workspace_release(Workspace *workspace);

/* Blocks that are released together. Start from {0}, take all you need, then test `failed` once. */
typedef struct Arena {
    struct ArenaBlock *last;
    size_t bytes;
    bool failed;
} Arena;

void *arena_new(Arena *arena, size_t count, size_t size);
void *arena_zeroed(Arena *arena, size_t count, size_t size);
void arena_release(Arena *arena);

#endif

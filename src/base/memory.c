#include "base/memory.h"

#include "base/sizes.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

enum { HUGE_PAGE = 2 << 20, LARGE_BLOCK = 2 * HUGE_PAGE };

#ifdef CLEAVE_FAULT_INJECTION
static atomic_long until_fault;

long memory_fail_at(long nth) { return atomic_exchange(&until_fault, nth); }
#endif

static bool may_allocate(size_t bytes)
{
#ifdef CLEAVE_FAULT_INJECTION
    if (until_fault > 0 && --until_fault == 0)
        return false;
#endif
    return bytes < LARGE_BLOCK || bytes <= memory_limit();
}

static size_t alignment_for(size_t bytes) { return bytes >= LARGE_BLOCK ? HUGE_PAGE : CACHE_LINE; }

/* Faulting in small pages costs more than filling them. */
static void *with_huge_pages(void *block, size_t bytes)
{
    if (bytes >= LARGE_BLOCK)
        madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

void *memory_new(size_t count, size_t size)
{
    size_t bytes = size_max(size_product(count, size), 1);
    void *block;
    if (!may_allocate(bytes) || posix_memalign(&block, alignment_for(bytes), bytes) != 0)
        return NULL;
    return with_huge_pages(block, bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
    void *block = memory_new(count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void *memory_lazily_zeroed(size_t count, size_t size)
{
    size_t bytes = size_max(size_product(count, size), 1);
    return may_allocate(bytes) ? calloc(bytes, 1) : NULL;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t bytes = size_max(size_product(count, size), 1);
    return may_allocate(bytes) ? realloc(block, bytes) : NULL;
}

void *workspace_reserve(Workspace *workspace, size_t count, size_t size)
{
    if (!workspace->data || size_product(count, size) > workspace->bytes) {
        free(workspace->data);
        workspace->data = memory_new(count, size);
        workspace->bytes = workspace->data ? count * size : 0;
    }
    return workspace->data;
}

void workspace_release(Workspace *workspace)
{
    free(workspace->data);
    *workspace = (Workspace){0};
}

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    char room[];
} ArenaBlock;

/* An arena aligns its own blocks. glibc's posix_memalign searches for more room than it hands out,
 * so a freed block is too small for the next of the same size, and the heap grows every epoch. */
void *arena_new(Arena *arena, size_t count, size_t size)
{
    size_t bytes = size_product(count, size), alignment = alignment_for(bytes);
    bool fits = !arena->failed && bytes <= memory_limit() - arena->bytes && may_allocate(bytes);
    ArenaBlock *block = fits ? malloc(sizeof *block + alignment + bytes) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->previous = arena->last;
    arena->last = block;
    arena->bytes += bytes;
    size_t skipped = -(uintptr_t)block->room % alignment;
#ifdef __SANITIZE_ADDRESS__ /* so that the slack hides no overrun */
    ASAN_POISON_MEMORY_REGION(block->room, skipped);
    ASAN_POISON_MEMORY_REGION(block->room + skipped + bytes, alignment - skipped);
#endif
    return with_huge_pages(block->room + skipped, bytes);
}

void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    void *block = arena_new(arena, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void arena_release(Arena *arena)
{
    while (arena->last) {
        ArenaBlock *block = arena->last;
        arena->last = block->previous;
        free(block);
    }
    *arena = (Arena){0};
}

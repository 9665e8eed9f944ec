/* The sizes of the pieces in which a kernel matrix is computed. They follow the scheme of Goto and
 * van de Geijn (2008) for matrix products, and affect only the speed.
 *
 *   batch   some rows of the kernel matrix, which are computed together
 *   block   some of its columns, whose features stay in the second-level cache during a batch
 *   panel   the columns of one tile, stored with their first features together, then their second
 *   slice   some of the features, when rows are too long to take whole
 *   tile    a few rows against one panel: as many sums as fit in registers (see simd/tile.h) */
#ifndef CLEAVE_SIMD_GRAM_SIZES_H
#define CLEAVE_SIMD_GRAM_SIZES_H

#include "base/sizes.h"

enum {
    /* Every width is a multiple of this: the widest panel, two vectors of 16 floats. */
    GRAM_ALIGNMENT = 32,
    /* A multiple of the tile's 6 or 12 rows, and about half of the solver's working set. */
    BATCH_ROWS = 120,
    /* A batch's values for this many columns take 120 KB as floats. */
    MAX_BLOCK_WIDTH = 256,
    /* With those values, a block's panels fit in a second-level cache of 512 KB. */
    BLOCK_PANEL_BYTES = 160 << 10,
    /* Rows that lie a power of two apart compete for cache sets, so scratch rows get a gap. */
    ROW_GAP = CACHE_LINE / sizeof(float),
    BLOCK_STRIDE = MAX_BLOCK_WIDTH + ROW_GAP,
    /* Twelve rows of this many words take 24 KB, and so stay in a first-level cache of 32 KB. */
    MAX_SLICE_DEPTH = 512,
    /* This many words of a panel, 16 KB at most, stay in that cache while it is being packed. */
    PACKING_DEPTH = 128,
    /* A batch's rows lie anywhere in memory, so each is prefetched this many rows early. */
    ROWS_AHEAD = 4,
};

/* How many of a row's words the tile takes at a time: equal slices, as few as will do. */
static inline size_t slice_depth(size_t depth)
{
    return depth <= MAX_SLICE_DEPTH ? depth : divide_up(depth, divide_up(depth, MAX_SLICE_DEPTH));
}

#endif

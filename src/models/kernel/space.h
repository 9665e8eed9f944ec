/* A dataset made ready for kernel evaluation, once, for any number of problems on its rows. */
#ifndef CLEAVE_MODELS_KERNEL_SPACE_H
#define CLEAVE_MODELS_KERNEL_SPACE_H

#include "models/kernel/gram.h"

typedef struct Space {
    const Matrix *x; /* borrowed: the rows or, for a precomputed kernel, its square table */
    KernelKind kind;
    Encoding encoding;
    bool has_points; /* false if it is precomputed, too small to gain, or too large for floats */
    Points points;   /* in a fast format */
    Products products;
} Space;

/* `centred` must be false unless a shift of the data leaves the kernel's use unchanged. */
Status space_open(Space *space, const Matrix *x, KernelKind kind, bool centred);

/* Computes all products ahead, if they fit in `bytes` and are cheaper to look up than to redo. */
Status space_share_products(Space *space, size_t bytes);

/* The kernel on the fast points, or the precomputed table. */
Gram space_gram(const Space *space, const Kernel *kernel);

size_t space_bytes(const Space *space);
void space_release(Space *space);

#endif

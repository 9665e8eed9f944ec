/* A dataset made ready for kernel evaluation, once, for any number of problems on its rows. */
#ifndef CLEAVE_MODELS_KERNEL_KERNEL_DATA_H
#define CLEAVE_MODELS_KERNEL_KERNEL_DATA_H

#include "models/kernel/gram.h"

typedef struct KernelData {
    const StoredMatrix *x; /* borrowed: the rows or, for a precomputed kernel, its doubles */
    KernelKind kind;
    Encoding encoding;
    bool has_points; /* false if it is precomputed, too small to gain, or too large for floats */
    Points points;   /* in a fast format */
    Products products;
} KernelData;

/* `centred` must be false unless a shift of the data leaves the kernel's use unchanged. */
Status kernel_data_open(KernelData *data, const StoredMatrix *x, KernelKind kind, bool centred);

/* Computes the products of `count` rows ahead, if they fit in `bytes` and are cheaper to look up
 * than to redo. Then no other row may be used. Rows that are used together should be neighbours in
 * `order`, which may be NULL. */
Status kernel_data_share_products(KernelData *data, const uint32_t *order, size_t count,
                                  size_t bytes);

/* The kernel on the fast points, or the precomputed table. */
Gram kernel_data_gram(const KernelData *data, const Kernel *kernel);

size_t kernel_data_bytes(const KernelData *data);
void kernel_data_release(KernelData *data);

#endif

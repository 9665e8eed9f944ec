/* The packed numbers that follow the header of an IDX or npy file. */
#ifndef CLEAVE_DATA_READERS_ARRAY_H
#define CLEAVE_DATA_READERS_ARRAY_H

#include "data/matrix.h"

typedef enum ItemKind { ITEM_UNSIGNED, ITEM_SIGNED, ITEM_FLOAT } ItemKind;

typedef struct ArrayLayout {
    size_t rows, cols;
    ItemKind kind;
    size_t item_bytes; /* 1 to 8; for a float 2, 4 or 8 */
    bool big_endian, by_column;
    double divisor; /* of every value */
} ArrayLayout;

/* Refuses, before anything is allocated, an array that `size` bytes do not hold. */
Status array_decode(Matrix *matrix, const ArrayLayout *layout, const char *bytes, size_t size,
                    Error *error);

#endif

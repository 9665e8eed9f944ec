/* The packed numbers that follow the header of an IDX or npy file. */
#ifndef CLEAVE_DATA_READERS_ARRAY_H
#define CLEAVE_DATA_READERS_ARRAY_H

#include "data/readers/source.h"
#include "data/stored.h"

typedef enum ItemKind { ITEM_UNSIGNED, ITEM_SIGNED, ITEM_FLOAT } ItemKind;

typedef struct ArrayLayout {
    size_t rows, cols;
    ItemKind kind;
    size_t item_bytes; /* 1 to 8; for a float 2, 4 or 8 */
    bool big_endian, by_column;
    double divisor; /* of every value */
} ArrayLayout;

/* Bytes stay bytes, and other items become floats if their type is exact in those. The file is read
 * a block at a time, so memory is touched only for numbers that are really there. */
Status array_read(StoredMatrix *matrix, const ArrayLayout *layout, Source *source, Error *error);

#endif

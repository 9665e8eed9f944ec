/* Finding the smallest storage that holds some values exactly. */
#ifndef CLEAVE_DATA_COMPACT_H
#define CLEAVE_DATA_COMPACT_H

#include "data/stored.h"

/* Stacks one or more dense parts of the same width in the smallest storage, down to `smallest`,
 * that holds all their values: bytes for at most 256 different ones, or else floats. If neither
 * does, the result stays empty, and so not compact. */
Status compact_rows(StoredMatrix *result, const StoredMatrix *parts, size_t count,
                    Storage smallest);

#endif

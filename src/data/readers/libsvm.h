/* LIBSVM and SVMlight rows: `label [qid:n] index:value ... [# comment]`. */
#ifndef CLEAVE_DATA_READERS_LIBSVM_H
#define CLEAVE_DATA_READERS_LIBSVM_H

#include "data/readers/growing.h"
#include "data/readers/text.h"

typedef struct LibsvmRows {
    Matrix x;
    size_t first_index;   /* of column 0 of x: 0 if the file uses that index, else 1 */
    List labels, queries; /* a double for each row, NaN where it has none */
    size_t labelled, queried;
    size_t repeating; /* ranking rows that gave an index twice, and keep its last value */
} LibsvmRows;

/* Takes all of the text. Start from {0}, and release the rows even after a failure. */
Status libsvm_read(Text *text, LibsvmRows *rows, Error *error);
void libsvm_release(LibsvmRows *rows);

#endif

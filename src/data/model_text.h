/* The body of a LIBSVM or LIBLINEAR model file: on each line some numbers, then index:value pairs.
 */
#ifndef CLEAVE_DATA_MODEL_TEXT_H
#define CLEAVE_DATA_MODEL_TEXT_H

#include "data/matrix.h"

typedef struct ModelText {
    const char *text; /* followed by a zero byte */
    size_t length;
    size_t first_line; /* for messages */
    size_t lines;
    size_t leading; /* numbers before the pairs */
} ModelText;

/* `numbers` gets a column for each line, and `pairs` a sparse row. Column 0 of `pairs` stands for
 * `first_index`, which is 0 if any pair uses that index and else 1. The caller releases both. */
Status model_text_parse(const ModelText *source, Matrix *numbers, Matrix *pairs,
                        size_t *first_index, Error *error);

#endif

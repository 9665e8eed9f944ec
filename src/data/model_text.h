/* The body of a LIBSVM or LIBLINEAR model: on each line some numbers, then index:value pairs. */
#ifndef CLEAVE_DATA_MODEL_TEXT_H
#define CLEAVE_DATA_MODEL_TEXT_H

#include "data/matrix.h"
#include "data/readers/text.h"

/* The caller supplies both matrices empty, and releases them even after a failure. */
typedef struct ModelLines {
    Matrix *numbers;    /* a column for each line */
    Matrix *pairs;      /* a sparse row for each line */
    size_t first_index; /* what the first column of `pairs` stands for: 0 if that is used, else 1 */
} ModelLines;

/* Reads exactly `lines` lines of `leading` numbers each. `*text.end` must be NUL. */
Status model_text_parse(Text text, size_t lines, size_t leading, ModelLines *result, Error *error);

#endif

/* A view of a dataset as a table: its features, then its labels, with the texts behind the codes.
 */
#ifndef CLEAVE_DATA_FRAME_H
#define CLEAVE_DATA_FRAME_H

#include "data/columns.h"
#include "data/readers/text.h"

typedef struct Categories {
    const Span *texts; /* NULL for a column of numbers */
    size_t count;
} Categories;

typedef struct Frame {
    const StoredMatrix *x, *y;    /* with the same rows; `y` may have no column */
    const Categories *categories; /* for each column of the two */
} Frame;

static inline size_t frame_width(const Frame *frame) { return frame->x->cols + frame->y->cols; }

static inline double frame_value(const Frame *frame, size_t i, size_t j)
{
    size_t features = frame->x->cols;
    return j < features ? stored_value(frame->x, i, j) : stored_value(frame->y, i, j - features);
}

/* The text that a code stands for, or NULL if it is missing. */
static inline const Span *category_text(const Categories *categories, double code)
{
    return is_code(code, categories->count) ? &categories->texts[(size_t)code - 1] : NULL;
}

/* The most bytes that frame_write_row() can need. */
size_t frame_row_bytes(const Frame *frame);

/* Writes a row as a line of CSV or TSV, and gives its end. Texts must be quoted already. */
char *frame_write_row(char *out, const Frame *frame, size_t i, char separator);

#endif

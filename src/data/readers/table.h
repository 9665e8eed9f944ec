/* The rows of a delimited file. They are found once; then passes over them read chosen columns as
 * numbers or as categories, and report what they met, so that the caller can settle each type. */
#ifndef CLEAVE_DATA_READERS_TABLE_H
#define CLEAVE_DATA_READERS_TABLE_H

#include "data/readers/dictionary.h"
#include "data/readers/splitter.h"

typedef struct Table {
    Splitter splitter;
    size_t width; /* cells in a row; any further ones must be empty */
    Text text;
    List starts; /* of the rows that are not empty */
    Matrix x, y;
} Table;

typedef struct Tally {
    size_t numbers, texts;
    size_t line; /* of the first text, if there is any */
    Excerpt first_text;
} Tally;

/* What a pass does with one column, and what it finds there. Missing values become NaN. */
typedef struct ColumnReading {
    size_t from;  /* the cell, from 0 */
    size_t to;    /* the column of x from 1, or 0 for y */
    bool as_text; /* store codes of `categories`; otherwise numbers, with NaN for any text */
    char decimal;
    bool grouped; /* whether numbers may set thousands apart */
    char unit[4]; /* a character that numbers may carry, such as $, or empty */
    Tally tally;
    Dictionary categories;
} ColumnReading;

/* Besides the empty cell, these mean that a value is missing. */
typedef struct MissingMarks {
    const char **texts; /* in lower case */
    const double *numbers;
    size_t text_count, number_count;
} MissingMarks;

/* Takes the whole records of the text, whose bytes must outlive the table. Start from
 * { .splitter.separator, .width }, and release the table even after a failure. */
Status table_find_rows(Table *table, Text *text, size_t features, Error *error);

/* Numbers are read on all threads; a pass with a column of text runs on one. */
Status table_read(Table *table, ColumnReading *columns, size_t count, const MissingMarks *marks,
                  Error *error);

/* Replaces each code c in a column (numbered as `to` is) with codes[c - 1]. */
void table_recode(Table *table, size_t column, const double *codes, size_t count);

void table_release(Table *table);

#endif

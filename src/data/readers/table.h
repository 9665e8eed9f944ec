/* The rows of a delimited file. They are found once; then passes over them read chosen columns as
 * numbers or as categories, and report what they met, so that the caller can settle each type. */
#ifndef CLEAVE_DATA_READERS_TABLE_H
#define CLEAVE_DATA_READERS_TABLE_H

#include "data/readers/dictionary.h"
#include "data/readers/splitter.h"

/* The columns that a table holds beside its features: labels, weights and groups. */
enum { TABLE_SIDE_COLUMNS = 3, TABLE_LISTED_LINES = 8 };

typedef struct Table {
    Splitter splitter;
    size_t width;    /* cells in a row; any further ones must be empty */
    bool keep_empty; /* whether a record of that many empty cells is a row */
    Text text;
    List starts; /* of the rows */

    size_t skipped; /* lines with no value, but for blank ones at the end */
    size_t skipped_lines[TABLE_LISTED_LINES]; /* the first of them */
    size_t joined_line; /* the first row whose quotes join lines that could each be a row, or 0 */

    Matrix x, side; /* `side` has a row for each side column */
} Table;

typedef struct Tally {
    size_t numbers, texts;
    size_t line; /* of the first text, if there is any */
    Excerpt first_text;
    bool spelt; /* for labels: whether some number is not written as a plain integer */
} Tally;

/* What a pass does with one column, and what it finds there. Missing values become NaN. */
typedef struct ColumnReading {
    size_t from;  /* the cell, from 0 */
    ptrdiff_t to; /* the column of x from 1, or a side column from 0 downwards */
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

/* Takes whole records from the text, whose bytes must outlive the table, until it has `most` rows.
 * Start from { .splitter.syntax, .width, .keep_empty }, and release it even after a failure. */
Status table_find_rows(Table *table, Text *text, size_t most, Error *error);

/* Lowers the width, but not below `least`, past the last columns that are empty in every row. */
Status table_trim(Table *table, size_t least, Error *error);

/* Makes room for the values. */
Status table_allocate(Table *table, size_t features);

/* Numbers are read on all threads; a pass with a column of text runs on one. */
Status table_read(Table *table, ColumnReading *columns, size_t count, const MissingMarks *marks,
                  Error *error);

/* Replaces each code c in a column (numbered as `to` is) with codes[c - 1]. */
void table_recode(Table *table, ptrdiff_t column, const double *codes, size_t count);

void table_release(Table *table);

#endif

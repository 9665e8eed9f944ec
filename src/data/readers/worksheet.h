/* The cells of one sheet of an xlsx workbook (ECMA-376, part 1, sections 18.3 and 18.4). */
#ifndef CLEAVE_DATA_READERS_WORKSHEET_H
#define CLEAVE_DATA_READERS_WORKSHEET_H

#include "data/readers/cells.h"

/* A workbook stores dates as numbers of days, and only a cell's style tells them apart. */
typedef enum NumberStyle {
    STYLE_NUMBER = 'n',
    STYLE_DATE = 'd',
    STYLE_TIME = 't',
    STYLE_DATE_AND_TIME = 'b',
} NumberStyle;

/* Cells that are read as missing, though the sheet has something there. */
typedef struct Omission {
    size_t count;
    size_t row, column; /* of the first, from 1 */
} Omission;

typedef struct Worksheet {
    Source *sheet;
    Source *shared_strings; /* NULL if the workbook has none */
    Span styles;            /* a NumberStyle for each of the workbook's cell formats */
    bool counts_from_1904;

    Omission errors;     /* such as #DIV/0! */
    Omission uncomputed; /* formulas that were saved without their value */
} Worksheet;

/* Dates become ISO 8601 text. Row r of the sheet becomes row r of the cells. */
Status worksheet_read(Worksheet *worksheet, Cells *cells, Error *error);

#endif

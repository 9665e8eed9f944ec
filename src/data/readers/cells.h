/* The cells of a workbook, of JSON Lines or of a database, on their way to the table reader.
 *
 * Such a file's columns are known only once all of it is read. So its cells are gathered here, and
 * then served as CSV. Titles, headers, types and gaps thus follow one set of rules in every format.
 * {0} is empty. */
#ifndef CLEAVE_DATA_READERS_CELLS_H
#define CLEAVE_DATA_READERS_CELLS_H

#include "data/readers/growing.h"
#include "data/readers/source.h"

typedef struct ColumnUse {
    size_t filled;   /* its cells that are not empty */
    size_t closing;  /* the rows whose last cell it has */
    size_t last_row; /* the latest, from 1, that has a cell in it */
} ColumnUse;

typedef struct Cells {
    List cells, bytes;
    List row_ends;       /* counts of cells */
    List uses;           /* a ColumnUse for each column */
    size_t stored_bytes; /* of the file that they came from */
} Cells;

/* Whether the row in progress has a cell in that column. */
bool cells_has(const Cells *cells, size_t column);

/* Adds to the row in progress, in any order of columns. `from` sets the limit on their size. */
Status cells_add(Cells *cells, size_t column, Span text, const Source *from, Error *error);

/* A row with no cell is served as a blank line. */
Status cells_end_row(Cells *cells);

/* Moves the cells into an empty source, which gives any `header`, as line 0, and then the listed
 * columns. One that has no cells is empty. */
Status cells_serve(Cells *cells, const uint32_t *columns, size_t count, Span header,
                   Source *source);

void cells_release(Cells *cells);

#endif

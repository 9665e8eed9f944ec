/* One SELECT statement on a connection of its own, which can change nothing and reach no other
 * file. {0} may be closed. */
#ifndef CLEAVE_DATA_SQL_QUERY_H
#define CLEAVE_DATA_SQL_QUERY_H

#include "data/readers/cells.h"
#include "data/readers/dictionary.h"

#include <sqlite3.h>

typedef struct Query {
    sqlite3 *connection;
    sqlite3_stmt *statement;
    bool limits_heap;
    sqlite3_int64 old_hard_limit, old_soft_limit;

    size_t width;
    List values;       /* the answer's numbers and codes, by rows */
    Dictionary *texts; /* for each column; empty for one of numbers */
} Query;

/* `uri` names a database file, or is NULL for an empty database. */
Status query_open(Query *query, const char *uri, Error *error);

/* Makes the rest of a source the database. The source must outlive the query. */
Status query_use_image(Query *query, Source *image, Error *error);

Status query_prepare(Query *query, Span sql, Error *error);

/* Runs the statement into a dense matrix. A column with any text becomes codes for query->texts. */
Status query_read_matrix(Query *query, Matrix *matrix, Error *error);

/* Runs the statement into cells for the table reader. */
Status query_read_cells(Query *query, Cells *cells, Error *error);

/* The status for one of SQLite's result codes. */
Status query_status(const Query *query, int result, Error *error);

void query_close(Query *query);

#endif

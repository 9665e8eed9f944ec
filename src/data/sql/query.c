#include "data/sql/query.h"

#include "base/memory.h"
#include "base/run.h"
#include "data/decimal.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_BETWEEN_LOOKS = 1000, BUSY_PAUSE_MS = 10, BUSY_ATTEMPTS = 500 };

static const char ONLY_SELECT[] = "a query can only read: give one SELECT statement";

Status query_status(const Query *query, int result, Error *error)
{
    if (run_stopped(NULL))
        return STATUS_INTERRUPTED;
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return STATUS_OK;
    if (result == SQLITE_NOMEM)
        return STATUS_NO_MEMORY;
    return error_set(error, "%s",
                     result == SQLITE_AUTH ? ONLY_SELECT : sqlite3_errmsg(query->connection));
}

static int is_interrupted(void *unused)
{
    (void)unused;
    return run_stopped(NULL);
}

static int wait_for_writer(void *unused, int attempts)
{
    sqlite3_sleep(BUSY_PAUSE_MS);
    return attempts < BUSY_ATTEMPTS && !is_interrupted(unused);
}

/* Refuses what SQLite counts as read-only although it reaches outside. Full-text tables ask for the
 * one pragma that is let through. */
static int authorize(void *unused, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)unused, (void)database, (void)view;
    bool refused = action == SQLITE_ATTACH || action == SQLITE_DETACH ||
                   (action == SQLITE_PRAGMA && sqlite3_stricmp(first, "data_version") != 0) ||
                   (action == SQLITE_FUNCTION && (sqlite3_stricmp(second, "load_extension") == 0 ||
                                                  sqlite3_stricmp(second, "fts3_tokenizer") == 0));
    return refused ? SQLITE_DENY : SQLITE_OK;
}

Status query_open(Query *query, const char *uri, Error *error)
{
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int result = sqlite3_open_v2(uri ? uri : ":memory:", &query->connection, flags, NULL);
    if (result != SQLITE_OK)
        return query_status(query, result, error);
    sqlite3 *connection = query->connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    /* Otherwise a mistyped "name" would pass for a text. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_progress_handler(connection, STEPS_BETWEEN_LOOKS, is_interrupted, NULL);
    sqlite3_busy_handler(connection, wait_for_writer, NULL);
    /* Sorting stays in memory, so an endless query must meet a limit there. */
    query->limits_heap = true;
    query->old_soft_limit = sqlite3_soft_heap_limit64(-1);
    query->old_hard_limit = sqlite3_hard_heap_limit64((sqlite3_int64)(memory_limit() / 2));
    result = sqlite3_exec(connection, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
    return query_status(query, result, error);
}

Status query_use_image(Query *query, Source *image, Error *error)
{
    enum { WRITE_VERSION = 18, READ_VERSION = 19, WITHOUT_LOG = 1 };
    Status status = source_fill(image, SIZE_MAX, error);
    if (status != STATUS_OK)
        return status;
    if (image->size > READ_VERSION) /* a database in memory cannot have a write-ahead log */
        image->bytes[WRITE_VERSION] = image->bytes[READ_VERSION] = WITHOUT_LOG;
    sqlite3_int64 size = (sqlite3_int64)image->size;
    int result = sqlite3_deserialize(query->connection, "main", (unsigned char *)image->bytes, size,
                                     size, SQLITE_DESERIALIZE_READONLY);
    return query_status(query, result, error);
}

Status query_prepare(Query *query, Span sql, Error *error)
{
    if (memchr(sql.begin, '\0', span_length(sql)) || span_length(sql) > INT_MAX)
        return error_set(error, "a query cannot hold a NUL byte");
    sqlite3_set_authorizer(query->connection, authorize, NULL);
    const char *rest;
    int result = sqlite3_prepare_v2(query->connection, sql.begin, (int)span_length(sql),
                                    &query->statement, &rest);
    if (result != SQLITE_OK)
        return query_status(query, result, error);
    sqlite3_stmt *second = NULL;
    result = sqlite3_prepare_v2(query->connection, rest, (int)(sql.end - rest), &second, NULL);
    bool alone = result == SQLITE_OK && !second;
    sqlite3_finalize(second);
    query->width = (size_t)sqlite3_column_count(query->statement);
    if (!alone || query->width == 0 || !sqlite3_stmt_readonly(query->statement))
        return error_set(error, "%s", ONLY_SELECT);
    return STATUS_OK;
}

/* A value of the current row as text, which is empty for NULL. */
static Status value_text(const Query *query, int j, char *room, Span *text, Error *error)
{
    sqlite3_stmt *statement = query->statement;
    *text = (Span){room, room};
    switch (sqlite3_column_type(statement, j)) {
    case SQLITE_INTEGER:
        text->end = decimal_write_integer(room, sqlite3_column_int64(statement, j));
        return STATUS_OK;
    case SQLITE_FLOAT:
        text->end = decimal_write(room, sqlite3_column_double(statement, j));
        return STATUS_OK;
    case SQLITE_TEXT:
        text->begin = (const char *)sqlite3_column_text(statement, j);
        if (!text->begin)
            return STATUS_NO_MEMORY;
        text->end = text->begin + sqlite3_column_bytes(statement, j);
        return STATUS_OK;
    case SQLITE_BLOB:
        return error_set(
            error, "column %d holds a BLOB; leave it out of the query, or select its hex()", j + 1);
    default:
        return STATUS_OK;
    }
}

static Status encode(Dictionary *texts, Span text, double *cell)
{
    *cell = dictionary_add(texts, text);
    return *cell > 0 ? STATUS_OK : STATUS_NO_MEMORY;
}

/* A column's first text makes text of the numbers above it. */
static Status encode_earlier_rows(Query *query, size_t j)
{
    double *values = query->values.items;
    Status status = STATUS_OK;
    for (size_t k = j; k + query->width < query->values.count && status == STATUS_OK;
         k += query->width) {
        char room[DECIMAL_BYTES];
        if (isnan(values[k]))
            continue;
        bool whole = fabs(values[k]) <= 0x1p53 && values[k] == trunc(values[k]);
        char *end = whole ? decimal_write_integer(room, (int64_t)values[k])
                          : decimal_write(room, values[k]);
        status = encode(&query->texts[j], (Span){room, end}, &values[k]);
    }
    return status;
}

/* An integer that a double would round is kept as text, since it is most likely a key. */
static bool is_exact_number(sqlite3_value *value)
{
    const sqlite3_int64 EXACT = (sqlite3_int64)1 << 53;
    int type = sqlite3_value_type(value);
    return type == SQLITE_FLOAT || (type == SQLITE_INTEGER && sqlite3_value_int64(value) <= EXACT &&
                                    sqlite3_value_int64(value) >= -EXACT);
}

static Status store_value(Query *query, size_t j, double *cell, Error *error)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, (int)j);
    bool of_numbers = query->texts[j].words.count == 0;
    if (sqlite3_value_type(value) == SQLITE_NULL) {
        *cell = NAN;
        return STATUS_OK;
    }
    if (of_numbers && is_exact_number(value)) {
        *cell = sqlite3_value_double(value);
        return STATUS_OK;
    }
    char room[DECIMAL_BYTES];
    Span text;
    Status status = value_text(query, (int)j, room, &text, error);
    if (status == STATUS_OK && of_numbers)
        status = encode_earlier_rows(query, j);
    return status == STATUS_OK ? encode(&query->texts[j], text, cell) : status;
}

static Status store_row(Query *query, size_t row_number, size_t most_bytes, Error *error)
{
    double *row = list_extend(&query->values, query->width, sizeof *row);
    Status status = row ? STATUS_OK : STATUS_NO_MEMORY;
    size_t bytes = query->values.count * sizeof *row;
    for (size_t j = 0; j < query->width && status == STATUS_OK; j++) {
        status = store_value(query, j, &row[j], error);
        bytes +=
            query->texts[j].bytes.count + query->texts[j].words.count * 64; /* with Lua's copy */
    }
    if (status == STATUS_OK && (bytes > most_bytes || row_number > MATRIX_MAX_SIDE))
        return error_set(error,
                         "the answer passes %zu MB, a quarter of the memory at hand; check "
                         "the joins, or add a LIMIT",
                         most_bytes >> 20);
    return status;
}

Status query_read_matrix(Query *query, Matrix *matrix, Error *error)
{
    size_t rows = 0;
    query->texts = memory_zeroed(query->width, sizeof *query->texts);
    Status status = query->texts ? STATUS_OK : STATUS_NO_MEMORY;
    size_t most_bytes = memory_limit() / 4;
    int result = SQLITE_OK;
    while (status == STATUS_OK && (result = sqlite3_step(query->statement)) == SQLITE_ROW)
        status = store_row(query, ++rows, most_bytes, error);
    if (status == STATUS_OK)
        status = query_status(query, result, error);
    if (status == STATUS_OK)
        status = matrix_init_dense(matrix, rows, query->width);
    if (status == STATUS_OK && query->values.count > 0)
        memcpy(matrix->values, query->values.items, query->values.count * sizeof(double));
    return status;
}

Status query_read_cells(Query *query, Cells *cells, Error *error)
{
    const Source unlimited = {.stored_bytes = SIZE_MAX}; /* a join may far outgrow its file */
    Status status = STATUS_OK;
    int result = SQLITE_OK;
    while (status == STATUS_OK && (result = sqlite3_step(query->statement)) == SQLITE_ROW) {
        for (size_t j = 0; j < query->width && status == STATUS_OK; j++) {
            char room[DECIMAL_BYTES];
            Span text;
            status = value_text(query, (int)j, room, &text, error);
            if (status == STATUS_OK)
                status = cells_add(cells, j, text, &unlimited, error);
        }
        if (status == STATUS_OK)
            status = cells_end_row(cells);
    }
    return status == STATUS_OK ? query_status(query, result, error) : status;
}

void query_close(Query *query)
{
    sqlite3_finalize(query->statement);
    sqlite3_close(query->connection);
    if (query->limits_heap) {
        sqlite3_hard_heap_limit64(query->old_hard_limit);
        sqlite3_soft_heap_limit64(query->old_soft_limit);
    }
    for (size_t j = 0; query->texts && j < query->width; j++)
        dictionary_release(&query->texts[j]);
    free(query->texts);
    list_release(&query->values);
    *query = (Query){0};
}

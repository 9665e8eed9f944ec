#include "data/readers/table.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "data/readers/number.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Threads take rows in blocks of about a huge page of results, so that they fault in their own. */
enum { BLOCK_CELLS = 1 << 18 };

typedef struct RowStart {
    const char *begin;
    size_t line;
} RowStart;

static Status add_row(Table *table, Text at, Error *error)
{
    if (table->starts.count == MATRIX_MAX_SIDE)
        return error_set(error, "it has more than the limit of %zu rows", MATRIX_MAX_SIDE);
    RowStart *start = list_extend(&table->starts, 1, sizeof *start);
    if (!start)
        return STATUS_NO_MEMORY;
    *start = (RowStart){at.begin, at.line};
    return STATUS_OK;
}

static void note_skipped(Table *table, size_t line)
{
    if (table->skipped < TABLE_LISTED_LINES)
        table->skipped_lines[table->skipped] = line;
    table->skipped++;
}

/* For a record of several lines. */
static Status note_if_joined(Table *table, Text record, Error *error)
{
    Splitter plain = {.syntax.separator = table->splitter.syntax.separator};
    size_t line = record.line;
    bool like_rows = true;
    Status status = STATUS_OK;
    while (status == STATUS_OK && like_rows && record.begin < record.end) {
        status = splitter_split(&plain, &record, error);
        like_rows = plain.kind == RECORD_EMPTY || plain.cells.count >= table->width;
    }
    splitter_release(&plain);
    table->joined_line = like_rows ? line : 0;
    return status;
}

/* Where the blank lines that end the file begin. */
static const char *content_end(Text text)
{
    while (text.last && text.begin < text.end &&
           (text.end[-1] == '\n' || text.end[-1] == '\r' || text.end[-1] == ' '))
        text.end--;
    return text.end;
}

Status table_find_rows(Table *table, Text *text, size_t most, Error *error)
{
    table->text = *text;
    const Splitter *splitter = &table->splitter;
    const char *end = content_end(*text);
    Status status = STATUS_OK;
    while (status == STATUS_OK && text->begin < end && table->starts.count < most) {
        Text at = *text;
        status =
            run_stopped(NULL) ? STATUS_INTERRUPTED : splitter_pass(&table->splitter, text, error);
        if (status != STATUS_OK || splitter->kind == RECORD_UNFINISHED)
            return status;
        if (splitter->kind == RECORD_FILLED ||
            (table->keep_empty && splitter->cells.count >= table->width))
            status = add_row(table, at, error);
        else
            note_skipped(table, at.line);
        if (status == STATUS_OK && text->line > at.line + 1 && table->joined_line == 0)
            status = note_if_joined(table, (Text){at.begin, text->begin, at.line, true}, error);
    }
    if (text->begin >= end)
        text->begin = text->end;
    return status;
}

/* Splits a row, and counts its cells up to the last that is not empty, but at least `least`. */
static Status split_cells(const Table *table, Splitter *splitter, RowStart start, size_t least,
                          size_t *count, Error *error)
{
    Text text = {start.begin, table->text.end, start.line, true};
    Status status = run_stopped(NULL) ? STATUS_INTERRUPTED : splitter_split(splitter, &text, error);
    const Span *cells = splitter->cells.items;
    *count = status == STATUS_OK ? splitter->cells.count : 0;
    while (*count > least && span_length(cells[*count - 1]) == 0)
        --*count;
    return status;
}

Status table_trim(Table *table, size_t least, Error *error)
{
    const RowStart *starts = table->starts.items;
    for (size_t row = 0; row < table->starts.count && least < table->width; row++) {
        size_t count;
        Status status = split_cells(table, &table->splitter, starts[row], least, &count, error);
        if (status != STATUS_OK)
            return status;
        least = size_max(least, count);
    }
    table->width = size_min(table->width, least);
    return STATUS_OK;
}

/* The text, the rows' starts and their values are all held at once. */
Status table_allocate(Table *table, size_t features)
{
    size_t rows = table->starts.count;
    size_t bytes = size_product(rows, (features + 1) * sizeof(double) + sizeof(RowStart));
    if (bytes > memory_limit() - (size_t)(table->text.end - table->text.begin))
        return STATUS_NO_MEMORY;
    Status status = matrix_init_dense(&table->x, rows, features);
    return status == STATUS_OK ? matrix_init_zeros(&table->side, TABLE_SIDE_COLUMNS, rows) : status;
}

static Status split_row(const Table *table, Splitter *splitter, RowStart start, Error *error)
{
    size_t count;
    Status status = split_cells(table, splitter, start, table->width, &count, error);
    if (status != STATUS_OK || count == table->width)
        return status;
    return error_set(
        error,
        "line %zu: it has %zu column%s where the table has %zu; mend the line (\"%s\"), "
        "or set `separator` or `skip`",
        start.line, count, count == 1 ? "" : "s", table->width,
        span_excerpt(text_next_line(&(Text){start.begin, table->text.end, 0, true})).text);
}

static double *place_of(const Table *table, size_t row, ptrdiff_t to)
{
    return to > 0 ? &table->x.values[row * table->x.cols + (size_t)to - 1]
                  : &table->side.values[(size_t)-to * table->side.cols + row];
}

static bool is_missing_text(Span cell, const MissingMarks *marks)
{
    for (size_t i = 0; i < marks->text_count; i++)
        if (span_equals_any_case(cell, marks->texts[i]))
            return true;
    return cell.begin == cell.end;
}

static bool is_missing_number(double value, const MissingMarks *marks)
{
    for (size_t i = 0; i < marks->number_count; i++)
        if (value == marks->numbers[i])
            return true;
    return false;
}

static bool parse_number(Span cell, const ColumnReading *column, double *value)
{
    if (column->unit[0])
        return number_parse_with_unit(cell, column->decimal, column->unit, value);
    return (column->grouped ? number_parse_grouped : number_parse)(cell, column->decimal, value);
}

/* Whether the number is written as it would be printed, and is short enough to be exact. */
static bool is_plain_integer(Span number)
{
    bool plain = span_length(number) <= DBL_DIG;
    if (span_length(number) > 1) {
        number.begin += *number.begin == '-';
        plain = plain && *number.begin != '0';
    }
    for (; plain && number.begin < number.end; number.begin++)
        plain = is_digit(*number.begin);
    return plain;
}

static double read_number(Span cell, const ColumnReading *column, const MissingMarks *marks,
                          Tally *tally, size_t line)
{
    double value;
    if (parse_number(cell, column, &value)) {
        tally->numbers++;
        if (column->to == 0 && !is_plain_integer(cell))
            tally->spelt = true;
        return is_missing_number(value, marks) ? NAN : value;
    }
    if (!is_missing_text(cell, marks) && (tally->texts++ == 0 || line < tally->line)) {
        tally->line = line;
        tally->first_text = span_excerpt(cell);
    }
    return NAN;
}

typedef struct Worker {
    Splitter splitter;
    Tally *tallies;
    size_t failed_row; /* its earliest, if `status` is a fault */
    Status status;
    Error error;
} Worker;

/* What the threads of a pass share. Of several faults, the one in the earliest row is reported. */
typedef struct Pass {
    const Table *table;
    ColumnReading *columns;
    size_t count;
    const MissingMarks *marks;
    size_t block_rows;
    Worker *workers;
    atomic_size_t failed_row; /* any that has failed, so that later ones need not be read */
} Pass;

static Status read_row(const Pass *pass, Worker *worker, size_t row)
{
    RowStart start = ((const RowStart *)pass->table->starts.items)[row];
    Status status = split_row(pass->table, &worker->splitter, start, &worker->error);
    if (status != STATUS_OK)
        return status;
    const Span *cells = worker->splitter.cells.items;
    for (size_t k = 0; k < pass->count; k++) {
        ColumnReading *column = &pass->columns[k];
        Span cell = cells[column->from];
        double *place = place_of(pass->table, row, column->to);
        if (!column->as_text)
            *place = read_number(cell, column, pass->marks, &worker->tallies[k], start.line);
        else if (is_missing_text(cell, pass->marks))
            *place = NAN;
        else if ((*place = dictionary_add(&column->categories, cell)) == 0)
            return STATUS_NO_MEMORY;
    }
    return STATUS_OK;
}

static void read_block(void *context, size_t block, int thread)
{
    Pass *pass = context;
    Worker *worker = &pass->workers[thread];
    worker->splitter.syntax = pass->table->splitter.syntax;
    if (!worker->tallies)
        worker->tallies = memory_zeroed(pass->count, sizeof(Tally));
    size_t end = size_min((block + 1) * pass->block_rows, pass->table->starts.count);
    for (size_t row = block * pass->block_rows; row < end && row < pass->failed_row; row++) {
        if (worker->status != STATUS_OK && worker->failed_row < row)
            return;
        Status status = worker->tallies ? read_row(pass, worker, row) : STATUS_NO_MEMORY;
        if (status != STATUS_OK) {
            worker->status = status;
            pass->failed_row = worker->failed_row = row;
        }
    }
}

static void add_tally(Tally *total, Tally part)
{
    if (part.texts > 0 && (total->texts == 0 || part.line < total->line)) {
        total->line = part.line;
        total->first_text = part.first_text;
    }
    total->numbers += part.numbers;
    total->texts += part.texts;
    total->spelt |= part.spelt;
}

Status table_read(Table *table, ColumnReading *columns, size_t count, const MissingMarks *marks,
                  Error *error)
{
    size_t block_rows = divide_up(BLOCK_CELLS, table->width);
    size_t blocks = divide_up(table->starts.count, block_rows);
    size_t threads = size_min((size_t)threads_count(), size_max(blocks, 1));
    for (size_t k = 0; k < count; k++)
        threads = columns[k].as_text ? 1 : threads;
    Worker *workers = memory_zeroed(threads, sizeof *workers);
    if (!workers)
        return STATUS_NO_MEMORY;
    Pass pass = {table, columns, count, marks, block_rows, workers, SIZE_MAX};
    parallel_for((int)threads, blocks, read_block, &pass);

    Status status = STATUS_OK;
    size_t failed_row = SIZE_MAX;
    for (Worker *worker = workers; worker < workers + threads; worker++) {
        if (worker->status != STATUS_OK && worker->failed_row < failed_row) {
            failed_row = worker->failed_row;
            status = worker->status;
            *error = worker->error;
        }
        for (size_t k = 0; worker->tallies && k < count; k++)
            add_tally(&columns[k].tally, worker->tallies[k]);
        free(worker->tallies);
        splitter_release(&worker->splitter);
    }
    free(workers);
    return status;
}

void table_recode(Table *table, ptrdiff_t column, const double *codes, size_t count)
{
    for (size_t row = 0; row < table->starts.count; row++) {
        double *place = place_of(table, row, column);
        if (*place >= 1 && *place <= (double)count)
            *place = codes[(size_t)*place - 1];
    }
}

void table_release(Table *table)
{
    splitter_release(&table->splitter);
    list_release(&table->starts);
    matrix_release(&table->x);
    matrix_release(&table->side);
}

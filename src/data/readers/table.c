#include "data/readers/table.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "data/readers/number.h"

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

/* The text, the rows' starts and their values are all held at once. */
static Status allocate_values(Table *table, size_t features)
{
    size_t rows = table->starts.count;
    size_t bytes = size_product(rows, (features + 1) * sizeof(double) + sizeof(RowStart));
    if (bytes > memory_limit() - (size_t)(table->text.end - table->text.begin))
        return STATUS_NO_MEMORY;
    Status status = matrix_init_dense(&table->x, rows, features);
    return status == STATUS_OK ? matrix_init_zeros(&table->y, rows, 1) : status;
}

Status table_find_rows(Table *table, Text *text, size_t features, Error *error)
{
    table->text = *text;
    Status status = STATUS_OK;
    while (status == STATUS_OK && text->begin < text->end) {
        Text at = *text;
        status =
            interrupt_pending() ? STATUS_INTERRUPTED : splitter_pass(&table->splitter, text, error);
        if (status != STATUS_OK || table->splitter.kind == RECORD_UNFINISHED)
            break;
        if (table->splitter.kind == RECORD_FILLED)
            status = add_row(table, at, error);
    }
    return status == STATUS_OK ? allocate_values(table, features) : status;
}

static Status split_row(const Table *table, Splitter *splitter, RowStart start, Error *error)
{
    Text text = {start.begin, table->text.end, start.line, true};
    Status status = splitter_split(splitter, &text, error);
    if (status != STATUS_OK)
        return status;
    const Span *cells = splitter->cells.items;
    size_t count = splitter->cells.count;
    while (count > table->width && span_length(cells[count - 1]) == 0)
        count--;
    if (count == table->width)
        return STATUS_OK;
    return error_set(
        error,
        "line %zu: it has %zu column%s where the table has %zu; mend the line (\"%s\"), "
        "or set `separator` or `skip`",
        start.line, count, count == 1 ? "" : "s", table->width,
        span_excerpt(text_next_line(&(Text){start.begin, text.end, 0, true})).text);
}

static double *place_of(const Table *table, size_t row, size_t to)
{
    return to == 0 ? &table->y.values[row] : &table->x.values[row * table->x.cols + to - 1];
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

static double read_number(Span cell, const ColumnReading *column, const MissingMarks *marks,
                          Tally *tally, size_t line)
{
    double value;
    if (parse_number(cell, column, &value)) {
        tally->numbers++;
        return is_missing_number(value, marks) ? NAN : value;
    }
    if (!is_missing_text(cell, marks) && tally->texts++ == 0) {
        tally->line = line;
        tally->first_text = span_excerpt(cell);
    }
    return NAN;
}

/* What the threads of a pass share. Of several faults, the one in the earliest row is reported. */
typedef struct Pass {
    const Table *table;
    ColumnReading *columns;
    size_t count;
    const MissingMarks *marks;
    atomic_size_t failed_row;
    Status status;
    Error *error;
} Pass;

typedef struct Worker {
    Splitter splitter;
    Tally *tallies;
    Error error;
} Worker;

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
    return interrupt_pending() ? STATUS_INTERRUPTED : STATUS_OK;
}

static void read_block(Pass *pass, Worker *worker, size_t first, size_t end)
{
    for (size_t row = first; row < end && row < pass->failed_row; row++) {
        Status status = worker->tallies ? read_row(pass, worker, row) : STATUS_NO_MEMORY;
        if (status == STATUS_OK)
            continue;
#pragma omp critical(table_pass)
        if (row < pass->failed_row) {
            pass->failed_row = row;
            pass->status = status;
            *pass->error = worker->error;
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
}

/* Runs on each thread of the team, which meets its blocks in ascending order. */
static void work(Pass *pass)
{
    Worker worker = {.splitter.separator = pass->table->splitter.separator,
                     .tallies = memory_zeroed(pass->count, sizeof(Tally))};
    size_t rows = pass->table->starts.count, block = divide_up(BLOCK_CELLS, pass->table->width);
#pragma omp for schedule(monotonic : dynamic)
    for (size_t first = 0; first < rows; first += block)
        read_block(pass, &worker, first, size_min(first + block, rows));
#pragma omp critical(table_pass)
    for (size_t k = 0; worker.tallies && k < pass->count; k++)
        add_tally(&pass->columns[k].tally, worker.tallies[k]);
    free(worker.tallies);
    splitter_release(&worker.splitter);
}

Status table_read(Table *table, ColumnReading *columns, size_t count, const MissingMarks *marks,
                  Error *error)
{
    size_t blocks = divide_up(table->starts.count * table->width, BLOCK_CELLS);
    size_t threads = size_min((size_t)threads_count(), size_max(blocks, 1));
    for (size_t k = 0; k < count; k++)
        threads = columns[k].as_text ? 1 : threads;
    Pass pass = {table, columns, count, marks, SIZE_MAX, STATUS_OK, error};
#pragma omp parallel num_threads(threads)
    work(&pass);
    return pass.status;
}

void table_recode(Table *table, size_t column, const double *codes, size_t count)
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
    matrix_release(&table->y);
}

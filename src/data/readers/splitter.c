#include "data/readers/splitter.h"

#include <string.h>

enum { LIBCSV_GROWTH = 1 << 14 };

static bool has_quote(Span line) { return memchr(line.begin, '"', span_length(line)) != NULL; }

static RecordKind kind_of_plain(Span line, char separator)
{
    const char *at = line.begin;
    while (at < line.end && (*at == separator || is_blank(*at)))
        at++;
    return at == line.end || span_equals_any_case(line, "```") ? RECORD_EMPTY : RECORD_FILLED;
}

static Span next_plain_cell(Span *rest, char separator, bool *more)
{
    if (separator == ' ') {
        Span word = span_next_word(rest);
        *more = rest->begin < rest->end;
        return word;
    }
    const char *end = memchr(rest->begin, separator, span_length(*rest));
    Span cell = {rest->begin, end ? end : rest->end};
    *more = end != NULL;
    rest->begin = cell.end + *more;
    return span_trim(cell);
}

/* Both kinds of record stop collecting just past the limit, and check_limits() refuses them. */
static Status split_plain(Splitter *splitter, Span line)
{
    List *cells = &splitter->cells;
    splitter->kind = kind_of_plain(line, splitter->separator);
    Span rest = splitter->separator == ' ' ? span_trim(line) : line;
    for (bool more = true; more && cells->count <= MAX_TABLE_COLUMNS;) {
        Span *cell = list_extend(cells, 1, sizeof *cell);
        if (!cell)
            return STATUS_NO_MEMORY;
        *cell = next_plain_cell(&rest, splitter->separator, &more);
    }
    return STATUS_OK;
}

static void on_cell(void *bytes, size_t length, void *context)
{
    Splitter *splitter = context;
    bool between_blanks = !bytes && splitter->separator == ' ';
    if (between_blanks || splitter->lengths.count > MAX_TABLE_COLUMNS)
        return;
    char *copy = list_extend(&splitter->unquoted, length, 1);
    size_t *stored = list_extend(&splitter->lengths, 1, sizeof *stored);
    splitter->out_of_memory |= !copy || !stored;
    if (splitter->out_of_memory)
        return;
    *stored = length;
    if (bytes)
        memcpy(copy, bytes, length);
}

static void on_record(int terminator, void *context)
{
    (void)terminator;
    ((Splitter *)context)->record_ended = true;
}

static void begin_quoted(Splitter *splitter)
{
    if (!splitter->csv_ready) {
        csv_init(&splitter->csv, 0);
        csv_set_delim(&splitter->csv, (unsigned char)splitter->separator);
        csv_set_blk_size(&splitter->csv, LIBCSV_GROWTH);
        splitter->csv_ready = true;
    }
    csv_set_opts(&splitter->csv, CSV_EMPTY_IS_NULL);
    csv_fini(&splitter->csv, NULL, NULL, NULL);
    splitter->unquoted.count = splitter->lengths.count = 0;
    splitter->record_ended = splitter->out_of_memory = false;
}

static bool feed(Splitter *splitter, const char *begin, const char *end)
{
    size_t length = (size_t)(end - begin);
    return csv_parse(&splitter->csv, begin, length, on_cell, on_record, splitter) == length;
}

static bool feed_line(Splitter *splitter, Text *text)
{
    static const char NEWLINE = '\n';
    Span line = text_next_line(text);
    return feed(splitter, line.begin, text->begin) &&
           (line.end < text->begin || feed(splitter, &NEWLINE, &NEWLINE + 1));
}

static Status collect_quoted(Splitter *splitter)
{
    Span *cells = list_extend(&splitter->cells, splitter->lengths.count, sizeof *cells);
    if (!cells)
        return STATUS_NO_MEMORY;
    const size_t *lengths = splitter->lengths.items;
    const char *at = splitter->unquoted.items;
    splitter->kind = RECORD_EMPTY;
    for (size_t j = 0; j < splitter->cells.count; at += lengths[j++]) {
        cells[j] = span_trim((Span){at, at + lengths[j]});
        if (cells[j].begin < cells[j].end)
            splitter->kind = RECORD_FILLED;
    }
    return STATUS_OK;
}

/* A stray quote is kept as text, as in 5" disk. Once a record runs past its first line the rules
 * are strict, or a forgotten quote would join two rows in silence. */
static Status split_quoted(Splitter *splitter, Text *text, Error *error)
{
    begin_quoted(splitter);
    Text rest = *text;
    bool sound = feed_line(splitter, &rest);
    csv_set_opts(&splitter->csv, CSV_EMPTY_IS_NULL | CSV_STRICT);
    while (sound && !splitter->record_ended && rest.begin < rest.end) {
        sound = splitter->csv.entry_pos <= MAX_CELL_BYTES &&
                rest.begin - text->begin <= MAX_LINE_BYTES && feed_line(splitter, &rest);
    }
    if (splitter->out_of_memory || csv_error(&splitter->csv) == CSV_ENOMEM)
        return STATUS_NO_MEMORY;
    if (splitter->record_ended) {
        *text = rest;
        return collect_quoted(splitter);
    }
    splitter->kind = RECORD_UNFINISHED;
    if (sound && !text->last)
        return STATUS_OK;
    return error_set(error,
                     "line %zu: the quote that opens column %zu is not closed; close it, and write "
                     "a quote inside quotes as \"\"",
                     text->line, splitter->lengths.count + 1);
}

static Status check_limits(const Splitter *splitter, size_t line, Error *error)
{
    if (splitter->cells.count > MAX_TABLE_COLUMNS)
        return error_set(error, "line %zu: it has more than the limit of %d columns", line,
                         MAX_TABLE_COLUMNS);
    const Span *cells = splitter->cells.items;
    for (size_t j = 0; j < splitter->cells.count; j++)
        if (span_length(cells[j]) > MAX_CELL_BYTES)
            return error_set(error, "line %zu: column %zu is longer than the limit of %d bytes",
                             line, j + 1, MAX_CELL_BYTES);
    return STATUS_OK;
}

static Status take_record(Splitter *splitter, Text *text, bool want_cells, Error *error)
{
    Text before = *text;
    Span line = text_next_line(text);
    splitter->cells.count = 0;
    Status status = STATUS_OK;
    if (has_quote(line)) {
        *text = before;
        status = split_quoted(splitter, text, error);
    } else if (want_cells) {
        status = split_plain(splitter, line);
    } else {
        splitter->kind = kind_of_plain(line, splitter->separator);
    }
    bool large = text->begin - before.begin >= MAX_TABLE_COLUMNS;
    return status == STATUS_OK && large ? check_limits(splitter, before.line, error) : status;
}

Status splitter_split(Splitter *splitter, Text *text, Error *error)
{
    return take_record(splitter, text, true, error);
}

Status splitter_pass(Splitter *splitter, Text *text, Error *error)
{
    return take_record(splitter, text, false, error);
}

void splitter_release(Splitter *splitter)
{
    if (splitter->csv_ready)
        csv_free(&splitter->csv);
    list_release(&splitter->cells);
    list_release(&splitter->unquoted);
    list_release(&splitter->lengths);
    splitter->csv_ready = false;
}

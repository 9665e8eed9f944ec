#include "data/readers/splitter.h"

#include <string.h>

typedef struct Cursor {
    Span line; /* what is left of the current line */
    Text rest; /* the lines after it */
    bool more; /* whether another cell follows */
} Cursor;

typedef enum Quoting {
    QUOTING_NONE,    /* the cell is plain text */
    QUOTING_CLOSED,  /* it has been taken */
    QUOTING_ESCAPED, /* the same, and it holds a doubled quote */
    QUOTING_OPEN,    /* the text ends inside it */
    QUOTING_BROKEN,
} Quoting;

static const char *find(Span span, char c) { return memchr(span.begin, c, span_length(span)); }

static const char *after_padding(Span span, char separator)
{
    while (span.begin < span.end && is_blank(*span.begin) &&
           (*span.begin != separator || separator == ' '))
        span.begin++;
    return span.begin;
}

static bool holds_separator(Span span, char separator)
{
    return find(span, separator) || (separator == ' ' && find(span, '\t'));
}

/* Takes the separator or the line's end, if that is what comes next. */
static bool take_cell_end(Cursor *cursor, char separator)
{
    const char *at = after_padding(cursor->line, separator);
    cursor->more = at < cursor->line.end;
    if (cursor->more && (separator == ' ' ? at == cursor->line.begin : *at != separator))
        return false;
    cursor->line.begin = at + (cursor->more && separator != ' ');
    return true;
}

static inline Span take_plain(Span *line, char separator, bool *more)
{
    if (separator == ' ') {
        Span word = span_next_word(line);
        line->begin = after_padding(*line, separator);
        *more = line->begin < line->end;
        return word;
    }
    const char *end = find(*line, separator);
    Span cell = {line->begin, end ? end : line->end};
    *more = end != NULL;
    line->begin = cell.end + *more;
    return span_trim(cell);
}

/* For a line with no quote, as most are. */
static Status split_plain(List *cells, Span line, char separator)
{
    for (bool more = true; more && cells->count <= MAX_TABLE_COLUMNS;) {
        Span *cell = list_extend(cells, 1, sizeof *cell);
        if (!cell)
            return STATUS_NO_MEMORY;
        *cell = take_plain(&line, separator, &more);
    }
    return STATUS_OK;
}

/* A stray quote is one that is neither doubled nor last in the cell. */
static Quoting take_quoted(Cursor *cursor, char separator, Span *cell)
{
    const char *opening = after_padding(cursor->line, separator);
    if (opening == cursor->line.end || *opening != '"')
        return QUOTING_NONE;
    Cursor at = {{opening + 1, cursor->line.end}, cursor->rest, false};
    Quoting closed = QUOTING_CLOSED;
    for (size_t strays = 0;;) {
        const char *quote = find(at.line, '"');
        if (quote ? strays % 2 && holds_separator((Span){at.line.begin, quote}, separator) : strays)
            return QUOTING_NONE;
        if (!quote && at.line.end - opening > MAX_CELL_BYTES)
            return QUOTING_BROKEN;
        if (!quote && at.rest.begin == at.rest.end)
            return at.rest.last ? QUOTING_BROKEN : QUOTING_OPEN;
        at.line = quote ? (Span){quote + 1, at.line.end} : text_next_line(&at.rest);
        if (!quote)
            continue;
        if (at.line.begin < at.line.end && *at.line.begin == '"') {
            at.line.begin++;
            closed = QUOTING_ESCAPED;
        } else if (take_cell_end(&at, separator)) {
            *cell = span_trim((Span){opening + 1, quote});
            *cursor = at;
            return closed;
        } else if (at.rest.line != cursor->rest.line) {
            return QUOTING_BROKEN;
        } else {
            strays++;
        }
    }
}

static Status unescape(Splitter *splitter, size_t record_bytes)
{
    splitter->unescaped.count = 0;
    char *out = list_extend(&splitter->unescaped, record_bytes, 1);
    if (!out)
        return STATUS_NO_MEMORY;
    const size_t *escaped = splitter->escaped.items;
    for (size_t k = 0; k < splitter->escaped.count; k++) {
        Span *cell = (Span *)splitter->cells.items + escaped[k];
        const char *begin = out;
        for (const char *at = cell->begin; at < cell->end; at++) {
            *out++ = *at;
            at += *at == '"' && at + 1 < cell->end && at[1] == '"';
        }
        *cell = (Span){begin, out};
    }
    return STATUS_OK;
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

static bool is_fence(Span line) { return span_length(line) == 3 && !memcmp(line.begin, "```", 3); }

static Status finish_record(Splitter *splitter, Text *text, Text rest, Error *error)
{
    const Span *cells = splitter->cells.items;
    splitter->kind = RECORD_EMPTY;
    for (size_t j = 0; j < splitter->cells.count && splitter->kind == RECORD_EMPTY; j++)
        splitter->kind = span_length(cells[j]) > 0 ? RECORD_FILLED : RECORD_EMPTY;
    size_t bytes = (size_t)(rest.begin - text->begin);
    Status status = splitter->escaped.count > 0 ? unescape(splitter, bytes) : STATUS_OK;
    if (status == STATUS_OK && bytes >= MAX_TABLE_COLUMNS)
        status = check_limits(splitter, text->line, error);
    *text = rest;
    return status;
}

Status splitter_split(Splitter *splitter, Text *text, Error *error)
{
    Cursor cursor = {.rest = *text};
    cursor.line = text_next_line(&cursor.rest);
    char separator = splitter->syntax.separator;
    List *cells = &splitter->cells;
    cells->count = splitter->escaped.count = 0;
    cursor.more = splitter->syntax.quotes && find(cursor.line, '"');
    if (!cursor.more && !is_fence(cursor.line) &&
        split_plain(cells, cursor.line, separator) != STATUS_OK)
        return STATUS_NO_MEMORY;
    while (cursor.more && cells->count <= MAX_TABLE_COLUMNS) {
        Span *cell = list_extend(cells, 1, sizeof *cell);
        if (!cell)
            return STATUS_NO_MEMORY;
        Quoting quoting = take_quoted(&cursor, separator, cell);
        if (quoting == QUOTING_NONE) {
            *cell = take_plain(&cursor.line, separator, &cursor.more);
        } else if (quoting == QUOTING_ESCAPED) {
            size_t *position = list_extend(&splitter->escaped, 1, sizeof *position);
            if (!position)
                return STATUS_NO_MEMORY;
            *position = cells->count - 1;
        } else if (quoting == QUOTING_OPEN && cursor.rest.end - text->begin <= MAX_LINE_BYTES) {
            splitter->kind = RECORD_UNFINISHED;
            return STATUS_OK;
        } else if (quoting != QUOTING_CLOSED) {
            return error_set(error,
                             "line %zu: the quote that opens column %zu is not closed; close it "
                             "and write a quote inside quotes as \"\", or set quote = false",
                             text->line, cells->count);
        }
    }
    return finish_record(splitter, text, cursor.rest, error);
}

Status splitter_pass(Splitter *splitter, Text *text, Error *error)
{
    Text rest = *text;
    Span line = text_next_line(&rest);
    const char *at = line.begin;
    while (at < line.end && (*at == splitter->syntax.separator || is_blank(*at)))
        at++;
    if (at == line.end || is_fence(line) || (splitter->syntax.quotes && find(line, '"')))
        return splitter_split(splitter, text, error);
    splitter->kind = RECORD_FILLED;
    *text = rest;
    return STATUS_OK;
}

void splitter_release(Splitter *splitter)
{
    list_release(&splitter->cells);
    list_release(&splitter->escaped);
    list_release(&splitter->unescaped);
}

#include "data/readers/cells.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

typedef struct StoredCell {
    uint32_t column, length;
} StoredCell;

bool cells_has(const Cells *cells, size_t column)
{
    const ColumnUse *uses = cells->uses.items;
    return column < cells->uses.count && uses[column].last_row == cells->row_ends.count + 1;
}

Status cells_add(Cells *cells, size_t column, Span text, const Source *from, Error *error)
{
    size_t length = span_length(text), row = cells->row_ends.count + 1;
    if (length > MAX_CELL_BYTES)
        return error_set(error, "row %zu has a cell longer than the limit of %d MB", row,
                         MAX_CELL_BYTES >> 20);
    if (column >= MAX_TABLE_COLUMNS)
        return error_set(error, "row %zu passes the limit of %d columns", row, MAX_TABLE_COLUMNS);
    cells->stored_bytes = from->stored_bytes;
    size_t held = cells->bytes.count + cells->cells.count * sizeof(StoredCell);
    bool due = cells->cells.count % 1024 == 0 || length > 1024;
    Status status = due ? source_check_growth(from, held, error) : STATUS_OK;
    if (status != STATUS_OK)
        return status;
    while (cells->uses.count <= column) {
        ColumnUse *use = list_extend(&cells->uses, 1, sizeof *use);
        if (!use)
            return STATUS_NO_MEMORY;
        *use = (ColumnUse){0};
    }
    StoredCell *cell = list_extend(&cells->cells, 1, sizeof *cell);
    if (!cell)
        return STATUS_NO_MEMORY;
    *cell = (StoredCell){(uint32_t)column, (uint32_t)length};
    ColumnUse *use = (ColumnUse *)cells->uses.items + column;
    use->filled += length > 0;
    use->last_row = row;
    return list_add_bytes(&cells->bytes, text.begin, length);
}

Status cells_end_row(Cells *cells)
{
    const StoredCell *all = cells->cells.items;
    size_t count = cells->cells.count;
    if (count > 0 && cells_has(cells, all[count - 1].column))
        ((ColumnUse *)cells->uses.items)[all[count - 1].column].closing++;
    size_t *end = list_extend(&cells->row_ends, 1, sizeof *end);
    if (!end)
        return STATUS_NO_MEMORY;
    *end = count;
    return STATUS_OK;
}

void cells_release(Cells *cells)
{
    list_release(&cells->cells);
    list_release(&cells->bytes);
    list_release(&cells->row_ends);
    list_release(&cells->uses);
}

typedef struct Server {
    Cells cells;
    size_t row, cell, byte; /* the next of each to serve */
    size_t width;
    size_t *places; /* for each stored column; `width` if it is left out */
    Span *record;   /* width + 1 cells */
    List pending;   /* CSV, of which `served` bytes are gone */
    size_t served;
} Server;

/* A leading # is quoted too, lest the line pass for a comment. */
static bool needs_quotes(Span text)
{
    for (const char *at = text.begin; at < text.end; at++)
        if (*at == ',' || *at == '"' || *at == '\n' || *at == '\r')
            return true;
    return text.begin < text.end && *text.begin == '#';
}

static char *write_cell(char *out, Span text, bool quoted)
{
    if (quoted)
        *out++ = '"';
    for (const char *at = text.begin; at < text.end; at++) {
        if (*at == '"')
            *out++ = '"';
        *out++ = *at;
    }
    if (quoted)
        *out++ = '"';
    return out;
}

static Status write_record(Server *server)
{
    const StoredCell *cells = server->cells.cells.items;
    size_t end = ((const size_t *)server->cells.row_ends.items)[server->row++];
    if (server->cell == end)
        return list_add_bytes(&server->pending, "\n", 1);
    size_t most = 3 * server->width; /* two quotes, and a comma or the line's end */
    memset(server->record, 0, server->width * sizeof *server->record);
    for (; server->cell < end; server->cell++) {
        StoredCell cell = cells[server->cell];
        const char *begin = (const char *)server->cells.bytes.items + server->byte;
        server->record[server->places[cell.column]] = (Span){begin, begin + cell.length};
        server->byte += cell.length;
        most += 2 * (size_t)cell.length;
    }
    char *out = list_extend(&server->pending, most, 1);
    if (!out)
        return STATUS_NO_MEMORY;
    for (size_t j = 0; j < server->width; j++) {
        Span text = server->record[j];
        bool would_be_blank = server->width == 1 && text.begin == text.end;
        out = write_cell(out, text, would_be_blank || needs_quotes(text));
        *out++ = j + 1 < server->width ? ',' : '\n';
    }
    server->pending.count = (size_t)(out - (char *)server->pending.items);
    return STATUS_OK;
}

static Status read_served(Source *source, char *bytes, size_t *count, Error *error)
{
    (void)error;
    Server *server = source->state;
    if (server->served == server->pending.count)
        server->served = server->pending.count = 0;
    size_t rows = server->cells.row_ends.count;
    Status status = STATUS_OK;
    while (status == STATUS_OK && server->served == 0 && server->pending.count < *count &&
           server->row < rows)
        status = write_record(server);
    *count = size_min(*count, server->pending.count - server->served);
    memcpy(bytes, (const char *)server->pending.items + server->served, *count);
    server->served += *count;
    source->ended = server->row == rows && server->served == server->pending.count;
    if (source->ended)
        cells_release(&server->cells);
    return status;
}

static void release_server(void *state)
{
    Server *server = state;
    cells_release(&server->cells);
    list_release(&server->pending);
    free(server->places);
    free(server->record);
    free(server);
}

Status cells_serve(Cells *cells, const uint32_t *columns, size_t count, Span header, Source *source)
{
    static const Supply SERVED = {read_served, release_server};
    Server *server = memory_new(1, sizeof *server);
    if (!server)
        return STATUS_NO_MEMORY;
    size_t stored = cells->uses.count;
    *server = (Server){.cells = *cells, .width = count};
    *source = (Source){.supply = &SERVED,
                       .state = server,
                       .stored_bytes = cells->stored_bytes,
                       .line = header.begin == header.end};
    *cells = (Cells){0};
    server->places = memory_new(stored, sizeof *server->places);
    server->record = memory_new(count + 1, sizeof *server->record);
    if (!server->places || !server->record)
        return STATUS_NO_MEMORY;
    for (size_t j = 0; j < stored; j++)
        server->places[j] = count;
    for (size_t k = 0; k < count; k++)
        if (columns[k] < stored)
            server->places[columns[k]] = k;
    return list_add_bytes(&server->pending, header.begin, span_length(header));
}

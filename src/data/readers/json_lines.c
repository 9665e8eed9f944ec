#include "data/readers/json_lines.h"

#include "base/run.h"
#include "base/sizes.h"
#include "data/decimal.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 32, BATCH_BYTES = 1 << 20, MAX_INTEGER_DIGITS = 18 };

typedef struct Flattener {
    Source *source;
    Cells *cells;
    Dictionary *names;
    List path, respelt;
    size_t line;
    Error *error;
} Flattener;

static Span span_of(const char *text) { return (Span){text, text + strlen(text)}; }

static Status add_cell(Flattener *flattener, Span text)
{
    const char *path = flattener->path.items;
    Span name = {path, path + flattener->path.count};
    uint32_t code = dictionary_add(flattener->names, name);
    if (code == 0)
        return STATUS_NO_MEMORY;
    if (cells_has(flattener->cells, code - 1))
        return error_set(flattener->error, "line %zu: two values have the name \"%s\"",
                         flattener->line, span_excerpt(name).text);
    Status status = dictionary_uses(flattener->names, code) > 1
                        ? STATUS_OK
                        : source_check_growth(flattener->source, flattener->names->bytes.count,
                                              flattener->error);
    if (status != STATUS_OK)
        return status;
    return cells_add(flattener->cells, code - 1, text, flattener->source, flattener->error);
}

static Status add_scalar(Flattener *flattener, const json_t *value)
{
    char number[DECIMAL_BYTES];
    const char *text = json_string_value(value);
    if (text)
        return add_cell(flattener, (Span){text, text + json_string_length(value)});
    if (json_is_real(value))
        return add_cell(flattener, (Span){number, decimal_write(number, json_real_value(value))});
    if (json_is_integer(value))
        return add_cell(flattener,
                        (Span){number, decimal_write_integer(number, json_integer_value(value))});
    return add_cell(flattener, span_of(json_is_null(value)   ? ""
                                       : json_is_true(value) ? "true"
                                                             : "false"));
}

static Status flatten(Flattener *flattener, json_t *value, int depth);

static Status flatten_item(Flattener *flattener, const char *key, json_t *item, int depth)
{
    enum { MAX_NAME_BYTES = 4096 };
    size_t length = flattener->path.count;
    if (length + strlen(key) >= MAX_NAME_BYTES)
        return error_set(flattener->error, "line %zu: a name passes the limit of %d bytes",
                         flattener->line, MAX_NAME_BYTES);
    Status status = list_add_bytes(&flattener->path, ".", depth > 0);
    if (status == STATUS_OK)
        status = list_add_bytes(&flattener->path, key, strlen(key));
    if (status == STATUS_OK)
        status = flatten(flattener, item, depth + 1);
    flattener->path.count = length;
    return status;
}

static Status flatten(Flattener *flattener, json_t *value, int depth)
{
    if (!json_is_object(value) && !json_is_array(value))
        return add_scalar(flattener, value);
    if (depth == MAX_DEPTH)
        return error_set(flattener->error, "line %zu: it is nested past the limit of %d levels",
                         flattener->line, MAX_DEPTH);
    Status status = STATUS_OK;
    for (size_t k = 0; k < json_array_size(value) && status == STATUS_OK; k++) {
        char position[DECIMAL_BYTES];
        *decimal_write_integer(position, (int64_t)k + 1) = '\0';
        status = flatten_item(flattener, position, json_array_get(value, k), depth);
    }
    for (void *at = json_object_iter(value); at && status == STATUS_OK;
         at = json_object_iter_next(value, at))
        status =
            flatten_item(flattener, json_object_iter_key(at), json_object_iter_value(at), depth);
    return status;
}

/* The string, the bare word or the single other character that `rest` begins with. */
static Span next_token(Span rest)
{
    static const char DELIMITERS[] = "\"{}[]:, \t";
    const char *at = rest.begin + 1;
    if (*rest.begin == '"') {
        for (bool escaped = false; at < rest.end && (escaped || *at != '"'); at++)
            escaped = !escaped && *at == '\\';
        return (Span){rest.begin, at < rest.end ? at + 1 : at};
    }
    while (!strchr(DELIMITERS, *rest.begin) && at < rest.end && !strchr(DELIMITERS, *at))
        at++;
    return (Span){rest.begin, at};
}

static bool is_long_integer(Span token)
{
    token.begin += *token.begin == '-';
    for (const char *at = token.begin; at < token.end; at++)
        if (!is_digit(*at))
            return false;
    return span_length(token) > MAX_INTEGER_DIGITS;
}

/* Python writes NaN, Infinity and integers of any length, which Jansson refuses. The first becomes
 * null, and the others go in quotes, for the table reader to make numbers of. */
static Status respell(Span line, List *out)
{
    out->count = 0;
    Status status = STATUS_OK;
    while (line.begin < line.end && status == STATUS_OK) {
        Span token = next_token(line);
        line.begin = token.end;
        bool quoted = is_long_integer(token) || span_equals_any_case(token, "infinity") ||
                      span_equals_any_case(token, "-infinity");
        token = span_equals_any_case(token, "nan") ? span_of("null") : token;
        status = list_add_bytes(out, "\"", quoted);
        if (status == STATUS_OK)
            status = list_add_bytes(out, token.begin, span_length(token));
        if (status == STATUS_OK)
            status = list_add_bytes(out, "\"", quoted);
    }
    return status;
}

static Status read_line(Flattener *flattener, Span line)
{
    json_error_t fault;
    json_t *record = json_loadb(line.begin, span_length(line), JSON_REJECT_DUPLICATES, &fault);
    if (!record) {
        if (respell(line, &flattener->respelt) != STATUS_OK)
            return STATUS_NO_MEMORY;
        record = json_loadb(flattener->respelt.items, flattener->respelt.count,
                            JSON_REJECT_DUPLICATES, &fault);
    }
    if (!record)
        return error_set(flattener->error,
                         "line %zu: %s; JSON Lines has one whole object on each line",
                         flattener->line, fault.text);
    size_t before = flattener->cells->cells.count;
    Status status =
        json_is_object(record)
            ? flatten(flattener, record, 0)
            : error_set(flattener->error,
                        "line %zu: it is a list, but JSON Lines has one object on each line",
                        flattener->line);
    json_decref(record);
    if (status == STATUS_OK && flattener->cells->cells.count == before) /* {} is a row of gaps */
        status = cells_add(flattener->cells, 0, span_of(""), flattener->source, flattener->error);
    return status;
}

static Status read_lines(Flattener *flattener, Text *text)
{
    Status status = STATUS_OK;
    while (text->begin < text->end && status == STATUS_OK) {
        flattener->line = text->line;
        Span line = span_trim(text_next_line(text));
        if (line.begin < line.end)
            status = read_line(flattener, line);
        if (status == STATUS_OK)
            status = cells_end_row(flattener->cells);
    }
    return status == STATUS_OK ? run_status(NULL) : status;
}

Status json_lines_read(Source *source, Cells *cells, Dictionary *names, Error *error)
{
    Flattener flattener = {.source = source, .cells = cells, .names = names, .error = error};
    Status status;
    Text text = {0};
    do {
        status = source_text(source, BATCH_BYTES, &text, error);
        if (status == STATUS_OK)
            status = read_lines(&flattener, &text);
        if (status == STATUS_OK)
            source_advance(source, text);
    } while (status == STATUS_OK && !text.last && !source->live);
    list_release(&flattener.path);
    list_release(&flattener.respelt);
    return status;
}

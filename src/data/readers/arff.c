#include "data/readers/arff.h"

#include "base/run.h"
#include "data/readers/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Parser {
    ArffRows *rows;
    SparseRows entries;
    List scratch;
    List textual; /* the columns whose omitted value is not 0 */
    List given;   /* for each column, the last line that gave it a value */
    bool sparse;
    Span rest;
    size_t line;
    Error *error;
} Parser;

static bool take(Span *rest, char wanted)
{
    *rest = span_trim(*rest);
    bool found = rest->begin < rest->end && *rest->begin == wanted;
    rest->begin += found;
    return found;
}

static char unescaped(char c)
{
    return (char)(c == 'n' ? '\n' : c == 'r' ? '\r' : c == 't' ? '\t' : c);
}

static Status take_quoted(Span *rest, char quote, List *scratch, Span *value)
{
    scratch->count = 0;
    char *copy = list_extend(scratch, span_length(*rest), 1), *end = copy;
    if (!copy)
        return STATUS_NO_MEMORY;
    for (const char *at = rest->begin; at < rest->end; at++) {
        if (*at == quote) {
            rest->begin = at + 1;
            *value = (Span){copy, end};
            return STATUS_OK;
        }
        bool escaped = *at == '\\' && at + 1 < rest->end;
        *end++ = (char)(escaped ? unescaped(*++at) : *at);
    }
    return STATUS_INVALID;
}

Status arff_next_value(Span *rest, const char *stops, List *scratch, Span *value)
{
    Status status = STATUS_OK;
    if (take(rest, '\'') || take(rest, '"')) {
        status = take_quoted(rest, rest->begin[-1], scratch, value);
    } else {
        const char *begin = rest->begin;
        while (rest->begin < rest->end && !(*rest->begin && strchr(stops, *rest->begin)))
            rest->begin++;
        *value = span_trim((Span){begin, rest->begin});
    }
    take(rest, ',');
    return status;
}

static bool at_end(Parser *parser)
{
    parser->rest = span_trim(parser->rest);
    return parser->rest.begin == parser->rest.end || *parser->rest.begin == '%';
}

static Status refuse_value(Parser *parser, size_t column, Span text, const char *expected)
{
    return error_set(parser->error, "line %zu: attribute %zu is \"%s\", which is not %s",
                     parser->line, column + 1, span_excerpt(text).text, expected);
}

static Status interpret(Parser *parser, size_t column, Span text, double *value)
{
    Attribute *attribute = &parser->rows->attributes[column];
    if (span_length(text) > MAX_CELL_BYTES)
        return refuse_value(parser, column, text, "within the limit of 1 MB");
    if (attribute->kind == ATTRIBUTE_NUMERIC && span_equals_any_case(text, "nan"))
        return STATUS_OK; /* the value stays missing */
    if (attribute->kind == ATTRIBUTE_NUMERIC)
        return number_parse(text, '.', value) ? STATUS_OK
                                              : refuse_value(parser, column, text, "a number or ?");
    if (attribute->kind == ATTRIBUTE_STRING)
        return (*value = dictionary_add(&attribute->values, text)) > 0 ? STATUS_OK
                                                                       : STATUS_NO_MEMORY;
    *value = dictionary_find(&attribute->values, text);
    return *value > 0 ? STATUS_OK : refuse_value(parser, column, text, "among its declared values");
}

static Status read_value(Parser *parser, size_t column, const char *stops)
{
    Span start = span_trim(parser->rest), text;
    Status status = arff_next_value(&parser->rest, stops, &parser->scratch, &text);
    if (status == STATUS_INVALID)
        return refuse_value(parser, column, start, "closed by a quote");
    double value = NAN;
    if (status == STATUS_OK && !(text.begin == start.begin && span_equals_any_case(text, "?")))
        status = interpret(parser, column, text, &value);
    return status == STATUS_OK ? sparse_rows_add(&parser->entries, (uint32_t)column, value)
                               : status;
}

static Status refuse_width(Parser *parser)
{
    return error_set(parser->error,
                     "line %zu: it does not have one value for each of the %zu attributes",
                     parser->line, parser->rows->count);
}

/* Weka ends a bare value at any blank. Files written by hand also have values such as New York,
 * which are taken whole where commas or tabs set the values apart. */
static Status read_dense(Parser *parser)
{
    size_t count = parser->rows->count, length = span_length(parser->rest);
    bool delimited = count == 1 || memchr(parser->rest.begin, ',', length) ||
                     memchr(parser->rest.begin, '\t', length);
    Status status = STATUS_OK;
    for (size_t column = 0; status == STATUS_OK && column < count; column++) {
        bool spaced = delimited && parser->rows->attributes[column].spaced;
        const char *stops = column + 1 < count ? " ,\t%" : " ,\t%{"; /* a weight may follow */
        status = at_end(parser) ? refuse_width(parser) : read_value(parser, column, stops + spaced);
    }
    return status;
}

static Status read_entry(Parser *parser)
{
    Span word = span_next_word(&parser->rest);
    double index;
    if (!number_parse(word, '.', &index) || index < 0 || index >= (double)parser->rows->count ||
        index != floor(index))
        return error_set(parser->error,
                         "line %zu: expected } or an index from 0 to %zu, not \"%s\"", parser->line,
                         parser->rows->count - 1, span_excerpt(word).text);
    size_t column = (size_t)index, *given = (size_t *)parser->given.items + column;
    if (*given == parser->line)
        return error_set(parser->error, "line %zu: index %zu appears twice; keep one value",
                         parser->line, column);
    *given = parser->line;
    return read_value(parser, column, parser->rows->attributes[column].spaced ? ",}" : " \t,}");
}

/* An omitted nominal is its first value, and an omitted string is missing. */
static Status read_sparse(Parser *parser)
{
    parser->sparse = true;
    Status status = STATUS_OK;
    while (status == STATUS_OK && !take(&parser->rest, '}'))
        status = read_entry(parser);
    take(&parser->rest, ',');
    const uint32_t *textual = parser->textual.items;
    const size_t *given = parser->given.items;
    for (size_t k = 0; status == STATUS_OK && k < parser->textual.count; k++) {
        const Attribute *attribute = &parser->rows->attributes[textual[k]];
        bool nominal = attribute->kind == ATTRIBUTE_NOMINAL && attribute->values.words.count > 0;
        if (given[textual[k]] != parser->line)
            status = sparse_rows_add(&parser->entries, textual[k], nominal ? 1 : NAN);
    }
    return status;
}

/* A row may end in its weight, as {2.5}. */
static Status read_weight(Parser *parser)
{
    double weight = 1;
    if (take(&parser->rest, '{')) {
        Span text;
        Status status = arff_next_value(&parser->rest, "}", &parser->scratch, &text);
        if (status == STATUS_NO_MEMORY)
            return status;
        if (status != STATUS_OK || !number_parse(text, '.', &weight) || weight < 0 ||
            isinf(weight) || !take(&parser->rest, '}'))
            return error_set(parser->error, "line %zu: its weight is not a number of at least 0",
                             parser->line);
        parser->rows->weighted = true;
    }
    return at_end(parser) ? list_add_number(&parser->rows->weights, weight) : refuse_width(parser);
}

static Status read_row(Parser *parser)
{
    Status status = take(&parser->rest, '{') ? read_sparse(parser) : read_dense(parser);
    if (status == STATUS_OK)
        status = read_weight(parser);
    int64_t repeated;
    return status == STATUS_OK ? sparse_rows_end_row(&parser->entries, &repeated) : status;
}

static bool may_hold_blanks(const Attribute *attribute)
{
    bool found = attribute->kind == ATTRIBUTE_STRING;
    for (size_t code = 1; !found && code <= attribute->values.words.count; code++) {
        Span value = dictionary_text(&attribute->values, code);
        found = span_length(value) > 0 && memchr(value.begin, ' ', span_length(value));
    }
    return found;
}

static Status begin(Parser *parser)
{
    size_t count = parser->entries.cols = parser->rows->count;
    size_t *given = list_extend(&parser->given, count, sizeof *given);
    uint32_t *textual = list_extend(&parser->textual, count, sizeof *textual);
    if (!given || !textual)
        return STATUS_NO_MEMORY;
    memset(given, 0, count * sizeof *given);
    parser->textual.count = 0;
    for (uint32_t column = 0; column < count; column++) {
        Attribute *attribute = &parser->rows->attributes[column];
        attribute->spaced = may_hold_blanks(attribute);
        if (attribute->kind != ATTRIBUTE_NUMERIC)
            textual[parser->textual.count++] = column;
    }
    return STATUS_OK;
}

/* Where every row is full, the stored values are the dense matrix already. */
static void drop_indices(Matrix *x)
{
    free(x->row_start);
    free(x->columns);
    *x = (Matrix){.rows = x->rows, .cols = x->cols, .values = x->values};
}

Status arff_read(Text *text, ArffRows *rows, Error *error)
{
    Parser parser = {.rows = rows, .error = error};
    Status status = begin(&parser);
    while (status == STATUS_OK && text->begin < text->end) {
        parser.line = text->line;
        parser.rest = text_next_line(text);
        if (!at_end(&parser))
            status = run_stopped(NULL) ? STATUS_INTERRUPTED : read_row(&parser);
    }
    if (status == STATUS_OK)
        status = sparse_rows_finish(&parser.entries, &rows->x);
    if (!parser.sparse)
        drop_indices(&rows->x);
    sparse_rows_release(&parser.entries);
    list_release(&parser.scratch);
    list_release(&parser.textual);
    list_release(&parser.given);
    return status;
}

void arff_release(ArffRows *rows)
{
    for (size_t column = 0; rows->attributes && column < rows->count; column++)
        dictionary_release(&rows->attributes[column].values);
    free(rows->attributes);
    matrix_release(&rows->x);
    list_release(&rows->weights);
    *rows = (ArffRows){0};
}

#include "data/readers/libsvm.h"

#include "base/run.h"
#include "data/readers/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct Parser {
    LibsvmRows *rows;
    SparseRows entries; /* by the file's own indices */
    size_t line;
    double query; /* of the row in progress */
    Error *error;
} Parser;

static bool parse_value(Span span, double *value)
{
    if (number_parse(span, '.', value))
        return true;
    *value = NAN;
    return span_equals_any_case(span, "nan") || span_equals_any_case(span, "-nan");
}

static bool parse_index(Span span, uint32_t *index)
{
    uint64_t value = 0;
    for (const char *at = span.begin; at < span.end; at++) {
        value = value * 10 + (uint64_t)(*at - '0');
        if (!is_digit(*at) || value > MATRIX_MAX_SIDE)
            return false;
    }
    *index = (uint32_t)value;
    return span.begin < span.end;
}

static Status read_pair(Parser *parser, Span pair)
{
    const char *colon = memchr(pair.begin, ':', span_length(pair));
    double value;
    if (!colon || !parse_value((Span){colon + 1, pair.end}, &value))
        return error_set(parser->error, "line %zu: \"%s\" is not an index:value pair of numbers",
                         parser->line, span_excerpt(pair).text);
    Span name = {pair.begin, colon};
    uint32_t index;
    if (parse_index(name, &index)) {
        parser->rows->first_index &= index != 0;
        return sparse_rows_add(&parser->entries, index, value);
    }
    if (!span_equals_any_case(name, "qid"))
        return error_set(parser->error,
                         "line %zu: the index %s is not a whole number from 0 to %zu", parser->line,
                         span_excerpt(name).text, MATRIX_MAX_SIDE);
    parser->query = value;
    return STATUS_OK;
}

/* A line that starts with a pair has no label. */
static Status read_label(Parser *parser, Span *line)
{
    Span rest = *line, word = span_next_word(&rest);
    double label = NAN;
    if (!memchr(word.begin, ':', span_length(word))) {
        if (!parse_value(word, &label))
            return error_set(parser->error, "line %zu: the label \"%s\" is not a single number",
                             parser->line, span_excerpt(word).text);
        parser->rows->labelled++;
        *line = rest;
    }
    return list_add_number(&parser->rows->labels, label);
}

/* A repeated index is a fault, except in ranking files: TensorFlow Ranking's have them. */
static Status end_row(Parser *parser)
{
    int64_t repeated;
    Status status = sparse_rows_end_row(&parser->entries, &repeated);
    if (status != STATUS_OK)
        return status;
    bool ranking = !isnan(parser->query);
    if (repeated >= 0 && !ranking)
        return error_set(parser->error, "line %zu: index %" PRId64 " appears twice; keep one value",
                         parser->line, repeated);
    parser->rows->repeating += repeated >= 0;
    parser->rows->queried += ranking;
    return list_add_number(&parser->rows->queries, parser->query);
}

static Status read_line(Parser *parser, Span line)
{
    const char *comment = memchr(line.begin, '#', span_length(line));
    line = span_trim((Span){line.begin, comment ? comment : line.end});
    if (line.begin == line.end)
        return STATUS_OK;
    parser->query = NAN;
    Status status = read_label(parser, &line);
    while (status == STATUS_OK && line.begin < line.end)
        status = read_pair(parser, span_next_word(&line));
    return status == STATUS_OK ? end_row(parser) : status;
}

static Status finish(Parser *parser)
{
    Matrix *x = &parser->rows->x;
    Status status = sparse_rows_finish(&parser->entries, x);
    if (status == STATUS_OK && parser->rows->first_index == 1 && x->cols > 0) {
        x->cols--;
        for (size_t k = 0, count = matrix_entries(x); k < count; k++)
            x->columns[k]--;
    }
    if (x->cols > MATRIX_MAX_SIDE)
        return error_set(parser->error, "it has more than the limit of %zu features",
                         MATRIX_MAX_SIDE);
    return status;
}

Status libsvm_read(Text *text, LibsvmRows *rows, Error *error)
{
    Parser parser = {.rows = rows, .error = error};
    Status status = STATUS_OK;
    rows->first_index = 1;
    while (status == STATUS_OK && text->begin < text->end) {
        parser.line = text->line;
        status = run_stopped(NULL) ? STATUS_INTERRUPTED : read_line(&parser, text_next_line(text));
    }
    if (status == STATUS_OK)
        status = finish(&parser);
    sparse_rows_release(&parser.entries);
    return status;
}

void libsvm_release(LibsvmRows *rows)
{
    matrix_release(&rows->x);
    list_release(&rows->labels);
    list_release(&rows->queries);
}

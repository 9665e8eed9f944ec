#include "data/model_text.h"

#include "base/interrupt.h"
#include "base/sizes.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Parser {
    const char *at;
    locale_t plain;
    bool uses_zero;
} Parser;

static size_t count_byte(const ModelText *source, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < source->length; i++)
        count += source->text[i] == byte;
    return count;
}

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static void skip_blanks(Parser *parser)
{
    while (is_blank(*parser->at))
        parser->at++;
}

static bool read_number(Parser *parser, double *value)
{
    char first = *parser->at;
    if (!is_digit(first) && first != '-' && first != '+' && first != '.')
        return false;
    char *end;
    *value = strtod_l(parser->at, &end, parser->plain);
    parser->at = end;
    skip_blanks(parser);
    return isfinite(*value) && (is_blank(*end) || *end == '\n');
}

static bool read_index(Parser *parser, size_t *index)
{
    const char *start = parser->at;
    for (*index = 0; is_digit(*parser->at) && *index < MATRIX_MAX_SIDE; parser->at++)
        *index = *index * 10 + (size_t)(*parser->at - '0');
    return parser->at > start && *index < MATRIX_MAX_SIDE && *parser->at++ == ':';
}

/* Gives what the line lacks, or NULL. */
static const char *read_line(Parser *parser, size_t line, Matrix *numbers, Matrix *pairs)
{
    skip_blanks(parser);
    for (size_t i = 0; i < numbers->rows; i++)
        if (!read_number(parser, &numbers->values[i * numbers->cols + line]))
            return "a finite number for each coefficient";
    size_t entry = pairs->row_start[line];
    for (size_t least = 0; *parser->at != '\n'; entry++) {
        size_t index;
        if (!read_index(parser, &index) || !read_number(parser, &pairs->values[entry]))
            return "index:value with a finite value and an index below 2147483647";
        if (index < least)
            return "indices in ascending order";
        least = index + 1;
        pairs->columns[entry] = (uint32_t)index;
        pairs->cols = size_max(pairs->cols, index + 1);
        parser->uses_zero |= index == 0;
    }
    pairs->row_start[line + 1] = entry;
    parser->at++;
    return NULL;
}

static Status read_lines(Parser *parser, const ModelText *source, Matrix *numbers, Matrix *pairs,
                         Error *error)
{
    for (size_t line = 0; line < source->lines; line++) {
        if (interrupt_pending())
            return STATUS_INTERRUPTED;
        const char *expected = read_line(parser, line, numbers, pairs);
        if (expected)
            return error_set(error, "line %zu: expected %s", source->first_line + line, expected);
    }
    if (parser->at + strspn(parser->at, " \t\r\n") != source->text + source->length)
        return error_set(error, "line %zu: the file goes on past the end that its header gives",
                         source->first_line + source->lines);
    return STATUS_OK;
}

static void drop_column_zero(Matrix *pairs)
{
    for (size_t k = 0; k < matrix_entries(pairs); k++)
        pairs->columns[k]--;
    pairs->cols--;
}

Status model_text_parse(const ModelText *source, Matrix *numbers, Matrix *pairs,
                        size_t *first_index, Error *error)
{
    if (count_byte(source, '\n') < source->lines ||
        size_product(source->lines, source->leading) > source->length)
        return error_set(error, "it is truncated: its header promises %zu whole lines of numbers",
                         source->lines);
    Status status = matrix_init_dense(numbers, source->leading, source->lines);
    if (status == STATUS_OK)
        status = matrix_init_sparse(pairs, source->lines, 2, count_byte(source, ':'));
    if (status != STATUS_OK)
        return status;
    Parser parser = {source->text, newlocale(LC_ALL_MASK, "C", NULL), false};
    if (!parser.plain)
        return STATUS_NO_MEMORY;
    status = read_lines(&parser, source, numbers, pairs, error);
    freelocale(parser.plain);
    *first_index = !parser.uses_zero;
    if (status == STATUS_OK && !parser.uses_zero)
        drop_column_zero(pairs);
    return status;
}

#include "data/model_text.h"

#include "base/run.h"
#include "base/sizes.h"
#include "data/readers/number.h"

#include <math.h>
#include <string.h>

static size_t count_byte(Text text, char byte)
{
    size_t count = 0;
    for (const char *at = text.begin; at < text.end; at++)
        count += *at == byte;
    return count;
}

static bool read_number(Span word, double *value)
{
    return number_parse(word, '.', value) && isfinite(*value);
}

static bool read_pair(Span word, size_t *index, double *value)
{
    const char *at = word.begin;
    for (*index = 0; at < word.end && is_digit(*at) && *index < MATRIX_MAX_SIDE; at++)
        *index = *index * 10 + (size_t)(*at - '0');
    return at > word.begin && at < word.end && *at == ':' && *index < MATRIX_MAX_SIDE &&
           read_number((Span){at + 1, word.end}, value);
}

/* Gives what the line lacks, or NULL. */
static const char *read_line(Span line, size_t row, ModelLines *result)
{
    Matrix *numbers = result->numbers;
    Matrix *pairs = result->pairs;
    for (size_t i = 0; i < numbers->rows; i++)
        if (!read_number(span_next_word(&line), &numbers->values[i * numbers->cols + row]))
            return "a finite number for each coefficient";
    size_t entry = pairs->row_start[row];
    for (Span word = span_next_word(&line); span_length(word) > 0; word = span_next_word(&line)) {
        size_t index;
        double value;
        if (!read_pair(word, &index, &value))
            return "index:value, with a finite value and an index below 2147483647";
        if (entry > pairs->row_start[row] && index <= pairs->columns[entry - 1])
            return "indices in ascending order";
        pairs->columns[entry] = (uint32_t)index;
        pairs->values[entry++] = value;
        pairs->cols = size_max(pairs->cols, index + 1);
        result->first_index = size_min(result->first_index, index);
    }
    pairs->row_start[row + 1] = entry;
    return NULL;
}

static Status read_lines(Text text, ModelLines *result, Error *error)
{
    for (size_t row = 0; row < result->pairs->rows; row++) {
        if (run_stopped(NULL))
            return STATUS_INTERRUPTED;
        size_t line = text.line;
        const char *expected = read_line(text_next_line(&text), row, result);
        if (expected)
            return error_set(error, "line %zu: expected %s", line, expected);
    }
    if (text.begin + strspn(text.begin, " \t\r\n") != text.end)
        return error_set(error, "line %zu: it goes on past the end that its header gives",
                         text.line);
    return STATUS_OK;
}

static void drop_column_zero(Matrix *pairs)
{
    for (size_t k = 0; k < matrix_entries(pairs); k++)
        pairs->columns[k]--;
    pairs->cols--;
}

Status model_text_parse(Text text, size_t lines, size_t leading, ModelLines *result, Error *error)
{
    if (count_byte(text, '\n') < lines ||
        size_product(lines, leading) > (size_t)(text.end - text.begin))
        return error_set(error, "it is truncated: its header promises %zu whole lines of numbers",
                         lines);
    result->first_index = 1;
    Status status = matrix_init_dense(result->numbers, leading, lines);
    if (status == STATUS_OK)
        status = matrix_init_sparse(result->pairs, lines, 2, count_byte(text, ':'));
    if (status == STATUS_OK)
        status = read_lines(text, result, error);
    if (status == STATUS_OK && result->first_index == 1)
        drop_column_zero(result->pairs);
    return status;
}

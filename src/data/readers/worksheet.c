#include "data/readers/worksheet.h"

#include "data/decimal.h"
#include "data/readers/number.h"
#include "data/readers/xml.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utf8proc.h>

enum { MAX_ROWS = 1 << 20, MAX_COLUMNS = 1 << 14 }; /* the format's own limits */
enum { VALUE_BYTES = 48 };

/* The values of a cell's attribute `t`. Any other is text. */
typedef enum CellType { CELL_NUMBER, CELL_SHARED, CELL_BOOLEAN, CELL_ERROR, CELL_TEXT } CellType;

typedef struct Reading {
    Worksheet *worksheet;
    Cells *cells;
    Error *error;
    List shared_bytes, shared_ends;

    List text; /* of the string or cell in progress */
    bool in_text, in_phonetic, in_data;

    size_t row, column; /* from 1 */
    CellType type;
    NumberStyle style;
    bool has_formula;
} Reading;

static bool is(const char *name, const char *expected)
{
    return name[0] == expected[0] && strcmp(name, expected) == 0;
}

static Status refuse_cell(const Reading *reading, const char *fault)
{
    return error_set(reading->error, "it is damaged: near row %zu, %s", reading->row, fault);
}

/* A whole number below `limit`, or `limit` if the text is anything else. */
static size_t parse_count(const char *text, size_t limit)
{
    size_t count = 0;
    for (const char *at = text; *at; at++)
        if (!is_digit(*at) || (count = count * 10 + (size_t)(*at - '0')) >= limit)
            return limit;
    return *text ? count : limit;
}

/* Whether the text begins with an escape such as _x000D_, for a character that XML cannot hold. */
static bool is_escape(const char *text)
{
    return text[0] == '_' && text[1] == 'x' && strspn(text + 2, "0123456789abcdefABCDEF") == 4 &&
           text[6] == '_';
}

/* Ends the text in progress with a NUL, and undoes its escapes. Its `begin` is NULL without memory.
 */
static Span take_text(Reading *reading)
{
    enum { ESCAPE_BYTES = 7 };
    if (list_add_bytes(&reading->text, "", 1) != STATUS_OK)
        return (Span){0};
    char *begin = reading->text.items, *out = begin;
    for (const char *in = begin; *in;) {
        int32_t code = is_escape(in) ? (int32_t)strtol(in + 2, NULL, 16) : 0;
        if (code > 0 && utf8proc_codepoint_valid(code)) {
            out += utf8proc_encode_char(code, (utf8proc_uint8_t *)out);
            in += ESCAPE_BYTES;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
    reading->text.count = 0;
    return (Span){begin, out};
}

static Status on_text(void *context, Span text)
{
    Reading *reading = context;
    if (!reading->in_text)
        return STATUS_OK;
    if (reading->text.count > MAX_CELL_BYTES)
        return refuse_cell(reading, "a cell is longer than the limit of 1 MB");
    return list_add_bytes(&reading->text, text.begin, span_length(text));
}

/* A string is the text of its runs, without the phonetic guides of Japanese names. */
static Status start_in_string(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    Reading *reading = context;
    reading->in_phonetic |= is(name, "rPh");
    reading->in_text = (is(name, "v") || is(name, "t")) && !reading->in_phonetic;
    return STATUS_OK;
}

static void end_in_string(Reading *reading, const char *name)
{
    reading->in_phonetic &= !is(name, "rPh");
    reading->in_text = false;
}

static Status end_shared(void *context, const char *name)
{
    Reading *reading = context;
    end_in_string(reading, name);
    if (!is(name, "si"))
        return STATUS_OK;
    Span text = take_text(reading);
    size_t *end = text.begin ? list_extend(&reading->shared_ends, 1, sizeof *end) : NULL;
    if (!end)
        return STATUS_NO_MEMORY;
    *end = reading->shared_bytes.count + span_length(text);
    return list_add_bytes(&reading->shared_bytes, text.begin, span_length(text));
}

static Status start_row(Reading *reading, const char **attributes)
{
    const char *number = xml_attribute(attributes, "r");
    size_t row = number ? parse_count(number, MAX_ROWS + 1) : reading->row + 1;
    if (row <= reading->row || row > MAX_ROWS)
        return refuse_cell(reading, "a row's number is out of order or out of range");
    reading->row = row;
    reading->column = 0;
    return STATUS_OK;
}

/* The column of a reference such as "AB12", from 1. It is past MAX_COLUMNS if that is too long. */
static size_t column_of(const char *reference)
{
    size_t column = 0;
    for (; *reference >= 'A' && *reference <= 'Z' && column <= MAX_COLUMNS; reference++)
        column = column * 26 + (size_t)(*reference - 'A' + 1);
    return column;
}

static Status start_cell(Reading *reading, const char **attributes)
{
    const char *reference = xml_attribute(attributes, "r"), *type = xml_attribute(attributes, "t");
    const char *format = xml_attribute(attributes, "s");
    reading->column = reference ? column_of(reference) : reading->column + 1;
    if (reading->row == 0 || reading->column == 0 || reading->column > MAX_COLUMNS)
        return refuse_cell(reading, "a cell lies outside the sheet");
    reading->type = !type || is(type, "n") ? CELL_NUMBER
                    : is(type, "s")        ? CELL_SHARED
                    : is(type, "b")        ? CELL_BOOLEAN
                    : is(type, "e")        ? CELL_ERROR
                                           : CELL_TEXT;
    Span styles = reading->worksheet->styles;
    size_t style = format ? parse_count(format, span_length(styles)) : 0;
    reading->style = style < span_length(styles) ? (NumberStyle)styles.begin[style] : STYLE_NUMBER;
    reading->has_formula = false;
    reading->text.count = 0;
    return STATUS_OK;
}

static Status start_in_sheet(void *context, const char *name, const char **attributes)
{
    Reading *reading = context;
    reading->in_data |= is(name, "sheetData");
    if (!reading->in_data)
        return STATUS_OK;
    if (is(name, "c"))
        return start_cell(reading, attributes);
    if (is(name, "row"))
        return start_row(reading, attributes);
    reading->has_formula |= is(name, "f");
    return start_in_string(context, name, attributes);
}

/* Writes a number of days as a date, a time or both, to the millisecond. Gives the text's end. */
static char *write_date(char *out, double days, NumberStyle style, bool counts_from_1904)
{
    enum {
        DAY_MS = 86400000,
        DAYS_1900_TO_1970 = 25569,
        DAYS_1904_TO_1970 = 24107,
        FALSE_LEAP_DAY = 60
    };
    int64_t ms = llround(days * DAY_MS), day = ms / DAY_MS;
    /* The 1900 system counts a 29 February 1900, which never was. */
    int64_t offset =
        counts_from_1904 ? DAYS_1904_TO_1970 : DAYS_1900_TO_1970 - (day < FALSE_LEAP_DAY);
    time_t seconds = (time_t)(ms / 1000 - offset * (DAY_MS / 1000));
    struct tm parts;
    gmtime_r(&seconds, &parts);
    const char *format = style == STYLE_TIME && day == 0           ? "%H:%M:%S"
                         : style == STYLE_DATE && ms % DAY_MS == 0 ? "%Y-%m-%d"
                                                                   : "%Y-%m-%d %H:%M:%S";
    out += strftime(out, VALUE_BYTES, format, &parts);
    return ms % 1000 == 0
               ? out
               : out + snprintf(out, sizeof ".000", ".%03u", (unsigned)(ms % 1000) % 1000);
}

/* Excel stores 1.1 as 1.1000000000000001, so a long fraction is written anew. */
static Span number_text(const Reading *reading, Span text, char *room)
{
    enum { DAYS_TO_YEAR_10000 = 2958466, EXACT_DIGITS = 15 };
    bool long_fraction = span_length(text) > EXACT_DIGITS && strchr(text.begin, '.');
    double value;
    if ((reading->style == STYLE_NUMBER && !long_fraction) || !number_parse(text, '.', &value))
        return text;
    if (reading->style == STYLE_NUMBER || !(value >= 0 && value < DAYS_TO_YEAR_10000))
        return (Span){room, decimal_write(room, value)};
    return (Span){room,
                  write_date(room, value, reading->style, reading->worksheet->counts_from_1904)};
}

static Status omit(const Reading *reading, Omission *omission)
{
    if (omission->count++ == 0)
        *omission = (Omission){1, reading->row, reading->column};
    return STATUS_OK;
}

static Status store(Reading *reading, Span text)
{
    Cells *cells = reading->cells;
    Status status = STATUS_OK;
    while (status == STATUS_OK && cells->row_ends.count + 1 < reading->row)
        status = cells_end_row(cells);
    if (status != STATUS_OK)
        return status;
    if (reading->column == 0 || cells_has(cells, reading->column - 1))
        return refuse_cell(reading, "two cells have one place");
    return cells_add(cells, reading->column - 1, text, reading->worksheet->sheet, reading->error);
}

static Status end_cell(Reading *reading)
{
    char room[VALUE_BYTES];
    Span text = take_text(reading);
    if (!text.begin)
        return STATUS_NO_MEMORY;
    if (text.begin == text.end)
        return reading->has_formula && reading->type != CELL_TEXT
                   ? omit(reading, &reading->worksheet->uncomputed)
                   : STATUS_OK;
    if (reading->type == CELL_ERROR)
        return omit(reading, &reading->worksheet->errors);
    if (reading->type == CELL_SHARED) {
        const size_t *ends = reading->shared_ends.items;
        const char *bytes = reading->shared_bytes.items;
        size_t k = parse_count(text.begin, reading->shared_ends.count);
        if (k == reading->shared_ends.count)
            return refuse_cell(reading, "a cell refers to a text that the workbook lacks");
        text = (Span){bytes + (k > 0 ? ends[k - 1] : 0), bytes + ends[k]};
    } else if (reading->type == CELL_BOOLEAN) {
        const char *word = is(text.begin, "0") || is(text.begin, "false") ? "FALSE" : "TRUE";
        text = (Span){word, word + strlen(word)};
    } else if (reading->type == CELL_NUMBER) {
        text = number_text(reading, text, room);
    }
    return text.begin == text.end ? STATUS_OK : store(reading, text);
}

static Status end_in_sheet(void *context, const char *name)
{
    Reading *reading = context;
    end_in_string(reading, name);
    reading->in_data &= !is(name, "sheetData");
    return reading->in_data && is(name, "c") ? end_cell(reading) : STATUS_OK;
}

Status worksheet_read(Worksheet *worksheet, Cells *cells, Error *error)
{
    static const XmlHandler SHARED_STRINGS = {start_in_string, end_shared, on_text};
    static const XmlHandler SHEET = {start_in_sheet, end_in_sheet, on_text};
    Reading reading = {.worksheet = worksheet, .cells = cells, .error = error};
    Status status = STATUS_OK;
    if (worksheet->shared_strings)
        status = xml_read(worksheet->shared_strings, &SHARED_STRINGS, &reading, error);
    if (status == STATUS_OK)
        status = xml_read(worksheet->sheet, &SHEET, &reading, error);
    if (status == STATUS_OK)
        status = cells_end_row(cells);
    list_release(&reading.shared_bytes);
    list_release(&reading.shared_ends);
    list_release(&reading.text);
    return status;
}

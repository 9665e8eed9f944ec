/* Views of the text that the readers walk over, and the limits on it. */
#ifndef CLEAVE_DATA_READERS_TEXT_H
#define CLEAVE_DATA_READERS_TEXT_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CELL_BYTES = 1 << 20, MAX_LINE_BYTES = 64 << 20, MAX_TABLE_COLUMNS = 1000000 };

typedef struct Span {
    const char *begin, *end;
} Span;

/* Whole lines that are yet to be read. A line end or a NUL byte stops every scan: either the text
 * ends in one, or `*end` is NUL. */
typedef struct Text {
    const char *begin, *end;
    size_t line; /* the number in the file of the line at `begin` */
    bool last;   /* whether the file ends at `end` */
} Text;

static inline size_t span_length(Span span) { return (size_t)(span.end - span.begin); }

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* NUL counts, because fixed-width exports pad with it. */
static inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\0'; }

static inline Span span_trim(Span span)
{
    while (span.begin < span.end && is_blank(*span.begin))
        span.begin++;
    while (span.begin < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/* Takes the next run of non-blanks off the front of `rest`. It is empty if there is none. */
Span span_next_word(Span *rest);

/* `lowered` is in ASCII lower case. */
bool span_equals_any_case(Span span, const char *lowered);

/* The start of a span as a message may quote it: short, and without control characters. */
typedef struct Excerpt {
    char text[48];
} Excerpt;

Excerpt span_excerpt(Span span);

/* Takes the next line, without its LF, CRLF or CR. */
Span text_next_line(Text *text);

Status text_check_utf8(Text text, Error *error);

#endif

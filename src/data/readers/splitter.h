/* Splits delimited text into records of cells, with quotes as in RFC 4180.
 *
 * A quote that does not begin a cell is text, as in 5" disk. So are the quotes of a cell that goes
 * on after they close, as in "x" brand. A cell that spans lines must follow the RFC exactly, or a
 * forgotten quote would join two rows in silence. */
#ifndef CLEAVE_DATA_READERS_SPLITTER_H
#define CLEAVE_DATA_READERS_SPLITTER_H

#include "data/readers/growing.h"
#include "data/readers/text.h"

typedef struct Syntax {
    char separator; /* ' ' stands for any run of blanks */
    bool quotes;    /* if false, a quote is a character like any other */
} Syntax;

typedef enum RecordKind {
    RECORD_FILLED,
    RECORD_EMPTY,      /* its cells are empty; a Markdown fence has none at all */
    RECORD_UNFINISHED, /* its quote closes beyond this text, so nothing was taken */
} RecordKind;

/* Start from { .syntax }. For one thread at a time. */
typedef struct Splitter {
    Syntax syntax;
    RecordKind kind; /* of the last record */
    List cells;      /* its Spans, without blanks around them; valid until the next call */
    List escaped;    /* the positions of the cells that hold a doubled quote */
    List unescaped;  /* the bytes of those cells */
} Splitter;

/* Takes the next record from the text. */
Status splitter_split(Splitter *splitter, Text *text, Error *error);

/* The same, but faster, as it may leave out the cells of a filled record. */
Status splitter_pass(Splitter *splitter, Text *text, Error *error);

void splitter_release(Splitter *splitter);

#endif

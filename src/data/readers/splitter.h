/* Splits delimited text into records of cells. libcsv takes every record that has a quote; the
 * others are cut in place, which is several times as fast. */
#ifndef CLEAVE_DATA_READERS_SPLITTER_H
#define CLEAVE_DATA_READERS_SPLITTER_H

#include "data/readers/growing.h"
#include "data/readers/text.h"

#include <csv.h>

typedef enum RecordKind {
    RECORD_FILLED,
    RECORD_EMPTY,      /* nothing but blanks and separators, or a Markdown fence */
    RECORD_UNFINISHED, /* its quote closes beyond this text, so nothing was taken */
} RecordKind;

/* Start from { .separator }, where ' ' stands for any run of blanks. For one thread at a time. */
typedef struct Splitter {
    char separator;
    RecordKind kind; /* of the last record */
    List cells;      /* its Spans, without blanks around them; valid until the next call */

    struct csv_parser csv;
    List unquoted, lengths; /* what libcsv has handed over */
    bool csv_ready, record_ended, out_of_memory;
} Splitter;

/* Takes the next record from the text. */
Status splitter_split(Splitter *splitter, Text *text, Error *error);

/* The same, but faster, as it sets only `kind`. */
Status splitter_pass(Splitter *splitter, Text *text, Error *error);

void splitter_release(Splitter *splitter);

#endif

/* The rows that follow @data in a Weka ARFF file, dense or sparse. */
#ifndef CLEAVE_DATA_READERS_ARFF_H
#define CLEAVE_DATA_READERS_ARFF_H

#include "data/readers/dictionary.h"

typedef enum AttributeKind { ATTRIBUTE_NUMERIC, ATTRIBUTE_NOMINAL, ATTRIBUTE_STRING } AttributeKind;

typedef struct Attribute {
    AttributeKind kind;
    Dictionary values; /* a nominal's are declared; a string's grow as rows are read */
    bool spaced;       /* set by arff_read(): whether a value may hold a blank without quotes */
} Attribute;

typedef struct ArffRows {
    Attribute *attributes; /* from memory_zeroed() */
    size_t count;
    Matrix x; /* a column for each attribute; sparse if any row is */
    List weights;
    bool weighted;
} ArffRows;

/* Takes all of the text. Set the attributes first, and release the rows even after a failure. */
Status arff_read(Text *text, ArffRows *rows, Error *error);
void arff_release(ArffRows *rows);

/* Takes a quoted or bare value off the front of `rest`, with the comma after it. A bare value ends
 * at any of `stops`. The result may lie in `scratch`. STATUS_INVALID, with no message, stands for
 * a quote that is not closed. */
Status arff_next_value(Span *rest, const char *stops, List *scratch, Span *value);

#endif

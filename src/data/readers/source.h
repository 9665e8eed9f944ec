/* A file or standard input, unpacked if it is gzipped and converted if it names an encoding. The
 * bytes that have been read and not yet consumed lie in one buffer. {0} may be closed. */
#ifndef CLEAVE_DATA_READERS_SOURCE_H
#define CLEAVE_DATA_READERS_SOURCE_H

#include "data/readers/text.h"

#include <iconv.h>
#include <zlib.h>

typedef struct Source {
    gzFile file;
    size_t file_bytes; /* 0 if unknown */
    size_t bytes_read; /* after unpacking */
    bool ended;

    iconv_t converter;
    char *unconverted; /* NULL if there is no converter */
    size_t unconverted_size;

    char *block;
    char *bytes;           /* within `block`, and followed by a NUL */
    size_t size, capacity; /* both counted from `bytes` */
    size_t line;           /* the number of the line at `bytes` */
} Source;

/* The path "-" is standard input. `encoding` is a name that iconv knows, or NULL. */
Status source_open(Source *source, const char *path, const char *encoding, Error *error);

/* Reads until the buffer holds at least `size` bytes or the file ends. */
Status source_fill(Source *source, size_t size, Error *error);

/* The whole lines among about the first `size` bytes, and at least one if there is any. They are
 * valid UTF-8. The text lasts until the next call on the source. */
Status source_text(Source *source, size_t size, Text *text, Error *error);

void source_consume(Source *source, size_t size);

/* Consumes what a reader has taken from the front of source_text()'s result. */
void source_advance(Source *source, Text rest);

/* The same, but the consumed bytes stay where they are, in a block that the caller must free. */
Status source_hand_over(Source *source, Text rest, char **block);

void source_close(Source *source);

#endif

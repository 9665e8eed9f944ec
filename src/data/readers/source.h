/* A stream of bytes to parse. Those that have been read and not yet consumed lie in one buffer.
 *
 * The bytes come from a supply: a file, a member of an archive, or a layer that unpacks or decodes
 * an inner source. {0} may be closed. */
#ifndef CLEAVE_DATA_READERS_SOURCE_H
#define CLEAVE_DATA_READERS_SOURCE_H

#include "data/readers/text.h"

enum { MAX_PACKING_DEPTH = 4 };

typedef struct Source Source;

typedef struct Supply {
    /* Writes up to `*count` bytes, for which there is always ample room, and says how many. It
     * waits for no more than the first. At the end it sets source->ended. */
    Status (*read)(Source *source, char *bytes, size_t *count, Error *error);
    void (*release)(void *state);
} Supply;

struct Source {
    const Supply *supply;
    void *state;   /* the supply's own */
    Source *inner; /* what a layer reads */
    bool ended;
    bool live; /* whether a fill ends early if a pipe pauses after a whole line */

    size_t file_bytes;   /* how many the supply will give; 0 if unknown */
    size_t bytes_read;   /* how many it has given */
    size_t stored_bytes; /* how many of the file itself lie behind those */
    size_t depth;        /* the archives and compressions around the bytes */

    char *block;
    char *bytes;           /* within `block`, and followed by a NUL */
    size_t size, capacity; /* both counted from `bytes` */
    size_t line;           /* the number of the line at `bytes` */
};

/* The path "-" is standard input. */
Status source_open(Source *source, const char *path, Error *error);

/* Makes the source read from a layer, whose inner source is what this one was. It takes over
 * `state`, even if it fails. */
Status source_add_layer(Source *source, const Supply *supply, void *state);

/* Counts one more archive or compression, and refuses one too many. */
Status source_deepen(Source *source, Error *error);

/* Refuses `size` bytes that came of this source, if they are too many to hold or to be honest. */
Status source_check_growth(const Source *source, size_t size, Error *error);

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

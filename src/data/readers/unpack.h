/* Compressed streams, and the files in zip and tar archives. */
#ifndef CLEAVE_DATA_READERS_UNPACK_H
#define CLEAVE_DATA_READERS_UNPACK_H

#include "data/readers/growing.h"
#include "data/readers/source.h"

/* Adds a layer for each of gzip, bzip2, xz and zstd that the first bytes announce. */
Status source_unpack(Source *source, Error *error);

/* An archive's bytes, held whole because a zip lists its files at its end. Its maker and each
 * open member hold one reference to it. */
typedef struct Archive Archive;

/* Reads the rest of the source, and takes its bytes. */
Status archive_hold(Archive **archive, Source *source, Error *error);
void archive_drop(Archive *archive);

/* Adds the name of each regular file to a list of bytes, with a NUL after it. */
Status archive_list(Archive *archive, List *names, Error *error);

/* Opens the file at a position in that list, from 0, as an empty source. */
Status archive_open_member(Archive *archive, size_t position, Source *source, Error *error);

#endif

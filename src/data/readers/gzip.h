/* A layer that undoes gzip. It uses zlib, because libarchive does not check gzip's CRC and so
 * would pass damaged data on as good. */
#ifndef CLEAVE_DATA_READERS_GZIP_H
#define CLEAVE_DATA_READERS_GZIP_H

#include "data/readers/source.h"

Status source_gunzip(Source *source);

#endif

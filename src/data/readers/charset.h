/* A layer that turns text of another encoding into UTF-8. */
#ifndef CLEAVE_DATA_READERS_CHARSET_H
#define CLEAVE_DATA_READERS_CHARSET_H

#include "data/readers/source.h"

/* `encoding` is a name that iconv knows. */
Status source_decode(Source *source, const char *encoding, Error *error);

#endif

/* JSON Lines: one object on each line. A nested value's column is named by its path, such as
 * "user.age", or "scores.1" for a list's first item. */
#ifndef CLEAVE_DATA_READERS_JSON_LINES_H
#define CLEAVE_DATA_READERS_JSON_LINES_H

#include "data/readers/cells.h"
#include "data/readers/dictionary.h"

/* Reads the rest of the source or, if it is live, the next batch of lines. Column j has the name
 * with the code j + 1. */
Status json_lines_read(Source *source, Cells *cells, Dictionary *names, Error *error);

#endif

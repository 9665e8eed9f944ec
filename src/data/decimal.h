/* Numbers as the shortest decimal text that reads back the same, in any locale. */
#ifndef CLEAVE_DATA_DECIMAL_H
#define CLEAVE_DATA_DECIMAL_H

#include <stdint.h>

enum { DECIMAL_BYTES = 32 }; /* the room that either function needs */

/* Each gives the end of its text, and writes no NUL there. The style is that of printf's %g: "3",
 * "0.1", "1e+21", "inf", "nan". */
char *decimal_write(char *out, double value);
char *decimal_write_integer(char *out, int64_t value);

#endif

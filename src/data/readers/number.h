/* Decimal text to the nearest double, whatever the locale. */
#ifndef CLEAVE_DATA_READERS_NUMBER_H
#define CLEAVE_DATA_READERS_NUMBER_H

#include "data/readers/text.h"

/* True if all of the span is a number, such as -1.5e3 or inf. `decimal` is '.' or ','. */
bool number_parse(Span span, char decimal, double *value);

/* Also takes a typeset minus sign, and thousands set apart by the other mark, a space or an
 * apostrophe: 1,234.5 or 1 234,5. */
bool number_parse_grouped(Span span, char decimal, double *value);

/* Also takes `unit` before or after the number, and leaves it out: -$1,234.5 or 12,5 %. As in
 * accounts, brackets make it negative, and a dash beside the unit is 0. */
bool number_parse_with_unit(Span span, char decimal, const char *unit, double *value);

#endif

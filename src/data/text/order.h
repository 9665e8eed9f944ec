/* Puts a dictionary's texts in the order of their bytes. */
#ifndef CLEAVE_DATA_TEXT_ORDER_H
#define CLEAVE_DATA_TEXT_ORDER_H

#include "data/readers/dictionary.h"

/* Sorts the codes by their texts. */
Status order_by_text(uint32_t *codes, size_t count, const Dictionary *dictionary);

#endif

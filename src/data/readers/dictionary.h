/* Gives each distinct text a code, counting from 1 in order of arrival. {0} is an empty one. */
#ifndef CLEAVE_DATA_READERS_DICTIONARY_H
#define CLEAVE_DATA_READERS_DICTIONARY_H

#include "data/readers/growing.h"
#include "data/readers/text.h"

typedef struct Dictionary {
    List words, bytes;
    uint32_t *slots; /* codes, or 0; open addressing, at most half full */
    size_t slot_count;
} Dictionary;

/* 0 if the text is not there. */
uint32_t dictionary_find(const Dictionary *dictionary, Span text);

/* Counts one use of the text. Gives its code, or 0 if memory runs out. */
uint32_t dictionary_add(Dictionary *dictionary, Span text);

Span dictionary_text(const Dictionary *dictionary, size_t code);
size_t dictionary_uses(const Dictionary *dictionary, size_t code);
void dictionary_release(Dictionary *dictionary);

#endif

/* Gives each distinct text a code, counting from 1 in order of arrival. {0} is an empty one. */
#ifndef CLEAVE_DATA_READERS_DICTIONARY_H
#define CLEAVE_DATA_READERS_DICTIONARY_H

#include "data/readers/growing.h"
#include "data/readers/text.h"

typedef struct Dictionary {
    List words, bytes;
    struct DictionarySlot *slots; /* open addressing, at most half full */
    size_t slot_count;
    uint64_t seed; /* of the hash */
} Dictionary;

/* 0 if the text is not there. */
uint32_t dictionary_find(const Dictionary *dictionary, Span text);

/* Counts one use of the text. Gives its code, or 0 if memory runs out. */
uint32_t dictionary_add(Dictionary *dictionary, Span text);

/* The same two for many texts, which is faster once the dictionary has outgrown the cache. The
 * second gives false if memory runs out. */
void dictionary_find_all(const Dictionary *dictionary, const Span *texts, size_t count,
                         uint32_t *codes);
bool dictionary_add_all(Dictionary *dictionary, const Span *texts, size_t count, uint32_t *codes);

Span dictionary_text(const Dictionary *dictionary, size_t code);
size_t dictionary_uses(const Dictionary *dictionary, size_t code);
void dictionary_release(Dictionary *dictionary);

#endif

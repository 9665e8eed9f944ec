#include "data/readers/dictionary.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

typedef struct Word {
    size_t offset, length, uses;
} Word;

static Word *word_of(const Dictionary *dictionary, size_t code)
{
    return (Word *)dictionary->words.items + code - 1;
}

Span dictionary_text(const Dictionary *dictionary, size_t code)
{
    const Word *word = word_of(dictionary, code);
    const char *begin = (const char *)dictionary->bytes.items + word->offset;
    return (Span){begin, begin + word->length};
}

size_t dictionary_uses(const Dictionary *dictionary, size_t code)
{
    return word_of(dictionary, code)->uses;
}

/* The slot that holds the text, or the empty one where it belongs. The hash starts from an
 * address, so that no file can be written to collide; the codes do not depend on it. */
static uint32_t *slot_of(const Dictionary *dictionary, Span text)
{
    Random hash = {(uintptr_t)dictionary->slots};
    for (const char *at = text.begin; at < text.end; at++)
        hash.state = (hash.state ^ (unsigned char)*at) * 0x100000001b3U; /* FNV-1a */
    for (size_t probe = random_bits(&hash);; probe++) {
        uint32_t *slot = &dictionary->slots[probe & (dictionary->slot_count - 1)];
        if (*slot == 0)
            return slot;
        Span known = dictionary_text(dictionary, *slot);
        if (span_length(known) == span_length(text) &&
            memcmp(known.begin, text.begin, span_length(text)) == 0)
            return slot;
    }
}

uint32_t dictionary_find(const Dictionary *dictionary, Span text)
{
    return dictionary->slots ? *slot_of(dictionary, text) : 0;
}

static bool grow(Dictionary *dictionary)
{
    size_t count = size_max(2 * dictionary->slot_count, 8);
    uint32_t *slots = count <= UINT32_MAX ? memory_zeroed(count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    for (uint32_t code = 1; code <= dictionary->words.count; code++)
        *slot_of(dictionary, dictionary_text(dictionary, code)) = code;
    return true;
}

uint32_t dictionary_add(Dictionary *dictionary, Span text)
{
    if (2 * dictionary->words.count >= dictionary->slot_count && !grow(dictionary))
        return 0;
    uint32_t *slot = slot_of(dictionary, text);
    if (*slot == 0) {
        size_t offset = dictionary->bytes.count, length = span_length(text);
        char *copy = list_extend(&dictionary->bytes, length, 1);
        Word *word = copy ? list_extend(&dictionary->words, 1, sizeof *word) : NULL;
        if (!word)
            return 0;
        memcpy(copy, text.begin, length);
        *word = (Word){offset, length, 0};
        *slot = (uint32_t)dictionary->words.count;
    }
    word_of(dictionary, *slot)->uses++;
    return *slot;
}

void dictionary_release(Dictionary *dictionary)
{
    list_release(&dictionary->words);
    list_release(&dictionary->bytes);
    free(dictionary->slots);
    *dictionary = (Dictionary){0};
}

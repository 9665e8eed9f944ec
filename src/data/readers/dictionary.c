#include "data/readers/dictionary.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BATCH = 64 };

typedef struct DictionarySlot {
    uint32_t code; /* 0 if the slot is empty */
    uint32_t hash;
} Slot;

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

static uint32_t hash_of(const Dictionary *dictionary, Span text)
{
    return (uint32_t)XXH3_64bits_withSeed(text.begin, span_length(text), dictionary->seed);
}

static Slot *first_slot(const Dictionary *dictionary, uint32_t hash)
{
    return &dictionary->slots[hash & (dictionary->slot_count - 1)];
}

/* The slot that holds the text, or the empty one where it belongs. */
static inline Slot *slot_of(const Dictionary *dictionary, Span text, uint32_t hash)
{
    for (uint32_t probe = hash;; probe++) {
        Slot *slot = first_slot(dictionary, probe);
        if (slot->code == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        Span known = dictionary_text(dictionary, slot->code);
        if (span_length(known) == span_length(text) &&
            memcmp(known.begin, text.begin, span_length(text)) == 0)
            return slot;
    }
}

uint32_t dictionary_find(const Dictionary *dictionary, Span text)
{
    return dictionary->slots ? slot_of(dictionary, text, hash_of(dictionary, text))->code : 0;
}

/* The seed is an address, so that no file can be written to collide. Codes do not depend on it. */
static bool grow(Dictionary *dictionary)
{
    Slot *old = dictionary->slots;
    size_t old_count = dictionary->slot_count, count = size_max(2 * old_count, 8);
    Slot *slots = count <= UINT32_MAX ? memory_zeroed(count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    dictionary->seed = old ? dictionary->seed : (uintptr_t)slots;
    dictionary->slots = slots;
    dictionary->slot_count = count;
    for (size_t k = 0; old && k < old_count; k++) {
        uint32_t probe = old[k].hash;
        if (old[k].code == 0)
            continue;
        while (first_slot(dictionary, probe)->code != 0)
            probe++;
        *first_slot(dictionary, probe) = old[k];
    }
    free(old);
    return true;
}

static bool make_room(Dictionary *dictionary, size_t more)
{
    while (2 * (dictionary->words.count + more) > dictionary->slot_count)
        if (!grow(dictionary))
            return false;
    return true;
}

static inline uint32_t add(Dictionary *dictionary, Span text, uint32_t hash)
{
    Slot *slot = slot_of(dictionary, text, hash);
    if (slot->code == 0) {
        size_t offset = dictionary->bytes.count, length = span_length(text);
        char *copy = list_extend(&dictionary->bytes, length, 1);
        Word *word = copy ? list_extend(&dictionary->words, 1, sizeof *word) : NULL;
        if (!word)
            return 0;
        memcpy(copy, text.begin, length);
        *word = (Word){offset, length, 0};
        *slot = (Slot){(uint32_t)dictionary->words.count, hash};
    }
    word_of(dictionary, slot->code)->uses++;
    return slot->code;
}

uint32_t dictionary_add(Dictionary *dictionary, Span text)
{
    return make_room(dictionary, 1) ? add(dictionary, text, hash_of(dictionary, text)) : 0;
}

/* A lookup reads a slot, then a word, then its bytes, and each may miss the cache. Taking a batch
 * through one step at a time lets those misses overlap. */
static void prefetch(const Dictionary *dictionary, const Span *texts, size_t count,
                     uint32_t *hashes)
{
    const Word *words[BATCH];
    size_t found = 0;
    for (size_t k = 0; k < count; k++) {
        hashes[k] = hash_of(dictionary, texts[k]);
        __builtin_prefetch(first_slot(dictionary, hashes[k]));
    }
    for (size_t k = 0; k < count; k++) {
        const Slot *slot = first_slot(dictionary, hashes[k]);
        if (slot->code != 0) {
            words[found] = word_of(dictionary, slot->code);
            __builtin_prefetch(words[found++]);
        }
    }
    for (size_t k = 0; k < found; k++)
        __builtin_prefetch((const char *)dictionary->bytes.items + words[k]->offset);
}

void dictionary_find_all(const Dictionary *dictionary, const Span *texts, size_t count,
                         uint32_t *codes)
{
    for (size_t k = 0; k < count; k++) {
        if (k % BATCH == 0 && dictionary->slots)
            prefetch(dictionary, texts + k, size_min(BATCH, count - k), codes + k);
        codes[k] = dictionary->slots ? slot_of(dictionary, texts[k], codes[k])->code : 0;
    }
}

bool dictionary_add_all(Dictionary *dictionary, const Span *texts, size_t count, uint32_t *codes)
{
    for (size_t k = 0; k < count; k++) {
        if (k % BATCH == 0) {
            if (!make_room(dictionary, BATCH))
                return false;
            prefetch(dictionary, texts + k, size_min(BATCH, count - k), codes + k);
        }
        codes[k] = add(dictionary, texts[k], codes[k]);
        if (codes[k] == 0)
            return false;
    }
    return true;
}

void dictionary_release(Dictionary *dictionary)
{
    list_release(&dictionary->words);
    list_release(&dictionary->bytes);
    free(dictionary->slots);
    *dictionary = (Dictionary){0};
}

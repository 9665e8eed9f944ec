/* A radix sort from the most significant byte. Each item carries the head of its text, because
 * fetching a text from a large dictionary misses the cache. */
#include "data/text/order.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum { HEAD_BYTES = 20, FEW_ITEMS = 24, DIGITS = 256 };

typedef struct Item {
    uint8_t head[HEAD_BYTES]; /* padded with zeros */
    uint32_t code;
} Item;

static int by_text(const void *left, const void *right, void *dictionary)
{
    const Item *a = left, *b = right;
    int order = memcmp(a->head, b->head, HEAD_BYTES);
    if (order != 0)
        return order;
    Span first = dictionary_text(dictionary, a->code),
         second = dictionary_text(dictionary, b->code);
    size_t first_length = span_length(first), second_length = span_length(second);
    order = memcmp(first.begin, second.begin, size_min(first_length, second_length));
    return order != 0 ? order : (first_length > second_length) - (first_length < second_length);
}

/* The items agree in their first `depth` bytes. */
static void sort_from(Item *items, Item *spare, size_t count, size_t depth,
                      const Dictionary *dictionary)
{
    if (count <= FEW_ITEMS || depth == HEAD_BYTES) {
        qsort_r(items, count, sizeof *items, by_text, (void *)dictionary);
        return;
    }
    size_t next[DIGITS + 1] = {0};
    for (size_t k = 0; k < count; k++)
        next[items[k].head[depth] + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t k = 0; k < count; k++)
        spare[next[items[k].head[depth]]++] = items[k];
    memcpy(items, spare, count * sizeof *items);
    for (size_t digit = 0, first = 0; digit < DIGITS; first = next[digit++])
        if (next[digit] - first > 1)
            sort_from(items + first, spare, next[digit] - first, depth + 1, dictionary);
}

Status order_by_text(uint32_t *codes, size_t count, const Dictionary *dictionary)
{
    Item *items = memory_new(count, 2 * sizeof *items);
    if (!items)
        return STATUS_NO_MEMORY;
    for (size_t k = 0; k < count; k++) {
        Span text = dictionary_text(dictionary, codes[k]);
        items[k] = (Item){.code = codes[k]};
        memcpy(items[k].head, text.begin, size_min(span_length(text), HEAD_BYTES));
    }
    sort_from(items, items + count, count, 0, dictionary);
    for (size_t k = 0; k < count; k++)
        codes[k] = items[k].code;
    free(items);
    return STATUS_OK;
}

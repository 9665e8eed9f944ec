#include "data/text/corpus.h"

#include "base/memory.h"
#include "base/run.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static Status add_text(Corpus *corpus, const Terms *terms, const Coding *coding)
{
    const Span *spans = terms->spans.items;
    size_t count = terms->spans.count;
    uint32_t *codes = list_extend(&corpus->codes, count, sizeof *codes);
    if (!codes)
        return STATUS_NO_MEMORY;
    if (coding->buckets) {
        for (size_t k = 0; k < count; k++)
            codes[k] = 1 + XXH3_64bits(spans[k].begin, span_length(spans[k])) % coding->buckets;
    } else if (!coding->learn) {
        dictionary_find_all(coding->dictionary, spans, count, codes);
    } else if (!dictionary_add_all(coding->dictionary, spans, count, codes)) {
        return STATUS_NO_MEMORY;
    }
    corpus->start[++corpus->texts] = corpus->codes.count;
    return STATUS_OK;
}

Status corpus_read(Corpus *corpus, const Span *texts, size_t count, const Coding *coding)
{
    corpus->start = memory_zeroed(count + 1, sizeof *corpus->start);
    Status status = corpus->start ? STATUS_OK : STATUS_NO_MEMORY;
    Terms terms = {0};
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        status = run_stopped(NULL) ? STATUS_INTERRUPTED : terms_cut(&terms, texts[i], coding->rule);
        if (status == STATUS_OK)
            status = add_text(corpus, &terms, coding);
    }
    terms_release(&terms);
    return status;
}

void corpus_release(Corpus *corpus)
{
    list_release(&corpus->codes);
    free(corpus->start);
    *corpus = (Corpus){0};
}

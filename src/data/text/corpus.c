#include "data/text/corpus.h"

#include "base/memory.h"
#include "base/run.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t code_of(const Coding *coding, Span term)
{
    if (coding->buckets)
        return (uint32_t)(XXH3_64bits(term.begin, span_length(term)) % coding->buckets) + 1;
    return coding->learn ? dictionary_add(coding->dictionary, term)
                         : dictionary_find(coding->dictionary, term);
}

static Status add_text(Corpus *corpus, const Terms *terms, const Coding *coding)
{
    const Span *spans = terms->spans.items;
    for (size_t k = 0; k < terms->spans.count; k++) {
        uint32_t code = code_of(coding, spans[k]);
        if (code == 0 && !coding->learn)
            continue;
        uint32_t *use = code ? list_extend(&corpus->codes, 1, sizeof *use) : NULL;
        if (!use)
            return STATUS_NO_MEMORY;
        *use = code;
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

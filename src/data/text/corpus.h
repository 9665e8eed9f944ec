/* Texts as the codes of their terms. */
#ifndef CLEAVE_DATA_TEXT_CORPUS_H
#define CLEAVE_DATA_TEXT_CORPUS_H

#include "data/readers/dictionary.h"
#include "data/text/terms.h"

/* How a term gets its code, which counts from 1. */
typedef struct Coding {
    TermRule rule;
    size_t buckets;         /* if not 0, the code is the term's XXH3 hash modulo this, plus 1 */
    Dictionary *dictionary; /* otherwise it is the term's code here */
    bool learn;             /* whether a new term joins the dictionary, or gets the code 0 */
} Coding;

/* {0} is an empty one. */
typedef struct Corpus {
    List codes;    /* of uint32_t: each use of a term, text after text */
    size_t *start; /* text i has the codes from start[i] up to start[i + 1] */
    size_t texts;
} Corpus;

static inline size_t coding_count(const Coding *coding)
{
    return coding->buckets ? coding->buckets : coding->dictionary->words.count;
}

/* STATUS_INVALID means that texts[corpus->texts] is not UTF-8. Release the corpus in any case. */
Status corpus_read(Corpus *corpus, const Span *texts, size_t count, const Coding *coding);
void corpus_release(Corpus *corpus);

#endif

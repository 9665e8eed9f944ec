/* Term frequency times inverse document frequency.
 *
 * A term that a text uses c times, and that d of the n training texts use, has the weight
 *     tf * idf,   where tf = c or 1 + ln c,   and idf = 1 + ln((1 + n) / (1 + d)).
 * Each row is then scaled to length 1. These are the formulas of scikit-learn's TfidfVectorizer. */
#ifndef CLEAVE_DATA_TEXT_TFIDF_H
#define CLEAVE_DATA_TEXT_TFIDF_H

#include "data/text/corpus.h"

typedef struct TermLimits {
    size_t min_rows;     /* the fewest texts that must use a term */
    size_t max_features; /* of the terms that pass, only this many of the most used stay */
} TermLimits;

/* Chooses the features of a corpus that was read with `coding`, and gives their idf as a column.
 *
 * With a dictionary, the features are the terms within the limits, in the order of their bytes.
 * `chosen` lists their codes, as uint32_t. The corpus is recoded by feature, with 0 for the rest.
 * With buckets each bucket is a feature, whose idf is 0 if too few texts use it. */
Status tfidf_learn(Matrix *idf, List *chosen, Corpus *corpus, const Coding *coding,
                   TermLimits limits);

/* A sparse row for each text. Code k is column k - 1, and is at most the rows of `idf`. This
 * overwrites the corpus's codes. */
Status tfidf_weigh(Matrix *result, Corpus *corpus, const Matrix *idf, bool sublinear);

#endif

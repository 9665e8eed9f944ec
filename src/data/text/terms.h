/* Cuts a text into terms: its units, and its n-grams, which are runs of neighbouring units.
 *
 * The text is case-folded and put in Unicode's form NFKC first. A unit is then a word: at least two
 * letters, digits, marks or underscores in a row. In the scripts that put no space between words,
 * each character is a unit, and each pair of neighbours is a term whatever `ngrams` is. With
 * `characters` every character is a unit, and a run of white space counts as one space. */
#ifndef CLEAVE_DATA_TEXT_TERMS_H
#define CLEAVE_DATA_TEXT_TERMS_H

#include "data/readers/growing.h"
#include "data/readers/text.h"

enum { MAX_NGRAM = 10 };

typedef struct TermRule {
    size_t ngrams; /* the most units in a term */
    bool characters;
} TermRule;

/* The terms of one text, which last until the next is cut. Start from {0}. */
typedef struct Terms {
    List spans; /* of Span, into `bytes` */
    List bytes; /* the folded units, with one space wherever the text parted them */
    List units;
} Terms;

/* STATUS_INVALID means that the text is not UTF-8. */
Status terms_cut(Terms *terms, Span text, TermRule rule);
void terms_release(Terms *terms);

#endif

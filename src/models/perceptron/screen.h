/* Most rows are no mistake, and floats are enough to show it. So a screen applies several planes to
 * a block of rows at once, in floats. It leaves to the learning rule only the pairs of a plane and
 * a row that rounding leaves in doubt, which include all mistakes. No result depends on it. */
#ifndef CLEAVE_MODELS_PERCEPTRON_SCREEN_H
#define CLEAVE_MODELS_PERCEPTRON_SCREEN_H

#include "models/perceptron/rule.h"
#include "simd/screen.h"

typedef struct Screen {
    const PerceptronRule *rule;
    const Unit *units;
    size_t count;
    Doubts all; /* the pairs of the block */
    RoundedPlane planes[SCREEN_PLANES];
    RoundedRows rows;
} Screen;

/* How many floats a screen of `count` units needs. They must be zeros at first. */
size_t screen_room(const StoredMatrix *x, size_t count);

void screen_init(Screen *screen, const PerceptronRule *rule, Unit *units, size_t count,
                 float *room);

/* Takes the first SCREEN_ROWS of the `left` examples in a list as the block. */
Doubts screen_block(Screen *screen, const uint32_t *examples, size_t left);

/* What becomes of the block's remaining doubts, after the unit u has learned from its row r. */
Doubts screen_again(Screen *screen, Doubts doubts, size_t u, size_t r);

#endif

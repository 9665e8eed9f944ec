/* Decides how a dataset's columns reach the tile, from a sample of its rows. Frequent columns,
 * which are often non-zero, are stored densely for the tile. Rare ones stay sparse. The choice
 * looks at values alone, so the same rows give the same bits whether they are stored dense or
 * sparse. */
#ifndef CLEAVE_MODELS_KERNEL_ENCODING_H
#define CLEAVE_MODELS_KERNEL_ENCODING_H

#include "base/memory.h"
#include "data/stored.h"

typedef struct Encoding {
    size_t width;      /* how many columns are frequent; the rare go through an inverted index */
    size_t padded;     /* the width, rounded up for vector loops */
    uint32_t *columns; /* which, ascending; NULL for the first `width` */
    double *centre;    /* subtracted in double, so that an offset costs no precision */
    double step;       /* of which the frequent values seem to be whole multiples; else 0 */
    double
        mean_nonzeros; /* non-zeros a row, if so few that the tile should skip the zeros; else 0 */
    Arena arena;
} Encoding;

/* `centred` is for kernels that a shift of the data leaves alone. */
Status encoding_choose(Encoding *encoding, const StoredMatrix *x, bool centred);
void encoding_release(Encoding *encoding);

/* Writes the row's frequent columns, `padded` values in all, and its rare non-zeros, which it
 * counts. Either destination may be NULL. */
size_t encoding_split(const Encoding *encoding, Row row, double *frequent, double *rare_values,
                      uint32_t *rare_columns);

#endif

/* Makes each output column from one input column. Scaling, imputing and one-hot encoding, alone or
 * together, are all one pass of this. */
#ifndef CLEAVE_DATA_ENCODE_H
#define CLEAVE_DATA_ENCODE_H

#include "data/matrix.h"

enum { MATCH_NOTHING = 0, MATCH_MISSING = -1 };

/* Arrays of `count`, one item for each output. An input v gives:
 *   if match is a category's code or MATCH_MISSING, 1 where v is that and 0 elsewhere;
 *   else (u - centre) / spread * width + offset, where u is
 *     `fill`, if v is not finite and `fill` is a number,
 *     sign(v) log(1 + |v| / unit), if unit > 0,
 *     v otherwise. */
typedef struct Plan {
    size_t count;
    const double *source; /* input columns from 1, never descending */
    const double *match, *fill, *unit, *centre, *spread, *width, *offset;
    bool dense; /* otherwise sparse input stays sparse, provided that 0 gives 0 everywhere */
} Plan;

bool plan_fits(const Plan *plan, size_t cols);
Status encode_columns(Matrix *result, const Matrix *source, const Plan *plan);

typedef enum Norm { NORM_L1, NORM_L2, NORM_MAX } Norm;

/* Divides each row by its norm, in the same kind of storage. A row of zeros stays one. */
Status normalize_rows(Matrix *result, const Matrix *source, Norm norm);

#endif

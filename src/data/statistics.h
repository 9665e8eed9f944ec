/* What each column holds. Values that are not finite count as missing. */
#ifndef CLEAVE_DATA_STATISTICS_H
#define CLEAVE_DATA_STATISTICS_H

#include "data/stored.h"

/* With nothing present, the measures are 0. A constant column has exactly its value as its mean. */
typedef struct ColumnSummary {
    size_t missing;
    double min, max, mean;
    double std; /* of the population */
    double skewness;
    bool whole; /* no value has a fraction */
} ColumnSummary;

/* Fills one summary for each column. */
Status summarize_columns(const StoredMatrix *matrix, ColumnSummary *summaries);

/* The ascending columns in which a sparse matrix has a non-zero. Needs room for all its entries,
 * and returns how many it kept. */
size_t find_used_columns(const Matrix *matrix, uint32_t *columns);

#endif

/* How well scores rank the rows of one class above all the others. */
#ifndef CLEAVE_DATA_RANKING_H
#define CLEAVE_DATA_RANKING_H

#include <stddef.h>

typedef struct {
    const double *scores; /* A row's score is `stride` values after the last. None is NaN. */
    size_t stride;
    const double *classes; /* One for each row. */
    size_t rows;
    double positive; /* The class to find. */
} Ranking;

/* An area is NaN where it is undefined. */
typedef struct {
    double roc;
    double average_precision;
} RankingAreas;

/* The numbers that ranking_areas needs room for. */
size_t ranking_work_size(const Ranking *ranking);

RankingAreas ranking_areas(const Ranking *ranking, double *work);

#endif

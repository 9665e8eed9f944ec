/* Only the positive rows are sorted. Each other row is then placed among them by bisection. */
#include "data/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int descending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

/* How many of the descending values, of which there is at least one, are above the score. */
static size_t count_above(const double *values, size_t count, double score)
{
    size_t low = 0;
    while (count > 1) {
        size_t half = count / 2;
        low += values[low + half - 1] > score ? half : 0;
        count -= half;
    }
    return low + (values[low] > score);
}

size_t ranking_work_size(const Ranking *ranking)
{
    size_t positives = 0;
    for (size_t i = 0; i < ranking->rows; i++)
        positives += ranking->classes[i] == ranking->positive;
    return 3 * (positives + 1);
}

RankingAreas ranking_areas(const Ranking *ranking, double *work)
{
    size_t positives = 0;
    for (size_t i = 0; i < ranking->rows; i++)
        if (ranking->classes[i] == ranking->positive)
            work[positives++] = ranking->scores[i * ranking->stride];
    if (positives == 0)
        return (RankingAreas){NAN, NAN};
    qsort(work, positives, sizeof *work, descending);
    work[positives] = NAN;

    /* The negative rows that have k positive ones above them, and those of them that tie with the
     * next. */
    double *placed = work + positives + 1, *tied = placed + positives + 1;
    memset(placed, 0, 2 * (positives + 1) * sizeof *placed);
    for (size_t i = 0; i < ranking->rows; i++) {
        if (ranking->classes[i] == ranking->positive)
            continue;
        double score = ranking->scores[i * ranking->stride];
        size_t k = count_above(work, positives, score);
        placed[k]++;
        tied[k] += work[k] == score;
    }

    double negatives = (double)(ranking->rows - positives), passed = 0, wins = 0, precisions = 0;
    for (size_t first = 0, end = 0; first < positives; first = end) {
        while (work[end] == work[first])
            end++;
        passed += placed[first];
        wins += (double)(end - first) * (negatives - passed + tied[first] / 2);
        precisions += (double)(end - first) * (double)end / ((double)end + passed);
    }
    double roc = negatives > 0 ? wins / (negatives * (double)positives) : NAN;
    return (RankingAreas){roc, precisions / (double)positives};
}

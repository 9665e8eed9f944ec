#include "simd/smo.h"

#include "simd/vector.h"

#include <math.h>

/* The lowest value that each lane has seen, and where that vector began. */
typedef struct Lowest {
    Doubles value, start;
} Lowest;

INLINE void lowest_see(Lowest *lowest, Doubles value, Doubles start)
{
    lowest->start = doubles_select(value < lowest->value, start, lowest->start);
    lowest->value = doubles_min(value, lowest->value);
}

INLINE double least_lane(Doubles values)
{
    double least = values[0];
    UNROLL
    for (int lane = 1; lane < DOUBLE_LANES; lane++)
        least = values[lane] < least ? values[lane] : least;
    return least;
}

INLINE Pick lowest_pick(Lowest lowest)
{
    static const double LANES[] = {0, 1, 2, 3, 4, 5, 6, 7};
    double least = least_lane(lowest.value);
    Doubles indexes = doubles_select(lowest.value == least, lowest.start + doubles_load(LANES),
                                     doubles_all(INFINITY));
    return (Pick){(size_t)(int64_t)least_lane(indexes), least};
}

static Slopes slopes(const SmoScan *scan)
{
    Doubles lowest = doubles_all(INFINITY);
    Doubles highest = doubles_all(-INFINITY);
    for (size_t j = 0; j < scan->count; j += DOUBLE_LANES) {
        Doubles gradient = doubles_load(scan->gradient + j);
        lowest = doubles_min(gradient + doubles_load(scan->rise + j), lowest);
        highest = doubles_max(gradient + doubles_load(scan->fall + j), highest);
    }
    return (Slopes){least_lane(lowest), -least_lane(-highest)};
}

static size_t count_active(const SmoScan *scan, Slopes steepest)
{
    Longs counts = {0};
    for (size_t j = 0; j < scan->count; j += DOUBLE_LANES) {
        Doubles gradient = doubles_load(scan->gradient + j);
        counts -= (gradient + doubles_load(scan->rise + j) < steepest.highest) |
                  (gradient + doubles_load(scan->fall + j) > steepest.lowest);
    }
    return (size_t)doubles_sum(__builtin_convertvector(counts, Doubles));
}

static size_t list_below(SmoSide side, size_t first, size_t end, uint32_t *found)
{
    size_t count = 0;
    for (size_t j = first; j < end; j += DOUBLE_LANES) {
        Doubles slope = doubles_load(side.gradient + j) + doubles_load(side.offsets + j);
        unsigned bits = ints_bits((Ints)(slope * side.sign < side.limit)); /* two for each lane */
        if (bits == 0)
            continue;
        UNROLL
        for (int lane = 0; lane < DOUBLE_LANES; lane++) {
            found[count] = (uint32_t)j + (uint32_t)lane;
            count += bits >> (2 * lane) & 1;
        }
    }
    return count;
}

INLINE Pick step_as(SmoScan scan, const void *risen, const void *fallen, double step,
                    bool in_double)
{
    Lowest lowest = {doubles_all(INFINITY), {0}};
    Doubles start = {0};
    for (size_t j = 0; j < scan.count; j += DOUBLE_LANES, start += (double)DOUBLE_LANES) {
        Doubles direction = doubles_read(risen, j, in_double) - doubles_read(fallen, j, in_double);
        Doubles gradient =
            doubles_fma(doubles_all(step), direction, doubles_load(scan.gradient + j));
        doubles_store(scan.gradient + j, gradient);
        lowest_see(&lowest, gradient + doubles_load(scan.rise + j), start);
    }
    return lowest_pick(lowest);
}

static Pick step(const SmoScan *scan, const void *risen, const void *fallen, double length)
{
    return scan->in_double ? step_as(*scan, risen, fallen, length, true)
                           : step_as(*scan, risen, fallen, length, false);
}

INLINE Pick partner_as(SmoScan scan, Pick first, const void *row, bool in_double)
{
    const Doubles own_diagonal = doubles_all(scan.diagonal[first.index]);
    Lowest change = {doubles_all(INFINITY), {0}}; /* of the objective, doubled */
    Doubles highest = doubles_all(-INFINITY);
    Doubles start = {0};
    for (size_t j = 0; j < scan.count; j += DOUBLE_LANES, start += (double)DOUBLE_LANES) {
        Doubles slope = doubles_load(scan.gradient + j) + doubles_load(scan.fall + j);
        highest = doubles_max(slope, highest);
        Doubles excess = doubles_max(slope - first.slope, (Doubles){0});
        Doubles minus_curvature = doubles_fma(doubles_read(row, j, in_double), doubles_all(2),
                                              -own_diagonal - doubles_load(scan.diagonal + j));
        minus_curvature = doubles_min(minus_curvature, doubles_all(-SMO_LEAST_CURVATURE));
        lowest_see(&change, excess * excess / minus_curvature, start);
    }
    return (Pick){lowest_pick(change).index, -least_lane(-highest)};
}

static Pick partner(const SmoScan *scan, Pick first, const void *row)
{
    return scan->in_double ? partner_as(*scan, first, row, true)
                           : partner_as(*scan, first, row, false);
}

static void add_scaled(double *values, const double *others, double factor, size_t count)
{
#pragma GCC unroll 2
    for (size_t j = 0; j < count; j += DOUBLE_LANES)
        doubles_store(values + j, doubles_fma(doubles_all(factor), doubles_load(others + j),
                                              doubles_load(values + j)));
}

static double squared_products(const double *a, const double *b, size_t count)
{
    Doubles sums = {0};
    size_t j = 0;
    for (; j + DOUBLE_LANES <= count; j += DOUBLE_LANES) {
        Doubles product = doubles_load(a + j) * doubles_load(b + j);
        sums += product * product;
    }
    double sum = doubles_sum(sums);
    for (; j < count; j++)
        sum += (a[j] * b[j]) * (a[j] * b[j]);
    return sum;
}

INLINE double dot_as(const void *row, bool in_double, const double *values, size_t count)
{
    enum { CHAINS = 4 }; /* of sums, so that none waits for the one before */
    Doubles sums[CHAINS] = {{0}};
    size_t j = 0;
    while (j + CHAINS * DOUBLE_LANES <= count) {
        UNROLL
        for (int chain = 0; chain < CHAINS; chain++, j += DOUBLE_LANES)
            sums[chain] =
                doubles_fma(doubles_read(row, j, in_double), doubles_load(values + j), sums[chain]);
    }
    double sum = doubles_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; j < count; j++)
        sum += smo_entry(row, j, in_double) * values[j];
    return sum;
}

static double dot(const void *row, bool in_double, const double *values, size_t count)
{
    return in_double ? dot_as(row, true, values, count) : dot_as(row, false, values, count);
}

const SmoKernels KERNEL_TABLE(smo_kernels) = {
    .slopes = slopes,
    .count_active = count_active,
    .list_below = list_below,
    .step = step,
    .partner = partner,
    .add_scaled = add_scaled,
    .squared_products = squared_products,
    .dot = dot,
};

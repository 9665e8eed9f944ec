#include "check.h"

#include "base/random.h"
#include "simd/smo.h"

enum { MAX_COUNT = 9 * SMO_ALIGNMENT };

static double gradient[MAX_COUNT], rise[MAX_COUNT], fall[MAX_COUNT], diagonal[MAX_COUNT];
static double rows[2][MAX_COUNT];
static float narrow_rows[2][MAX_COUNT];

/* Few distinct values, all exact, so that ties are common and rounding plays no part. */
static void draw(Random *random)
{
    for (size_t j = 0; j < MAX_COUNT; j++) {
        gradient[j] = (double)random_below(random, 9) / 4;
        rise[j] = j > 0 && random_below(random, 3) == 0 ? INFINITY : 0;
        fall[j] = j > 0 && random_below(random, 3) == 0 ? -INFINITY : 0;
        diagonal[j] = 1;
        for (int r = 0; r < 2; r++)
            rows[r][j] = narrow_rows[r][j] = (float)random_below(random, 5) / 4;
    }
}

static void check_scans(size_t count, bool in_double)
{
    double expected[MAX_COUNT];
    size_t first = 0;
    double highest = -INFINITY;
    for (size_t j = 0; j < count; j++) {
        expected[j] = gradient[j] + 0.5 * (rows[0][j] - rows[1][j]);
        first = expected[j] + rise[j] < expected[first] + rise[first] ? j : first;
        highest = fmax(highest, expected[j] + fall[j]);
    }
    size_t second = 0;
    double best = -1;
    for (size_t j = 0; j < count; j++) {
        double excess = fmax(expected[j] + fall[j] - expected[first], 0);
        double gain = excess * excess / fmax(2 - 2 * rows[0][j], SMO_LEAST_CURVATURE);
        second = gain > best ? j : second;
        best = fmax(best, gain);
    }

    const SmoKernels *kernels = smo_kernels();
    SmoScan scan = {count, gradient, rise, fall, diagonal, in_double};
    const void *risen = in_double ? (void *)rows[0] : narrow_rows[0];
    Pick pick = kernels->step(&scan, risen, in_double ? (void *)rows[1] : narrow_rows[1], 0.5);
    Pick partner = kernels->partner(&scan, pick, risen);
    Slopes slopes = kernels->slopes(&scan);
    check_near("first", (double)first, (double)pick.index, 0);
    check_near("its slope", expected[first], pick.slope, 0);
    check_near("partner", (double)second, (double)partner.index, 0);
    check_near("highest slope", highest, partner.slope, 0);
    check_near("gap", highest - expected[first], slopes.highest - slopes.lowest, 0);
    kernels->add_scaled(gradient, rows[1], 3, count);
    for (size_t j = 0; j < count; j++)
        check_near("gradient", expected[j] + 3 * rows[1][j], gradient[j], 0);
    double squares = 0;
    for (size_t j = 0; j < count - 3; j++)
        squares += pow(gradient[j] * rows[1][j], 2);
    check_near("squared products", squares, kernels->squared_products(gradient, rows[1], count - 3),
               1e-12);
}

static void check_selection(size_t count)
{
    const Slopes steepest = {0.75, 1.25};
    SmoScan scan = {count, gradient, rise, fall, diagonal, false};
    size_t active = 0;
    for (size_t j = 0; j < count; j++)
        active +=
            gradient[j] + rise[j] < steepest.highest || gradient[j] + fall[j] > steepest.lowest;
    check_near("active", (double)active, (double)smo_kernels()->count_active(&scan, steepest), 0);

    uint32_t found[MAX_COUNT] = {0};
    SmoSide down = {gradient, fall, -1, -1.5};
    size_t hits = smo_kernels()->list_below(down, SMO_ALIGNMENT, count, found);
    size_t expected = 0;
    for (size_t j = SMO_ALIGNMENT; j < count; j++)
        if (gradient[j] + fall[j] > 1.5)
            check_near("listed", (double)j, found[expected++], 0);
    check_near("hits", (double)expected, (double)hits, 0);
}

int main(void)
{
    check_begin();
    Random random = random_new(1, 0);
    for (size_t trial = 0; trial < 360; trial++) {
        draw(&random);
        check_selection((trial % 9 + 1) * SMO_ALIGNMENT);
        check_scans((trial % 9 + 1) * SMO_ALIGNMENT, trial % 2);
    }
    return check_end();
}

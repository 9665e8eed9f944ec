/* One core's FMA peak, and the RBF tile's rate at 784 features, in billions of operations a second.
 * Only the dot products count as operations, though the time includes the exponentials.
 * Prints JSON. */
#include "peak.h"

#include "base/random.h"
#include "base/sizes.h"
#include "models/kernel/kernel_data.h"

#include "base/clock.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4096, FEATURES = 784, PEAK_ROUNDS = 2000000, SAMPLES = 41 };

typedef struct Trial {
    Matrix x;
    StoredMatrix stored;
    KernelData space;
    Gram gram;
    Batch batch;
    Columns columns;
    uint32_t ids[ROWS];
    _Alignas(64) float values[BATCH_ROWS][BLOCK_STRIDE];
} Trial;

static void require(Status status)
{
    if (status != STATUS_OK)
        errx(1, "out of memory");
}

/* Pixels are whole multiples of 1/255, and so take the 16-bit tile where there is one. */
static void trial_open(Trial *trial, bool pixels)
{
    Random random = random_new(1, 0);
    require(matrix_init_dense(&trial->x, ROWS, FEATURES));
    for (size_t i = 0; i < matrix_entries(&trial->x); i++)
        trial->x.values[i] =
            pixels ? (double)random_below(&random, 256) / 255 : random_uniform(&random);
    for (uint32_t i = 0; i < ROWS; i++)
        trial->ids[i] = i;
    trial->stored = stored_view(&trial->x);
    require(kernel_data_open(&trial->space, &trial->stored, KERNEL_RBF, true));
    trial->gram = kernel_data_gram(&trial->space, &(Kernel){.kind = KERNEL_RBF, .gamma = 0.01});
    require(batch_load(&trial->batch, &trial->gram, trial->ids, BATCH_ROWS));
    require(columns_load(&trial->columns, &trial->gram, trial->ids, ROWS));
}

static double tile_rate(Trial *trial)
{
    void *out[BATCH_ROWS];
    for (size_t i = 0; i < BATCH_ROWS; i++)
        out[i] = trial->values[i];
    size_t block_width = gram_block_width(&trial->gram);
    double start = clock_seconds();
    for (size_t first = 0; first < ROWS; first += block_width)
        gram_fill(&trial->gram, &trial->batch, &trial->columns, first,
                  size_min(block_width, ROWS - first), out);
    return 2e-9 * BATCH_ROWS * ROWS * FEATURES / (clock_seconds() - start);
}

static double peak_rate(void)
{
    double start = clock_seconds();
    double operations = peak_kernels()->spin(PEAK_ROUNDS);
    return 1e-9 * operations / (clock_seconds() - start);
}

static int compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

static double median(double *samples)
{
    qsort(samples, SAMPLES, sizeof *samples, compare_doubles);
    return samples[SAMPLES / 2];
}

int main(void)
{
    Error error;
    if (isa_choose(&error) != STATUS_OK)
        errx(1, "%s", error.message);
    static Trial reals;
    static Trial pixels;
    trial_open(&reals, false);
    trial_open(&pixels, true);

    double peak[SAMPLES];
    double real_rates[SAMPLES];
    double pixel_rates[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        peak[i] = peak_rate();
        real_rates[i] = tile_rate(&reals);
        pixel_rates[i] = tile_rate(&pixels);
    }
    printf("{\"peak\": %f, \"reals\": %f, \"pixels\": %f, \"pixels_in_16_bits\": %s}\n",
           median(peak), median(real_rates), median(pixel_rates),
           gram_format(&pixels.gram) == FORMAT_SHORT ? "true" : "false");
    return 0;
}

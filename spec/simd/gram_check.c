#include "check.h"

#include "base/random.h"
#include "simd/gram.h"

enum { MAX_ROWS = 29, WIDTH = 5 * GRAM_ALIGNMENT, MAX_FEATURES = 1096 };

static const double STEP = 0.125;

static double plain_kernel(Kernel kernel, const double *a, const double *b, size_t features)
{
    double dot = 0;
    double distance = 0;
    for (size_t k = 0; k < features; k++) {
        dot += a[k] * b[k];
        distance += (a[k] - b[k]) * (a[k] - b[k]);
    }
    double x = kernel_uses_distance(kernel.kind) ? distance : dot;
    double gamma = kernel.gamma, coef0 = kernel.coef0, degree = kernel.degree;
#define SCALAR(tag, name, argument, formula, ...) [KERNEL_##tag] = (formula),
    return (double[]){KERNEL_FUNCTIONS(SCALAR)}[kernel.kind];
}

static double read_value(const void *values, size_t at, Format format)
{
    return format == FORMAT_DOUBLE ? ((const double *)values)[at] : ((const float *)values)[at];
}

static double points[WIDTH][MAX_FEATURES];
static _Alignas(64) char words[WIDTH][MAX_FEATURES * sizeof(double)];
static _Alignas(64) char panels[sizeof words];
static double values[MAX_ROWS][WIDTH];

/* The first rows of the points, against all of them. */
static void check_block(Format format, Kernel kernel, size_t rows, size_t features, Random *random)
{
    static const double centre[MAX_FEATURES];
    const FormatKernels *kernels = &gram_kernels()->formats[format];
    size_t size = format == FORMAT_DOUBLE ? sizeof(double) : sizeof(float);
    size_t depth = format == FORMAT_SHORT ? (features + 1) / 2 : features;
    size_t panel = kernels->panel_width;
    double norms[WIDTH];
    float narrow_norms[WIDTH];
    for (size_t j = 0; j < WIDTH; j++) {
        for (size_t k = 0; k < MAX_FEATURES; k++)
            points[j][k] = k < features ? STEP * ((double)random_below(random, 33) - 16) : 0;
        norms[j] = kernels->encode(words[j], points[j], centre, MAX_FEATURES, STEP);
        check_near("norm", plain_kernel((Kernel){0}, points[j], points[j], features), norms[j],
                   1e-15);
        narrow_norms[j] = (float)norms[j];

        for (size_t byte = 0; byte < depth * size; byte++)
            panels[((j - j % panel) * depth + byte / size * panel + j % panel) * size +
                   byte % size] = words[j][byte];
    }
    void *out[MAX_ROWS];
    double weights[MAX_ROWS];
    for (size_t i = 0; i < rows; i++) {
        out[i] = values[i];
        weights[i] = (double)random_below(random, 4) - 1;
    }
    static Term terms[MAX_ROWS * MAX_FEATURES];
    uint32_t starts[MAX_ROWS + 1] = {0};
    for (size_t i = 0; i < rows; i++) {
        float row[MAX_FEATURES];
        for (size_t k = 0; k < features; k++)
            row[k] = (float)points[i][k];
        starts[i + 1] =
            (uint32_t)(gram_kernels()->list_terms(terms + starts[i], row, features) - terms);
    }
    GramBlock block = {
        .kernel = kernel,
        .format = format,
        .rows = rows,
        .width = WIDTH,
        .depth = depth,
        .row_words = words,
        .row_stride = sizeof words[0] / size,
        .terms = format == FORMAT_FLOAT && features % 3 == 1 ? terms : NULL,
        .term_starts = starts,
        .row_norms = norms,
        .panels = panels,
        .column_norms = narrow_norms,
        .unit = (float)(STEP * STEP),
        .finished = rows % 2,
        .out = out,
    };
    kernels->multiply(&block);
    if (!block.finished)
        gram_kernels()->finish(&block, 0, rows);
    double sums[WIDTH] = {0};
    kernels->accumulate(sums, WIDTH, out, weights, rows);
    for (size_t j = 0; j < WIDTH; j++) {
        double sum = 0;
        for (size_t i = 0; i < rows; i++) {
            check_near("kernel value", plain_kernel(kernel, points[i], points[j], features),
                       read_value(out[i], j, format), format == FORMAT_DOUBLE ? 1e-14 : 1e-6);
            sum += weights[i] * read_value(out[i], j, format);
        }
        check_near("weighted sum", sum, sums[j], 1e-13);
    }
}

static void check_refusals(void)
{
    static const double centre[8];
    static const double unfit[][8] = {{1, 2.5}, {40000}, {30000, 30000, 30000}, {1e300}, {1e-8}};
    for (size_t i = 0; i < sizeof unfit / sizeof *unfit; i++) {
        double norm = gram_kernels()->formats[FORMAT_SHORT].encode(words, unfit[i], centre, 8, 1);
        check_near("shorts refuse it", 1, isnan(norm) != 0, 0);
    }
}

int main(void)
{
    check_begin();
    Random random = random_new(1, 0);
    for (int format = 0; format < FORMAT_COUNT; format++)
        for (int kind = 0; kind < KERNEL_PRECOMPUTED; kind++)
            for (size_t rows = 1; rows <= MAX_ROWS; rows += rows < 7 ? 1 : 5)
                check_block((Format)format, (Kernel){(KernelKind)kind, 3, 0.03125, 0.25}, rows,
                            rows == 27 ? MAX_FEATURES - 2 : 1 + random_below(&random, 72), &random);
    check_refusals();
    return check_end();
}

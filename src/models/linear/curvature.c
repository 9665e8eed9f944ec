#include "models/linear/curvature.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "models/linear/planes.h"

#include <math.h>
#include <string.h>

enum { MAX_FACTORED = 2048, MAX_PARTS = 16, MAX_SLOTS = 64, MAX_ITERATIONS = 250, STRETCH = 512 };

/* A factor that costs no more than this many passes is made at once. Passes over the sketch count
 * for much less, also because a factor of that many columns saves only some of them. */
enum { FREE_PASSES = 8, SKETCH_DISCOUNT = 16 };

/* The sketch stands in while the trace of its error's matrix is below this. */
#define TRUSTED_ERROR 10

/* Dense rows from which to estimate the diagonal. */
enum { DIAGONAL_SAMPLE = 256 };

/* Nash's test: stop when iteration k adds less than this share of the decrease, over k. */
#define FORCING 0.1

/* Residuals, as shares of the gradient: one that ends any solve, and a thorough solve's goal. */
#define SOLVED 1e-9
#define THOROUGH 1e-2

/* The whole diagonal would hide that the matrix is often near the identity (Hsia, Chiang and Lin
 * 2018). */
#define DIAGONAL_SHARE 0.01

static double mean_entries(const Matrix *x)
{
    return (double)matrix_entries(x) / (double)x->rows + 1;
}

double pass_cycles(const Matrix *x, size_t rows)
{
    return (double)rows * (20 + mean_entries(x) * (matrix_is_sparse(x) ? 3 : 1));
}

double factor_cycles(const Matrix *x, size_t rows)
{
    double size = (double)x->cols + 1, entries = mean_entries(x);
    double each = matrix_is_sparse(x) ? entries * (entries + 10) : size * (size + 2 * STRIP) / 13;
    return size > MAX_FACTORED ? INFINITY : (double)rows * each + size * size * (size / 36 + 8);
}

/* As many as cost little beside a pass over the rows. */
static size_t count_slots(const Matrix *x)
{
    return size_min(MAX_SLOTS, 1 + size_max(matrix_entries(x), 1 << 20) / (32 * (x->cols + 1)));
}

size_t curvature_bytes(const Matrix *x)
{
    size_t size = x->cols + 1;
    return ((3 + 2 * count_slots(x)) * size + (size > MAX_FACTORED ? 0 : size * size)) *
           sizeof(double);
}

Curvature curvature_new(const Matrix *x, const Sketch *sketch, bool threaded, Run *run,
                        Arena *arena)
{
    size_t size = x->cols + 1, parts = 1;
    while (threaded && parts < MAX_PARTS && matrix_entries(x) / parts >= 64 * size + 50000)
        parts *= 2;
    return (Curvature){
        .x = x,
        .sketch = sketch,
        .run = run,
        .arena = arena,
        .decrease = INFINITY,
        .parts = parts,
        .partials = arena_new(arena, (parts - 1) * round_up(size, 16), sizeof(double)),
        .scratch = arena_new(arena, parts * 4 * sketch->words, sizeof(float)),
        .residual = arena_new(arena, size, sizeof(double)),
        .scaled = arena_new(arena, size, sizeof(double)),
        .slots = count_slots(x),
        .searches = arena_new(arena, count_slots(x) * size, sizeof(double)),
        .products = arena_new(arena, count_slots(x) * size, sizeof(double)),
        .diagonal = arena_new(arena, size, sizeof(double)),
    };
}

static double *partial(const Curvature *self, size_t part)
{
    return self->partials + (part - 1) * round_up(self->x->cols + 1, 16);
}

typedef struct RowSum {
    const Curvature *self;
    WeightedRows list;
    bool rough;
    const double *along;
    double *result;
} RowSum;

static void sum_part(void *context, size_t part, int worker)
{
    (void)worker;
    const RowSum *job = context;
    const Curvature *self = job->self;
    WeightedRows list = job->list;
    size_t size = self->x->cols + 1;
    double *sum = part == 0 ? job->result : memset(partial(self, part), 0, size * sizeof *sum);
    size_t end = list.count * (part + 1) / self->parts;
    for (size_t k = list.count * part / self->parts; k < end; k += STRETCH) {
        size_t count = size_min(STRETCH, end - k);
        if (run_stopped(self->run))
            break;
        if (job->rough)
            sketch_add_rows(self->sketch, sum, list.rows + k, list.weights + k, count, job->along,
                            self->scratch + part * 4 * self->sketch->words);
        else
            plane_add_rows(sum, self->x, list.rows + k, list.weights + k, count, job->along);
    }
}

/* result = start + sum of weights[k] r, each also times r . along unless that is NULL. If `rough`,
 * the rows are read from the sketch. */
static void sum_rows(const Curvature *self, WeightedRows list, bool rough, const double *along,
                     const double *start, double *result)
{
    const Matrix *x = self->x;
    size_t size = x->cols + 1;
    memcpy(result, start, size * sizeof *result);
    parallel_for(threads_for(pass_cycles(x, list.count)), self->parts, sum_part,
                 &(RowSum){self, list, rough, along, result});
    for (size_t part = 1; part < self->parts; part++)
        linear_kernels()->add_scaled(result, 1, partial(self, part), size);
}

/* The sum of |weights[k]| times the row's error in the sketch, or times its square. Infinite if
 * there is no sketch, or if the numbers come near the ends of single precision. */
static double sketch_error(const Sketch *sketch, WeightedRows list, bool squared)
{
    double sum = 0;
    for (size_t k = 0; sketch->words && k < list.count; k++) {
        double error = sketch->error * sketch->units[list.rows[k]];
        sum += fabs(list.weights[k]) * (squared ? error * error : error);
    }
    return sum > 1e-12 && sum < 1e12 ? sum : INFINITY;
}

static double length_of(const Curvature *self, const double *vector)
{
    return sqrt(linear_kernels()->dot(vector, vector, self->x->cols + 1));
}

double curvature_add_rows(Curvature *self, WeightedRows list, const double *start,
                          double exact_below, double *result)
{
    double error = sketch_error(self->sketch, list, false);
    /* The rows' errors mostly cancel, so the true one is far below this bound. */
    if (error < 100 * sqrt(self->decrease)) {
        sum_rows(self, list, true, NULL, start, result);
        double length = length_of(self, result);
        if (length > fmax(exact_below, error / 10))
            return length + error;
    }
    sum_rows(self, list, false, NULL, start, result);
    return length_of(self, result);
}

static void take_diagonal(const Curvature *self, WeightedRows list)
{
    const Matrix *x = self->x;
    for (size_t j = 0; j <= x->cols; j++)
        self->diagonal[j] = 1;
    size_t every = matrix_is_sparse(x) ? 1 : list.count / DIAGONAL_SAMPLE + 1;
    for (size_t k = 0; k < list.count; k += every) {
        if (k % 256 == 255 && run_stopped(self->run))
            return;
        Row row = matrix_row(x, list.rows[k]);
        double weight = DIAGONAL_SHARE * list.weights[k] * (double)every;
        for (size_t e = 0; e < row.count; e++)
            self->diagonal[row_column(row, e)] += weight * row.values[e] * row.values[e];
        self->diagonal[x->cols] += weight;
    }
}

/* Scales the diagonal to agree with the curvature along the latest direction. */
static void scale_diagonal(const Curvature *self)
{
    if (self->remembered == 0)
        return;
    size_t size = self->x->cols + 1;
    const double *latest = self->searches + (self->remembered - 1) % self->slots * size;
    double claimed = 0;
    for (size_t j = 0; j < size; j++)
        claimed += self->diagonal[j] * latest[j] * latest[j];
    for (size_t j = 0; j < size; j++)
        self->diagonal[j] /= claimed;
}

/* Makes a factor of one row in `every`, if the work since the last one would have paid for it.
 * Gives that step, or 0. Only a denser sample than `present` will do, and sparse rows are never
 * sampled, since that would miss their rare columns. */
static size_t refactor(Curvature *self, WeightedRows list, double pass, size_t present)
{
    const Matrix *x = self->x;
    size_t every = 1, sparsest = size_min(present / 4, list.count / (2 * x->cols + 1));
    double budget = fmax(self->spent + FREE_PASSES * pass, TRIVIAL_CYCLES);
    while (!matrix_is_sparse(x) && every < sparsest &&
           factor_cycles(x, list.count / every) > budget)
        every++;
    if (every >= present || factor_cycles(x, list.count / every) > budget)
        return 0;
    if (!self->factor.upper)
        self->factor = cholesky_new(self->arena, x->cols + 1);
    if (self->arena->failed)
        return 0;
    cholesky_factor(&self->factor, x, list.rows, list.weights, list.count, every, self->run);
    self->spent = 0;
    self->remembered = 0;
    return every;
}

/* scaled = an estimate of the inverse times the residual: the preconditioner, corrected along the
 * remembered directions by the two-loop recursion (Nocedal 1980). */
static void precondition(const Curvature *self)
{
    const LinearKernels *kernels = linear_kernels();
    size_t size = self->x->cols + 1, end = self->remembered;
    size_t oldest = end - size_min(end, self->slots);
    double *vector = memcpy(self->scaled, self->residual, size * sizeof(double));
    double shares[MAX_SLOTS];
    for (size_t k = end; k-- > oldest;) {
        size_t slot = k % self->slots;
        shares[slot] = kernels->dot(vector, self->searches + slot * size, size);
        kernels->add_scaled(vector, -shares[slot], self->products + slot * size, size);
    }
    if (self->factor.upper) {
        cholesky_solve(&self->factor, vector);
    } else {
        for (size_t j = 0; j < size; j++)
            vector[j] /= self->diagonal[j];
    }
    for (size_t k = oldest; k < end; k++) {
        size_t slot = k % self->slots;
        double overlap = kernels->dot(vector, self->products + slot * size, size);
        kernels->add_scaled(vector, shares[slot] - overlap, self->searches + slot * size, size);
    }
}

/* Takes one exact step along a new direction, and gives what it adds to the decrease. */
static double iterate(Curvature *self, WeightedRows list, bool rough, double *direction)
{
    const LinearKernels *kernels = linear_kernels();
    size_t size = self->x->cols + 1, slot = self->remembered % self->slots;
    precondition(self);
    double *search = self->searches + slot * size, *product = self->products + slot * size;
    double scale = 1 / length_of(self, self->scaled);
    if (!(scale > 0 && scale < INFINITY))
        return 0;
    for (size_t j = 0; j < size; j++)
        search[j] = scale * self->scaled[j];
    sum_rows(self, list, rough, search, search, product);
    scale = 1 / sqrt(kernels->dot(search, product, size));
    if (!(scale > 0 && scale < INFINITY))
        return 0;
    for (size_t j = 0; j < size; j++) {
        search[j] *= scale;
        product[j] *= scale;
    }
    self->remembered++;
    double length = kernels->dot(search, self->residual, size);
    kernels->add_scaled(direction, length, search, size);
    kernels->add_scaled(self->residual, -length, product, size);
    return length * length / 2;
}

void curvature_solve(Curvature *self, WeightedRows list, const double *gradient, bool thorough,
                     double *direction)
{
    size_t size = self->x->cols + 1, sampling = SIZE_MAX;
    for (size_t j = 0; j < size; j++) {
        self->residual[j] = -gradient[j];
        direction[j] = 0;
    }
    bool rough = sketch_error(self->sketch, list, true) < TRUSTED_ERROR;
    double pass = pass_cycles(self->x, list.count) / (rough ? SKETCH_DISCOUNT : 1);
    double first = length_of(self, gradient);
    self->decrease = 0;
    for (size_t k = 0; k < MAX_ITERATIONS; k++) {
        size_t every = refactor(self, list, pass, sampling);
        if (self->arena->failed || run_stopped(self->run))
            break;
        sampling = every ? every : sampling;
        if (k == 0 && !self->factor.upper) {
            take_diagonal(self, list);
            scale_diagonal(self);
        }
        double gain = iterate(self, list, rough, direction);
        self->spent += pass;
        self->decrease += gain;
        double left = length_of(self, self->residual) / first;
        bool slowing = (double)(k + 1) * gain <= FORCING * self->decrease;
        if (gain == 0 || left <= SOLVED || (slowing && (!thorough || left <= THOROUGH)))
            break;
    }
}

#include "models/linear/newton_system.h"

#include "base/assert.h"
#include "base/sizes.h"

#include <math.h>
#include <string.h>

/* A solve that is cut short still gives a direction of descent, and the next one builds on it. */
enum { MAX_ITERATIONS = 250, MAX_SLOTS = 64 };

/* Iteration k ends the solve if it adds less than FORCING / k of the decrease so far (Nash and
 * Sofer 1990). LIBLINEAR uses the same test and value. */
#define FORCING 0.1

/* Residuals, as shares of the gradient: one that ends any solve, and a thorough solve's goal. */
#define SOLVED_RESIDUAL 1e-9
#define THOROUGH_RESIDUAL 1e-2

/* The diagonal preconditioner is I plus this share of the rest of H's diagonal, since all of it
 * would hide that H is near I in most directions (Hsia, Chiang and Lin 2018). With more sparse rows
 * than columns, however, H is nearly diagonal, and all of it counts. */
#define DIAGONAL_SHARE 0.01

/* So many dense rows estimate the diagonal to about a tenth, which is enough to precondition. */
enum { DIAGONAL_SAMPLE = 256 };

/* A solve takes several passes, so a factor that costs no more than FREE_PASSES is made at once. A
 * pass over quantized rows counts for much less: it is four times as fast, and data wide enough to
 * be quantized takes several iterations even with a factor. An older factor still saves
 * most of the passes, so a new one is worth only RENEWAL_PASSES. */
enum { FREE_PASSES = 8, RENEWAL_PASSES = 2, QUANTIZED_DISCOUNT = 16 };

/* An iteration reads each pair twice, or 4 width numbers a slot. The ring may add an eighth to the
 * cost of a pass over the entries, and data under a million entries counts as that large. */
static size_t count_slots(const Matrix *x)
{
    return size_min(MAX_SLOTS, 1 + size_max(matrix_entries(x), 1 << 20) / (8 * 4 * (x->cols + 1)));
}

size_t newton_system_bytes(const Matrix *x)
{
    size_t width = x->cols + 1,
           factor = width > MAX_CHOLESKY_SIZE ? 0 : cholesky_parts(x) * width * width;
    return ((4 + 2 * count_slots(x)) * width + factor) * sizeof(double);
}

NewtonSystem newton_system_new(const RowSums *sums, Arena *arena)
{
    size_t width = sums->x->cols + 1, slots = count_slots(sums->x);
    double *moments = arena_new(arena, 2 * width, sizeof(double));
    return (NewtonSystem){
        .sums = sums,
        .arena = arena,
        .width = width,
        .residual = arena_new(arena, width, sizeof(double)),
        .preconditioned = arena_new(arena, width, sizeof(double)),
        .mean = moments,
        .diagonal = moments ? moments + width : NULL,
        .s = arena_new(arena, slots * width, sizeof(double)),
        .y = arena_new(arena, slots * width, sizeof(double)),
        .slots = slots,
    };
}

static double *s_of(const NewtonSystem *system, size_t pair)
{
    return system->s + pair % system->slots * system->width;
}

static double *y_of(const NewtonSystem *system, size_t pair)
{
    return system->y + pair % system->slots * system->width;
}

/* Sparse rows are all read, since a sample would miss their rare columns. Where H is otherwise
 * nearly diagonal, their mean gives it one huge eigenvalue. So there the preconditioner is T' D T,
 * where T adds mean . weights to the bias, and D is the diagonal for the centred rows. */
static void estimate_diagonal(const NewtonSystem *system, WeightedRows list)
{
    const Matrix *x = system->sums->x;
    size_t every = matrix_is_sparse(x) ? 1 : list.count / DIAGONAL_SAMPLE + 1;
    bool nearly_diagonal = matrix_is_sparse(x) && list.count >= x->cols;
    double scale = (nearly_diagonal ? 1 : DIAGONAL_SHARE) * (double)every;
    /* The moments land in the one array of the mean and the diagonal, which then replace them. */
    const double *sums = system->mean, *squares = system->diagonal;
    sum_moments(system->sums, list, every, system->mean);
    double total = system->diagonal[x->cols] = 1 + scale * sums[x->cols];
    for (size_t j = 0; j < x->cols; j++) {
        double mean = system->mean[j] = nearly_diagonal ? sums[j] / total : 0;
        system->diagonal[j] = 1 + fmax(scale * squares[j] - total * mean * mean, 0);
    }
}

/* Makes the preconditioner agree with H along the latest direction, where s . H s = 1, so that it
 * is on the same scale as the remembered pairs. */
static void scale_diagonal(const NewtonSystem *system)
{
    ASSERT(system->pairs > 0);
    size_t cols = system->width - 1;
    const double *s = s_of(system, system->pairs - 1);
    double bias = s[cols] + linear_kernels()->dot(system->mean, s, cols);
    double curvature = system->diagonal[cols] * bias * bias;
    for (size_t j = 0; j < cols; j++)
        curvature += system->diagonal[j] * s[j] * s[j];
    for (size_t j = 0; j < system->width; j++)
        system->diagonal[j] /= curvature;
}

static void divide_by_diagonal(const NewtonSystem *system, double *q)
{
    size_t cols = system->width - 1;
    linear_kernels()->add_scaled(q, -q[cols], system->mean, cols);
    for (size_t j = 0; j < system->width; j++)
        q[j] /= system->diagonal[j];
    q[cols] -= linear_kernels()->dot(system->mean, q, cols);
}

static bool factor_would_pay(const NewtonSystem *system, WeightedRows list, double cycles_a_pass)
{
    double passes = system->factor.upper ? RENEWAL_PASSES : FREE_PASSES;
    double budget = fmax(system->cycles_spent + passes * cycles_a_pass, TRIVIAL_CYCLES);
    return cholesky_cycles(system->sums->x, list.count) <= budget;
}

static void factor_hessian(NewtonSystem *system, WeightedRows list)
{
    if (!system->factor.upper)
        system->factor =
            cholesky_new(system->arena, system->width, cholesky_parts(system->sums->x));
    if (system->arena->failed)
        return;
    cholesky_factor(&system->factor, system->sums->x, list, system->sums->run);
    system->cycles_spent = 0;
    system->pairs = 0;
}

/* The two-loop recursion of L-BFGS: the preconditioner, corrected along the remembered pairs. */
static void precondition(const NewtonSystem *system)
{
    const LinearKernels *kernels = linear_kernels();
    size_t width = system->width, oldest = system->pairs - size_min(system->pairs, system->slots);
    double *q = memcpy(system->preconditioned, system->residual, width * sizeof(double));
    double alpha[MAX_SLOTS];
    for (size_t k = system->pairs; k-- > oldest;) {
        alpha[k - oldest] = kernels->dot(q, s_of(system, k), width);
        kernels->add_scaled(q, -alpha[k - oldest], y_of(system, k), width);
    }
    if (system->factor.upper)
        cholesky_solve(&system->factor, q);
    else
        divide_by_diagonal(system, q);
    for (size_t k = oldest; k < system->pairs; k++) {
        double beta = kernels->dot(q, y_of(system, k), width);
        kernels->add_scaled(q, alpha[k - oldest] - beta, s_of(system, k), width);
    }
}

static bool is_usable(double scale) { return scale > 0 && scale < INFINITY; }

/* Takes one exact step along a new s, and returns what it adds to the decrease. s has length 1 when
 * H multiplies it, which keeps it in the range of single precision. */
static double iterate(NewtonSystem *system, WeightedRows list, bool quantized, double *direction)
{
    const LinearKernels *kernels = linear_kernels();
    size_t width = system->width;
    precondition(system);
    double *s = s_of(system, system->pairs), *y = y_of(system, system->pairs);
    double scale = 1 / norm(system->preconditioned, width);
    if (!is_usable(scale))
        return 0;
    for (size_t j = 0; j < width; j++)
        s[j] = scale * system->preconditioned[j];
    multiply_hessian(system->sums, list, quantized, s, y);
    scale = 1 / sqrt(kernels->dot(s, y, width));
    if (!is_usable(scale)) {
        system->pairs = 0; /* the oldest pair has been overwritten */
        return 0;
    }
    for (size_t j = 0; j < width; j++) {
        s[j] *= scale;
        y[j] *= scale;
    }
    system->pairs++;
    double step = kernels->dot(s, system->residual, width);
    kernels->add_scaled(direction, step, s, width);
    kernels->add_scaled(system->residual, -step, y, width);
    return step * step / 2;
}

double newton_system_solve(NewtonSystem *system, WeightedRows list, const double *gradient,
                           bool thorough, double *direction)
{
    for (size_t j = 0; j < system->width; j++) {
        system->residual[j] = -gradient[j];
        direction[j] = 0;
    }
    bool quantized = hessian_can_be_quantized(system->sums, list), factored = false;
    double cycles = pass_cycles(system->sums->x, list.count) / (quantized ? QUANTIZED_DISCOUNT : 1);
    double gradient_length = norm(gradient, system->width), decrease = 0;
    for (size_t k = 1; k <= MAX_ITERATIONS; k++) {
        if (!factored && factor_would_pay(system, list, cycles)) {
            factor_hessian(system, list);
            factored = true;
        }
        if (system->arena->failed || run_stopped(system->sums->run))
            break;
        if (k == 1 && !system->factor.upper) {
            estimate_diagonal(system, list);
            if (system->pairs > 0)
                scale_diagonal(system);
        }
        double gain = iterate(system, list, quantized, direction);
        system->cycles_spent += cycles;
        decrease += gain;
        double left = norm(system->residual, system->width) / gradient_length;
        bool slowing = (double)k * gain <= FORCING * decrease;
        bool enough = slowing && (!thorough || left <= THOROUGH_RESIDUAL);
        if (gain == 0 || left <= SOLVED_RESIDUAL || enough)
            break;
    }
    return decrease;
}

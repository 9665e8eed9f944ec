#include "models/linear/lasso.h"

#include "base/threads.h"
#include "models/linear/row_sums.h"

#include <float.h>
#include <string.h>

/* H is written out if that costs no more than so many passes over the columns. */
enum { HESSIAN_PASSES = 100 };

/* A solve ends when the largest violation has fallen to this share. Passes over H are so cheap that
 * it pays to save iterations of Newton's method with them. */
#define COLUMNS_FORCING 0.1
#define HESSIAN_FORCING 0.01

/* A solve that is cut short still gives a direction of descent. It may take as long as
 * HESSIAN_PASSES over the data, and on small data this many operations, or some milliseconds. */
#define LEAST_BUDGET 2e7

/* A constant column has no variance, and rounding could even make that negative. So it counts as
 * at least this share of the column's mean square. */
#define LEAST_VARIANCE 1e-12

enum { PATTERN_PASSES = 3, STEP_OVERHEAD = 30, STEPS_PER_STOP_CHECK = 64 };

bool lasso_reads_columns(const Matrix *x)
{
    return cholesky_cycles(x, x->rows) > HESSIAN_PASSES * pass_cycles(x, x->rows);
}

size_t lasso_bytes(const Matrix *x)
{
    size_t width = x->cols + 1,
           images = lasso_reads_columns(x) ? 2 * x->rows : (cholesky_parts(x) * width + 2) * width;
    return (4 * width + images) * sizeof(double);
}

Lasso lasso_new(const Matrix *x, Arena *arena)
{
    bool columns = lasso_reads_columns(x);
    size_t width = x->cols + 1, image_size = columns ? x->rows : x->cols;
    return (Lasso){
        .hessian = columns ? (Cholesky){0} : cholesky_new(arena, width, cholesky_parts(x)),
        .diagonal = arena_new(arena, width, sizeof(double)),
        .border = arena_zeroed(arena, width, sizeof(double)),
        .active = arena_new(arena, width, sizeof(uint32_t)),
        .image = arena_new(arena, image_size, sizeof(double)),
        .image_size = image_size,
        .earlier_direction = arena_new(arena, width, sizeof(double)),
        .earlier_image = arena_new(arena, image_size, sizeof(double)),
    };
}

typedef struct Subproblem {
    Lasso *lasso;
    PlaneFit *fit;
    const double *gradient;
    double *curvatures, *direction;
} Subproblem;

static bool has_hessian(const Lasso *self) { return self->hessian.upper != NULL; }

/* The distance from 0 to the objective's slopes in one weight, where the loss has this slope. */
static double violation(double weight, double slope)
{
    return weight == 0 ? larger(fabs(slope) - 1, 0) : fabs(slope + copysign(1, weight));
}

/* Columns are costly, so a weight that is content at 0 waits for the next subproblem. Returns the
 * largest violation. */
static double choose_active(const Subproblem *problem)
{
    Lasso *self = problem->lasso;
    const double *plane = problem->fit->plane;
    double largest = 0;
    self->active_count = 0;
    for (size_t j = 0; j < problem->fit->width; j++) {
        double own = violation(plane[j], problem->gradient[j]);
        largest = larger(own, largest);
        bool is_bias = j + 1 == problem->fit->width;
        if (!is_bias && (has_hessian(self) || plane[j] != 0 || own > 0))
            self->active[self->active_count++] = (uint32_t)j;
    }
    return largest;
}

static void write_hessian(const Subproblem *problem)
{
    PlaneFit *fit = problem->fit;
    Cholesky *hessian = &problem->lasso->hessian;
    WeightedRows list = {fit->list, problem->curvatures, 0};
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        double curvature = problem->curvatures[i];
        fit->list[list.count] = (uint32_t)i;
        problem->curvatures[list.count] = curvature;
        list.count += curvature > 0;
    }
    cholesky_clear(hessian);
    cholesky_add(hessian, fit->rows->x, list, fit->run);
    for (size_t j = 0; j < fit->width; j++) {
        double *line = hessian->upper + j * hessian->stride;
        for (size_t k = 0; k < j; k++)
            line[k] = hessian->upper[k * hessian->stride + j];
        problem->lasso->diagonal[j] = line[j];
        problem->lasso->border[j] = line[fit->width - 1];
    }
}

static void sum_columns(void *context, size_t first, size_t end)
{
    const Subproblem *problem = context;
    for (size_t at = first; at < end; at++) {
        size_t j = problem->lasso->active[at];
        column_moments(&problem->fit->rows->columns, j, problem->curvatures,
                       &problem->lasso->border[j], &problem->lasso->diagonal[j]);
    }
}

/* Fills in the diagonal and the border for the active features and the bias. */
static void read_columns(Subproblem *problem)
{
    const Matrix *x = problem->fit->rows->x;
    Lasso *self = problem->lasso;
    double sum = 0;
    for (size_t i = 0; i < x->rows; i++)
        sum += problem->curvatures[i];
    self->diagonal[x->cols] = self->border[x->cols] = sum;
    parallel_ranges(problem->fit->run, self->active_count, pass_cycles(x, x->rows), sum_columns,
                    problem);
}

/* A weight, and the quadratic's derivatives in it. */
typedef struct Coordinate {
    double weight, slope, curvature;
} Coordinate;

/* `product` is (H d)[j]. Rows far on the wrong side give the logistic loss a slope but no
 * curvature, so a little is added. */
static Coordinate coordinate_of(const Subproblem *problem, size_t j, double product)
{
    double gradient = problem->gradient[j];
    return (Coordinate){problem->fit->plane[j] + problem->direction[j], gradient + product,
                        problem->lasso->diagonal[j] + DBL_EPSILON * fabs(gradient) + DBL_MIN};
}

/* Soft thresholding: the change takes the weight to 0, unless a slope beyond 1 resists that. */
static double best_change(Coordinate own)
{
    double lowest = -(own.slope + 1) / own.curvature, highest = -(own.slope - 1) / own.curvature;
    return smaller(larger(-own.weight, lowest), highest);
}

typedef struct Step {
    double change, bias_change;
} Step;

/* The best changes of a weight and the bias together. If the bias ends with a known sign, its
 * penalty is linear and it can be eliminated. If neither sign proves right, it ends at 0. */
static Step best_step(Coordinate own, Coordinate bias, double coupling)
{
    double mean = coupling / bias.curvature;
    double curvature = larger(own.curvature - mean * coupling, LEAST_VARIANCE * own.curvature);
    for (int sign = -1; sign <= 1; sign += 2) {
        double bias_slope = bias.slope + sign;
        double change =
            best_change((Coordinate){own.weight, own.slope - mean * bias_slope, curvature});
        double bias_change = -bias_slope / bias.curvature - mean * change;
        if (sign * (bias.weight + bias_change) > 0)
            return (Step){change, bias_change};
    }
    own.slope -= coupling * bias.weight;
    return (Step){best_change(own), -bias.weight};
}

/* (H d)[j], for a feature. */
static double hessian_product(const Subproblem *problem, size_t j)
{
    const Lasso *self = problem->lasso;
    const TrainingRows *rows = problem->fit->rows;
    double product =
        has_hessian(self) ? self->image[j] : column_dot(&rows->columns, j, self->image);
    return product + self->border[j] * problem->direction[rows->x->cols];
}

static void update_image(const Subproblem *problem, size_t j, double change)
{
    const Lasso *self = problem->lasso;
    if (has_hessian(self)) {
        const double *line = self->hessian.upper + j * self->hessian.stride;
        linear_kernels()->add_scaled(self->image, change, line, self->image_size);
        return;
    }
    column_add(&problem->fit->rows->columns, j, change, problem->curvatures, self->image);
}

/* A weight that goes to 0 gets there exactly. */
static void move(const Subproblem *problem, size_t j, double change)
{
    double start = problem->fit->plane[j], *moved = &problem->direction[j];
    *moved = change == -(start + *moved) ? -start : *moved + change;
}

/* Steps once for the bias alone and each active feature. Returns the largest violation it met. */
static double run_pass(const Subproblem *problem)
{
    Lasso *self = problem->lasso;
    size_t last = problem->fit->width - 1;
    const LinearKernels *kernels = linear_kernels();
    double bias_product = kernels->dot(self->border, problem->direction, last + 1);
    Coordinate bias = coordinate_of(problem, last, bias_product);
    double largest = violation(bias.weight, bias.slope), bias_change = best_change(bias);
    move(problem, last, bias_change);
    bias_product += self->border[last] * bias_change;
    for (size_t at = 0; at < self->active_count; at++) {
        if (at % STEPS_PER_STOP_CHECK == 0 && run_stopped(problem->fit->run))
            break;
        size_t j = self->active[at];
        Coordinate own = coordinate_of(problem, j, hessian_product(problem, j));
        largest = larger(violation(own.weight, own.slope), largest);
        Step step = best_step(own, coordinate_of(problem, last, bias_product), self->border[j]);
        move(problem, j, step.change);
        move(problem, last, step.bias_change);
        bias_product += self->border[j] * step.change + self->border[last] * step.bias_change;
        if (step.change != 0)
            update_image(problem, j, step.change);
    }
    return largest;
}

static void begin_pattern(const Subproblem *problem)
{
    Lasso *self = problem->lasso;
    memcpy(self->earlier_direction, problem->direction, problem->fit->width * sizeof(double));
    memcpy(self->earlier_image, self->image, self->image_size * sizeof(double));
}

/* How far the pattern has moved a weight. */
static double pattern_at(const Subproblem *problem, size_t j)
{
    return problem->direction[j] - problem->lasso->earlier_direction[j];
}

/* The penalty's slope after going on by `step` times the pattern. */
static double penalty_slope(const Subproblem *problem, double step)
{
    double sum = 0;
    for (size_t j = 0; j < problem->fit->width; j++) {
        double own = pattern_at(problem, j);
        sum += copysign(own, own * (problem->fit->plane[j] + problem->direction[j] + step * own));
    }
    return sum;
}

typedef struct Parabola {
    double slope, curvature;
} Parabola;

/* The quadratic part of the objective along the pattern p: (g + H d) . p, and p . H p. */
static Parabola along_pattern(const Subproblem *problem)
{
    const Lasso *self = problem->lasso;
    size_t last = problem->fit->width - 1;
    double bias = problem->direction[last], bias_move = pattern_at(problem, last);
    Parabola sum = {bias_move * (problem->gradient[last] + self->border[last] * bias),
                    bias_move * bias_move * self->border[last]};
    for (size_t j = 0; j < last; j++) {
        double own = pattern_at(problem, j);
        sum.slope += problem->gradient[j] * own +
                     self->border[j] * (own * bias + problem->direction[j] * bias_move);
        sum.curvature += 2 * self->border[j] * own * bias_move;
    }
    for (size_t k = 0; k < self->image_size; k++) {
        double change = self->image[k] - self->earlier_image[k];
        double own = has_hessian(self) ? pattern_at(problem, k)
                                       : change / larger(problem->curvatures[k], DBL_MIN);
        sum.slope += own * self->image[k];
        sum.curvature += own * change;
    }
    return sum;
}

/* The step is the longest of 1/4, 1/2, 1, 2, ... at which the objective still falls. Its limit
 * keeps the image's rounding errors, which it multiplies, small. */
static void follow_pattern(const Subproblem *problem)
{
    enum { SHORTEST = -2, LONGEST = 12 };
    Lasso *self = problem->lasso;
    Parabola parabola = along_pattern(problem);
    double step = 0;
    for (int power = SHORTEST; power <= LONGEST; power++) {
        double next = ldexp(1, power);
        if (!(parabola.slope + next * parabola.curvature + penalty_slope(problem, next) < 0))
            break;
        step = next;
    }
    for (size_t j = 0; j < problem->fit->width; j++) {
        double here = problem->direction[j];
        problem->direction[j] += step * (here - self->earlier_direction[j]);
        self->earlier_direction[j] = here;
    }
    for (size_t k = 0; k < self->image_size; k++) {
        double here = self->image[k];
        self->image[k] += step * (here - self->earlier_image[k]);
        self->earlier_image[k] = here;
    }
}

void lasso_solve(Lasso *self, PlaneFit *fit, const double *gradient, double *curvatures,
                 double *direction)
{
    Subproblem problem = {self, fit, gradient, .direction = direction};
    problem.curvatures = curvatures;
    const Matrix *x = fit->rows->x;
    double goal = choose_active(&problem) * (has_hessian(self) ? HESSIAN_FORCING : COLUMNS_FORCING);
    double data_cycles = pass_cycles(x, x->rows), width = (double)fit->width;
    memset(direction, 0, fit->width * sizeof(double));
    memset(self->image, 0, self->image_size * sizeof(double));
    if (has_hessian(self))
        write_hessian(&problem);
    else
        read_columns(&problem);
    if (run_stopped(fit->run))
        return;
    double cycles = has_hessian(self) ? width * (width / 4 + STEP_OVERHEAD) : data_cycles;
    size_t passes = (size_t)(larger(HESSIAN_PASSES * data_cycles, LEAST_BUDGET) / cycles);
    begin_pattern(&problem);
    for (size_t pass = 1; run_pass(&problem) > goal && pass < passes; pass++) {
        if (run_stopped(fit->run))
            return;
        if (pass % PATTERN_PASSES == 0)
            follow_pattern(&problem);
    }
}

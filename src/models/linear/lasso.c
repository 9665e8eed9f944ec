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

enum { PATTERN_PASSES = 3, STEP_OVERHEAD = 30, STEPS_PER_STOP_CHECK = 64 };

bool lasso_reads_columns(const Matrix *x)
{
    return cholesky_cycles(x, x->rows) > HESSIAN_PASSES * pass_cycles(x, x->rows);
}

size_t lasso_bytes(const Matrix *x)
{
    size_t width = x->cols + 1, images = lasso_reads_columns(x) ? 2 * x->rows : (width + 2) * width;
    return (3 * width + images) * sizeof(double);
}

Lasso lasso_new(const TrainingRows *rows, Random random, Arena *arena)
{
    size_t width = rows->x->cols + 1, image_size = rows->ones ? rows->x->rows : width;
    return (Lasso){
        .random = random,
        .hessian = rows->ones ? (Cholesky){0} : cholesky_new(arena, width),
        .diagonal = arena_new(arena, width, sizeof(double)),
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

static Row column_of(const TrainingRows *rows, size_t j)
{
    return j < rows->x->cols ? matrix_row(&rows->columns, j)
                             : (Row){rows->ones, NULL, rows->x->rows};
}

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
        if (has_hessian(self) || plane[j] != 0 || own > 0)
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
    cholesky_sum_rows(hessian, fit->rows->x, list, fit->run);
    for (size_t j = 0; j < fit->width; j++) {
        double *line = hessian->upper + j * hessian->stride;
        for (size_t k = 0; k < j; k++)
            line[k] = hessian->upper[k * hessian->stride + j];
        problem->lasso->diagonal[j] = line[j];
    }
}

static void sum_diagonal(void *context, size_t first, size_t end)
{
    const Subproblem *problem = context;
    for (size_t at = first; at < end; at++) {
        size_t j = problem->lasso->active[at];
        Row column = column_of(problem->fit->rows, j);
        double sum = 0;
        for (size_t k = 0; k < column.count; k++)
            sum += problem->curvatures[row_column(column, k)] * column.values[k] * column.values[k];
        problem->lasso->diagonal[j] = sum;
    }
}

/* (H d)[j] */
static double curvature_term(const Subproblem *problem, size_t j)
{
    const Lasso *self = problem->lasso;
    return has_hessian(self) ? self->image[j]
                             : row_dot(self->image, column_of(problem->fit->rows, j));
}

static void update_image(const Subproblem *problem, size_t j, double change)
{
    const Lasso *self = problem->lasso;
    double *restrict image = self->image;
    if (has_hessian(self)) {
        const double *line = self->hessian.upper + j * self->hessian.stride;
        linear_kernels()->add_scaled(image, change, line, self->image_size);
        return;
    }
    Row column = column_of(problem->fit->rows, j);
    for (size_t k = 0; k < column.count; k++) {
        size_t i = row_column(column, k);
        image[i] += change * column.values[k] * problem->curvatures[i];
    }
}

/* Steps once for each active feature, and returns the largest violation that it met. */
static double run_pass(const Subproblem *problem)
{
    Lasso *self = problem->lasso;
    const double *plane = problem->fit->plane;
    double largest = 0;
    random_shuffle(&self->random, self->active, self->active_count);
    for (size_t at = 0; at < self->active_count; at++) {
        if ((at + 1) % STEPS_PER_STOP_CHECK == 0 && run_stopped(problem->fit->run))
            break;
        size_t j = self->active[at];
        double weight = plane[j] + problem->direction[j];
        double slope = problem->gradient[j] + curvature_term(problem, j);
        largest = larger(violation(weight, slope), largest);
        /* Rows far on the wrong side give the logistic loss a slope but no curvature. */
        double curvature = self->diagonal[j] + DBL_EPSILON * fabs(problem->gradient[j]) + DBL_MIN;
        double lowest = -(slope + 1) / curvature, highest = -(slope - 1) / curvature;
        double change = smaller(larger(-weight, lowest), highest);
        if (change == 0)
            continue;
        problem->direction[j] = change == -weight ? -plane[j] : problem->direction[j] + change;
        update_image(problem, j, change);
    }
    return largest;
}

static void begin_pattern(const Subproblem *problem)
{
    Lasso *self = problem->lasso;
    memcpy(self->earlier_direction, problem->direction, problem->fit->width * sizeof(double));
    memcpy(self->earlier_image, self->image, self->image_size * sizeof(double));
}

/* The penalty's slope after going on by `step` times the pattern. */
static double penalty_slope(const Subproblem *problem, double step)
{
    const Lasso *self = problem->lasso;
    double sum = 0;
    for (size_t at = 0; at < self->active_count; at++) {
        size_t j = self->active[at];
        double move = problem->direction[j] - self->earlier_direction[j];
        double weight = problem->fit->plane[j] + problem->direction[j] + step * move;
        sum += copysign(move, weight * move);
    }
    return sum;
}

typedef struct Parabola {
    double slope, curvature;
} Parabola;

/* The quadratic part of the objective along the pattern. */
static Parabola along_pattern(const Subproblem *problem)
{
    const Lasso *self = problem->lasso;
    Parabola sum = {0};
    for (size_t j = 0; j < problem->fit->width; j++)
        sum.slope += problem->gradient[j] * (problem->direction[j] - self->earlier_direction[j]);
    for (size_t k = 0; k < self->image_size; k++) {
        double change = self->image[k] - self->earlier_image[k];
        double move = has_hessian(self) ? problem->direction[k] - self->earlier_direction[k]
                                        : change / larger(problem->curvatures[k], DBL_MIN);
        sum.slope += move * self->image[k];
        sum.curvature += move * change;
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
    Subproblem problem = {self, fit, gradient, curvatures, direction};
    const Matrix *x = fit->rows->x;
    double goal = choose_active(&problem) * (has_hessian(self) ? HESSIAN_FORCING : COLUMNS_FORCING);
    double data_cycles = pass_cycles(x, x->rows), width = (double)fit->width;
    memset(direction, 0, fit->width * sizeof(double));
    memset(self->image, 0, self->image_size * sizeof(double));
    if (has_hessian(self))
        write_hessian(&problem);
    else if (parallel_ranges(fit->run, self->active_count, data_cycles, sum_diagonal, &problem))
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

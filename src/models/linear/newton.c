/* Newton's method on the primal, with an exact line search (Keerthi and DeCoste 2005).
 *
 * The hinge has no curvature, so it is smoothed by an augmented Lagrangian (Yan and Li 2020): each
 * dual is held to an anchor, and the anchors move to the duals whenever that problem is nearly
 * solved. This ends at the hinge's own optimum. `duals` holds the anchors. */
#include "models/linear/solver.h"

#include "simd/linear.h"

#include <float.h>

enum { MAX_LINE_STEPS = 40 };

/* After this many rounds with no gain, the equations are solved more thoroughly. */
enum { LAGGING_ROUNDS = 12 };

/* A slope this small, against the promised decrease, ends a line search. */
#define LINE_ACCURACY 0.02

/* A smoothed problem is solved when a step promises this share of the anchors' move. */
#define SOLVED_SHARE 0.05

/* The stiffness falls after a problem solved in few steps, and rises after a short step in one
 * that has taken more. */
enum { EASY_STEPS = 5, SHARPENING = 3, SOFTENING = 4 };
#define SHORT_STEP 0.05

/* The rounding that may gather in the rows' values, step by step. */
#define MAX_DRIFT 1e-10

/* The dual that a row takes at a value, and how fast it falls as the value grows. */
typedef struct Response {
    double dual, rate;
} Response;

/* What best_dual() needs, with the division done once for all rows. */
typedef struct Spring {
    Loss loss;
    double stiffness, rate;
    const double *anchors;
} Spring;

static Spring spring_of(const Solver *solver)
{
    double stiffness = solver->newton.stiffness;
    return (Spring){solver->loss, stiffness, 1 / (stiffness + solver->loss.softness),
                    solver->duals};
}

static inline Response respond(const Spring *spring, size_t i, double value)
{
    double shifted = value - spring->stiffness * spring->anchors[i];
    double free = spring->rate * miss(row_interval(&spring->loss, i), shifted);
    bool curved = (fabs(free) > 0) & (fabs(free) < spring->loss.cap);
    return (Response){capped(&spring->loss, free), spring->rate * curved};
}

/* Moves to the least point along the direction: the root of a rising, piecewise linear slope. */
static double search_line(Solver *solver)
{
    const LinearKernels *kernels = linear_kernels();
    const Spring spring = spring_of(solver);
    const double *direction = solver->newton.direction, *changes = solver->newton.changes;
    size_t size = solver->x->cols + 1, rows = solver->x->rows;
    double along = kernels->dot(solver->plane, direction, size);
    double square = kernels->dot(direction, direction, size);
    double low = 0, high = INFINITY, step = 1;
    for (int tries = 0; tries < MAX_LINE_STEPS && !run_stopped(solver->run); tries++) {
        double slope = along + step * square, bend = square;
        for (size_t i = 0; i < rows; i++) {
            Response response = respond(&spring, i, solver->values[i] + step * changes[i]);
            double change = row_cost(&spring.loss, i) * changes[i];
            slope -= change * response.dual;
            bend += change * changes[i] * response.rate;
        }
        if (!(fabs(slope) > LINE_ACCURACY * solver->newton.curvature.decrease))
            break;
        *(slope < 0 ? &low : &high) = step;
        step -= slope / bend;
        if (!(step > low && step < high))
            step = high < INFINITY ? (low + high) / 2 : 2 * low;
    }
    kernels->add_scaled(solver->plane, step, direction, size);
    kernels->add_scaled(solver->values, step, changes, rows);
    return step;
}

/* The duality gap between the plane and the duals that respond to it has two parts. */
typedef struct Gap {
    double rows, gradient;
} Gap;

static Gap take_gradient(Solver *solver, double wanted_gap)
{
    const Spring spring = spring_of(solver);
    Newton *newton = &solver->newton;
    WeightedRows list = {solver->rows, newton->factors, 0};
    double gap = 0;
    for (size_t i = 0; i < solver->x->rows; i++) {
        double value = solver->values[i], cost = row_cost(&spring.loss, i);
        double dual = respond(&spring, i, value).dual;
        if (spring.stiffness > 0)
            gap += cost * row_gap(&spring.loss, row_interval(&spring.loss, i), value, dual);
        solver->rows[list.count] = (uint32_t)i;
        newton->factors[list.count] = -cost * dual;
        list.count += fabs(cost * dual) > 0;
    }
    double length = curvature_add_rows(&newton->curvature, list, solver->plane,
                                       sqrt(2 * wanted_gap), newton->gradient);
    return (Gap){gap, length * length / 2};
}

/* The first step is rough whatever the curvature, so a sample of large dense data will do. */
static WeightedRows list_curved_rows(Solver *solver)
{
    const Spring spring = spring_of(solver);
    WeightedRows list = {solver->rows, solver->newton.factors, 0};
    bool sampled = solver->rounds == 1 && solver->sketch->words;
    size_t every = sampled ? solver->x->rows / (4 * solver->x->cols + 1000) + 1 : 1;
    for (size_t i = 0; i < solver->x->rows; i += every) {
        double weight = row_cost(&spring.loss, i) * respond(&spring, i, solver->values[i]).rate;
        solver->rows[list.count] = (uint32_t)i;
        solver->newton.factors[list.count] = weight * (double)every;
        list.count += weight > 0;
    }
    return list;
}

/* Moves the anchors if the smoothed problem is solved well, measured by how far they would go
 * (Rockafellar 1976). A problem that came easily is followed by a sharper one. */
static bool move_anchors(Solver *solver, Gap gap)
{
    const Spring spring = spring_of(solver);
    Newton *newton = &solver->newton;
    double travel = 0;
    for (size_t i = 0; i < solver->x->rows; i++) {
        double move = respond(&spring, i, solver->values[i]).dual - solver->duals[i];
        travel += row_cost(&spring.loss, i) * spring.stiffness * move * move;
    }
    if (!(smaller(newton->curvature.decrease, gap.gradient) <= SOLVED_SHARE * travel))
        return false;
    for (size_t i = 0; i < solver->x->rows; i++)
        solver->duals[i] = respond(&spring, i, solver->values[i]).dual;
    if (newton->inner_steps <= EASY_STEPS)
        newton->stiffness /= SHARPENING;
    newton->inner_steps = 0;
    return true;
}

static void choose_direction(Solver *solver)
{
    Newton *newton = &solver->newton;
    double objective = solver_objective(solver), wanted_gap = solver_goal(solver, objective);
    Gap gap = take_gradient(solver, wanted_gap);
    if (run_stopped(solver->run))
        return;
    if (!solver_record(solver, objective, gap.rows + gap.gradient))
        return;
    if (gap.rows > wanted_gap / 2 && move_anchors(solver, gap))
        take_gradient(solver, wanted_gap);
    bool lagging = solver->rounds > solver->last_gain + LAGGING_ROUNDS;
    curvature_solve(&newton->curvature, list_curved_rows(solver), newton->gradient, lagging,
                    newton->direction);
    newton->inner_steps++;
    solver_ask(solver, newton->direction, newton->changes);
    if (solver->arena.failed)
        solver->phase = PHASE_NO_MEMORY;
}

static void take_step(Solver *solver)
{
    Newton *newton = &solver->newton;
    double step = search_line(solver);
    double square =
        linear_kernels()->dot(newton->direction, newton->direction, solver->x->cols + 1);
    newton->drift += DBL_EPSILON * step * sqrt(square) * solver->longest_row;
    /* A short step means that rows become curved a few at a time, as they do near a hard margin.
     * More smoothing cures that, for the squared hinge too. */
    if (step < SHORT_STEP && newton->inner_steps > EASY_STEPS) {
        newton->stiffness = SOFTENING * (newton->stiffness + solver->loss.softness);
        newton->curvature.decrease = INFINITY;
    }
}

/* Values that rounding may have carried away from the plane would give a false gap, so a round
 * goes to computing them afresh. */
void newton_round(Solver *solver)
{
    Newton *newton = &solver->newton;
    if (solver->question == newton->direction)
        take_step(solver);
    if (newton->drift <= MAX_DRIFT) {
        choose_direction(solver);
    } else {
        newton->drift = 0;
        solver_ask(solver, solver->plane, solver->values);
    }
}

/* The mean miss, so that at first many rows that count are curved. */
static double first_stiffness(const Solver *solver)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < solver->x->rows; i++) {
        double distance = fabs(miss(row_interval(&solver->loss, i), solver->values[i]));
        sum += distance;
        count += distance > 0;
    }
    return count > 0 ? sum / count : 1;
}

void newton_begin(Solver *solver)
{
    const Matrix *x = solver->x;
    Arena *arena = &solver->arena;
    solver->newton = (Newton){
        .curvature = curvature_new(x, solver->sketch, solver->alone, solver->run, arena),
        .gradient = arena_new(arena, x->cols + 1, sizeof(double)),
        .direction = arena_new(arena, x->cols + 1, sizeof(double)),
        .changes = arena_new(arena, x->rows, sizeof(double)),
        .stiffness = solver->loss.softness > 0 ? 0 : first_stiffness(solver),
    };
    solver->newton.factors = solver->newton.changes;
    solver->phase = arena->failed ? PHASE_NO_MEMORY : PHASE_NEWTON;
    solver->last_gain = solver->rounds;
    if (!arena->failed)
        choose_direction(solver);
}

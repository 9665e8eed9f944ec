/* Takes the planes through their rounds together, a batch at a time. */
#include "models/linear/linear.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "models/linear/planes.h"
#include "models/linear/solver.h"
#include "models/linear/storage.h"

#include <string.h>

/* A batch's solvers may take the memory that the data would leave beside a sketch, or else this. */
enum { BATCH_BYTES = 24 << 20 };

/* The work that coordinate descent gets, in passes over all rows. The hinge is slower for Newton.
 */
enum { SQUARED_PASSES = 150, HINGE_PASSES = 500 };

typedef struct Fit {
    const Examples *examples;
    const LinearSettings *settings;
    LinearState state;
    Run *run;
    LinearOutcome *outcome;
    double descent_budget; /* 0: Newton's method from the start */
    Arena arena;
    Sketch sketch;
    double *squares; /* of the rows' lengths */
    double largest_square;
    size_t steps; /* reported so far */
} Fit;

/* Newton's method wins on small or tall data, unless that is sparse and too wide to factor.
 * Elsewhere descent goes first, and gets this many rows to visit before it is judged too slow. */
static double descent_budget(const Matrix *x, bool squared)
{
    double factor = factor_cycles(x, x->rows);
    bool tall = x->rows >= 4 * x->cols && (!matrix_is_sparse(x) || factor < INFINITY);
    if (tall || factor < TRIVIAL_CYCLES)
        return 0;
    return (double)x->rows * (squared ? SQUARED_PASSES : HINGE_PASSES);
}

static Loss loss_of(const Fit *fit, size_t k)
{
    const Examples *examples = fit->examples;
    return (Loss){
        .targets = examples->y->values,
        .weights = examples->weights,
        .cost = fit->settings->cost,
        .positive = examples->classes ? (double)positive_class(examples, k) : -1,
        .epsilon = fit->settings->epsilon,
        .softness = fit->settings->squared ? 0.5 : 0,
        .cap = fit->settings->squared ? INFINITY : 1,
    };
}

static void open_solver(const Fit *fit, size_t k, Solver *solver)
{
    const Matrix *x = fit->examples->x;
    *solver = (Solver){
        .x = x,
        .sketch = &fit->sketch,
        .longest_row = sqrt(fit->largest_square),
        .loss = loss_of(fit, k),
        .tolerance = fit->settings->tolerance,
        .alone = fit->state.planes->rows == 1,
        .run = fit->run,
        .gap_then = INFINITY,
        .best = plane_at(fit->state.planes, k),
        .upper = INFINITY,
        .descent = {random_new(fit->settings->seed, k), fit->squares,
                    .budget = fit->descent_budget},
    };
    Arena *arena = &solver->arena;
    solver->question = solver->plane = arena_new(arena, x->cols + 1, sizeof(double));
    solver->answer = solver->values = arena_zeroed(arena, x->rows, sizeof(double));
    solver->duals = fit->state.duals ? plane_at(fit->state.duals, k)
                                     : arena_zeroed(arena, x->rows, sizeof(double));
    solver->rows = arena_new(arena, x->rows, sizeof(uint32_t));
    if (arena->failed)
        solver->phase = PHASE_NO_MEMORY;
    else
        memcpy(solver->plane, solver->best, (x->cols + 1) * sizeof(double));
}

static bool is_zero(const double *values, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (values[k] != 0)
            return false;
    return true;
}

/* The duals given may belong to other rows, so each is made feasible. Where a warm start has none,
 * they are those that its plane calls for; the slight stiffness keeps the hinge's from 0 / 0. */
static void first_round(Solver *solver)
{
    const Loss *loss = &solver->loss;
    bool guess =
        !is_zero(solver->plane, solver->x->cols + 1) && is_zero(solver->duals, solver->x->rows);
    for (size_t i = 0; i < solver->x->rows; i++) {
        Interval interval = row_interval(loss, i);
        solver->at_zero += row_cost(loss, i) * row_loss(loss, interval, 0);
        double dual = guess ? best_dual(loss, interval, solver->values[i], 0, 1e-9)
                            : capped(loss, solver->duals[i]);
        solver->duals[i] = fabs(dual > 0 ? interval.low : interval.high) < OPEN_END ? dual : 0;
    }
    if (!solver_record(solver, solver_objective(solver), INFINITY))
        return;
    if (solver->descent.budget > 0)
        descent_begin(solver);
    else
        newton_begin(solver);
}

static void run_round(void *solvers, size_t index, int worker)
{
    (void)worker;
    Solver *solver = ((Solver **)solvers)[index];
    if (solver->rounds++ == 0)
        first_round(solver);
    else if (solver->phase == PHASE_DESCENT)
        descent_round(solver);
    else
        newton_round(solver);
}

/* One pass over the data for all. Gives false if Ctrl-C cut it short. */
static bool answer_questions(const Matrix *x, Solver *const *solvers, size_t count)
{
    const double *questions[PLANE_GROUP];
    double *answers[PLANE_GROUP];
    size_t asked = 0;
    for (size_t s = 0; s < count; s++) {
        if (is_zero(solvers[s]->question, x->cols + 1)) {
            memset(solvers[s]->answer, 0, x->rows * sizeof(double));
        } else {
            questions[asked] = solvers[s]->question;
            answers[asked++] = solvers[s]->answer;
        }
    }
    return asked == 0 || planes_at_rows(questions, asked, x, answers, 1);
}

static size_t list_running(Solver *solvers, size_t count, Solver **running)
{
    size_t listed = 0;
    for (size_t s = 0; s < count; s++)
        if (solver_is_running(&solvers[s]))
            running[listed++] = &solvers[s];
    return listed;
}

static void run_batch(Fit *fit, Solver *solvers, size_t count)
{
    const Matrix *x = fit->examples->x;
    Solver *running[PLANE_GROUP];
    size_t left;
    while ((left = list_running(solvers, count, running)) > 0) {
        if (run_stopped(fit->run) || !answer_questions(x, running, left))
            break;
        parallel_for(threads_for((double)left * pass_cycles(x, x->rows)), left, run_round, running);
        Progress progress = {"iteration", ++fit->steps, .measure = "gap"};
        for (size_t s = 0; s < count; s++)
            progress.value = larger(solver_gap(&solvers[s]), progress.value);
        run_report(fit->run, &progress);
    }
}

static Status close_solver(const Fit *fit, Solver *solver, Error *error)
{
    LinearOutcome *outcome = fit->outcome;
    arena_release(&solver->arena);
    outcome->converged &= solver->phase == PHASE_CONVERGED;
    outcome->objective += solver->upper;
    outcome->gap = larger(solver->rounds > 0 ? solver_gap(solver) : 1, outcome->gap);
    if (solver->phase == PHASE_OVERFLOWED && solver->upper == INFINITY)
        return error_set(error, "the objective overflowed; lower C, or scale the targets");
    return solver->phase == PHASE_NO_MEMORY ? STATUS_NO_MEMORY : STATUS_OK;
}

static size_t batch_size(const Matrix *x, size_t planes)
{
    size_t vectors = 3 * (x->rows + x->cols) * sizeof(double) + x->rows * sizeof(uint32_t);
    size_t each = curvature_bytes(x) + vectors;
    size_t fitting = size_max(matrix_bytes(x) / 4 * 3, BATCH_BYTES) / each;
    size_t largest = size_min(size_max(fitting, 2), PLANE_GROUP);
    return divide_up(planes, divide_up(planes, largest));
}

static Status run_batches(Fit *fit, Error *error)
{
    size_t planes = fit->state.planes->rows, batch = batch_size(fit->examples->x, planes);
    Status status = STATUS_OK;
    for (size_t first = 0; first < planes && status == STATUS_OK; first += batch) {
        if (run_stopped(fit->run)) {
            *fit->outcome = (LinearOutcome){.objective = INFINITY, .gap = 1};
            break;
        }
        Solver solvers[PLANE_GROUP];
        size_t count = size_min(batch, planes - first);
        for (size_t s = 0; s < count; s++)
            open_solver(fit, first + s, &solvers[s]);
        run_batch(fit, solvers, count);
        for (size_t s = 0; s < count; s++) {
            Status closed = close_solver(fit, &solvers[s], error);
            status = status == STATUS_OK ? closed : status;
        }
    }
    fit->outcome->iterations = fit->steps;
    return status;
}

static Status prepare_rows(Fit *fit)
{
    const Matrix *x = fit->examples->x;
    fit->sketch = sketch_new(x, &fit->arena);
    fit->squares = arena_new(&fit->arena, x->rows, sizeof(double));
    if (fit->arena.failed)
        return STATUS_NO_MEMORY;
    row_squared_norms(x, fit->squares);
    for (size_t i = 0; i < x->rows; i++)
        fit->largest_square = larger(fit->squares[i], fit->largest_square);
    return STATUS_OK;
}

Status linear_train(const Examples *examples, const LinearSettings *settings, LinearState state,
                    Run *run, LinearOutcome *outcome, Error *error)
{
    Matrix copy = {0};
    Status status = storage_suit(examples->x, &copy);
    Examples suited = *examples;
    suited.x = copy.values ? &copy : examples->x;
    Fit fit = {&suited, settings, state, run, .outcome = outcome};
    fit.descent_budget = descent_budget(suited.x, settings->squared);
    *outcome = (LinearOutcome){.converged = true};
    if (status == STATUS_OK)
        status = prepare_rows(&fit);
    if (status == STATUS_OK)
        status = run_batches(&fit, error);
    arena_release(&fit.arena);
    matrix_release(&copy);
    return status;
}

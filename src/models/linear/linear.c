/* Takes the planes through their rounds together, a batch at a time. */
#include "models/linear/linear.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "models/linear/coordinate_descent.h"
#include "models/linear/newton.h"
#include "models/linear/proximal_newton.h"

#include <string.h>

/* Vector loops make up for the zeros when at least one value in this many is not zero. */
enum { DENSE_FROM = 4 };

/* With this many rows for each feature, the primal is the much smaller of the two problems. */
enum { TALL_FROM = 4 };

/* A batch may take three quarters of the data's size, which with the quantized rows doubles it. On
 * small data it may take this much. */
enum { LEAST_BATCH_BYTES = 24 << 20 };

typedef enum LinearMethod {
    METHOD_NONE,
    METHOD_DESCENT,
    METHOD_NEWTON,
    METHOD_PROXIMAL
} LinearMethod;

typedef struct LinearTraining {
    const Examples *examples;
    const LinearSettings *settings;
    LinearState state;
    Run *run;
    LinearOutcome *outcome;
    TrainingRows rows;
} LinearTraining;

/* Threads work on neighbouring solvers, so each has its own cache lines. */
typedef struct PlaneSolver {
    _Alignas(CACHE_LINE) PlaneFit fit;
    const LinearTraining *training;
    size_t index;
    LinearMethod method;
    CoordinateDescent descent;
    PrimalNewton newton;
    ProximalNewton proximal;
} PlaneSolver;

/* Newton's method wins on small or tall data. The exception is the hinge, with its many Newton
 * steps, on sparse data that is too wide to factor. Descent cannot fit the logistic loss. */
static bool suits_newton(const Matrix *x, LossKind loss)
{
    double cycles = cholesky_cycles(x, x->rows);
    bool slow = loss == LOSS_HINGE && matrix_is_sparse(x) && cycles == INFINITY;
    bool tall = x->rows >= TALL_FROM * x->cols;
    return loss == LOSS_LOGISTIC || (tall && !slow) || cycles < TRIVIAL_CYCLES;
}

LinearLoss loss_of_plane(const Examples *examples, const LinearSettings *settings, size_t index)
{
    return (LinearLoss){
        .kind = settings->loss,
        .targets = examples->y->values,
        .weights = examples->weights,
        .cost = settings->cost,
        .positive = examples->classes ? (double)positive_class(examples, index) : -1,
        .epsilon = settings->epsilon,
        .diagonal = settings->loss == LOSS_SQUARED_HINGE ? 0.5 : 0,
        .bound = settings->loss == LOSS_SQUARED_HINGE ? INFINITY : 1,
    };
}

static void open_solver(PlaneSolver *solver, const LinearTraining *training, size_t index)
{
    const Matrix *x = training->rows.x;
    *solver = (PlaneSolver){.training = training, .index = index};
    PlaneFit *fit = &solver->fit;
    *fit = (PlaneFit){
        .rows = &training->rows,
        .width = x->cols + 1,
        .loss = loss_of_plane(training->examples, training->settings, index),
        .l1 = training->settings->l1,
        .tolerance = training->settings->tolerance,
        .run = training->run,
        .best_plane = plane_at(training->state.planes, index),
        .best_primal = INFINITY,
        .gap_before_idling = INFINITY,
    };
    fit->plane = arena_new(&fit->arena, fit->width, sizeof(double));
    fit->values = arena_zeroed(&fit->arena, x->rows, sizeof(double));
    fit->duals = training->state.duals ? plane_at(training->state.duals, index)
                                       : arena_zeroed(&fit->arena, x->rows, sizeof(double));
    fit->list = arena_new(&fit->arena, x->rows, sizeof(uint32_t));
    if (!fit->arena.failed)
        memcpy(fit->plane, fit->best_plane, fit->width * sizeof(double));
    fit_request(fit, fit->plane, fit->values);
}

/* The duals given may belong to other rows, so each is made feasible. Where a warm start has none,
 * they are those that its plane calls for; a slight curvature keeps the hinge's from being 0 / 0.
 */
static void prepare_start(PlaneFit *fit)
{
    const LinearLoss *loss = &fit->loss;
    size_t rows = fit->rows->x->rows;
    bool guess = !all_zero(fit->plane, fit->width) && all_zero(fit->duals, rows);
    for (size_t i = 0; i < rows; i++) {
        Interval interval = row_interval(loss, i);
        fit->total_cost += row_cost(loss, i);
        double at_zero = loss->kind == LOSS_LOGISTIC ? log(2) : row_loss(loss, interval, 0);
        fit->primal_at_zero += row_cost(loss, i) * at_zero;
        double dual = guess ? proximal_dual(loss, interval, fit->values[i], 0, 1e-9)
                            : clip_dual(loss, fit->duals[i]);
        fit->duals[i] = fabs(active_end(interval, dual)) < OPEN_END ? dual : 0;
    }
}

static void begin_newton(PlaneSolver *solver)
{
    solver->method = METHOD_NEWTON;
    primal_newton_begin(&solver->newton, &solver->fit);
}

static void first_round(PlaneSolver *solver)
{
    PlaneFit *fit = &solver->fit;
    prepare_start(fit);
    if (!fit_record(fit, fit_primal(fit), 0))
        return;
    if (fit->l1) {
        solver->method = METHOD_PROXIMAL;
        proximal_newton_begin(&solver->proximal, fit);
    } else if (suits_newton(fit->rows->x, fit->loss.kind)) {
        begin_newton(solver);
    } else {
        Random random = random_new(solver->training->settings->seed, solver->index);
        solver->method = METHOD_DESCENT;
        solver->descent = coordinate_descent_begin(fit, random);
    }
}

static void run_round(void *solvers, size_t index, int worker)
{
    (void)worker;
    PlaneSolver *solver = ((PlaneSolver **)solvers)[index];
    switch (solver->method) {
    case METHOD_NONE:
        first_round(solver);
        break;
    case METHOD_DESCENT:
        if (!coordinate_descent_round(&solver->descent, &solver->fit))
            begin_newton(solver);
        break;
    case METHOD_NEWTON:
        primal_newton_round(&solver->newton, &solver->fit);
        break;
    case METHOD_PROXIMAL:
        proximal_newton_round(&solver->proximal, &solver->fit);
        break;
    }
}

/* One pass over the rows for all. Returns false if Ctrl-C cut it short. */
static bool serve_requests(const Matrix *x, PlaneSolver *const *solvers, size_t count)
{
    const double *vectors[PLANE_GROUP];
    double *products[PLANE_GROUP];
    size_t nonzero = 0;
    for (size_t k = 0; k < count; k++) {
        const PlaneFit *fit = &solvers[k]->fit;
        if (all_zero(fit->request.vector, fit->width)) {
            memset(fit->request.products, 0, x->rows * sizeof(double));
        } else {
            vectors[nonzero] = fit->request.vector;
            products[nonzero++] = fit->request.products;
        }
    }
    return nonzero == 0 || planes_at_rows(vectors, nonzero, x, products, 1);
}

static size_t list_running(PlaneSolver *solvers, size_t count, PlaneSolver **running)
{
    size_t listed = 0;
    for (size_t k = 0; k < count; k++)
        if (fit_is_running(&solvers[k].fit))
            running[listed++] = &solvers[k];
    return listed;
}

/* Threads take a plane each. If that would leave most of them idle, and the method can use them,
 * the planes take turns and the threads share each one's rows. */
static int threads_for_planes(const Matrix *x, PlaneSolver *const *solvers, size_t count)
{
    enum { MOSTLY_IDLE = 4 };
    bool take_turns = (size_t)threads_for(pass_cycles(x, x->rows)) >= MOSTLY_IDLE * count;
    for (size_t k = 0; k < count; k++)
        take_turns &= solvers[k]->method == METHOD_NEWTON;
    return take_turns ? 1 : threads_for((double)count * pass_cycles(x, x->rows));
}

static void run_batch(const LinearTraining *training, PlaneSolver *solvers, size_t count)
{
    const Matrix *x = training->rows.x;
    PlaneSolver *running[PLANE_GROUP];
    size_t left;
    while ((left = list_running(solvers, count, running)) > 0) {
        if (run_stopped(training->run) || !serve_requests(x, running, left))
            break;
        parallel_for(threads_for_planes(x, running, left), left, run_round, (void *)running);
        Progress progress = {"iteration", ++training->outcome->iterations, .measure = "gap"};
        for (size_t k = 0; k < count; k++)
            progress.value = larger(fit_relative_gap(&solvers[k].fit), progress.value);
        run_report(training->run, &progress);
    }
}

static Status close_fit(PlaneFit *fit, LinearOutcome *outcome, Error *error)
{
    bool out_of_memory = fit->arena.failed;
    arena_release(&fit->arena);
    outcome->converged &= fit->stage == FIT_CONVERGED;
    outcome->objective += fit->best_primal;
    outcome->gap = larger(fit_relative_gap(fit), outcome->gap);
    if (fit->stage == FIT_OVERFLOWED && fit->best_primal == INFINITY)
        return error_set(error, "the objective overflowed; lower C, or scale the targets");
    return out_of_memory ? STATUS_NO_MEMORY : STATUS_OK;
}

/* As many planes as fit, but at least two, and as nearly the same number in each batch as can be.
 */
static size_t batch_size(const Matrix *x, size_t planes, bool l1)
{
    size_t vectors = 3 * (x->rows + x->cols) * sizeof(double) + x->rows * sizeof(uint32_t);
    size_t bytes_each =
        (l1 ? lasso_bytes(x) : newton_system_bytes(x)) + row_sums_bytes(x) + vectors;
    size_t fitting = size_max(matrix_bytes(x) / 4 * 3, LEAST_BATCH_BYTES) / bytes_each;
    size_t largest = size_min(size_max(fitting, 2), PLANE_GROUP);
    return divide_up(planes, divide_up(planes, largest));
}

static Status run_batches(const LinearTraining *training, Error *error)
{
    LinearOutcome *outcome = training->outcome;
    size_t planes = training->state.planes->rows;
    size_t batch = batch_size(training->rows.x, planes, training->settings->l1);
    Status status = STATUS_OK;
    for (size_t first = 0; first < planes && status == STATUS_OK; first += batch) {
        if (run_stopped(training->run)) {
            *outcome = (LinearOutcome){false, outcome->iterations, .objective = INFINITY, .gap = 1};
            break;
        }
        PlaneSolver solvers[PLANE_GROUP];
        size_t count = size_min(batch, planes - first);
        for (size_t k = 0; k < count; k++)
            open_solver(&solvers[k], training, first + k);
        run_batch(training, solvers, count);
        for (size_t k = 0; k < count; k++) {
            Status closed = close_fit(&solvers[k].fit, outcome, error);
            status = status == STATUS_OK ? closed : status;
        }
    }
    return status;
}

/* Fills `copy` with x in the storage that suits its values, unless x is in that already. So dense
 * rows, sparse rows and sparse rows with zeros written out all give the same fit, bit for bit. */
static Status choose_storage(const Matrix *x, Matrix *copy)
{
    size_t enough = x->rows * x->cols / DENSE_FROM, entries = matrix_entries(x), nonzeros = 0;
    for (size_t k = 0; k < entries && nonzeros < enough; k++)
        nonzeros += fabs(x->values[k]) > 0;
    if (nonzeros == enough)
        return matrix_is_sparse(x) ? matrix_to_dense(copy, x) : STATUS_OK;
    return nonzeros == entries ? STATUS_OK : matrix_to_sparse(copy, x);
}

static Status prepare_for_l1(TrainingRows *rows, const Matrix *x, Arena *arena)
{
    *rows = (TrainingRows){.x = x};
    if (lasso_reads_columns(x))
        rows->columns = float_columns_new(x, arena);
    return arena->failed ? STATUS_NO_MEMORY : STATUS_OK;
}

static Status prepare_for_l2(TrainingRows *rows, const Matrix *x, Arena *arena)
{
    *rows = (TrainingRows){x, .quantized = quantized_new(x, arena)};
    rows->squared_norms = arena_new(arena, x->rows, sizeof(double));
    if (arena->failed)
        return STATUS_NO_MEMORY;
    row_squared_norms(x, rows->squared_norms);
    double largest = 0;
    for (size_t i = 0; i < x->rows; i++)
        largest = larger(rows->squared_norms[i], largest);
    rows->largest_norm = sqrt(largest);
    return STATUS_OK;
}

Status linear_train(const Examples *examples, const LinearSettings *settings, LinearState state,
                    Run *run, LinearOutcome *outcome, Error *error)
{
    LinearTraining training = {examples, settings, state, run, .outcome = outcome};
    Matrix widened = {0}, copy = {0};
    Arena arena = {0};
    *outcome = (LinearOutcome){.converged = true};
    const Matrix *x = stored_as_doubles(examples->x, &widened);
    Status status = x ? choose_storage(x, &copy) : STATUS_NO_MEMORY;
    x = copy.values ? &copy : x;
    if (status == STATUS_OK)
        status = settings->l1 ? prepare_for_l1(&training.rows, x, &arena)
                              : prepare_for_l2(&training.rows, x, &arena);
    if (status == STATUS_OK)
        status = run_batches(&training, error);
    arena_release(&arena);
    matrix_release(&copy);
    matrix_release(&widened);
    return status;
}

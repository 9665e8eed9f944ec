#include "models/svm/problem.h"

static bool is_regression(const SvmOptions *options)
{
    return options->type == SVM_EPSILON_SVR || options->type == SVM_NU_SVR;
}

/* ν-SVR has two variables for each member: all the α, and then all the −α*. */
static uint32_t example_of(const SvmProblem *problem, size_t i)
{
    return problem->members[i < problem->count ? i : i - problem->count];
}

/* The point of the targets' range that is nearest to zero, so that no target grows. */
double problem_target_offset(const SvmProblem *problem)
{
    if (!is_regression(problem->options))
        return 0;
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < problem->count; i++) {
        least = fmin(least, problem->examples->y->values[problem->members[i]]);
        most = fmax(most, problem->examples->y->values[problem->members[i]]);
    }
    return least > 0 ? least : fmin(most, 0);
}

void problem_set_bounds(const SvmProblem *problem, Dual *dual, size_t i)
{
    const SvmOptions *options = problem->options;
    double bound =
        svm_unit_bound(options) * example_weight(problem->examples, example_of(problem, i));
    bool negative = i >= problem->positives;
    dual->lower[i] = negative || options->type == SVM_EPSILON_SVR ? -bound : 0;
    dual->upper[i] = negative ? 0 : bound;
}

Status problem_state(const SvmProblem *problem, DualSolver *solver)
{
    const SvmOptions *options = problem->options;
    bool doubled = options->type == SVM_NU_SVR;
    Status status = solver_resize(solver, doubled ? 2 * problem->count : problem->count,
                                  doubled || svm_is_rescaled(options) ? 2 : 1,
                                  options->type == SVM_EPSILON_SVR ? options->epsilon : 0);
    Dual *dual = &solver->top.dual;
    double offset = problem_target_offset(problem);
    for (size_t i = 0; status == STATUS_OK && i < dual->count; i++) {
        uint32_t example = example_of(problem, i);
        bool negative = i >= problem->positives;
        solver->rows[i] = problem->data_rows ? problem->data_rows[example] : example;
        problem_set_bounds(problem, dual, i);
        dual->group[i] = dual->groups > 1 && negative;
        if (is_regression(options))
            solver->linear[i] = offset - problem->examples->y->values[example];
        else if (options->type == SVM_C_SVC && !svm_is_hard_margin(options))
            solver->linear[i] = negative ? 1 : -1;
        else
            solver->linear[i] = 0;
    }
    return status;
}

double problem_required_sum(const SvmOptions *options, const Dual *dual)
{
    double width = 0; /* n, or 2Cn for ν-SVR */
    for (size_t i = 0; i < dual->count; i++)
        width += dual->upper[i] - dual->lower[i];
    switch (options->type) {
    case SVM_ONE_CLASS:
        return options->nu * width;
    case SVM_NU_SVC:
        return options->nu * width / 2;
    case SVM_NU_SVR:
        return options->nu * width / 4;
    default:
        return svm_is_hard_margin(options) ? 1 : 0;
    }
}

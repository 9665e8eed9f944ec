#include "models/linear/loss.h"

#include "base/assert.h"
#include "base/sizes.h"
#include "simd/linear.h"

static double value_on_line(LinePoint point, size_t i)
{
    return point.changes ? point.values[i] + point.step * point.changes[i] : point.values[i];
}

static double logistic_loss_at(const LinearLoss loss, LinePoint point, double *duals)
{
    double sum = 0;
    for (size_t first = 0; first < point.rows; first += LOGISTIC_ROWS) {
        double margins[LOGISTIC_ROWS] = {0}, losses[LOGISTIC_ROWS], doubts[LOGISTIC_ROWS];
        size_t count = size_min(LOGISTIC_ROWS, point.rows - first);
        for (size_t k = 0; k < count; k++)
            margins[k] = row_side(&loss, first + k) * value_on_line(point, first + k);
        linear_kernels()->logistic(margins, losses, doubts);
        for (size_t k = 0; k < count; k++) {
            sum += row_cost(&loss, first + k) * losses[k];
            duals[first + k] = row_side(&loss, first + k) * doubts[k];
        }
    }
    return sum;
}

static double squared_hinge_at(const LinearLoss loss, LinePoint point, double *duals)
{
    double sum = 0;
    for (size_t i = 0; i < point.rows; i++) {
        double slack = signed_slack(row_interval(&loss, i), value_on_line(point, i));
        sum += row_cost(&loss, i) * slack * slack;
        duals[i] = 2 * slack;
    }
    return sum;
}

double smooth_loss_at(const LinearLoss *loss, LinePoint point, double *duals)
{
    ASSERT(loss->kind != LOSS_HINGE);
    return loss->kind == LOSS_LOGISTIC ? logistic_loss_at(*loss, point, duals)
                                       : squared_hinge_at(*loss, point, duals);
}

static double entropy(double p) { return p > 0 && p < 1 ? -p * log(p) - (1 - p) * log1p(-p) : 0; }

double smooth_dual_sum(const LinearLoss *loss, size_t rows, const double *duals, double scale)
{
    ASSERT(loss->kind != LOSS_HINGE && !loss_is_regression(loss));
    double sum = 0;
    for (size_t i = 0; i < rows; i++) {
        double size = scale * fabs(duals[i]);
        sum += row_cost(loss, i) *
               (loss->kind == LOSS_LOGISTIC ? entropy(size) : size - size * size / 4);
    }
    return sum;
}

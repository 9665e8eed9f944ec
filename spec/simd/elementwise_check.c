/* Each operator against libm, on ordinary and extreme values and at every ragged length. */
#include "base/sizes.h"
#include "check.h"
#include "simd/elementwise.h"

static const double VALUES[] = {0,   -0.0, 1,    -1,   0.3,   -2.5,   2,        1e-9,      17, -40,
                                705, -705, 1000, -800, 1e300, 5e-324, INFINITY, -INFINITY, NAN};

static double expected(double a, Operator operation, double b)
{
    const double results[] = {
        [ADD] = a + b,
        [SUBTRACT] = a - b,
        [MULTIPLY] = a * b,
        [DIVIDE] = a / b,
        [POWER] = pow(a, b),
        [GREATER] = a > b,
        [EXP] = exp(a),
        [AT_LEAST] = a < b ? b : a,
        [AT_MOST] = a > b ? b : a,
        [LOG] = log(a),
        [SQRT] = sqrt(a),
        [ABS] = fabs(a),
        [TANH] = tanh(a),
        [SIGMOID] = 1 / (1 + exp(-a)),
    };
    return results[operation];
}

static void check(Operand a, Operator operation, Operand b, size_t count)
{
    double out[COUNT_OF(VALUES) + 1];
    out[count] = 7;
    elementwise_kernels()->combine(out, a, operation, b, count);
    check_near("past the end", 7, out[count], 0);
    for (size_t k = 0; k < count; k++) {
        double wanted = expected(a.values[k * a.step], operation, b.values[k * b.step]);
        if (isfinite(wanted) && wanted != 0)
            check_near("ratio", 1, out[k] / wanted, 1e-15);
        else
            check_near("special value", 1, isnan(wanted) ? !!isnan(out[k]) : wanted == out[k], 0);
    }
}

int main(void)
{
    check_begin();
    for (Operator operation = ADD; operation <= SIGMOID; operation++) {
        for (size_t k = 0; k < COUNT_OF(VALUES); k++) {
            check((Operand){VALUES, 1}, operation, (Operand){VALUES + k, 0}, COUNT_OF(VALUES));
            check((Operand){VALUES + k, 0}, operation, (Operand){VALUES, 1}, COUNT_OF(VALUES));
            check((Operand){VALUES, 1}, operation, (Operand){VALUES + k, 1}, COUNT_OF(VALUES) - k);
        }
    }
    return check_end();
}

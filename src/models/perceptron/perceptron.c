#include "models/perceptron/perceptron.h"

Status perceptron_start(Perceptron *self, PerceptronVariant variant, const Matrix *planes)
{
    perceptron_release(self);
    self->variant = variant;
    Status status = matrix_take(&self->current, planes, NULL, planes->rows);
    if (status == STATUS_OK)
        status = matrix_init_zeros(&self->tallies, planes->rows, TALLY_COLUMNS);
    if (status == STATUS_OK && variant != PERCEPTRON_PLAIN)
        status = matrix_take(&self->kept, planes, NULL, planes->rows);
    if (status == STATUS_OK && variant == PERCEPTRON_AVERAGED)
        status = matrix_init_zeros(&self->lag, planes->rows, planes->cols);
    if (status != STATUS_OK)
        perceptron_release(self);
    return status;
}

void perceptron_release(Perceptron *self)
{
    matrix_release(&self->current);
    matrix_release(&self->kept);
    matrix_release(&self->lag);
    matrix_release(&self->tallies);
    *self = (Perceptron){0};
}

size_t perceptron_tally(const Perceptron *self, size_t column)
{
    double total = 0;
    for (size_t k = 0; k < self->tallies.rows; k++)
        total += matrix_row(&self->tallies, k).values[column];
    return (size_t)total;
}

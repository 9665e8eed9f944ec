#include "models/linear/float_columns.h"

#include "base/run.h"

/* A counting sort. While it runs, starts[j + 1] is where column j's next entry goes. */
FloatColumns float_columns_new(const Matrix *x, Arena *arena)
{
    size_t entries = matrix_entries(x);
    FloatColumns self = {
        .starts = arena_zeroed(arena, x->cols + 2, sizeof(size_t)),
        .rows = matrix_is_sparse(x) ? arena_new(arena, entries, sizeof(uint32_t)) : NULL,
        .values = arena_new(arena, entries, sizeof(float)),
    };
    if (arena->failed)
        return self;
    for (size_t k = 0; self.rows && k < entries; k++)
        self.starts[x->columns[k] + 2]++;
    for (size_t j = 0; j < x->cols; j++)
        self.starts[j + 2] += self.starts[j + 1] + (self.rows ? 0 : x->rows);
    for (size_t i = 0; i < x->rows && !run_stopped(NULL); i++) {
        Row row = matrix_row(x, i);
        for (size_t k = 0; k < row.count; k++) {
            size_t place = self.starts[row_column(row, k) + 1]++;
            self.values[place] = (float)row.values[k];
            if (self.rows)
                self.rows[place] = (uint32_t)i;
        }
    }
    return self;
}

typedef struct FloatColumn {
    const float *values;
    const uint32_t *rows;
    size_t count;
} FloatColumn;

static FloatColumn column_at(const FloatColumns *self, size_t j)
{
    size_t start = self->starts[j];
    return (FloatColumn){self->values + start, self->rows ? self->rows + start : NULL,
                         self->starts[j + 1] - start};
}

static size_t row_of(FloatColumn column, size_t k) { return column.rows ? column.rows[k] : k; }

/* Entries go in groups, so that neither an addition nor a load waits for the one before it. */
enum { GROUP = 4 };

double column_dot(const FloatColumns *self, size_t j, const double *vector)
{
    FloatColumn column = column_at(self, j);
    double sums[GROUP] = {0};
    size_t k = 0;
    for (; k + GROUP <= column.count; k += GROUP) {
#pragma GCC unroll 4
        for (size_t g = 0; g < GROUP; g++)
            sums[g] += column.values[k + g] * vector[row_of(column, k + g)];
    }
    for (; k < column.count; k++)
        sums[0] += column.values[k] * vector[row_of(column, k)];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void column_add(const FloatColumns *self, size_t j, double factor, const double *weights,
                double *vector)
{
    FloatColumn column = column_at(self, j);
    size_t k = 0;
    for (; k + GROUP <= column.count; k += GROUP) {
        size_t at[GROUP];
        double sums[GROUP];
#pragma GCC unroll 4
        for (size_t g = 0; g < GROUP; g++) {
            at[g] = row_of(column, k + g);
            sums[g] = vector[at[g]] + factor * weights[at[g]] * column.values[k + g];
        }
#pragma GCC unroll 4
        for (size_t g = 0; g < GROUP; g++)
            vector[at[g]] = sums[g];
    }
    for (; k < column.count; k++)
        vector[row_of(column, k)] += factor * weights[row_of(column, k)] * column.values[k];
}

void column_moments(const FloatColumns *self, size_t j, const double *weights, double *sum,
                    double *squares)
{
    FloatColumn column = column_at(self, j);
    double first = 0, second = 0;
    for (size_t k = 0; k < column.count; k++) {
        double term = weights[row_of(column, k)] * column.values[k];
        first += term;
        second += term * column.values[k];
    }
    *sum = first;
    *squares = second;
}

#include "data/nearest.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "data/rearrange.h"
#include "simd/distances.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Sparse rows are searched as dense ones if at least one value in this many is stored. */
enum { DENSE_FROM = 8 };

enum { ROWS_PER_STOP_CHECK = 256 };

typedef struct Neighbour {
    double distance; /* squared */
    uint32_t row;
} Neighbour;

typedef struct Search {
    const Matrix *x, *queries;
    size_t k;
    Neighbour *heaps; /* k for each query, with the farthest at the root */
    double *scratch;  /* for each worker */
    size_t scratch_size;
    Matrix columns;  /* of a sparse x */
    double *squares; /* and the squared length of each of its rows */
} Search;

static double squared_distance(Row a, Row b)
{
    double sum = 0;
    if (!a.columns && !b.columns) {
        for (size_t j = 0; j < a.count; j++)
            sum += (a.values[j] - b.values[j]) * (a.values[j] - b.values[j]);
        return sum;
    }
    for (size_t m = 0, n = 0; m < a.count || n < b.count;) {
        size_t in_a = m < a.count ? row_column(a, m) : SIZE_MAX;
        size_t in_b = n < b.count ? row_column(b, n) : SIZE_MAX;
        double difference = (in_a <= in_b ? a.values[m++] : 0) - (in_b <= in_a ? b.values[n++] : 0);
        sum += difference * difference;
    }
    return sum;
}

/* A sum of n terms is off by at most n DBL_EPSILON / 2 of the sum of their sizes (Higham, Accuracy
 * and Stability of Numerical Algorithms, 3.1). This share covers an estimate's sums and the
 * distance's own, with room to spare. */
static double error_share(size_t terms) { return 4 * DBL_EPSILON * (double)(terms + 4); }

static bool is_farther(Neighbour a, Neighbour b)
{
    return a.distance > b.distance || (a.distance == b.distance && a.row > b.row);
}

static void replace_root(Neighbour *heap, size_t count, Neighbour added)
{
    size_t parent = 0;
    for (size_t child = 1; child < count; child = 2 * parent + 1) {
        child += child + 1 < count && is_farther(heap[child + 1], heap[child]);
        if (!is_farther(heap[child], added))
            break;
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = added;
}

/* Returns the squared distance that a later row must beat. */
static double offer(const Search *search, size_t query, size_t row)
{
    Neighbour *heap = search->heaps + query * search->k;
    double distance =
        squared_distance(matrix_row(search->x, row), matrix_row(search->queries, query));
    Neighbour candidate = {isnan(distance) ? INFINITY : distance, (uint32_t)row};
    if (is_farther(heap[0], candidate))
        replace_root(heap, search->k, candidate);
    return heap[0].distance;
}

/* The first k rows are taken however far away they are. Returns as offer() does. */
static double fill_heap(const Search *search, size_t query)
{
    double limit = INFINITY;
    for (size_t rank = 0; rank < search->k; rank++)
        search->heaps[query * search->k + rank] = (Neighbour){INFINITY, UINT32_MAX};
    for (size_t row = 0; row < search->k && !run_stopped(NULL); row++)
        limit = offer(search, query, row);
    return limit;
}

/* Dense rows: the estimate is the same sum with fused operations, for a panel of queries at once.
 */
static void search_panel(void *context, size_t index, int worker)
{
    const Search *search = context;
    const Matrix *x = search->x;
    size_t first = index * PANEL_QUERIES;
    double allowance = 1 + error_share(x->cols);
    QueryPanel panel = {x->cols, .values = search->scratch + (size_t)worker * search->scratch_size};
    memset(panel.values, 0, search->scratch_size * sizeof(double));
    for (size_t q = 0; q < size_min(PANEL_QUERIES, search->queries->rows - first); q++) {
        Row query = matrix_row(search->queries, first + q);
        for (size_t e = 0; e < query.count; e++)
            panel.values[row_column(query, e) * PANEL_QUERIES + q] = query.values[e];
        panel.limits[q] = allowance * fill_heap(search, first + q);
    }
    const DistanceKernels *kernels = distance_kernels();
    for (size_t top = search->k; top < x->rows; top += SCREEN_ROWS) {
        if ((top - search->k) % ROWS_PER_STOP_CHECK == 0 && run_stopped(NULL))
            return;
        const double *rows[SCREEN_ROWS];
        uint64_t near[SCREEN_ROWS];
        for (size_t r = 0; r < SCREEN_ROWS; r++)
            rows[r] = matrix_row(x, size_min(top + r, x->rows - 1)).values;
        kernels->screen(&panel, rows, near);
        for (size_t r = 0; r < size_min(SCREEN_ROWS, x->rows - top); r++) {
            for (uint64_t bits = near[r]; bits; bits &= bits - 1) {
                size_t q = (size_t)__builtin_ctzll(bits) / 2;
                panel.limits[q] = allowance * offer(search, first + q, top + r);
            }
        }
    }
}

static double squared_length(Row row)
{
    double sum = 0;
    for (size_t e = 0; e < row.count; e++)
        sum += row.values[e] * row.values[e];
    return sum;
}

/* Sparse rows: the estimate is |x|^2 + |q|^2 - 2 x . q, which reads only the query's columns. */
static void search_sparse(void *context, size_t index, int worker)
{
    const Search *search = context;
    if (run_stopped(NULL))
        return;
    Row query = matrix_row(search->queries, index);
    double *products = search->scratch + (size_t)worker * search->scratch_size;
    memset(products, 0, search->scratch_size * sizeof(double));
    for (size_t e = 0; e < query.count; e++) {
        Row column = matrix_row(&search->columns, row_column(query, e));
        for (size_t n = 0; query.values[e] != 0 && n < column.count; n++)
            products[row_column(column, n)] += query.values[e] * column.values[n];
    }
    double limit = fill_heap(search, index), own_square = squared_length(query);
    for (size_t i = search->k; i < search->x->rows; i++) {
        double share = error_share(matrix_row(search->x, i).count + query.count);
        double least = (search->squares[i] + own_square) * (1 - share) - 2 * products[i];
        if (least < limit || !isfinite(least))
            limit = offer(search, index, i);
    }
}

static Status search_all(Search *search, Arena *arena)
{
    const Matrix *x = search->x;
    bool sparse = matrix_is_sparse(x);
    size_t queries = search->queries->rows;
    size_t tasks = sparse ? queries : divide_up(queries, PANEL_QUERIES);
    int threads = threads_for((double)matrix_entries(x) * (double)tasks);
    search->scratch_size = sparse ? x->rows : x->cols * PANEL_QUERIES;
    search->scratch = arena_new(arena, (size_t)threads * search->scratch_size, sizeof(double));
    search->heaps = arena_new(arena, queries * search->k, sizeof(Neighbour));
    search->squares = sparse ? arena_new(arena, x->rows, sizeof(double)) : NULL;
    if (arena->failed)
        return STATUS_NO_MEMORY;
    Status status = sparse ? matrix_transpose(&search->columns, x) : STATUS_OK;
    if (status != STATUS_OK)
        return status;
    for (size_t i = 0; sparse && i < x->rows; i++)
        search->squares[i] = squared_length(matrix_row(x, i));
    parallel_for(threads, tasks, sparse ? search_sparse : search_panel, search);
    return run_status(NULL);
}

Status matrix_nearest(const Matrix *x, const Matrix *queries, size_t k, uint32_t *found)
{
    Matrix copy = {0};
    if (matrix_entries(x) >= x->rows * x->cols / DENSE_FROM)
        x = matrix_as_dense(x, &copy);
    if (!x)
        return STATUS_NO_MEMORY;
    Arena arena = {0};
    Search search = {x, queries, .k = k};
    Status status = search_all(&search, &arena);
    for (size_t query = 0; status == STATUS_OK && query < queries->rows; query++) {
        Neighbour *heap = search.heaps + query * k;
        for (size_t rank = k; rank-- > 0;) {
            found[query * k + rank] = heap[0].row;
            replace_root(heap, rank, heap[rank]);
        }
    }
    matrix_release(&search.columns);
    matrix_release(&copy);
    arena_release(&arena);
    return status;
}

#include "models/perceptron/screen.h"

#include "base/assert.h"

enum { ALL_ROWS = (1 << SCREEN_ROWS) - 1 };

/* Sparse rows have too few entries to repay a screen, so all of them stay in doubt. */
static size_t stride_of(const StoredMatrix *x)
{
    return stored_is_sparse(x) ? 0 : round_up(x->cols + 1, CACHE_LINE / sizeof(float));
}

size_t screen_room(const StoredMatrix *x, size_t count)
{
    return (SCREEN_ROWS + count) * stride_of(x);
}

static void round_plane(Screen *screen, size_t u)
{
    screen_kernels()->round_plane(&screen->planes[u], screen->units[u].plane,
                                  screen->rule->examples->x->cols + 1, screen->units[u].norm_bound);
}

void screen_init(Screen *screen, const PerceptronRule *rule, Unit *units, size_t count, float *room)
{
    ASSERT(count > 0 && count <= SCREEN_PLANES);
    const StoredMatrix *x = rule->examples->x;
    size_t stride = stride_of(x);
    *screen = (Screen){
        rule, units, count,
        .rows = {.values = room, .stride = stride, .ahead_size = storage_size(x->storage)}};
    if (stride == 0)
        return;
    for (size_t r = 0; r < SCREEN_ROWS; r++)
        room[r * stride + x->cols] = 1; /* the input of the bias */
    for (size_t u = 0; u < count; u++) {
        screen->planes[u].weights = room + (SCREEN_ROWS + u) * stride;
        screen->planes[u].positive_class = (float)positive_class(rule->examples, units[u].index);
        units[u].norm_bound = norm(units[u].plane, x->cols + 1); /* each update loosens it */
        round_plane(screen, u);
    }
}

/* Shuffled rows come from main memory, so each example also asks for what a later one needs. */
static void read_example(Screen *screen, size_t r, size_t i, size_t soon, size_t later)
{
    const PerceptronRule *rule = screen->rule;
    const StoredMatrix *x = rule->examples->x;
    const double *classes = rule->examples->y->values;
    RoundedRows *rows = &screen->rows;
    __builtin_prefetch(classes + later);
    __builtin_prefetch(rule->row_norms + later);
    if (rows->stride == 0) {
        prefetch_rows(stored_doubles(x), soon, later);
        return;
    }
    __builtin_prefetch(stored_address(x, later * x->cols));
    __builtin_prefetch(stored_address(x, (later + 1) * x->cols));
    stored_read_floats(x, i * x->cols, x->cols, rows->values + r * rows->stride);
    rows->classes[r] = (float)classes[i];
    rows->norms[r] = (float)rule->row_norms[i];
    rows->ahead[r] = stored_address(x, soon * x->cols);
}

/* The first row of each of the first `planes` planes: 0001 0001 ... in binary. */
static Doubts first_rows(size_t planes)
{
    return (UINT64_MAX / ALL_ROWS) >> ((SCREEN_PLANES - planes) * SCREEN_ROWS);
}

static Doubts find_doubts(const Screen *screen, size_t first, size_t count)
{
    Doubts doubts = screen_kernels()->find_doubts(&screen->rows, screen->planes + first, count);
    return (doubts << (first * SCREEN_ROWS)) & screen->all;
}

Doubts screen_block(Screen *screen, const uint32_t *examples, size_t left)
{
    enum { SOON = SCREEN_ROWS, LATER = 3 * SCREEN_ROWS };
    size_t count = size_min(left, SCREEN_ROWS);
    for (size_t r = 0; r < count; r++)
        read_example(screen, r, examples[r], examples[size_min(r + SOON, left - 1)],
                     examples[size_min(r + LATER, left - 1)]);
    screen->all = first_rows(screen->count) * (ALL_ROWS >> (SCREEN_ROWS - count));
    return screen->rows.stride == 0 ? screen->all : find_doubts(screen, 0, screen->count);
}

Doubts screen_again(Screen *screen, Doubts doubts, size_t u, size_t r)
{
    if (screen->rows.stride == 0)
        return doubts;
    round_plane(screen, u);
    Doubts later_rows = (Doubts)((ALL_ROWS << (r + 1)) & ALL_ROWS) << (u * SCREEN_ROWS);
    return later_rows ? (doubts & ~later_rows) | (find_doubts(screen, u, 1) & later_rows) : doubts;
}

#include "models/svm/rows.h"

#include "base/assert.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <string.h>

enum {
    TASKS_PER_THREAD = 32, /* in one request, so that a slow thread holds up little */
    /* The first write to a page of memory makes the system find and clear it. For each value, that
     * costs about this much, in the units of gram_cost(). */
    NEW_MEMORY_COST = 800,
    SMALL_CACHE_BYTES = 8 << 20, /* whose pages cost a few milliseconds in all */
};

static size_t padded_count(const KernelRows *rows) { return round_up(rows->count, GRAM_ALIGNMENT); }

static size_t value_size(const KernelRows *rows)
{
    return format_size(gram_format(&rows->source->gram));
}

/* The odd cache line keeps rows from sharing cache sets. */
size_t rows_bytes_each(size_t count, Format format)
{
    return round_up(count, GRAM_ALIGNMENT) * format_size(format) + CACHE_LINE;
}

static size_t row_bytes(const KernelRows *rows)
{
    return rows_bytes_each(rows->count, gram_format(&rows->source->gram));
}

static Status open_empty(KernelRows *rows, size_t count, MemoryBlock room)
{
    rows->count = count;
    rows->packed = false;
    rows->ids = workspace_reserve(&rows->id_space, count, 3 * sizeof(uint32_t));
    if (!rows->ids)
        return STATUS_NO_MEMORY;
    rows->positions = rows->ids + count;
    rows->misses = memset(rows->positions + count, 0, count * sizeof *rows->misses);
    size_t affordable = room.bytes / 4 * 3 / row_bytes(rows); /* the rest is for subproblems */
    return cache_reset(&rows->cache, count, row_bytes(rows), room, size_min(affordable, count));
}

Status rows_open(KernelRows *rows, RowSource *source, const uint32_t *ids, size_t count,
                 MemoryBlock room)
{
    rows->source = source;
    rows->parent = NULL;
    if (source->cache_start != room.start)
        source->cache_touched = 0;
    source->cache_start = room.start;
    Status status = open_empty(rows, count, room);
    if (status == STATUS_OK)
        memcpy(rows->ids, ids, count * sizeof *ids);
    return status;
}

Status rows_open_part(KernelRows *part, const KernelRows *parent, const uint32_t *chosen,
                      size_t count)
{
    part->source = parent->source;
    part->parent = parent;
    Status status = open_empty(part, count, cache_spare_room(&parent->cache));
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        part->ids[i] = parent->ids[chosen[i]];
        part->positions[i] = chosen[i];
    }
    return status;
}

/* How one wanted row is to be had. */
typedef struct Fetch {
    uint32_t variable;
    bool ready;
    char *home;             /* its place in the cache; NULL if it only passes through scratch */
    const void *inherited;  /* an enclosing problem's row, to gather from */
    const uint32_t *places; /* our variables' numbers in that problem */
} Fetch;

typedef struct Request {
    size_t count;
    Fetch fetches[BATCH_ROWS];
} Request;

static bool is_whole(const KernelRows *rows) { return rows->cache.used == rows->count; }

/* Looks for the missing rows in the caches of the enclosing problems, from the nearest out. */
static Status inherit(const KernelRows *rows, Request *request)
{
    size_t ancestors = 0;
    for (const KernelRows *above = rows->parent; above; above = above->parent)
        ancestors++;
    if (ancestors == 0 || gram_is_cheaper_than_gathering(&rows->source->gram))
        return STATUS_OK;
    uint32_t *spare =
        workspace_reserve(&rows->source->places, ancestors * rows->count, sizeof *spare);
    if (!spare)
        return STATUS_NO_MEMORY;

    const uint32_t *places = rows->positions;
    for (const KernelRows *above = rows->parent;; above = above->parent) {
        size_t missing = 0;
        for (Fetch *fetch = request->fetches; fetch < request->fetches + request->count; fetch++) {
            if (fetch->ready || fetch->inherited)
                continue;
            fetch->inherited = above->cache.rows[places[fetch->variable]];
            fetch->places = places;
            missing += !fetch->inherited;
        }
        if (missing == 0 || !above->parent)
            return STATUS_OK;
        for (size_t j = 0; j < rows->count; j++)
            spare[j] = above->positions[places[j]];
        places = spare;
        spare += rows->count;
    }
}

/* Loads the batch with the rows that are neither ready nor inherited. */
static Status prepare_tile(KernelRows *rows, const Request *request)
{
    RowSource *source = rows->source;
    uint32_t ids[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++)
        if (!request->fetches[i].ready && !request->fetches[i].inherited)
            ids[count++] = rows->ids[request->fetches[i].variable];
    Status status = batch_load(&source->batch, &source->gram, ids, count);
    if (status == STATUS_OK && count > 0 && !rows->packed) {
        status = columns_load(&rows->columns, &source->gram, rows->ids, rows->count);
        rows->packed = status == STATUS_OK;
    }
    return status;
}

static void gather(void *out, const Fetch *fetch, size_t first, size_t count, size_t size)
{
    const uint32_t *places = fetch->places + first;
    const void *row = fetch->inherited;
    if (size == sizeof(double)) {
        for (size_t j = 0; j < count; j++)
            ((double *)out)[j] = ((const double *)row)[places[j]];
    } else {
#pragma GCC unroll 4
        for (size_t j = 0; j < count; j++)
            ((float *)out)[j] = ((const float *)row)[places[j]];
    }
}

/* Points `blocks` at the wanted rows' values for `width` columns from `first`. */
static void fetch_block(const KernelRows *rows, const Request *request, size_t first, size_t width,
                        char *scratch, void **blocks)
{
    size_t size = value_size(rows);
    size_t present = size_min(width, rows->count - first);
    void *computed[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++) {
        const Fetch *fetch = &request->fetches[i];
        char *out = fetch->home ? fetch->home + first * size : scratch + i * BLOCK_STRIDE * size;
        blocks[i] = out;
        if (fetch->inherited) {
            gather(out, fetch, first, present, size);
            memset(out + present * size, 0, (width - present) * size);
        } else if (!fetch->ready) {
            computed[count++] = out;
        }
    }
    if (count > 0)
        gram_fill(&rows->source->gram, &rows->source->batch, &rows->columns, first, width,
                  computed);
}

/* One request, as the threads that serve it see it. */
typedef struct Service {
    const KernelRows *rows;
    const Request *request;
    const double *amounts;
    double *gradient;             /* NULL if the rows are only to be fetched */
    size_t block_width, per_task; /* columns at a time, and columns in one task */
    char *scratch;
    size_t scratch_bytes; /* for each thread */
} Service;

/* Each block of the rows is added to the gradient at once, while it is in the processor's cache. */
static void serve_columns(void *context, size_t task, int worker)
{
    const Service *service = context;
    const KernelRows *rows = service->rows;
    const FormatKernels *kernels = &gram_kernels()->formats[gram_format(&rows->source->gram)];
    char *scratch = service->scratch + (size_t)worker * service->scratch_bytes;
    size_t end = size_min((task + 1) * service->per_task, padded_count(rows));
    for (size_t first = task * service->per_task; first < end; first += service->block_width) {
        if (service->gradient && run_stopped(rows->source->run))
            return;
        void *blocks[BATCH_ROWS];
        size_t width = size_min(service->block_width, end - first);
        fetch_block(rows, service->request, first, width, scratch, blocks);
        if (service->gradient)
            kernels->accumulate(service->gradient + first, width, blocks, service->amounts,
                                service->request->count);
    }
}

static Status serve(KernelRows *rows, Request *request, const double *amounts, double *gradient)
{
    RowSource *source = rows->source;
    Status status = inherit(rows, request);
    if (status == STATUS_OK)
        status = prepare_tile(rows, request);
    size_t padded = padded_count(rows);
    /* The tile does about four of gram_cost()'s operations in the time of one scalar operation. */
    double column_cost = gram_cost(&source->gram) * (double)source->batch.count / 4;
    int threads = threads_for((column_cost + (double)request->count) * (double)padded);
    size_t scratch_bytes = BATCH_ROWS * BLOCK_STRIDE * value_size(rows);
    char *scratch = workspace_reserve(&source->scratch, (size_t)threads, scratch_bytes);
    if (status != STATUS_OK || !scratch)
        return STATUS_NO_MEMORY;

    size_t share = round_up(divide_up(padded, (size_t)threads), GRAM_ALIGNMENT);
    size_t block_width =
        size_min(source->batch.count ? gram_block_width(&source->gram) : MAX_BLOCK_WIDTH, share);
    size_t per_task = block_width * divide_up(share, block_width * TASKS_PER_THREAD);
    Service service = {rows, request, amounts, NULL, block_width, per_task, scratch, scratch_bytes};
    service.gradient = gradient;
    parallel_for(threads, divide_up(padded, per_task), serve_columns, &service);
    return STATUS_OK;
}

Status rows_fetch_all(KernelRows *rows)
{
    if (is_whole(rows))
        return STATUS_OK;
    size_t bytes = row_bytes(rows);
    MemoryBlock room = {workspace_reserve(&rows->whole_space, rows->count, bytes),
                        rows->count * bytes};
    Status status = room.start ? cache_reset(&rows->cache, rows->count, bytes, room, rows->count)
                               : STATUS_NO_MEMORY;
    for (size_t first = 0; status == STATUS_OK && first < rows->count; first += BATCH_ROWS) {
        Request request;
        request.count = size_min(BATCH_ROWS, rows->count - first);
        for (size_t i = 0; i < request.count; i++) {
            uint32_t variable = (uint32_t)(first + i);
            request.fetches[i] =
                (Fetch){.variable = variable, .home = cache_claim(&rows->cache, variable)};
        }
        status = serve(rows, &request, NULL, NULL);
    }
    return status;
}

/* Caching a row in memory that was never written before can cost more than computing the row, and
 * many rows are wanted only once. So a row gets such memory only when computing it again and again
 * has cost as much. As in the ski-rental problem, that is at worst twice the best choice. */
static char *claim_if_worthwhile(KernelRows *rows, uint32_t variable)
{
    RowSource *source = rows->source;
    size_t reach =
        (size_t)(cache_spare_room(&rows->cache).start - source->cache_start) + row_bytes(rows);
    bool fresh = rows->cache.used < rows->cache.slots &&
                 reach > size_max(source->cache_touched, SMALL_CACHE_BYTES);
    if (fresh && ++rows->misses[variable] * gram_cost(&source->gram) < NEW_MEMORY_COST)
        return NULL;
    if (fresh)
        source->cache_touched = reach;
    return cache_claim(&rows->cache, variable);
}

Status rows_apply(KernelRows *rows, const Changes *changes, double *gradient)
{
    Request request;
    ASSERT(changes->count <= BATCH_ROWS);
    request.count = changes->count;
    rows->cache.request++;
    for (size_t i = 0; i < changes->count; i++) {
        char *row = cache_find(&rows->cache, changes->variables[i]);
        request.fetches[i] = (Fetch){.variable = changes->variables[i], .ready = row, .home = row};
    }
    for (size_t i = 0; i < changes->count; i++)
        if (!request.fetches[i].ready)
            request.fetches[i].home = claim_if_worthwhile(rows, changes->variables[i]);
    return serve(rows, &request, changes->amounts, gradient);
}

void rows_release(KernelRows *rows)
{
    columns_release(&rows->columns);
    workspace_release(&rows->cache.space);
    workspace_release(&rows->id_space);
    workspace_release(&rows->whole_space);
}

void row_source_release(RowSource *source)
{
    batch_release(&source->batch);
    workspace_release(&source->scratch);
    workspace_release(&source->places);
}

/* SQLite makes no automatic index on a virtual table, so a join would compare every pair of rows.
 * This table therefore answers equalities from hash indexes, each built when first used. An index
 * only narrows the rows down, and SQLite still tests every one that it is given. */
#include "data/sql/virtual_table.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sizes.h"
#include "data/readers/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KEY_COLUMNS = 8, SAMPLE_ROWS = 1024, ROWID = -1 };

typedef struct Entry {
    uint32_t row, hash;
} Entry;

/* Bucket b has the entries from starts[b] up to starts[b + 1], in the order of their rows. */
typedef struct HashIndex {
    int columns[MAX_KEY_COLUMNS], count;
    Entry *entries; /* NULL until it is built */
    uint32_t *starts;
    size_t mask;
} HashIndex;

typedef struct VirtualTable {
    sqlite3_vtab base;
    const Frame *frame;
    HashIndex *indexes; /* a plan's number is the position of its index here, from 1 */
    size_t index_count;
} VirtualTable;

typedef struct Cursor {
    sqlite3_vtab_cursor base;
    const Frame *frame;
    const Entry *entry, *end; /* NULL when it scans all rows */
    uint32_t hash;
    size_t row; /* the row count at the end */
} Cursor;

static uint64_t hash_number(double value)
{
    uint64_t bits = 0;
    value += 0.0; /* -0 equals 0 */
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 1 : bits;
}

/* SQL may compare a text with a number, so a text that reads as one has that number's hash. */
static uint64_t hash_text(Span text)
{
    double value;
    if (number_parse(span_trim(text), '.', &value))
        return hash_number(value);
    uint64_t hash = 0xcbf29ce484222325U;
    for (const char *at = text.begin; at < text.end; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3U; /* FNV-1a */
    return hash;
}

static uint64_t combine(uint64_t hash, uint64_t part)
{
    Random mixer = {hash ^ part};
    return random_bits(&mixer);
}

static uint32_t hash_row(const Frame *frame, const HashIndex *index, size_t i)
{
    uint64_t hash = 0;
    for (int k = 0; k < index->count; k++) {
        if (index->columns[k] == ROWID) {
            hash = combine(hash, hash_number((double)i + 1));
            continue;
        }
        const Categories *categories = &frame->categories[index->columns[k]];
        double value = frame_value(frame, i, (size_t)index->columns[k]);
        const Span *text = category_text(categories, value);
        hash =
            combine(hash, text ? hash_text(*text) : hash_number(categories->texts ? NAN : value));
    }
    return (uint32_t)hash;
}

static uint32_t hash_values(sqlite3_value **values, int count)
{
    uint64_t hash = 0;
    for (int k = 0; k < count; k++) {
        int type = sqlite3_value_type(values[k]);
        const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(values[k]) : NULL;
        hash = combine(
            hash, text ? hash_text((Span){text, text + sqlite3_value_bytes(values[k])})
                       : hash_number(type == SQLITE_NULL ? NAN : sqlite3_value_double(values[k])));
    }
    return (uint32_t)hash;
}

/* A counting sort of the rows by bucket. */
static bool build(HashIndex *index, const Frame *frame)
{
    size_t rows = frame->x->rows, buckets = 1;
    while (buckets < rows)
        buckets *= 2;
    free(index->starts);
    index->mask = buckets - 1;
    index->starts = memory_zeroed(buckets + 1, sizeof *index->starts);
    uint32_t *hashes = memory_new(rows, sizeof *hashes);
    index->entries = index->starts && hashes ? memory_new(rows, sizeof *index->entries) : NULL;
    if (index->entries) {
        for (size_t i = 0; i < rows; i++) {
            hashes[i] = hash_row(frame, index, i);
            index->starts[hashes[i] & index->mask]++;
        }
        for (size_t b = 1; b <= buckets; b++)
            index->starts[b] += index->starts[b - 1];
        for (size_t i = rows; i-- > 0;)
            index->entries[--index->starts[hashes[i] & index->mask]] =
                (Entry){(uint32_t)i, hashes[i]};
    }
    free(hashes);
    return index->entries != NULL;
}

static int ascending(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* The rows that a lookup gives on average, from how often two rows of a sample share their key. */
static double rows_per_key(const Frame *frame, const HashIndex *index)
{
    uint32_t hashes[SAMPLE_ROWS];
    size_t rows = frame->x->rows, count = size_min(rows, SAMPLE_ROWS), pairs = 0;
    for (size_t k = 0; k < count; k++)
        hashes[k] = hash_row(frame, index, k * rows / count);
    qsort(hashes, count, sizeof *hashes, ascending);
    for (size_t k = 1, run = 0; k < count; k++) {
        run = hashes[k] == hashes[k - 1] ? run + 1 : 0;
        pairs += run;
    }
    return pairs == 0 ? 1
                      : 1 + (double)(rows - 1) * 2 * (double)pairs / (double)(count * (count - 1));
}

/* The plan's number for an index on these columns, or 0 if memory runs out. */
static int plan_number(VirtualTable *table, const HashIndex *wanted)
{
    for (size_t k = 0; k < table->index_count; k++)
        if (table->indexes[k].count == wanted->count &&
            memcmp(table->indexes[k].columns, wanted->columns, sizeof wanted->columns) == 0)
            return (int)k + 1;
    HashIndex *indexes = memory_resize(table->indexes, table->index_count + 1, sizeof *indexes);
    if (!indexes)
        return 0;
    table->indexes = indexes;
    indexes[table->index_count] = *wanted;
    return (int)++table->index_count;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    /* In rows of a scan. A lookup's rows lie scattered in memory. */
    enum { LOOKUP_COST = 2, FOUND_ROW_COST = 4 };
    VirtualTable *table = (VirtualTable *)base;
    HashIndex index = {0};
    for (int k = 0; k < plan->nConstraint && index.count < MAX_KEY_COLUMNS; k++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[k];
        bool equality = constraint->op == SQLITE_INDEX_CONSTRAINT_EQ ||
                        constraint->op == SQLITE_INDEX_CONSTRAINT_IS;
        if (constraint->usable && equality &&
            sqlite3_stricmp(sqlite3_vtab_collation(plan, k), "BINARY") == 0) {
            index.columns[index.count++] = constraint->iColumn;
            plan->aConstraintUsage[k].argvIndex = index.count;
        }
    }
    double rows = (double)table->frame->x->rows + 1;
    double found = index.count > 0 ? rows_per_key(table->frame, &index) : rows;
    plan->estimatedRows = (sqlite3_int64)found;
    plan->estimatedCost = index.count > 0 ? LOOKUP_COST + FOUND_ROW_COST * found : rows;
    plan->idxNum = index.count > 0 ? plan_number(table, &index) : 0;
    return index.count > 0 && plan->idxNum == 0 ? SQLITE_NOMEM : SQLITE_OK;
}

static void find_match(Cursor *cursor)
{
    enum { PREFETCH_DISTANCE = 4 };
    while (cursor->entry < cursor->end && cursor->entry->hash != cursor->hash)
        cursor->entry++;
    cursor->row = cursor->entry < cursor->end ? cursor->entry->row : cursor->frame->x->rows;
    const StoredMatrix *x = cursor->frame->x;
    if (cursor->end - cursor->entry > PREFETCH_DISTANCE && !stored_is_sparse(x)) {
        size_t coming = cursor->entry[PREFETCH_DISTANCE].row;
        __builtin_prefetch(stored_address(x, coming * x->cols));
        __builtin_prefetch(stored_address(x, (coming + 1) * x->cols));
    }
}

static int start_search(sqlite3_vtab_cursor *base, int plan, const char *unused, int count,
                        sqlite3_value **values)
{
    (void)unused;
    Cursor *cursor = (Cursor *)base;
    cursor->entry = NULL;
    cursor->row = 0;
    if (plan == 0)
        return SQLITE_OK;
    HashIndex *index = &((VirtualTable *)base->pVtab)->indexes[plan - 1];
    if (!index->entries && !build(index, cursor->frame))
        return SQLITE_NOMEM;
    cursor->hash = hash_values(values, count);
    size_t bucket = cursor->hash & index->mask;
    cursor->entry = index->entries + index->starts[bucket];
    cursor->end = index->entries + index->starts[bucket + 1];
    find_match(cursor);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    if (cursor->entry) {
        cursor->entry++;
        find_match(cursor);
    } else {
        cursor->row++;
    }
    return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base)
{
    const Cursor *cursor = (Cursor *)base;
    return cursor->row == cursor->frame->x->rows;
}

static int give_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const Cursor *cursor = (Cursor *)base;
    const Categories *categories = &cursor->frame->categories[column];
    double value = frame_value(cursor->frame, cursor->row, (size_t)column);
    const Span *text = category_text(categories, value);
    if (text)
        sqlite3_result_text64(context, text->begin, span_length(*text), SQLITE_STATIC, SQLITE_UTF8);
    else if (!categories->texts)
        sqlite3_result_double(context, value); /* NaN becomes NULL */
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)((Cursor *)base)->row + 1;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    Cursor *cursor = memory_zeroed(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    cursor->frame = ((VirtualTable *)base)->frame;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    free(base);
    return SQLITE_OK;
}

static int connect_table(sqlite3 *connection, void *context, int count,
                         const char *const *arguments, sqlite3_vtab **result, char **message)
{
    (void)count, (void)arguments;
    const NamedFrame *named = context;
    int declared = sqlite3_declare_vtab(connection, named->declaration);
    if (declared != SQLITE_OK) {
        *message = sqlite3_mprintf("table %s: %s", named->name, sqlite3_errmsg(connection));
        return declared;
    }
    VirtualTable *table = memory_zeroed(1, sizeof *table);
    if (!table) {
        *message = sqlite3_mprintf("not enough memory");
        return SQLITE_NOMEM;
    }
    table->frame = &named->frame;
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    VirtualTable *table = (VirtualTable *)base;
    for (size_t k = 0; k < table->index_count; k++) {
        free(table->indexes[k].entries);
        free(table->indexes[k].starts);
    }
    free(table->indexes);
    free(table);
    return SQLITE_OK;
}

/* A module without xCreate is itself a table of its name, so that name never passes through SQL. */
int virtual_table_add(sqlite3 *connection, NamedFrame *frame)
{
    static const sqlite3_module MODULE = {
        .xConnect = connect_table,
        .xBestIndex = choose_plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_search,
        .xNext = next_row,
        .xEof = at_end,
        .xColumn = give_value,
        .xRowid = give_rowid,
    };
    return sqlite3_create_module(connection, frame->name, &MODULE, frame);
}

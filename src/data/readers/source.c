#include "data/readers/source.h"

#include "base/memory.h"
#include "base/run.h"
#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MEGABYTE = 1 << 20,
    LEAST_READ = 1 << 14,
    MOST_READ = 4 * MEGABYTE, /* between two looks at the Ctrl-C flag */
    UNSUSPECTED_BYTES = 64 * MEGABYTE,
    MAX_EXPANSION = 250, /* tables pack about 5 to 1, and deflate can reach 1,000 to 1 */
};

/* The numbers that come of the bytes need room too. */
static size_t buffer_limit(void) { return memory_limit() / 3; }

static Status read_file(Source *source, char *bytes, size_t *count, Error *error)
{
    ssize_t result = read(*(int *)source->state, bytes, *count);
    if (result < 0 && errno != EINTR)
        return error_set(error, "cannot read it: %s", strerror(errno));
    size_t given = result < 0 ? 0 : (size_t)result;
    source->stored_bytes += given;
    source->ended = result == 0 || (given < *count && source->stored_bytes == source->file_bytes);
    *count = given;
    return STATUS_OK;
}

static void release_file(void *state)
{
    close(*(int *)state);
    free(state);
}

static const Supply FILE_SUPPLY = {read_file, release_file};

Status source_open(Source *source, const char *path, Error *error)
{
    int *descriptor = memory_new(1, sizeof *descriptor);
    if (!descriptor)
        return STATUS_NO_MEMORY;
    *descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0) {
        Status status = error_set(error, "cannot open it: %s", strerror(errno));
        free(descriptor);
        return status;
    }
    *source = (Source){.supply = &FILE_SUPPLY, .state = descriptor, .line = 1};
    struct stat status;
    if (fstat(*descriptor, &status) == 0 && S_ISREG(status.st_mode))
        source->file_bytes = (size_t)status.st_size;
    return STATUS_OK;
}

Status source_add_layer(Source *source, const Supply *supply, void *state)
{
    Source *inner = memory_new(1, sizeof *inner);
    if (!inner) {
        supply->release(state);
        return STATUS_NO_MEMORY;
    }
    *inner = *source;
    *source = (Source){
        .supply = supply, .state = state, .inner = inner, .depth = inner->depth, .line = 1};
    return STATUS_OK;
}

Status source_deepen(Source *source, Error *error)
{
    if (++source->depth <= MAX_PACKING_DEPTH)
        return STATUS_OK;
    return error_set(error, "it is packed more than %d times over; unpack it first",
                     MAX_PACKING_DEPTH);
}

static Status refuse_size(Error *error)
{
    return error_set(error,
                     "it holds more than %zu MB, a third of the memory at hand; split the file",
                     buffer_limit() / MEGABYTE);
}

/* Makes room for `extra` more bytes and the NUL. */
static Status reserve(Source *source, size_t extra, Error *error)
{
    size_t needed = source->size + extra;
    if (needed < source->capacity)
        return STATUS_OK;
    if (needed > buffer_limit())
        return refuse_size(error);
    /* A new aligned block for each read would fragment the heap by as much as the file's size. */
    size_t consumed = source->block ? (size_t)(source->bytes - source->block) : 0;
    if (consumed > source->size && needed < consumed + source->capacity) {
        source->bytes = memcpy(source->block, source->bytes, source->size + 1);
        source->capacity += consumed;
        return STATUS_OK;
    }
    size_t capacity = size_max(needed, size_min(2 * source->size, buffer_limit())) + 1;
    char *block = memory_new(capacity, 1); /* unlike realloc, this gets huge pages */
    if (!block)
        return STATUS_NO_MEMORY;
    if (source->block)
        memcpy(block, source->bytes, source->size);
    block[source->size] = '\0';
    free(source->block);
    source->block = source->bytes = block;
    source->capacity = capacity;
    return STATUS_OK;
}

static Status check_expansion(const Source *source, size_t size, Error *error)
{
    if (size <= UNSUSPECTED_BYTES || size / MAX_EXPANSION <= source->stored_bytes)
        return STATUS_OK;
    return error_set(error,
                     "it unpacks to over %d times its size and over %d MB, as a decompression bomb "
                     "does; if you trust it, unpack it or save it as CSV first",
                     MAX_EXPANSION, UNSUSPECTED_BYTES / MEGABYTE);
}

Status source_check_growth(const Source *source, size_t size, Error *error)
{
    return size > buffer_limit() ? refuse_size(error) : check_expansion(source, size, error);
}

static Status read_more(Source *source, size_t wanted, Error *error)
{
    /* The size of a plain file is known, which saves copying and gives an early refusal. */
    size_t left = source->file_bytes - size_min(source->bytes_read, source->file_bytes);
    size_t expected = left > 0 ? size_min(wanted, left + 1) : 0;
    Status status = reserve(source, size_max(expected, LEAST_READ), error);
    if (status != STATUS_OK)
        return status;
    size_t room = size_min(source->capacity - source->size - 1, MOST_READ);
    size_t count = size_min(size_max(wanted, LEAST_READ), room);
    status = source->supply->read(source, source->bytes + source->size, &count, error);
    count = status == STATUS_OK ? count : 0;
    source->size += count;
    source->bytes_read += count;
    source->bytes[source->size] = '\0';
    if (source->inner)
        source->stored_bytes = source->inner->stored_bytes;
    if (run_stopped(NULL))
        return STATUS_INTERRUPTED;
    return status == STATUS_OK ? check_expansion(source, source->bytes_read, error) : status;
}

/* Whether the bytes come unpacked from a pipe or a terminal that has no more for the moment. */
static bool has_paused(const Source *source)
{
    enum { PATIENCE_MS = 10 };
    if (source->depth > 0)
        return false;
    if (source->inner)
        return source->inner->size == 0 && !source->inner->ended && has_paused(source->inner);
    struct pollfd input = {source->supply == &FILE_SUPPLY ? *(int *)source->state : -1, POLLIN, 0};
    return input.fd >= 0 && poll(&input, 1, PATIENCE_MS) == 0;
}

Status source_fill(Source *source, size_t size, Error *error)
{
    Status status = reserve(source, 0, error);
    while (status == STATUS_OK && source->size < size && !source->ended) {
        if (source->live && memchr(source->bytes, '\n', source->size) && has_paused(source))
            break;
        status = read_more(source, size - source->size, error);
    }
    return status;
}

/* The length of the whole lines in the first `size` bytes, or 0 if none ends from `first` on. A CR
 * may be half of a CRLF. */
static size_t whole_lines(const char *bytes, size_t first, size_t size)
{
    for (size_t end = size; end > first; end--)
        if (bytes[end - 1] == '\n' || (bytes[end - 1] == '\r' && end < size))
            return end;
    return 0;
}

Status source_text(Source *source, size_t size, Text *text, Error *error)
{
    size = size_max(size, 1);
    for (size_t searched = 0;;) {
        Status status = source_fill(source, size, error);
        if (status != STATUS_OK)
            return status;
        bool last = source->ended && source->size <= size;
        size_t length = last ? source->size
                             : whole_lines(source->bytes, searched, size_min(size, source->size));
        *text = (Text){source->bytes, source->bytes + length, source->line, last};
        if (last || length > 0)
            return text_check_utf8(*text, error);
        if (size >= MAX_LINE_BYTES)
            return error_set(error, "line %zu: it is longer than the limit of %d MB", source->line,
                             MAX_LINE_BYTES / MEGABYTE);
        /* A pipe is asked for more only once all that has come is searched. */
        searched = size - 1;
        size = size_max(size + 1, size_min(2 * size, source->size));
    }
}

void source_consume(Source *source, size_t size)
{
    if (size == 0)
        return;
    source->bytes += size;
    source->size -= size;
    source->capacity -= size;
}

void source_advance(Source *source, Text rest)
{
    source->line = rest.line;
    source_consume(source, (size_t)(rest.begin - source->bytes));
}

Status source_hand_over(Source *source, Text rest, char **block)
{
    source_advance(source, rest);
    char *copy = memory_new(source->size + 1, 1);
    if (!copy)
        return STATUS_NO_MEMORY;
    memcpy(copy, source->bytes, source->size + 1);
    *block = source->block;
    source->block = source->bytes = copy;
    source->capacity = source->size + 1;
    return STATUS_OK;
}

void source_close(Source *source)
{
    if (source->supply)
        source->supply->release(source->state);
    if (source->inner)
        source_close(source->inner);
    free(source->inner);
    free(source->block);
    *source = (Source){0};
}

#include "data/readers/source.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MEGABYTE = 1 << 20,
    LEAST_READ = 1 << 14,
    MOST_READ = 4 * MEGABYTE, /* between two looks at the Ctrl-C flag */
    CONVERSION_BLOCK = 1 << 14,
    CONVERSION_GROWTH = 16, /* bytes of UTF-8 that one byte of any encoding may become */
    UNSUSPECTED_BYTES = 64 * MEGABYTE,
    MAX_GZIP_RATIO = 250,
};

/* The numbers that come of the bytes need room too. */
static size_t buffer_limit(void) { return memory_limit() / 3; }

static Status open_converter(Source *source, const char *encoding, Error *error)
{
    source->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)source->converter == -1)
        return error_set(error, "the encoding \"%s\" is unknown; `iconv -l` lists them", encoding);
    source->unconverted = memory_new(CONVERSION_BLOCK, 1);
    if (source->unconverted)
        return STATUS_OK;
    iconv_close(source->converter);
    return STATUS_NO_MEMORY;
}

Status source_open(Source *source, const char *path, const char *encoding, Error *error)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, "cannot open it: %s", strerror(errno));
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        source->file_bytes = (size_t)status.st_size;
    source->line = 1;
    source->file = gzdopen(descriptor, "rb");
    if (!source->file) {
        close(descriptor);
        return STATUS_NO_MEMORY;
    }
    return encoding ? open_converter(source, encoding, error) : STATUS_OK;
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

/* A pipe has no offset, so there only the buffer's limit applies. */
static Status check_expansion(Source *source, Error *error)
{
    z_off_t packed = source->bytes_read > UNSUSPECTED_BYTES ? gzoffset(source->file) : -1;
    if (packed < 0 || source->bytes_read / MAX_GZIP_RATIO <= (size_t)packed)
        return STATUS_OK;
    return error_set(error,
                     "it unpacks to over %d times its size, as a gzip bomb does; if you trust it, "
                     "unpack it first",
                     MAX_GZIP_RATIO);
}

/* Appends up to `most` bytes at `bytes + *size`. */
static Status read_block(Source *source, char *bytes, size_t *size, size_t most, Error *error)
{
    int count = gzread(source->file, bytes + *size, (unsigned)most), code;
    gzerror(source->file, &code);
    if (interrupt_pending())
        return STATUS_INTERRUPTED;
    if (code == Z_MEM_ERROR)
        return STATUS_NO_MEMORY;
    if (code == Z_ERRNO)
        return error_set(error, "cannot read it: %s", strerror(errno));
    if (code != Z_OK || count < 0)
        return error_set(error, "its gzip data is %s; get a new copy",
                         code == Z_BUF_ERROR ? "cut short" : "damaged");
    *size += (size_t)count;
    source->bytes_read += (size_t)count;
    source->ended = (size_t)count < most;
    return check_expansion(source, error);
}

static Status append_plain(Source *source, size_t wanted, Error *error)
{
    size_t most = size_min(size_max(wanted, LEAST_READ), MOST_READ);
    /* The size of a plain file is known, which saves copying and gives an early refusal. */
    bool known =
        source->bytes_read > 0 && source->bytes_read < source->file_bytes && gzdirect(source->file);
    size_t expected = known ? size_min(wanted, source->file_bytes - source->bytes_read + 1) : 0;
    most = known ? size_min(most, size_max(expected, LEAST_READ)) : most;
    Status status = reserve(source, size_max(most, expected), error);
    if (status != STATUS_OK)
        return status;
    return read_block(source, source->bytes, &source->size, most, error);
}

static Status refuse_conversion(Source *source, Error *error)
{
    source->bytes[source->size] = '\0';
    Text text = {source->bytes, source->bytes + source->size, source->line, false};
    size_t line = text.line;
    while (text.begin < text.end)
        line += text_next_line(&text).end < text.end;
    return error_set(
        error, "line %zu: the bytes are not valid in the named `encoding`; try another", line);
}

static Status append_converted(Source *source, Error *error)
{
    size_t room = (size_t)CONVERSION_BLOCK * CONVERSION_GROWTH;
    Status status = reserve(source, room, error);
    if (status == STATUS_OK)
        status = read_block(source, source->unconverted, &source->unconverted_size,
                            CONVERSION_BLOCK - source->unconverted_size, error);
    if (status != STATUS_OK)
        return status;
    char *in = source->unconverted, *out = source->bytes + source->size;
    size_t result = iconv(source->converter, &in, &source->unconverted_size, &out, &room);
    bool character_goes_on = errno == EINVAL && !source->ended;
    if (source->ended) /* some converters hold a letter back in case an accent follows */
        iconv(source->converter, NULL, NULL, &out, &room);
    source->size = (size_t)(out - source->bytes);
    memmove(source->unconverted, in, source->unconverted_size);
    return result == (size_t)-1 && !character_goes_on ? refuse_conversion(source, error)
                                                      : STATUS_OK;
}

Status source_fill(Source *source, size_t size, Error *error)
{
    Status status = reserve(source, 0, error);
    while (status == STATUS_OK && source->size < size && !source->ended) {
        status = source->unconverted ? append_converted(source, error)
                                     : append_plain(source, size - source->size, error);
        source->bytes[source->size] = '\0';
    }
    return status;
}

/* The length of the whole lines in the first `size` bytes. A CR may be half of a CRLF. */
static size_t whole_lines(const char *bytes, size_t size)
{
    for (size_t end = size; end > 0; end--)
        if (bytes[end - 1] == '\n' || (bytes[end - 1] == '\r' && end < size))
            return end;
    return 0;
}

Status source_text(Source *source, size_t size, Text *text, Error *error)
{
    for (size = size_max(size, 1);; size *= 2) {
        Status status = source_fill(source, size, error);
        if (status != STATUS_OK)
            return status;
        bool last = source->ended && source->size <= size;
        size_t length = last ? source->size : whole_lines(source->bytes, size);
        *text = (Text){source->bytes, source->bytes + length, source->line, last};
        if (last || length > 0)
            return text_check_utf8(*text, error);
        if (size >= MAX_LINE_BYTES)
            return error_set(error, "line %zu: it is longer than the limit of %d MB", source->line,
                             MAX_LINE_BYTES / MEGABYTE);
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
    if (source->file)
        gzclose(source->file);
    if (source->unconverted)
        iconv_close(source->converter);
    free(source->unconverted);
    free(source->block);
    *source = (Source){0};
}

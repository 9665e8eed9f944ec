#include "data/readers/gzip.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

/* A gzip file is one or more members, each with its own header and CRC. */
typedef struct Inflater {
    z_stream stream;
    bool between_members;
} Inflater;

static Status read_inflated(Source *source, char *bytes, size_t *count, Error *error)
{
    Inflater *inflater = source->state;
    Source *inner = source->inner;
    Status status = source_fill(inner, 1, error);
    if (status != STATUS_OK)
        return status;
    if (inflater->between_members) {
        while (inner->size > 0 && inner->bytes[0] == '\0') /* tapes pad with zeros */
            source_consume(inner, 1);
        if (inner->size == 0) {
            source->ended = inner->ended;
            *count = 0;
            return STATUS_OK;
        }
        inflateReset(&inflater->stream);
    }
    z_stream *stream = &inflater->stream;
    stream->next_in = (Bytef *)inner->bytes;
    stream->avail_in = (uInt)size_min(inner->size, UINT_MAX);
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)*count;
    int result = inflate(stream, Z_NO_FLUSH);
    source_consume(inner, (size_t)((char *)stream->next_in - inner->bytes));
    *count -= stream->avail_out;
    inflater->between_members = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END)
        return STATUS_OK;
    if (result == Z_MEM_ERROR)
        return STATUS_NO_MEMORY;
    return error_set(error, "its gzip data is %s; get a new copy",
                     result == Z_BUF_ERROR ? "cut short" : "damaged");
}

static void release_inflater(void *state)
{
    inflateEnd(&((Inflater *)state)->stream);
    free(state);
}

Status source_gunzip(Source *source)
{
    static const Supply INFLATED = {read_inflated, release_inflater};
    enum { WITH_GZIP_HEADER = 16 };
    Inflater *inflater = memory_zeroed(1, sizeof *inflater);
    if (inflater && inflateInit2(&inflater->stream, MAX_WBITS + WITH_GZIP_HEADER) == Z_OK)
        return source_add_layer(source, &INFLATED, inflater);
    free(inflater);
    return STATUS_NO_MEMORY;
}

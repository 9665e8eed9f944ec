#include "data/readers/charset.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct Decoder {
    iconv_t converter;
    size_t wanted; /* bytes of input that the next character needs */
    size_t line;
    bool after_return;
} Decoder;

static void count_lines(Decoder *decoder, const char *begin, const char *end)
{
    for (const char *at = begin; at < end; at++) {
        decoder->line += *at == '\r' || (*at == '\n' && !decoder->after_return);
        decoder->after_return = *at == '\r';
    }
}

static Status read_decoded(Source *source, char *bytes, size_t *count, Error *error)
{
    Decoder *decoder = source->state;
    Source *inner = source->inner;
    Status status = source_fill(inner, decoder->wanted, error);
    if (status != STATUS_OK)
        return status;
    char *in = inner->bytes, *out = bytes;
    size_t left = inner->size, room = *count;
    int fault = iconv(decoder->converter, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
    source_consume(inner, inner->size - left);
    decoder->wanted = fault == EINVAL ? left + 1 : 1;
    /* Some converters hold a letter back in case an accent follows. */
    source->ended = inner->ended && left == 0 &&
                    iconv(decoder->converter, NULL, NULL, &out, &room) != (size_t)-1;
    *count = (size_t)(out - bytes);
    count_lines(decoder, bytes, out);
    if (fault == EILSEQ || (fault == EINVAL && inner->ended))
        return error_set(error,
                         "line %zu: the bytes are not valid in the named `encoding`; try another",
                         decoder->line);
    return STATUS_OK;
}

static void release_decoder(void *state)
{
    iconv_close(((Decoder *)state)->converter);
    free(state);
}

Status source_decode(Source *source, const char *encoding, Error *error)
{
    static const Supply DECODED = {read_decoded, release_decoder};
    Decoder *decoder = memory_new(1, sizeof *decoder);
    if (!decoder)
        return STATUS_NO_MEMORY;
    *decoder = (Decoder){iconv_open("UTF-8", encoding), 1, 1, false};
    if ((intptr_t)decoder->converter != -1)
        return source_add_layer(source, &DECODED, decoder);
    free(decoder);
    return error_set(error, "the encoding \"%s\" is unknown; `iconv -l` lists them", encoding);
}

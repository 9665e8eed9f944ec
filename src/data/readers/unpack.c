#include "data/readers/unpack.h"

#include "base/library.h"
#include "base/memory.h"
#include "base/run.h"
#include "base/sizes.h"
#include "data/readers/gzip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define ARCHIVE_FUNCTIONS(F)                                                                       \
    F(archive_read_new) F(archive_read_free) F(archive_read_open) F(archive_read_open_memory)      \
    F(archive_read_support_filter_bzip2) F(archive_read_support_filter_xz)                         \
    F(archive_read_support_filter_zstd) F(archive_read_support_format_raw)                         \
    F(archive_read_support_format_empty) F(archive_read_support_format_tar)                        \
    F(archive_read_support_format_zip_seekable) F(archive_read_next_header) F(archive_read_data)   \
    F(archive_error_string) F(archive_filter_bytes) F(archive_filter_count)                        \
    F(archive_entry_pathname) F(archive_entry_filetype) F(archive_entry_is_encrypted)
/* clang-format on */

LIBRARY(libarchive, "libarchive.so.13", "libarchive13", ARCHIVE_FUNCTIONS)

struct Archive {
    Source whole;
    size_t references;
};

/* One pass of libarchive over a compressed source, or over an archive. */
typedef struct Unpacker {
    struct archive *reader;
    const char *kind; /* for messages */
    Archive *archive;

    Source *packed;
    size_t lent, given; /* bytes of `packed` that libarchive has now, and has had in all */
    Status status;      /* of reading them */
    Error error;
} Unpacker;

static void release_unpacker(void *state)
{
    Unpacker *unpacker = state;
    if (unpacker->reader)
        libarchive.archive_read_free(unpacker->reader);
    archive_drop(unpacker->archive);
    free(unpacker);
}

static Status new_unpacker(Unpacker **result, const char *kind, Error *error)
{
    Status status = libarchive_load("reading zip, xlsx, npz, xz, bzip2 and zstd files", error);
    if (status != STATUS_OK)
        return status;
    Unpacker *unpacker = memory_zeroed(1, sizeof *unpacker);
    if (!unpacker)
        return STATUS_NO_MEMORY;
    unpacker->kind = kind;
    unpacker->reader = libarchive.archive_read_new();
    if (!unpacker->reader) {
        free(unpacker);
        return STATUS_NO_MEMORY;
    }
    *result = unpacker;
    return STATUS_OK;
}

static Status refuse(const Unpacker *unpacker, Error *error)
{
    if (unpacker->status != STATUS_OK) {
        *error = unpacker->error;
        return unpacker->status;
    }
    const char *reason = libarchive.archive_error_string(unpacker->reader);
    if (reason && strstr(reason, "compression method"))
        return error_set(error, "%s; unpack it first", reason);
    return error_set(error, "its %s data is damaged or cut short; get a new copy", unpacker->kind);
}

/* libarchive ends without a word at bytes that do not begin a further stream. */
static Status check_all_used(Unpacker *unpacker, Error *error)
{
    Status status = source_fill(unpacker->packed, unpacker->lent + 1, error);
    size_t total = unpacker->given + unpacker->packed->size - unpacker->lent;
    if (status == STATUS_OK &&
        (size_t)libarchive.archive_filter_bytes(unpacker->reader, -1) < total)
        return refuse(unpacker, error);
    return status;
}

static Status read_unpacked(Source *source, char *bytes, size_t *count, Error *error)
{
    Unpacker *unpacker = source->state;
    la_ssize_t result = libarchive.archive_read_data(unpacker->reader, bytes, *count);
    if (result < 0)
        return refuse(unpacker, error);
    *count = (size_t)result;
    source->ended = result == 0;
    return source->ended && unpacker->packed ? check_all_used(unpacker, error) : STATUS_OK;
}

static const Supply UNPACKED = {read_unpacked, release_unpacker};

static la_ssize_t lend_packed(struct archive *reader, void *state, const void **bytes)
{
    (void)reader;
    Unpacker *unpacker = state;
    source_consume(unpacker->packed, unpacker->lent);
    unpacker->lent = 0;
    unpacker->status = source_fill(unpacker->packed, 1, &unpacker->error);
    if (unpacker->status != STATUS_OK)
        return -1;
    *bytes = unpacker->packed->bytes;
    unpacker->lent = unpacker->packed->size;
    unpacker->given += unpacker->lent;
    return (la_ssize_t)unpacker->lent;
}

static Status decompress(Source *source, const char *kind, Error *error)
{
    Unpacker *unpacker;
    Status status = new_unpacker(&unpacker, kind, error);
    if (status == STATUS_OK)
        status = source_add_layer(source, &UNPACKED, unpacker);
    if (status != STATUS_OK)
        return status;
    unpacker->packed = source->inner;
    struct archive *reader = unpacker->reader;
    int supported = strcmp(kind, "xz") == 0 ? libarchive.archive_read_support_filter_xz(reader)
                    : strcmp(kind, "zstd") == 0
                        ? libarchive.archive_read_support_filter_zstd(reader)
                        : libarchive.archive_read_support_filter_bzip2(reader);
    if (supported != ARCHIVE_OK) /* it would run another program instead */
        return error_set(error, "this machine's libarchive lacks %s; unpack the file first", kind);
    libarchive.archive_read_support_format_raw(reader);
    libarchive.archive_read_support_format_empty(reader);
    if (libarchive.archive_read_open(reader, unpacker, NULL, lend_packed, NULL) != ARCHIVE_OK)
        return refuse(unpacker, error);
    int filters = libarchive.archive_filter_count(reader) - 1; /* one passes the bytes through */
    struct archive_entry *entry;
    int result = libarchive.archive_read_next_header(reader, &entry);
    source->ended = result == ARCHIVE_EOF;
    if (filters == 0 || (result != ARCHIVE_OK && result != ARCHIVE_EOF))
        return refuse(unpacker, error);
    source->depth += (size_t)filters - 1;
    return STATUS_OK;
}

typedef struct Signature {
    const char *kind, *bytes; /* where "?" is any byte */
} Signature;

static const Signature SIGNATURES[] = {
    {"gzip", "\x1f\x8b"},
    {"bzip2", "BZh?1AY&SY"},
    {"bzip2", "BZh?\x17rE8P\x90"},
    {"xz", "\xfd"
           "7zXZ"},
    {"zstd", "(\xb5/\xfd"},
    {"zstd", "?*M\x18"},
};

/* Reads no further than the first byte that rules a signature out, so that a pipe never waits. */
static Status find_compression(Source *source, const char **kind, Error *error)
{
    *kind = NULL;
    for (size_t s = 0; s < COUNT_OF(SIGNATURES) && !*kind; s++) {
        const char *bytes = SIGNATURES[s].bytes;
        size_t k = 0;
        for (; bytes[k]; k++) {
            Status status = source_fill(source, k + 1, error);
            if (status != STATUS_OK)
                return status;
            if (k == source->size || (bytes[k] != '?' && bytes[k] != source->bytes[k]))
                break;
        }
        *kind = bytes[k] ? NULL : SIGNATURES[s].kind;
    }
    return STATUS_OK;
}

Status source_unpack(Source *source, Error *error)
{
    for (;;) {
        const char *kind;
        Status status = find_compression(source, &kind, error);
        if (status != STATUS_OK || !kind)
            return status;
        status =
            strcmp(kind, "gzip") == 0 ? source_gunzip(source) : decompress(source, kind, error);
        if (status == STATUS_OK)
            status = source_deepen(source, error);
        if (status != STATUS_OK)
            return status;
    }
}

Status archive_hold(Archive **archive, Source *source, Error *error)
{
    Status status = source_deepen(source, error);
    if (status == STATUS_OK)
        status = source_fill(source, SIZE_MAX, error);
    if (status != STATUS_OK)
        return status;
    *archive = memory_new(1, sizeof **archive);
    if (!*archive)
        return STATUS_NO_MEMORY;
    **archive = (Archive){*source, 1};
    *source = (Source){.ended = true};
    return STATUS_OK;
}

void archive_drop(Archive *archive)
{
    if (!archive || --archive->references > 0)
        return;
    source_close(&archive->whole);
    free(archive);
}

static Status begin_pass(Archive *archive, Unpacker **result, Error *error)
{
    bool is_zip = strncmp(archive->whole.bytes, "PK", 2) == 0;
    Status status = new_unpacker(result, is_zip ? "zip" : "tar", error);
    if (status != STATUS_OK)
        return status;
    Unpacker *unpacker = *result;
    unpacker->archive = archive;
    archive->references++;
    libarchive.archive_read_support_format_zip_seekable(unpacker->reader);
    libarchive.archive_read_support_format_tar(unpacker->reader);
    int opened = libarchive.archive_read_open_memory(unpacker->reader, archive->whole.bytes,
                                                     archive->whole.size);
    return opened == ARCHIVE_OK ? STATUS_OK : refuse(unpacker, error);
}

/* Moves on to the next regular file. `entry` becomes NULL after the last. */
static Status next_file(Unpacker *unpacker, struct archive_entry **entry, Error *error)
{
    /* libarchive spells names in the locale's encoding. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(unicode);
    int result;
    do
        result = libarchive.archive_read_next_header(unpacker->reader, entry);
    while ((result == ARCHIVE_OK || result == ARCHIVE_WARN) &&
           libarchive.archive_entry_filetype(*entry) != AE_IFREG);
    uselocale(previous);
    if (unicode)
        freelocale(unicode);
    if (result == ARCHIVE_EOF)
        *entry = NULL;
    else if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
        return refuse(unpacker, error);
    return run_status(NULL);
}

Status archive_list(Archive *archive, List *names, Error *error)
{
    Unpacker *unpacker = NULL;
    struct archive_entry *entry;
    Status status = begin_pass(archive, &unpacker, error);
    while (status == STATUS_OK && (status = next_file(unpacker, &entry, error)) == STATUS_OK &&
           entry) {
        const char *name = libarchive.archive_entry_pathname(entry);
        name = name ? name : "?";
        status = list_add_bytes(names, name, strlen(name) + 1);
    }
    if (unpacker)
        release_unpacker(unpacker);
    return status;
}

Status archive_open_member(Archive *archive, size_t position, Source *source, Error *error)
{
    Unpacker *unpacker = NULL;
    Status status = begin_pass(archive, &unpacker, error);
    *source = (Source){.supply = unpacker ? &UNPACKED : NULL,
                       .state = unpacker,
                       .stored_bytes = archive->whole.stored_bytes,
                       .depth = archive->whole.depth,
                       .line = 1};
    struct archive_entry *entry = NULL;
    for (size_t k = 0; k <= position && status == STATUS_OK; k++)
        if ((status = next_file(unpacker, &entry, error)) == STATUS_OK && !entry)
            return error_set(error, "the archive has no such file");
    if (status == STATUS_OK && libarchive.archive_entry_is_encrypted(entry))
        return error_set(error, "it is protected by a password; unpack it first");
    return status;
}

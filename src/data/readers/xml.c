#include "data/readers/xml.h"

#include "base/library.h"
#include "base/run.h"
#include "base/sizes.h"

#include <expat.h>
#include <string.h>

/* clang-format off */
#define EXPAT_FUNCTIONS(F)                                                                         \
    F(XML_ParserCreate) F(XML_ParserFree) F(XML_Parse) F(XML_StopParser) F(XML_SetUserData)        \
    F(XML_SetElementHandler) F(XML_SetCharacterDataHandler) F(XML_SetStartDoctypeDeclHandler)      \
    F(XML_GetErrorCode) F(XML_ErrorString)
/* clang-format on */

LIBRARY(expat, "libexpat.so.1", "libexpat1", EXPAT_FUNCTIONS)

enum { MAX_DEPTH = 64, BLOCK_BYTES = 1 << 20, MAX_OUTLINE_BYTES = 32 << 20 };

typedef struct Parsing {
    XML_Parser parser;
    const XmlHandler *handler;
    void *context;
    int depth;
    Status status;
    Error *error;
} Parsing;

static const char *without_prefix(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return NULL;
}

static void settle(Parsing *parsing, Status status)
{
    parsing->status = status;
    if (status != STATUS_OK)
        expat.XML_StopParser(parsing->parser, XML_FALSE);
}

/* Each of these tests the status first, because expat may call on after it is stopped. */

static void on_start(void *state, const char *name, const char **attributes)
{
    Parsing *parsing = state;
    if (parsing->status != STATUS_OK)
        return;
    if (++parsing->depth > MAX_DEPTH)
        settle(parsing, error_set(parsing->error, "its XML is nested past the limit of %d levels",
                                  MAX_DEPTH));
    else
        settle(parsing,
               parsing->handler->start(parsing->context, without_prefix(name), attributes));
}

static void on_end(void *state, const char *name)
{
    Parsing *parsing = state;
    parsing->depth--;
    if (parsing->status == STATUS_OK)
        settle(parsing, parsing->handler->end(parsing->context, without_prefix(name)));
}

static void on_text(void *state, const char *text, int length)
{
    Parsing *parsing = state;
    if (parsing->status == STATUS_OK && parsing->handler->text)
        settle(parsing, parsing->handler->text(parsing->context, (Span){text, text + length}));
}

/* Its entities could expand without bound, or name other files. */
static void on_doctype(void *state, const char *name, const char *system, const char *public,
                       int inner)
{
    (void)name, (void)system, (void)public, (void)inner;
    Parsing *parsing = state;
    settle(parsing, error_set(parsing->error, "its XML has a DTD, which no workbook may have"));
}

static Status parse_block(Parsing *parsing, Source *source, bool *last)
{
    Status status = source_fill(source, BLOCK_BYTES, parsing->error);
    if (status != STATUS_OK)
        return status;
    size_t size = size_min(source->size, BLOCK_BYTES);
    *last = source->ended && size == source->size;
    bool parsed =
        expat.XML_Parse(parsing->parser, source->bytes, (int)size, *last) == XML_STATUS_OK;
    source_consume(source, size);
    if (parsed || parsing->status != STATUS_OK)
        return parsing->status;
    enum XML_Error code = expat.XML_GetErrorCode(parsing->parser);
    if (code == XML_ERROR_NO_MEMORY)
        return STATUS_NO_MEMORY;
    return error_set(parsing->error, "its XML is damaged (%s); get a new copy",
                     expat.XML_ErrorString(code));
}

Status xml_read(Source *source, const XmlHandler *handler, void *context, Error *error)
{
    Status status = expat_load("reading a workbook", error);
    if (status != STATUS_OK)
        return status;
    Parsing parsing = {expat.XML_ParserCreate(NULL), handler, context, 0, STATUS_OK, error};
    if (!parsing.parser)
        return STATUS_NO_MEMORY;
    expat.XML_SetUserData(parsing.parser, &parsing);
    expat.XML_SetElementHandler(parsing.parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(parsing.parser, on_text);
    expat.XML_SetStartDoctypeDeclHandler(parsing.parser, on_doctype);
    for (bool last = false; status == STATUS_OK && !last;)
        status = parse_block(&parsing, source, &last);
    expat.XML_ParserFree(parsing.parser);
    return status;
}

typedef struct Outlining {
    List *outline;
    Error *error;
} Outlining;

static Status outline_end(void *context, const char *name)
{
    (void)name;
    Outlining *outlining = context;
    if (outlining->outline->count > MAX_OUTLINE_BYTES)
        return error_set(outlining->error, "its tags pass the limit of %d MB",
                         MAX_OUTLINE_BYTES >> 20);
    return list_add_bytes(outlining->outline, "\1", 1);
}

static Status outline_start(void *context, const char *name, const char **attributes)
{
    List *outline = ((Outlining *)context)->outline;
    Status status = list_add_bytes(outline, name, strlen(name) + 1);
    for (size_t k = 0; attributes[k] && status == STATUS_OK; k++) {
        const char *word = k % 2 == 0 ? without_prefix(attributes[k]) : attributes[k];
        status = list_add_bytes(outline, word, strlen(word) + 1);
    }
    return status == STATUS_OK ? outline_end(context, name) : status;
}

Status xml_outline(Source *source, List *outline, Error *error)
{
    static const XmlHandler HANDLER = {outline_start, outline_end, NULL};
    Outlining outlining = {outline, error};
    return xml_read(source, &HANDLER, &outlining, error);
}

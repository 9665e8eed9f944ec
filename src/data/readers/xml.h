/* XML through expat, as a workbook needs it: names lose their prefixes, and a DTD is refused. */
#ifndef CLEAVE_DATA_READERS_XML_H
#define CLEAVE_DATA_READERS_XML_H

#include "data/readers/growing.h"
#include "data/readers/source.h"

/* Reading ends at the first status that is not STATUS_OK. Attributes alternate with their values.
 */
typedef struct XmlHandler {
    Status (*start)(void *context, const char *name, const char **attributes);
    Status (*end)(void *context, const char *name);
    Status (*text)(void *context, Span text);
} XmlHandler;

Status xml_read(Source *source, const XmlHandler *handler, void *context, Error *error);

/* NULL if the element lacks it. */
const char *xml_attribute(const char **attributes, const char *name);

/* Lists the tags of a small document as bytes. A start tag is its name, then each attribute and
 * its value, with a NUL after each. Byte 1 follows every tag, and is all there is of an end tag. */
Status xml_outline(Source *source, List *outline, Error *error);

#endif

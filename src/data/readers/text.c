#include "data/readers/text.h"

#include "base/sizes.h"

#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

Span span_next_word(Span *rest)
{
    while (rest->begin < rest->end && is_blank(*rest->begin))
        rest->begin++;
    const char *begin = rest->begin;
    while (rest->begin < rest->end && !is_blank(*rest->begin))
        rest->begin++;
    return (Span){begin, rest->begin};
}

bool span_equals_any_case(Span span, const char *lowered)
{
    for (; span.begin < span.end && *lowered; span.begin++, lowered++) {
        char c = *span.begin;
        if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != *lowered)
            return false;
    }
    return span.begin == span.end && !*lowered;
}

Excerpt span_excerpt(Span span)
{
    Excerpt excerpt = {""};
    size_t length = size_min(span_length(span), sizeof excerpt.text - sizeof "...");
    bool cut = length < span_length(span);
    while (cut && length > 0 && (span.begin[length] & 0xC0) == 0x80) /* inside a character */
        length--;
    for (size_t i = 0; i < length; i++)
        excerpt.text[i] = (char)((unsigned char)span.begin[i] < ' ' ? ' ' : span.begin[i]);
    if (cut)
        memcpy(excerpt.text + length, "...", sizeof "...");
    return excerpt;
}

Span text_next_line(Text *text)
{
    const char *at = text->begin;
    while (at < text->end && *at != '\n' && *at != '\r')
        at += *at ? strcspn(at, "\r\n") : 1;
    Span line = {text->begin, at};
    if (at < text->end)
        at += at[0] == '\r' && at + 1 < text->end && at[1] == '\n' ? 2 : 1;
    text->begin = at;
    text->line++;
    return line;
}

static bool starts_with_ascii_word(const char *at, const char *end)
{
    uint64_t word;
    if ((size_t)(end - at) < sizeof word)
        return false;
    memcpy(&word, at, sizeof word);
    return (word & 0x8080808080808080U) == 0;
}

static const char *first_invalid_byte(const char *at, const char *end)
{
    while (at < end) {
        while (starts_with_ascii_word(at, end))
            at += sizeof(uint64_t);
        utf8proc_int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &code);
        if (length < 0)
            return at;
        at += length;
    }
    return NULL;
}

Status text_check_utf8(Text text, Error *error)
{
    const char *invalid = first_invalid_byte(text.begin, text.end);
    if (!invalid)
        return STATUS_OK;
    while (text.begin <= invalid)
        text_next_line(&text);
    return error_set(error,
                     "line %zu: the byte 0x%02X is not valid UTF-8; name the file's encoding, as "
                     "in encoding = \"windows-1252\", \"GBK\" or \"UTF-16\"",
                     text.line - 1, (unsigned char)*invalid);
}

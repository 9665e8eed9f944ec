#include "data/frame.h"

#include "base/sizes.h"
#include "data/decimal.h"

#include <math.h>
#include <string.h>

size_t frame_row_bytes(const Frame *frame)
{
    size_t bytes = sizeof "NA\n";
    for (size_t j = 0; j < frame_width(frame); j++) {
        size_t longest = DECIMAL_BYTES;
        for (size_t k = 0; k < frame->categories[j].count; k++)
            longest = size_max(longest, span_length(frame->categories[j].texts[k]));
        bytes += longest + 1;
    }
    return bytes;
}

char *frame_write_row(char *out, const Frame *frame, size_t i, char separator)
{
    char *begin = out;
    size_t width = frame_width(frame);
    for (size_t j = 0; j < width; j++) {
        if (j > 0)
            *out++ = separator;
        double value = frame_value(frame, i, j);
        const Span *text = category_text(&frame->categories[j], value);
        if (text)
            out = mempcpy(out, text->begin, span_length(*text));
        else if (!frame->categories[j].texts && !isnan(value))
            out = decimal_write(out, value);
    }
    if ((size_t)(out - begin) < width) { /* separators alone would be skipped as a blank row */
        out = mempcpy(begin, "NA", 2);
        out = (char *)memset(out, separator, width - 1) + width - 1;
    }
    *out++ = '\n';
    return out;
}

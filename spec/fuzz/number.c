/* Whatever we take as a number, strtod must take too, and give the same bits. */
#include "data/readers/number.h"

#include "fuzz_text.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = copy_input(data, size), *end;
    Span span = {text, text + size};
    double value;
    if (number_parse(span, '.', &value)) {
        double expected = strtod(text, &end);
        require(end == span.end && value == expected && !signbit(value) == !signbit(expected));
    }
    number_parse_grouped(span, '.', &value);
    number_parse_grouped(span, ',', &value);
    free(text);
    return 0;
}

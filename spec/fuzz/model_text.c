/* The lines of numbers in a LIBSVM or LIBLINEAR model. The first byte picks their shape. */
#include "data/model_text.h"

#include "fuzz_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    char *bytes = copy_input(data, size);
    Matrix numbers = {0};
    Matrix pairs = {0};
    ModelLines result = {.numbers = &numbers, .pairs = &pairs};
    Error error;
    Text text = {bytes + 1, bytes + size, 1, true};
    if (model_text_parse(text, data[0] % 4, 1 + data[0] / 4 % 3, &result, &error) == STATUS_OK)
        require_sound(&pairs);
    matrix_release(&numbers);
    matrix_release(&pairs);
    free(bytes);
    return 0;
}

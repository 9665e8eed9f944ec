/* JSON Lines. */
#include "fuzz_load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return load_input("json_lines", data, size);
}

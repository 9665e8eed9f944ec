/* The XML parts of an xlsx workbook. */
#include "fuzz_load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return load_input("workbook", data, size);
}

/* The two arrays of an npz file. */
#include "fuzz_load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return load_input("npz", data, size);
}

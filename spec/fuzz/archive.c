/* Zip and tar archives and compressed streams: the seeds are all that differs from load.c. */
#include "fuzz_load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return load_input("plain", data, size);
}

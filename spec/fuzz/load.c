/* All of cleave.load, which adds gzip, the IDX and npy readers and the parsing that Lua does. */
#include "fuzz_load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return load_input("plain", data, size);
}

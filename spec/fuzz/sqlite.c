/* SQLite databases. */
#include "fuzz_load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return load_input("sqlite", data, size);
}

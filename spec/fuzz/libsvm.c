/* LIBSVM rows: any that are accepted make a sound sparse matrix with a label for each row. */
#include "data/readers/libsvm.h"

#include "fuzz_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = copy_input(data, size);
    Text text = {bytes, bytes + size, 1, true};
    LibsvmRows rows = {0};
    Error error;
    if (libsvm_read(&text, &rows, &error) == STATUS_OK) {
        require_sound(&rows.x);
        require(rows.labels.count == rows.x.rows);
    }
    libsvm_release(&rows);
    free(bytes);
    return 0;
}

/* ARFF rows, under a header with one attribute of each kind. */
#include "data/readers/arff.h"

#include "base/memory.h"
#include "fuzz_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char VALUE[] = "a";
    char *bytes = copy_input(data, size);
    Text text = {bytes, bytes + size, 1, true};
    ArffRows rows = {.attributes = memory_zeroed(3, sizeof(Attribute)), .count = 3};
    rows.attributes[1].kind = ATTRIBUTE_NOMINAL;
    rows.attributes[2].kind = ATTRIBUTE_STRING;
    dictionary_add(&rows.attributes[1].values, (Span){VALUE, VALUE + 1});
    Error error;
    if (arff_read(&text, &rows, &error) == STATUS_OK) {
        require_sound(&rows.x);
        require(rows.x.cols == 3 && rows.weights.count == rows.x.rows);
    }
    arff_release(&rows);
    free(bytes);
    return 0;
}

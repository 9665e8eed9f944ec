/* Delimited rows of a number and a text. The first byte picks the separator, and whether more of
 * the file would follow, and the options. */
#include "data/readers/table.h"

#include "fuzz_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    char *bytes = copy_input(data + 1, size - 1);
    Text text = {bytes, bytes + size - 1, 1, data[0] & 4};
    Table table = {.splitter.syntax = {",;\t "[data[0] & 3], !(data[0] & 8)},
                   .width = 3,
                   .keep_empty = data[0] & 16};
    ColumnReading columns[] = {
        {.from = 0, .to = 1, .decimal = ',', .grouped = true},
        {.from = 1, .to = 0, .as_text = true},
    };
    const char *mark = "na";
    MissingMarks marks = {.texts = &mark, .text_count = 1};
    Error error;
    if (text_check_utf8(text, &error) == STATUS_OK &&
        table_find_rows(&table, &text, data[0] & 32 ? 2 : SIZE_MAX, &error) == STATUS_OK &&
        table_trim(&table, 2, &error) == STATUS_OK && table_allocate(&table, 1) == STATUS_OK &&
        table_read(&table, columns, 2, &marks, &error) == STATUS_OK) {
        require(columns[0].tally.numbers + columns[0].tally.texts <= table.x.rows);
        for (size_t row = 0; row < table.side.cols; row++)
            require(!(table.side.values[row] > (double)columns[1].categories.words.count));
    }
    dictionary_release(&columns[1].categories);
    table_release(&table);
    free(bytes);
    return 0;
}

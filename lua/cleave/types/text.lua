---@meta

---@class cleave.native
---@field text_fit fun(text: string, columns: integer?): integer, integer Columns and bytes of the longest prefix that fits.
---@field text_visible fun(text: string): string
---@field text_normalize fun(text: string, fold_case: boolean?): string? Nothing for text that is not UTF-8.
---@field text_number fun(value: number): string

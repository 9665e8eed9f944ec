---@meta

---@class cleave.native
---@field formats cleave.NativeFormats
---@field sql cleave.NativeSql
---@field write_delimited fun(frame: cleave.Frame, separator: string, put: fun(text: string))

---@class cleave.NativeFormats
---@field archive fun(source: cleave.Source): cleave.HeldArchive, string And its files' names, with a NUL after each.
---@field outline fun(source: cleave.Source): string The tags of an XML document, as src/data/readers/xml.h describes.
---@field worksheet fun(sheet: cleave.Source, strings: cleave.Source?, styles: string, from_1904: boolean): cleave.Cells, cleave.Omission, cleave.Omission Then the errors, and the formulas with no value.
---@field json_lines fun(source: cleave.Source): cleave.Cells, string[], integer Then the number of lines above them.

---@class cleave.HeldArchive: userdata
---@field open fun(self: cleave.HeldArchive, position: integer, name: string): cleave.Source
---@field close fun(self: cleave.HeldArchive) Members that are open stay usable.

---@alias cleave.Omission { count: integer, row: integer, column: integer }

---@class cleave.Cells: userdata
---@field columns fun(self: cleave.Cells): { filled: integer, closing: integer }[] Cells that are not empty, and rows that end there.
---@field serve fun(self: cleave.Cells, columns: integer[], header: string, fields: table, lines_above: integer): cleave.Source Gives up the cells, as CSV.

---@class cleave.SqlRequest
---@field name string Begins a message.
---@field query string
---@field params? table
---@field tables? cleave.Frame[] Each with a `name`, and its CREATE TABLE statement as `declaration`.
---@field database? string|cleave.Source A URI, or the bytes of a database.

---@class cleave.NativeSql
---@field answer fun(request: cleave.SqlRequest): cleave.Matrix, string[], table<integer, string[]>
---@field cells fun(request: cleave.SqlRequest): cleave.Cells, string[]

---@meta

---@class cleave.native
---@field max_table_columns integer
---@field open_source fun(path: string): cleave.Source It undoes any compression.
---@field parse_number fun(text: string, decimal: string): number? Thousands may be set apart.
---@field compatibility_fold fun(text: string): string Unicode's NFKC_Casefold.
---@field arff_values fun(text: string, stops: string, most: integer): string[]?, string The values up to a `}`, and the rest.

--- An open data file. The methods that take `bytes` work on the whole lines in about that many.
---@class cleave.Source: userdata
---@field name string For messages.
---@field converted? string What the file is, if its cells are served as CSV.
---@field decode fun(self: cleave.Source, encoding: string) From here on it gives UTF-8.
---@field set_live fun(self: cleave.Source, live: boolean) If so, reading ends early when a pipe pauses after a whole line.
---@field is_plain_file fun(self: cleave.Source): boolean
---@field close fun(self: cleave.Source)
---@field length fun(self: cleave.Source): integer In bytes. Unless it is a plain file, it is read to its end.
---@field peek fun(self: cleave.Source, bytes: integer): string
---@field skip fun(self: cleave.Source, bytes: integer) Of those that `peek` has seen.
---@field line fun(self: cleave.Source): string?, integer Takes a line, and gives its number.
---@field skip_to fun(self: cleave.Source, line: integer) Takes the lines above that one.
---@field records fun(self: cleave.Source, bytes: integer, syntax: { separator: string, quote: boolean }, most: integer): cleave.Sample Takes nothing.
---@field table fun(self: cleave.Source, bytes: integer, dialect: { separator: string?, quote: boolean, width: integer }, rows: integer?, keep_empty: boolean?): cleave.Table, cleave.LinesFound Nothing if `bytes` are too few.
---@field libsvm fun(self: cleave.Source, bytes: integer): cleave.LibsvmRows
---@field arff fun(self: cleave.Source, bytes: integer, attributes: table[]): cleave.ArffRows
---@field array fun(self: cleave.Source, layout: table): cleave.Matrix

---@class cleave.Record
---@field [integer] string
---@field line integer
---@field next_line integer
---@field quoted boolean Whether it begins with a quote.

---@class cleave.LinesFound
---@field [integer] integer The first few lines that were skipped as empty.
---@field skipped integer How many were.
---@field joined? integer The first line on which a quote joins lines that could each be a row.

--- Records that are not empty.
---@class cleave.Sample
---@field [integer] cleave.Record
---@field complete boolean False if more bytes would give more records.
---@field fault? string What ended it early.

---@class cleave.LibsvmRows
---@field x cleave.Matrix
---@field first_index integer
---@field repeating integer
---@field labels? number[]
---@field queries? number[]

---@class cleave.ArffRows
---@field [integer] { categories: string[] }? For each attribute that is not numeric.
---@field x cleave.Matrix
---@field weights? number[]

---@class cleave.ColumnReading
---@field from integer The position in the file.
---@field to integer The feature, or 0, -1 and -2 for the labels, weights and groups.
---@field text? boolean
---@field comma? boolean Whether that is the decimal mark.
---@field grouped? boolean Whether thousands may be set apart.
---@field unit? string A character that the numbers may carry, such as "$".

--- The first five are for a column read as numbers, and the others for one read as text.
---@class cleave.ColumnFindings
---@field numbers integer
---@field texts integer
---@field first_text string Cut short if it is long.
---@field line integer That of `first_text`.
---@field spelt boolean For labels: whether some number is not a plain integer.
---@field categories string[]
---@field uses integer[]

---@class cleave.Table: userdata
---@field name string
---@field read fun(self: cleave.Table, plan: cleave.ColumnReading[], missing: string[]): cleave.ColumnFindings[]
---@field recode fun(self: cleave.Table, to: integer, codes: integer[])
---@field trim fun(self: cleave.Table, least: integer): integer Leaves out empty last columns, and gives the width.
---@field allocate fun(self: cleave.Table, features: integer)
---@field side fun(self: cleave.Table, to: integer): number[] The labels, weights or groups.
---@field finish fun(self: cleave.Table): cleave.Matrix Gives up the features.
---@field close fun(self: cleave.Table)

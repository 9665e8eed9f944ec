---@meta

---@class cleave.native
---@field max_table_columns integer
---@field open_source fun(path: string): cleave.Source It undoes any compression.
---@field is_number fun(text: string, decimal: string): boolean Thousands may be set apart.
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
---@field peek fun(self: cleave.Source, bytes: integer): string
---@field skip fun(self: cleave.Source, bytes: integer) Of those that `peek` has seen.
---@field line fun(self: cleave.Source): string?, integer Takes a line, and gives its number.
---@field records fun(self: cleave.Source, bytes: integer, separator: string, most: integer): cleave.Sample Takes nothing.
---@field table fun(self: cleave.Source, bytes: integer, separator: string, width: integer, features: integer): cleave.Table, boolean And whether `bytes` was too few for one record.
---@field libsvm fun(self: cleave.Source, bytes: integer): cleave.LibsvmRows
---@field arff fun(self: cleave.Source, bytes: integer, attributes: table[]): cleave.ArffRows
---@field array fun(self: cleave.Source, layout: table): cleave.Matrix

---@class cleave.Record
---@field [integer] string
---@field line integer
---@field next_line integer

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
---@field to integer The feature, or 0 for the labels.
---@field text? boolean
---@field comma? boolean Whether that is the decimal mark.
---@field grouped? boolean Whether thousands may be set apart.
---@field unit? string A character that the numbers may carry, such as "$".

--- The first four are for a column read as numbers, and the others for one read as text.
---@class cleave.ColumnFindings
---@field numbers integer
---@field texts integer
---@field first_text string Cut short if it is long.
---@field line integer That of `first_text`.
---@field categories string[]
---@field uses integer[]

---@class cleave.Table: userdata
---@field name string
---@field read fun(self: cleave.Table, plan: cleave.ColumnReading[], missing: string[]): cleave.ColumnFindings[]
---@field recode fun(self: cleave.Table, to: integer, codes: integer[])
---@field finish fun(self: cleave.Table): cleave.Matrix, number[] Gives up the features and the labels.
---@field close fun(self: cleave.Table)

---@meta

---@class cleave.native
---@field summarize fun(x: cleave.Matrix): cleave.ColumnSummary[]
---@field used_columns fun(sparse: cleave.Matrix): integer[] Those with a non-zero, ascending.
---@field encode fun(x: cleave.Matrix, plan: cleave.Plan): cleave.Matrix
---@field encode_row fun(x: any, features: integer, plan: cleave.Plan): number[]? Nil unless the row is plain.
---@field normalize fun(x: cleave.Matrix, norm: "l1"|"l2"|"max"): cleave.Matrix
---@field polynomial fun(x: cleave.Matrix, degree: integer): cleave.Matrix
---@field max_degree integer

--- Of a column's finite values; all 0 if it has none.
---@class cleave.ColumnSummary
---@field missing integer
---@field min number
---@field max number
---@field mean number
---@field std number Of the population.
---@field skewness number
---@field whole boolean

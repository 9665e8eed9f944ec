---@meta

---@class cleave.native
---@field max_kernel_degree integer
---@field kernel_table fun(options: table, a: cleave.Matrix, b: cleave.Matrix): cleave.Matrix
---@field cell_variance fun(x: cleave.Matrix): number
---@field last_used_column fun(x: cleave.Matrix): integer

---@meta

---@class cleave.native
---@field kernel cleave.native.kernel

---@class cleave.native.kernel
---@field functions table<string, { formula: string, distance: boolean }> The built-in kernels, by name.
---@field max_degree integer
---@field table fun(options: table, a: cleave.Matrix, b: cleave.Matrix): cleave.Matrix
---@field is_convex fun(options: table): boolean Whether every kernel matrix is positive semi-definite.
---@field cell_variance fun(x: cleave.Matrix): number
---@field last_used_column fun(x: cleave.Matrix): integer

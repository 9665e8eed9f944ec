---@meta

---@class cleave.native
---@field digest fun(value: string|cleave.Matrix): string Sixteen hexadecimal digits.

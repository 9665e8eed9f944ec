--- The built-in activations, which src/models/network/layers/activation.h defines. `formula` is the
--- function of the net input `x`, as `stages:map` takes it.
local native = require "cleave.native"

---@type table<string, { formula: string? }>
local activations = { identity = {} }

for name, formula in pairs(native.network.activations()) do
  activations[name] = { formula = formula }
end

return activations

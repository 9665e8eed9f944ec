--- A McCulloch-Pitts neuron fires when w·x reaches its threshold. One makes AND, OR or NAND, and
--- three make XOR.
local cleave = require "cleave"

local AND = cleave.neuron { weights = { 1, 1 }, threshold = 1.5 }
local OR = cleave.neuron { weights = { 1, 1 }, threshold = 0.5 }
local NAND = cleave.neuron { weights = { -1, -1 }, threshold = -1.5 }

---@param x number[]
---@return number
local function XOR(x)
  return AND { OR(x), NAND(x) }
end

local inputs = { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } }
local hidden, outputs = {}, {}
print "x1 x2   AND  OR  NAND  XOR"
for i, x in ipairs(inputs) do
  print(("%2d %2d %5d %3d %5d %4d"):format(x[1], x[2], AND(x), OR(x), NAND(x), XOR(x)))
  hidden[i], outputs[i] = { OR(x), NAND(x) }, XOR(x)
end

print "\nXOR = AND(OR, NAND). OR and NAND move both of its 1s to one corner, and AND cuts it off.\n"
cleave.plot.scatter(
  cleave.dataset(hidden, outputs, { features = { "OR", "NAND" } }),
  { width = 50, height = 14 }
)

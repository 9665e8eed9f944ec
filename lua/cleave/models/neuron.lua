--- The McCulloch-Pitts unit: fixed weights, a threshold, and no learning.
local api = require "cleave.api"
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local ACTIVATIONS = {
  step = function(excess)
    return excess >= 0 and 1 or 0
  end,
  sign = function(excess)
    return excess >= 0 and 1 or -1
  end,
  sigmoid = function(excess)
    return 1 / (1 + math.exp(-excess))
  end,
}

---@param list any[]
---@return string?
local function must_be_numbers(list)
  for i = 1, math.max(#list, 1) do
    if type(list[i]) ~= "number" or list[i] - list[i] ~= 0 then
      return "a list of finite numbers"
    end
  end
end

local NEURON = api.declare {
  name = "cleave.neuron",
  signature = "{ weights, threshold, activation } -> neuron",
  summary = "The McCulloch-Pitts unit. Call it on a row to get f(w·x - threshold).",
  options = {
    {
      name = "weights",
      type = "table",
      required = true,
      check = must_be_numbers,
      help = "One for each input.",
    },
    { name = "threshold", type = "number", default = 0, help = "The unit fires when w·x reaches it." },
    {
      name = "activation",
      choices = tables.sorted_keys(ACTIVATIONS),
      default = "step",
      help = "A step gives 0 or 1, and a sign -1 or 1.",
    },
  },
  example = "local both = cleave.neuron { weights = { 1, 1 }, threshold = 2 }\nprint(both { 1, 1 }, both { 1, 0 })",
}

local ROW = { name = "the row", type = "table", check = must_be_numbers }

---@class cleave.Neuron
---@field weights number[]
---@field threshold number
---@field activation "step"|"sign"|"sigmoid"
local Neuron = { __name = "cleave.Neuron" }

---@param row number[]
---@return number
function Neuron:__call(row)
  if #api.check(NEURON.name, ROW, row) ~= #self.weights then
    errors.raise("this neuron has %d weights, but the row has %d values", #self.weights, #row)
  end
  local sum = 0.0
  for j, weight in ipairs(self.weights) do
    sum = sum + weight * (row[j] + 0.0)
  end
  return ACTIVATIONS[self.activation](sum - self.threshold)
end

function Neuron:__tostring()
  return require("cleave.model.summary").call(NEURON, self)
end

---@param options table
---@return cleave.Neuron
local function neuron(options)
  return setmetatable(tables.copy(NEURON:resolve(options)), Neuron)
end

return { neuron = neuron }

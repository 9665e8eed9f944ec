--- The primal perceptron: a weight for each feature.
local errors = require "cleave.errors"
local native = require "cleave.native"
local planes = require "cleave.models.planes"

local primal = {}

--- Where `init` puts every plane.
---@param self cleave.Perceptron
---@param width integer
---@return cleave.Matrix
local function initial_planes(self, width)
  local init, start = self.options.init, planes.zeros(self, width)
  if type(init) == "table" and init.w and #init.w ~= width then
    errors.raise("cleave.perceptron: init.w has %d weights, but the data has %d features", #init.w, width)
  elseif init == "random" then
    local random = native.random(self.options.seed)
    return start:map(function()
      return 2 * random:uniform() - 1
    end)
  end
  for k = 1, init and start.rows or 0 do
    for j, weight in ipairs(init.w or {}) do
      start:set(k, j, weight)
    end
    start:set(k, width + 1, init.b or 0)
  end
  return start
end

---@param self cleave.Perceptron
---@param x cleave.Matrix
---@param run cleave.Run
---@return cleave.Matrix rows
---@return cleave.Matrix? start
function primal.begin(self, x, run)
  if run.resume then
    return x, nil
  end
  return x, run.from and native.perceptron.planes(run.from) or initial_planes(self, x.cols)
end

function primal.finish() end

---@param self cleave.Perceptron
---@param info table
---@param position integer
function primal.show_update(self, info, position)
  info.w, info.b = native.perceptron.current(self, position)
end

primal.decision = native.perceptron.values

---@param self cleave.Perceptron
---@param position integer
---@return number[] w
---@return number b
function primal.weights(self, position)
  return planes.unpack(native.perceptron.planes(self), position)
end

---@param self cleave.Perceptron
---@return number[]
function primal.lengths(self)
  return native.planes.lengths(native.perceptron.planes(self))
end

---@param self cleave.Perceptron
---@return table
function primal.snapshot(self)
  return planes.snapshot(native.perceptron.planes(self))
end

---@param self cleave.Perceptron
---@param state table
---@return cleave.Matrix planes
function primal.restore(self, state)
  return planes.restore(self, state.weights, state.biases, self.schema.count)
end

return primal

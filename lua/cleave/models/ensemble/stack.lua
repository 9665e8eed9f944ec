--- The weights of a stacked ensemble: none negative, summing to 1, and with the least squared error
--- out of fold. For probabilities that error is the Brier score.
local native = require "cleave.native"
local tables = require "cleave.tables"

local stack = {}

local MAX_STEPS = 10000
local TOLERANCE = 1e-10

--- The sums of products of the members' errors. A blend's squared error is w' G w.
---@param outputs cleave.Matrix[]
---@param targets cleave.Matrix
---@param row_weights? number[]
---@return number[][]
local function error_products(outputs, targets, row_weights)
  local scale = row_weights and native.column(row_weights):sqrt() or 1
  local residuals = native.stack_rows(tables.map(outputs, function(output)
    return ((output - targets) * scale):reshape(1, targets.rows * targets.cols)
  end))
  return residuals:dot(residuals:t()):totable()
end

---@param count integer
---@return number[]
function stack.equal(count)
  return tables.map(tables.range(count), function()
    return 1 / count
  end)
end

--- Each step moves weight from the member with the highest gradient to the one with the lowest, as SMO does.
---@param outputs cleave.Matrix[] Of each member.
---@param targets cleave.Matrix
---@param row_weights? number[]
---@return number[]
function stack.weights(outputs, targets, row_weights)
  local products, weights = error_products(outputs, targets, row_weights), stack.equal(#outputs)
  for _ = 1, MAX_STEPS do
    local gradient, from, to = {}, nil, 1
    for i, row in ipairs(products) do
      gradient[i] = 0
      for j, weight in ipairs(weights) do
        gradient[i] = gradient[i] + row[j] * weight
      end
      from = weights[i] > 0 and (not from or gradient[i] > gradient[from]) and i or from
      to = gradient[i] < gradient[to] and i or to
    end
    local gap = gradient[from] - gradient[to]
    local curvature = products[from][from] + products[to][to] - 2 * products[from][to]
    if not (gap > TOLERANCE * math.abs(gradient[from]) and curvature > 0) then
      break
    end
    local moved = math.min(weights[from], gap / curvature)
    weights[from], weights[to] = weights[from] - moved, weights[to] + moved
  end
  return weights
end

--- The weighted sum of outputs. Those of weight 0 are never asked for.
---@param weights number[]
---@param output fun(member: integer): cleave.Matrix
---@return cleave.Matrix
function stack.blend(weights, output)
  local sum = 0 ---@type any
  for i, weight in ipairs(weights) do
    sum = weight > 0 and sum + output(i) * weight or sum
  end
  return sum --[[@as cleave.Matrix]]
end

--- Blends each fold's rows with weights learned on the other folds, so that no row chose its own.
---@param outputs cleave.Matrix[]
---@param targets cleave.Matrix
---@param tested cleave.Tested
---@return cleave.Matrix
function stack.blend_by_fold(outputs, targets, tested)
  local blends = {}
  for fold, own in ipairs(tables.groups(tested.folds)) do
    local others, row_weights = {}, tested.weights and {}
    for i, number in ipairs(tested.folds) do
      if number ~= fold then
        others[#others + 1] = i
        if row_weights then
          row_weights[#others] = tested.weights[i]
        end
      end
    end
    local seen = tables.map(outputs, function(output)
      return output:take(others)
    end)
    local weights = #others > 0 and stack.weights(seen, targets:take(others), row_weights)
    blends[fold] = stack.blend(weights or stack.equal(#outputs), function(i)
      return outputs[i]:take(own)
    end)
  end
  return native.stack_rows(blends)
end

return stack

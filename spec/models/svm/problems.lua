-- Seeded random problems for the SVM specs.
local cleave = require "cleave"
local native = require "cleave.native"

local problems = {}

-- shape: rows, features, classes (0 for regression), seed, and optionally density, levels and noise.
function problems.rows(shape)
  local random, X, y = native.random(shape.seed or 1), {}, {}
  for i = 1, shape.rows do
    local class, row = i % math.max(shape.classes, 1), {}
    for j = 1, shape.features do
      local value = random:normal() * (shape.noise or 1) + math.sin(j * (class + 1) * 1.7)
      value = shape.levels and math.floor(value * shape.levels) / shape.levels or value
      row[j] = (j == 1 or random:uniform() <= (shape.density or 1)) and value or 0
    end
    X[i], y[i] = row, shape.classes > 0 and class + 1 or math.sin(2 * row[1]) + 0.2 * random:normal()
  end
  return X, y
end

function problems.dataset(shape)
  return cleave.dataset(problems.rows(shape))
end

return problems

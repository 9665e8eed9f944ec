-- What the network specs share.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"

local support = {}

-- Seeded rows in (-1, 1), of which about `density` are not 0.
function support.rows(count, width, density, seed)
  local random, rows = native.random(seed or 1), {}
  for i = 1, count do
    rows[i] = {}
    for j = 1, width do
      rows[i][j] = random:uniform() < (density or 1) and 2 * random:uniform() - 1 or 0
    end
  end
  return rows
end

-- The labels 1 to `classes` in turn.
function support.labels(count, classes)
  local labels = {}
  for i = 1, count do
    labels[i] = (i - 1) % classes + 1
  end
  return labels
end

function support.layers(sizes)
  local layers = {}
  for l = 1, #sizes - 1 do
    local rows = (cleave.matrix(support.rows(sizes[l] + 1, sizes[l + 1], 1, l + 10)) / math.sqrt(sizes[l])):totable()
    layers[l] = { thresholds = table.remove(rows), weights = rows }
  end
  return layers
end

-- Calls visit(list, j, is_weight, ...) for every parameter, with the same list of each further set of layers.
function support.each_parameter(layers, others, visit)
  for l, layer in ipairs(layers) do
    for i = 0, #layer.weights do
      local lists = {}
      for k, other in ipairs(others) do
        lists[k] = other[l].weights[i] or other[l].thresholds
      end
      local list = layer.weights[i] or layer.thresholds
      for j = 1, #list do
        visit(list, j, i > 0, table.unpack(lists))
      end
    end
  end
end

function support.near(expected, actual, tolerance, place)
  local worst = 0
  support.each_parameter(expected, { actual }, function(list, j, _, other)
    local miss = math.abs(list[j] - other[j])
    worst = miss <= worst and worst or miss == miss and miss or math.huge
  end)
  helpers.near(0, worst, tolerance, place)
end

-- The same rows in sparse storage.
return support

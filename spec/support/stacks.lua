-- Seeded random networks that mix every layer, activation and loss. Other processes run them too,
-- once for each instruction set.
local cleave = require "cleave"
local tables = require "cleave.tables"
local L = cleave.layers

local stacks = {}

local ACTIVATIONS = { "relu", "sigmoid", "tanh", "identity", "gelu", "selu", "mish" }

local HEADS = {
  { classes = 2 },
  { classes = 3, label_smoothing = 0.2 },
  { classes = 19 },
  { classes = 3, loss = "squared" },
  { classes = 3, output = "sigmoid", label_smoothing = 0.1 },
  { targets = 1 },
  { targets = 3, loss = "huber", huber_delta = 0.7 },
  { targets = 2, loss = "absolute" },
}

-- Gives a network's options, and 20 rows of data for it.
function stacks.random(seed)
  local random = cleave.random(seed)
  local function any(list)
    return list[random:integer(1, #list)]
  end
  local input, layers = { random:integer(5, 9), random:integer(5, 9), any { 1, 2, 3 } }, {}
  local side = math.min(input[1], input[2])
  for _ = 1, random:integer(0, 3) do
    local size, stride, kind = random:integer(1, 3), any { 1, 1, 2 }, any { "conv", "conv", "pool", "norm" }
    if kind == "norm" then
      layers[#layers + 1] = L.batch_norm { activation = any(ACTIVATIONS) }
    elseif side > size then
      local padding = kind == "conv" and any { "same", "valid" } or "valid"
      layers[#layers + 1] = kind == "pool"
          and L.pool { size = size, stride = stride, kind = any { "max", "average" } }
        or L.conv {
          filters = any { 1, 3, 16, 17 },
          size = size,
          stride = stride,
          padding = padding,
          activation = any(ACTIVATIONS),
        }
      side = ((padding == "same" and side or side - size + 1) + stride - 1) // stride
    end
  end
  for _ = 1, random:integer(1, 3) do
    layers[#layers + 1] = any {
      L.dense {
        units = any { 2, 16, 21 },
        activation = any(ACTIVATIONS),
        parametrization = any { "standard", "ntk" },
      },
      L.dense { units = 5, activation = any(ACTIVATIONS) },
      L.dropout { p = 0.3 },
      L.batch_norm { activation = any(ACTIVATIONS) },
      L.rbf { units = any { 3, 18 } },
      L.embed {
        columns = #layers > 0 and any { { 1 }, { 1, 1 } } or nil,
        units = any { 1, 3 },
        frequencies = 3,
        sigma = 0.5,
      },
      L.scale(),
    }
  end
  local head = HEADS[seed % #HEADS + 1]
  local y = head.targets and (random:normal(20, head.targets) * 3 + 5):totable()
    or tables.map(tables.range(20), function(i)
      return i % head.classes
    end)
  local options = tables.merge(head, { input = input, layers = layers, seed = seed })
  options.task, options.classes, options.targets = head.targets and "regression" or "classification", nil, nil
  return options, cleave.dataset(random:normal(20, input[1] * input[2] * input[3]), y)
end

return stacks

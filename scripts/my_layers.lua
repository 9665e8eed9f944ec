--- A module to copy: an activation, a loss and a layer, each written with matrices that hold one row
--- for each example of a batch. `require` it, or run it to check the slopes and train with all three.
local cleave = require "cleave"

--- Swish: z sigmoid(z). `slope` is also given the values a, to save computing them again.
cleave.register("activation", "swish", {
  value = function(z)
    return z * z:sigmoid()
  end,
  slope = function(z, a)
    return a + z:sigmoid() * (1 - a)
  end,
  formula = "x / (1 + exp(-x))", -- optional: lets a network that uses it be exported
})

--- The pinball loss, which teaches a network a value that nine tenths of the targets stay below.
cleave.register("loss", "upper_decile", {
  value = function(output, target)
    return ((output - target) * (output:greater(target) - 0.9)):sum(2)
  end,
  slope = function(output, target)
    return output:greater(target) - 0.9
  end,
})

--- A residual block: y = x + tanh(x W + b) V.
cleave.register("layer", "residual", {
  summary = "Adds to its inputs the output of a small hidden layer.",
  options = { units = 16 },

  parameters = function(inputs, options, random)
    return {
      W = random:normal(inputs, options.units) / math.sqrt(inputs),
      b = cleave.matrix(1, options.units),
      V = random:normal(options.units, inputs) / options.units,
    }
  end,

  -- The second result comes back to `backward` as its last argument.
  forward = function(x, p)
    local hidden = (x:dot(p.W) + p.b):tanh()
    return x + hidden:dot(p.V), hidden
  end,

  -- `dy` is the slope of the error by y. Gives its slope by x, and by each parameter.
  backward = function(x, dy, p, _, hidden)
    local dz = dy:dot(p.V:t()) * (1 - hidden * hidden)
    return dy + dz:dot(p.W:t()), { W = x:t():dot(dz), b = dz:sum(1), V = hidden:t():dot(dy) }
  end,
})

if ... then -- `require` passes the module's name
  return
end

local L = cleave.layers
local diabetes = cleave.datasets.diabetes()
local data = cleave.standardize():fit(diabetes):transform(diabetes)
local net = cleave.network {
  layers = { L.dense { units = 16, activation = "swish" }, L.residual { units = 8 } },
  loss = "upper_decile",
  rate = 0.01,
  epochs = 40,
}
print(("Largest difference from finite differences: %.1e"):format(cleave.check_gradient(net, data)))
print(net:fit(data))

local below = 0
for i, limit in ipairs(net:predict(data)) do
  below = below + (data.y[i] < limit and 1 or 0)
end
print(("%.0f%% of the targets lie below the prediction"):format(100 * below / #data))

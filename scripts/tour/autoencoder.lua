--- An autoencoder learns to give back its input through a narrow layer. That layer's outputs are a
--- short code for the row. Here 64 pixels become 2 numbers, and like digits get like codes, although
--- the network never sees a label.
local cleave = require "cleave"
local L = cleave.layers

local digits = cleave.datasets.digits():filter(function(_, label)
  return label <= 3
end)
local pixels = digits:matrix() / digits:matrix():max()

local net = cleave
  .network({
    layers = {
      L.dense { units = 32 },
      L.dense { units = 2, activation = "identity" },
      L.dense { units = 32 },
    },
    output = "sigmoid",
    rate = 0.01,
    batch = 32,
    epochs = 40,
  })
  :fit(pixels, pixels:totable())
print(net)

local misses = net:activations(pixels, 4) - pixels
local spread = pixels - pixels:mean(1)
print(
  ("Two numbers keep %.0f%% of the pixels' variance"):format(
    100 - 100 * (misses ^ 2):sum() / (spread ^ 2):sum()
  )
)

local codes = cleave.dataset(net:activations(pixels, 2), digits.y)
local train, test = codes:split()
local neighbours = cleave.knn():fit(train)
print(("k-NN on the codes names %.0f%% of the digits\n"):format(100 * neighbours:score(test)))
cleave.plot.boundary(neighbours, test, { title = "The codes of the digits 0 to 3", width = 60, height = 18 })

--- Trains a convolutional network on Fashion-MNIST (Debian's dataset-fashion-mnist, or the IDX files
--- in a folder), and prints its test accuracy and time.
local cleave = require "cleave"
local L = cleave.layers

if #arg > 1 or (arg[1] or ""):find "^%-" then
  io.stderr:write "usage: cleave fashion_conv.lua [FOLDER]\n"
  os.exit(2)
end

local train, test = cleave.datasets.fashion_mnist(arg[1])

local net = cleave.network {
  input = { 28, 28 },
  layers = {
    L.conv { filters = 16, size = 3 },
    L.pool { size = 2 },
    L.conv { filters = 32, size = 3 },
    L.pool { size = 2 },
    L.dense { units = 128 },
    L.dropout { p = 0.3 },
  },
  rate = 0.003,
  schedule = "cosine",
  batch = 128,
  epochs = 10,
}

net:fit(train, {
  on_progress = function(info)
    print(("epoch %2d  loss %.4f  %5.1f s"):format(info.epoch, info.loss, info.seconds))
  end,
})
print(net)
print(("test accuracy %.4f"):format(net:score(test)))

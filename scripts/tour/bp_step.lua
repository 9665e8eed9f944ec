--- One step of back-propagation, in the symbols of Zhou Zhihua's Machine Learning, chapter 5.
local cleave = require "cleave"

---@param name string
---@param values number[]
local function show(name, values)
  print("  " .. name, ("%10.7f "):rep(#values):format(table.unpack(values)))
end

---@param layers table[]
local function show_parameters(layers)
  local hidden, output = layers[1], layers[2]
  show("v1h", hidden.weights[1])
  show("v2h", hidden.weights[2])
  show("γh", hidden.thresholds)
  show("w1j", output.weights[1])
  show("w2j", output.weights[2])
  show("θj", output.thresholds)
end

local x, y, eta = { 1, 0.5 }, { 1, 0 }, 0.5
local net = cleave.bp {
  rate = eta,
  epochs = 1,
  init = {
    { weights = { { 0.1, 0.4 }, { 0.3, 0.2 } }, thresholds = { 0.2, 0.6 } },
    { weights = { { 0.5, 0.7 }, { 0.9, 0.3 } }, thresholds = { 0.4, 0.8 } },
  },
}

print "Start, with x = (1, 0.5), y = (1, 0) and η = 0.5"
show_parameters(net:layers())

local step = net:gradient(x, y)
print "Forward: bh = f(Σ vih xi − γh), ŷj = f(Σ whj bh − θj), E = ½ Σ (ŷj − yj)²"
show("bh", step[1].output)
show("ŷj", step[2].output)
show("E", { step.error })

print "Back: gj = ŷj (1 − ŷj)(yj − ŷj), eh = bh (1 − bh) Σ whj gj"
show("gj", step[2].delta)
show("eh", step[1].delta)

print "Update: Δwhj = η gj bh, Δθj = −η gj, Δvih = η eh xi, Δγh = −η eh"
net:fit({ x }, { y })
show_parameters(net:layers())
show("E", { net:gradient(x, y).error })

local errors = { step.error }
for update = 1, 100 do
  errors[update + 1] = net:gradient(x, y).error
  net:fit({ x }, { y }, { resume = true })
end
print()
cleave.plot.lines(
  { E = errors },
  { title = "The same step, a hundred times", xlabel = "step", ylabel = "E", height = 16 }
)

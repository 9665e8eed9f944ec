--- A perceptron stops at the first line that separates the rows, so each random start gives another.
--- The SVM takes the one line that lies farthest from them all.
local cleave = require "cleave"

local data = cleave.datasets.blobs { classes = 2, rows = 40, noise = 1.8 }

--- The distance from the boundary to the nearest row.
---@param model table A fitted model that has `distance`.
---@return number
local function clearance(model)
  local least = math.huge
  for i = 1, #data do
    least = math.min(least, math.abs(model:distance((data:row(i)))))
  end
  return least
end

local figures = {}

---@param name string
---@param model table A linear model.
local function show(name, model)
  model:fit(data)
  print(("%-8s accuracy %.3f, nearest row at %.3f"):format(name, model:score(data), clearance(model)))
  table.insert(figures, cleave.plot.boundary(model, data, { title = name, show = false }))
end

for seed = 1, 5 do
  show("seed " .. seed, cleave.perceptron { init = "random", seed = seed })
end
show("SVM", cleave.svm { kernel = "linear", C = math.huge })

print()
cleave.plot.overlay(
  figures,
  { title = "All six separate the rows, and the SVM has the widest margin", height = 32 }
)

--- A perceptron stops at the first line that separates the rows, so each seed gives another. The
--- SVM takes the one line that lies farthest from them all.
local cleave = require "cleave"

local data = cleave.datasets.blobs { classes = 2, rows = 40, noise = 1.5 }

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

local lines = {}

---@param name string
---@param model table A linear model.
local function show(name, model)
  local w, b = model:fit(data):weights()
  print(("%-8s accuracy %.3f, nearest row at %.3f"):format(name, model:score(data), clearance(model)))
  table.insert(lines, { name = name, x = { -5, 5 }, y = { (5 * w[1] - b) / w[2], (-5 * w[1] - b) / w[2] } })
end

for seed = 1, 5 do
  show("seed " .. seed, cleave.perceptron { seed = seed })
end
local svm = cleave.svm { kernel = "linear", C = math.huge }
show("SVM", svm)

print()
cleave.plot.lines(
  lines,
  { title = "Each of these lines separates the rows", xlabel = "x1", ylabel = "x2", height = 20 }
)
print()
cleave.plot.boundary(svm, data, { title = "The SVM's has the widest margin", height = 20 })

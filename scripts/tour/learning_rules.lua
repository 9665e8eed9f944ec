--- Three rules for one linear unit f(x) = w·x + b, with labels y = ±1 and a rate η:
---
---   Hebb         w ← w + η y x            for every row, once
---   delta        w ← w + η (y − f(x)) x   until the squared error stops falling
---   perceptron   w ← w + η y x            for each mistake, until there is none
local cleave = require "cleave"

-- A line separates the classes, but a third of the positive rows lie far to the right.
local X, y = {}, {}
for i = 1, 12 do
  local height = i % 4 - 1.5
  table.insert(X, { 1.5 - i / 12, height })
  table.insert(y, -1)
  table.insert(X, { (i <= 8 and 2 or 9) + i / 12, height })
  table.insert(y, 1)
end
local data = cleave.dataset(X, y)

---@param name string
---@param model table A linear model.
---@param lesson string
local function try(name, model, lesson)
  local w, b = model:fit(data):weights()
  print(("%s: w = (%.2f, %.2f), b = %.2f, accuracy %.3f"):format(name, w[1], w[2], b, model:score(data)))
  cleave.plot.boundary(model, data, { title = lesson, height = 14 })
  print()
end

try("Hebb", cleave.hebb(), "Hebb's rule adds up the rows, and never looks at its own errors.")
try("delta", cleave.adaline(), "The delta rule wants f(x) = ±1, so rows that are too right pull on it.")
try("perceptron", cleave.perceptron(), "The perceptron heeds mistakes alone, and ends with none.")

--- At an SVM's optimum the KKT conditions tie each row's α to its place. Rows with α = 0 take no
--- part in f(x), so the model is the same without them.
local cleave = require "cleave"

local C = 3
local data = cleave.datasets.moons { noise = 0.15 }
local svm = cleave.svm({ C = C, gamma = 1, tolerance = 1e-6 }):fit(data)

local support, alphas = svm:support()
local alpha_of = {}
for k, row in ipairs(support) do
  alpha_of[row] = alphas[k]
end

local outside, on, inside = {}, {}, {}
for i = 1, #data do
  local x, label = data:row(i)
  local y = label == svm.classes[2] and 1 or -1
  table.insert(not alpha_of[i] and outside or alpha_of[i] < C and on or inside, y * svm:decision(x))
end

---@param condition string
---@param values number[]
local function show(condition, values)
  table.sort(values)
  print(("%s %4d rows, from %6.3f to %.3f"):format(condition, #values, values[1], values[#values]))
end

show("α = 0      needs y f(x) ≥ 1:", outside)
show("0 < α < C  needs y f(x) = 1:", on)
show("α = C      needs y f(x) ≤ 1:", inside)
print(("The largest violation is %.1e."):format(svm:kkt(data)))

local few = data:take(support)
local again = svm:with({}):fit(few)
local change = (again:decision(data) - svm:decision(data)):map(math.abs):mean()
print(("Fitted again to the %d support vectors alone, f(x) moves by %.1e on average.\n"):format(#few, change))

cleave.plot.boundary(svm, data, { title = "All rows", height = 20 })
print()
cleave.plot.boundary(again, few, { title = "The support vectors alone", height = 20 })

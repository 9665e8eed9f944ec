--- No line separates XOR. A hidden layer learns new features in which one does; a kernel brings
--- such features with it.
local cleave = require "cleave"

local xor = cleave.datasets.xor()

---@param name string
---@param model cleave.Model
---@return cleave.Model
local function try(name, model)
  model:fit(xor)
  print(("%-18s %.0f of 4 right (%s)"):format(name, 4 * model:score(xor), model.report.reason))
  return model
end

try("perceptron", cleave.perceptron())
try("linear SVM", cleave.svm { kernel = "linear", C = math.huge })
local network = try("hidden layer", cleave.bp { hidden = { 4 }, target_error = 0.005 })
local svm =
  try("quadratic kernel", cleave.svm { kernel = "poly", degree = 2, gamma = 1, coef0 = 1, C = math.huge })

print()
cleave.plot.boundary(network, xor, { title = "Four hidden sigmoid units", width = 60, height = 18 })
print()
cleave.plot.boundary(svm, xor, { title = "K(a, b) = (a·b + 1)²", width = 60, height = 18 })

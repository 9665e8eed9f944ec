-- The perceptron, update by update (Li Hang, Statistical Learning Methods, examples 2.1 and 2.2).
local cleave = require "cleave"

local data = cleave.dataset({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 })

---@param numbers number[]
---@return string
local function tuple(numbers)
  local words = {}
  for i, number in ipairs(numbers) do
    words[i] = ("%g"):format(number)
  end
  return "(" .. table.concat(words, ", ") .. ")"
end

print "Primal form. A row with y(w·x + b) ≤ 0 is a mistake; then w ← w + yx and b ← b + y."
local primal = cleave.perceptron {
  order = "cyclic",
  on_update = function(step)
    print(("  update %d, row %d: w = %s, b = %g"):format(step.update, step.row, tuple(step.w), step.b))
  end,
}
primal:fit(data)
print(("Stopped in epoch %d: %s."):format(primal.report.iterations, primal.report.reason))

print "\nDual form. α counts each row's mistakes, and w = Σ αyx is never stored."
local dual = cleave.perceptron {
  form = "dual",
  order = "cyclic",
  on_update = function(step)
    print(("  update %d, row %d: α = %s, b = %g"):format(step.update, step.row, tuple(step.alpha), step.b))
  end,
}
local w, b = dual:fit(data):weights()
print(("The same boundary: w = %s, b = %g."):format(tuple(w), b))

print "\nEach row's signed distance to it:"
for i = 1, #data do
  local x, y = data:row(i)
  print(("  %s, label %+d: %+.3f"):format(tuple(x), y, primal:distance(x)))
end

print()
cleave.plot.boundary(primal, data, { width = 60, height = 18 })

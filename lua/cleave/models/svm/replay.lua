--- An SVM's fit, one step of SMO at a time. Each state is a fit of its own that is cut short.
local errors = require "cleave.errors"
local fit = require "cleave.model.fit"
local text = require "cleave.text"

--- Up to here the solver takes all the rows as one working set, so its steps are plain SMO.
local MAX_ROWS = 256
--- Times the largest α, this C binds nowhere, and so has a hard margin's solution.
local AMPLE = 100

---@param model any
---@return table<integer, number> alphas By row.
---@return integer[] rows
local function alphas_of(model)
  local by_row, rows, alphas = {}, model:support()
  for k, row in ipairs(rows) do
    by_row[row] = alphas[k]
  end
  return by_row, rows
end

--- The solver rescales the α of a hard margin and of ν at the end. A C with the same solution needs no rescaling.
---@param self cleave.SVM
---@return number
local function equivalent_cost(self)
  if self.options.C == math.huge then
    return AMPLE * math.max(table.unpack((select(2, self.handle:support()))))
  end
  return self.options.C or self.bounds[1]
end

---@param self cleave.SVM
---@param data cleave.Dataset
---@return cleave.Replay
local function replay(self, data)
  if #self.classes > 2 or #data > MAX_ROWS then
    errors.raise(
      "an SVM's steps are shown for two classes and up to %d rows, not %d and %d",
      MAX_ROWS,
      #self.classes,
      #data
    )
  elseif self.report.separable == false then
    errors.raise "these classes are not separable, so there is no margin to show; use a finite C"
  end
  local options = { C = equivalent_cost(self), probability = false }
  local function after(steps)
    local _ <close> = errors.divert_notices(function() end) -- that it has not converged
    local copy = self.handle:with(options)
    fit.run(copy, data, {}, { max_steps = steps })
    return copy
  end
  local count = after(nil).report.iterations
  local function play(wanted, visit)
    for number = 1, count do
      if wanted[number] then
        local model, before, moved =
          after(number < count and number or nil), number > 1 and alphas_of(after(number - 1)) or {}, {}
        local alphas, support = alphas_of(model)
        for row = 1, number < count and #data or 0 do
          moved[#moved + 1] = alphas[row] ~= before[row] and row or nil
        end
        local dual = text.format("%.4g", -model.report.objective)
        local caption = ("After step %d of %d: the dual's value is %s"):format(number, count, dual)
        visit {
          number = number,
          model = model,
          caption = caption,
          marked = moved,
          support = support,
          alphas = alphas,
        }
      end
    end
  end
  return { count = count, play = play, marks = "α just changed" }
end

return replay

--- How a model prints: its resolved options, what it learned and how training ended.
local errors = require "cleave.errors"
local tables = require "cleave.tables"
local text = require "cleave.text"

local summary = {}

local LINE_WIDTH = 78
local MAX_ITEMS = 8

---@param value any
---@param nested? boolean
---@return string
local function show(value, nested)
  if math.type(value) == "float" then
    return text.format("%.6g", value)
  elseif type(value) ~= "table" then
    return errors.show(value)
  elseif nested then
    return "{...}"
  end
  local items = {}
  for position, key in ipairs(tables.sorted_keys(value)) do
    if position > MAX_ITEMS then
      items[position] = "..."
      break
    end
    items[position] = (key == position and "" or tostring(key) .. " = ") .. show(value[key], true)
  end
  return #items == 0 and "{}" or "{ " .. table.concat(items, ", ") .. " }"
end

--- Such as `svm { kernel = "rbf", C = 1 }`, wrapped to a terminal's width.
---@param declaration cleave.Declaration
---@param options table
---@return string
function summary.call(declaration, options)
  local name = declaration.name:gsub("^cleave%.", "")
  local lines, any = { name .. " {" }, false
  for _, option in ipairs(declaration.options or {}) do
    if options[option.name] ~= nil then
      local item = (" %s = %s,"):format(option.name, show(options[option.name]))
      if any and #lines[#lines] + #item > LINE_WIDTH then
        lines[#lines + 1] = (" "):rep(#name + 2)
      end
      lines[#lines], any = lines[#lines] .. item, true
    end
  end
  return any and table.concat(lines, "\n"):sub(1, -2) .. " }" or name
end

---@param self cleave.Model
---@return string
function summary.of(self)
  local lines = { summary.call(self.family.declaration, self.options) }
  if not self.fitted then
    return lines[1] .. (self.training and "\n  being trained" or "\n  not fitted")
  end
  local outcome = self.classes and "classes " .. show(self.classes) or self.task
  lines[#lines + 1] = ("features: %d, %s"):format(self.schema.count, outcome)
  lines[#lines + 1] = self.family.describe and self.family.describe(self)
  local report = self.report
  local ending = ("%s: %s"):format(report.converged and "converged" or "not converged", report.reason)
  lines[#lines + 1] = table.concat(text.wrap(ending, LINE_WIDTH), "\n    ")
  lines[#lines + 1] = ("iterations: %d, in %s s"):format(
    report.iterations,
    text.format("%.3g", report.seconds)
  )
  return table.concat(lines, "\n  ")
end

return summary

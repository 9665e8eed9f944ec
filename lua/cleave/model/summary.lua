--- How an estimator prints: its resolved options, what it learned and how training ended.
local errors = require "cleave.errors"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"
local text = require "cleave.text"

local summary = {}

local LINE_WIDTH = 78
local MAX_ITEMS = 8

---@param value any
---@param nested? boolean
---@param in_layer? boolean
---@return string
local function show(value, nested, in_layer)
  if math.type(value) == "float" then
    return text.format("%.6g", value)
  elseif type(value) ~= "table" then
    return errors.show(value)
  elseif type(rawget(value, "layer")) == "string" and not in_layer then
    local chosen = require("cleave.models.network.layers").chosen(value)
    return next(chosen) and ("%s %s"):format(value.layer, show(chosen, false, true)) or value.layer
  elseif nested then
    return "{...}"
  end
  local items = {}
  for position, key in ipairs(tables.sorted_keys(value)) do
    if position > MAX_ITEMS then
      items[position] = "..."
      break
    end
    items[position] = (key == position and "" or tostring(key) .. " = ") .. show(value[key], true, in_layer)
  end
  return #items == 0 and "{}" or "{ " .. table.concat(items, ", ") .. " }"
end

--- An option's value, as Lua would spell it. A layer shows only the options that are not its defaults.
---@param value any
---@return string
function summary.value(value)
  return show(value)
end

--- Such as `svm { kernel = "rbf", C = 1 }`, wrapped to a terminal's width.
---@param declaration cleave.Declaration
---@param options table
---@return string
function summary.call(declaration, options)
  local name = declaration.name:gsub("^cleave%.", "")
  local lines, any = { name .. " {" }, false
  for _, option in ipairs(declaration.options or {}) do
    local value = options[option.name]
    if value ~= nil and not (option.minor and value == option.default) then
      local item = (" %s = %s,"):format(option.name, show(value))
      for piece in item:gmatch(type(value) == "table" and #item > LINE_WIDTH and ".-," or ".+") do
        if any and #lines[#lines] + #piece > LINE_WIDTH then
          lines[#lines + 1] = (" "):rep(#name + 2)
        end
        lines[#lines], any = lines[#lines] .. piece, true
      end
    end
  end
  return any and table.concat(lines, "\n"):sub(1, -2) .. " }" or name
end

--- One line with the options that the user gave, such as `standardize > svm { C = 10 }`.
---@param model any
---@return string
function summary.brief(model)
  local self = require("cleave.estimator").instance(model)
  local inner = tables.map(parts.of(self), summary.brief)
  if self.family.sequence then
    return table.concat(inner, " > ")
  end
  local call = summary.call(self.family.declaration, self.given):gsub("\n *", " ")
  return inner[1] and ("%s (%s)"):format(call, table.concat(inner, ", ")) or call
end

---@param report cleave.Report
---@param line_break string
---@return string[]
local function ending(report, line_break)
  local reason = ("%s: %s"):format(report.converged and "converged" or "not converged", report.reason)
  return {
    table.concat(text.wrap(reason, LINE_WIDTH), line_break),
    ("iterations: %d, in %s s"):format(report.iterations, text.format("%.3g", report.seconds)),
  }
end

local IN_OTHER_LINES = tables.positions { "converged", "reason", "iterations", "seconds", "history", "unit" }

---@param report cleave.Report
---@return string
function summary.of_report(report)
  local lines, steps = ending(report, "\n  "), #report.history
  for _, name in ipairs(tables.sorted_keys(report)) do
    lines[#lines + 1] = not IN_OTHER_LINES[name] and ("%s: %s"):format(name, show(report[name])) or nil
  end
  local unit = report.unit == "epoch" and "epoch" or "point" -- a solver records only some iterations
  lines[#lines + 1] = ("history: %d %s%s"):format(steps, unit, steps == 1 and "" or "s")
  return table.concat(lines, "\n")
end

--- What a fitted model has learned, and how its training ended. A wrapper leaves that to its parts.
---@param self cleave.Model
---@return string[]
function summary.of_model(self)
  local learned = self.family.describe and self.family.describe(self)
  if self.family.main then
    return { learned }
  end
  local outcome, report = self.classes and "classes " .. show(self.classes) or self.task, self.report
  local lines = { ("features: %d, %s"):format(self.schema.count, outcome), learned }
  return tables.append(lines, ending(report, "\n    "))
end

---@param self cleave.Estimator An instance.
---@return string
function summary.of(self)
  local family = self.family
  if family.show then
    return family.show(self)
  end
  local lines = { summary.call(family.declaration, self.options) }
  for i, part in ipairs(parts.of(self)) do
    local shown = summary.of(part):gsub("\n  not fitted$", ""):gsub("\n", "\n     ")
    lines[i + 1] = ("%d. %s"):format(i, shown)
  end
  if self.training or not self.fitted then
    lines[#lines + 1] = self.training and "being trained" or "not fitted"
  else
    tables.append(lines, family.kind.describe(self))
  end
  return table.concat(lines, "\n  ")
end

return summary

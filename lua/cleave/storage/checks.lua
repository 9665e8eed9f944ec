--- A checksum shows that a file is as its writer left it. These check that what it says makes sense.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

local checks = {}

local MAX_COLUMNS = (1 << 31) - 1
local TASKS = { classification = true, regression = true, outliers = true }

---@param holds any
---@param part string
function checks.expect(holds, part)
  if not holds then
    errors.raise("it is inconsistent: something is wrong with its %s", part)
  end
end

---@param value any
---@param low integer
---@param high integer
---@return boolean
local function is_within(value, low, high)
  return math.type(value) == "integer" and value >= low and value <= high
end

--- Whether the value is a list, and each item passes.
---@param list any
---@param passes fun(item: any, position: integer): any
---@return boolean
local function all(list, passes)
  if type(list) ~= "table" or getmetatable(list) then
    return false
  end
  local count = 0
  for _ in pairs(list) do
    count = count + 1
    if list[count] == nil or not passes(list[count], count) then
      return false
    end
  end
  return true
end

---@param value any
---@return boolean
local function is_string(value)
  return type(value) == "string"
end

---@param layout any
---@return cleave.Schema
function checks.schema(layout)
  checks.expect(type(layout) == "table" and is_within(layout.count, 0, MAX_COLUMNS), "columns")
  checks.expect(layout.first_index == nil or is_within(layout.first_index, 0, 1), "columns")
  checks.expect(layout.target == nil or is_string(layout.target), "columns")
  checks.expect(
    layout.dialect == nil or require("cleave.data.formats.table.dialect").is_valid(layout.dialect),
    "dialect"
  )
  checks.expect(
    layout.names == nil or all(layout.names, is_string) and #layout.names == layout.count,
    "names"
  )
  checks.expect(
    layout.added == nil or all(layout.added, is_string) and #layout.added <= layout.count,
    "names"
  )
  for _, field in ipairs { "categories", "kinds", "unused", "verbatim", "capped" } do
    checks.expect(layout[field] == nil or type(layout[field]) == "table", field)
    for j, value in pairs(layout[field] or {}) do
      checks.expect(is_within(j, 1, layout.count) and (field ~= "categories" or all(value, is_string)), field)
    end
  end
  return layout
end

--- The task, the classes and which of them may be predicted.
---@param record table
function checks.outcome(record)
  local classes, seen = record.classes, {}
  checks.expect(TASKS[record.task], "task")
  if record.task ~= "classification" then
    checks.expect(classes == nil and record.eligible == nil, "classes")
    return
  end
  local sorted = all(classes, function(label, position)
    local is_label = is_string(label)
      or type(label) == "boolean"
      or type(label) == "number" and label == label
    return is_label and (position == 1 or tables.before(classes[position - 1], label))
  end)
  checks.expect(sorted and #classes >= 2, "classes")
  local distinct = all(record.eligible, function(position)
    local new = is_within(position, 1, #classes) and not seen[position]
    seen[new and position] = true
    return new
  end)
  checks.expect(distinct and #record.eligible > 0, "classes")
end

---@param report any
---@return cleave.Report
function checks.report(report)
  checks.expect(type(report) == "table" and is_string(report.reason), "report")
  checks.expect(is_within(report.iterations, 0, math.maxinteger), "report")
  checks.expect(report.history == nil or type(report.history) == "table", "report")
  return tables.merge({ history = {} }, report, { seconds = 0.0 })
end

---@param record table
function checks.dataset(record)
  local x = record.x
  checks.expect(
    native.typename(x) == "cleave.Matrix" and checks.schema(record.schema).count == x.cols,
    "dataset"
  )
  for _, field in ipairs { "y", "weights", "groups" } do
    checks.expect(record[field] == nil or type(record[field]) == "table" and #record[field] == x.rows, field)
  end
end

return checks

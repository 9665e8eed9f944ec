--- `data:describe`: a record for each column, which together print as a table.
local display = require "cleave.data.display"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local text = require "cleave.text"

local describe = {}

local FIELDS = { "name", "type", "missing", "mean", "std", "min", "max", "distinct", "top" }
local ALIGN = { "left", "left", "right", "right", "right", "right", "right", "right", "left" }
local MAX_PRINTED = 60

---@param record table
---@return string[]
local function cells(record)
  return tables.map(FIELDS, function(field)
    return field == "name" and text.truncate(text.visible(record.name), display.width() // 3)
      or record[field] == nil and ""
      or display.cell(record[field])
  end)
end

local Description = { __name = "cleave.Description" }

function Description:__index(name)
  for i = 1, #self do
    if rawget(self, i).name == name then
      return rawget(self, i)
    end
  end
end

function Description:__tostring()
  local lines = { tables.merge(FIELDS, { "column" }) }
  for j = 1, math.min(#self, MAX_PRINTED) do
    lines[j + 1] = cells(self[j])
  end
  lines[#lines + 1] = #self > MAX_PRINTED and { ("... %d more"):format(#self - MAX_PRINTED) } or nil
  lines[#lines + 1] = rawget(self, "target") and cells(self.target)
  return text.count(self.rows, "row") .. "\n" .. display.folded(lines, ALIGN)
end

---@param summary cleave.ColumnSummary
---@param rows integer
---@return table
local function of_numbers(summary, rows)
  if summary.missing == rows then
    return { missing = rows }
  end
  return {
    missing = summary.missing,
    mean = summary.mean,
    std = summary.std,
    min = summary.min,
    max = summary.max,
  }
end

---@param values any[]
---@param counts integer[] How often each value occurs.
---@param rows integer
---@return table
local function of_categories(values, counts, rows)
  local record, most = { missing = rows, distinct = 0, counts = {} }, 0
  for code, uses in ipairs(counts) do
    if uses > 0 then
      local value = values[code]
      record.counts[value], record.missing, record.distinct = uses, record.missing - uses, record.distinct + 1
      if uses > most or (uses == most and tables.before(value, record.top)) then
        record.top, most = value, uses
      end
    end
  end
  return record
end

---@param data cleave.Dataset
---@return table?
local function of_labels(data)
  if not data.y or type(data.y[1]) == "table" then
    return nil
  end
  local record
  if data.task == "regression" and type(data.y[1]) == "number" then
    local column <close> = require("cleave.data.rows").encode_column(data.y, #data, "label")
    record = of_numbers(native.summarize(column)[1], #data)
  elseif type(data.y[1]) == "string" then
    local column <close>, classes = native.code_cells(data.y, #data)
    ---@cast classes -nil
    record = of_categories(classes, native.count_codes(column, 1, #classes), #data)
  else
    local counts, classes = statistics.tally(data.y)
    record = of_categories(
      classes,
      tables.map(classes, function(class)
        return counts[class]
      end),
      #data
    )
  end
  return tables.merge(record, { name = data.target or "label", type = "target" })
end

---@param data cleave.Dataset
---@return table
function describe.dataset(data)
  local description = { rows = #data, target = of_labels(data) }
  for j, summary in ipairs(statistics.summarize(data.x)) do
    local texts = schema.categories(data.schema, j)
    local record = texts and of_categories(texts, native.count_codes(data.x, j, #texts), #data)
      or of_numbers(summary, #data)
    record.name, record.type = schema.name(data.schema, j), display.column_type(data.schema, j)
    description[j] = record
  end
  return setmetatable(description, Description)
end

return describe

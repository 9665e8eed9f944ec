--- How matrices and datasets print: a heading, then the top left corner.
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local text = require "cleave.text"

local display = {}

local MATRIX_ROWS = 10
local DATASET_ROWS = 5
local LINE_WIDTH = 100
local CELL_WIDTH = 20
local MAX_CLASSES = 6

--- A value in a few characters, the same in any locale.
---@param value any
---@return string
function display.cell(value)
  if value ~= value then
    return "NaN"
  elseif type(value) == "table" then
    value = "{" .. table.concat(tables.map(value, display.cell), ", ") .. "}"
  elseif type(value) == "number" then
    local whole = math.abs(value) < 1e15 and math.tointeger(value)
    value = whole or text.format("%.6g", value)
  end
  return text.truncate(text.visible(tostring(value)), CELL_WIDTH)
end

---@param cells string[]
---@return integer
local function column_width(cells)
  return math.max(0, table.unpack(tables.map(cells, text.width))) + 2
end

--- Lays out as many columns as fit on a line, then `last`.
---@param count integer
---@param column fun(j: integer): string[]
---@param last? string[]
---@return string
local function grid(count, column, last)
  local columns, room = {}, LINE_WIDTH - (last and column_width(last) or 0)
  for j = 1, count do
    local cells = column(j)
    room = room - column_width(cells)
    if room < 0 then
      columns[j] = tables.map(cells, function()
        return "..."
      end)
      break
    end
    columns[j] = cells
  end
  columns[#columns + 1] = last
  local lines, align = {}, {}
  for j, cells in ipairs(columns) do
    align[j] = "right"
    for i, cell in ipairs(cells) do
      lines[i] = lines[i] or {}
      lines[i][j] = cell
    end
  end
  return text.table(lines, { align = align })
end

---@param lines string[]
---@param body string
---@param hidden integer Rows that the body leaves out.
---@return string
local function finish(lines, body, hidden)
  lines[#lines + 1] = body ~= "" and body or nil
  lines[#lines + 1] = hidden > 0 and "... " .. text.count(hidden, "more row") or nil
  return table.concat(lines, "\n")
end

---@param m cleave.Matrix
---@return string
function display.matrix(m)
  local head = m:take(tables.range(math.min(m.rows, MATRIX_ROWS)))
  local body = grid(m.cols, function(j)
    return tables.map(head:column(j), display.cell)
  end)
  return finish(
    { ("%s %d x %d"):format(m.sparse and "sparse matrix" or "matrix", m.rows, m.cols) },
    body,
    m.rows - #head
  )
end

--- "number" or "category", unless the loader saw an ID, a date or free text.
---@param layout cleave.Schema
---@param j integer
---@return string
function display.column_type(layout, j)
  return layout.kinds and layout.kinds[j] or schema.categories(layout, j) and "category" or "number"
end

---@param data cleave.Dataset
---@return string
local function describe_labels(data)
  if not data.y then
    return "no labels"
  elseif data.task ~= "classification" or type(data.y[1]) == "table" then
    return data.task
  end
  local counts = require("cleave.data.statistics").tally(data.y)
  local classes, shown = tables.sorted_keys(counts), {}
  for k = 1, math.min(#classes, MAX_CLASSES) do
    shown[k] = ("%s (%d)"):format(display.cell(classes[k]), counts[classes[k]])
  end
  shown[#shown + 1] = #classes > MAX_CLASSES and "..." or nil
  return ("%d class%s: %s"):format(#classes, #classes == 1 and "" or "es", table.concat(shown, ", "))
end

---@param name string
---@param kind string
---@param values any[]
---@return string[]
local function headed(name, kind, values)
  return { display.cell(name), "<" .. kind .. ">", table.unpack(tables.map(values, display.cell)) }
end

---@param data cleave.Dataset
---@return string
function display.dataset(data)
  local layout, head = data.schema, data:head(DATASET_ROWS)
  local features = text.count(layout.count, data.x.sparse and "sparse feature" or "feature")
  local lines = { ("dataset: %s, %s, %s"):format(text.count(#data, "row"), features, describe_labels(data)) }
  lines[2] = data.source and text.visible(data.source)
  local body = grid(layout.count, function(j)
    return headed(schema.name(layout, j), display.column_type(layout, j), schema.column(head, j))
  end, head.y and headed(data.target or "label", "target", head.y))
  return finish(lines, body, #data - #head)
end

return display

--- How matrices and datasets print: a heading, then the top left corner.
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local text = require "cleave.text"

local display = {}

local MATRIX_ROWS = 10
local DATASET_ROWS = 5
local WHOLE_DATASET_ROWS = 30
local PIPE_WIDTH = 100
local CELL_WIDTH = 20
local GAP = 2
local MAX_CLASSES = 6

--- The columns that a printed line may take.
---@return integer
function display.width()
  return native.terminal_size "stdout" or PIPE_WIDTH
end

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
  local width = 0
  for _, cell in ipairs(cells) do
    width = math.max(width, text.width(cell))
  end
  return width + GAP
end

---@param columns string[][]
---@param align ("left"|"right")[]
---@return string
local function side_by_side(columns, align)
  local lines = {}
  for j, cells in ipairs(columns) do
    for i, cell in ipairs(cells) do
      lines[i] = lines[i] or {}
      lines[i][j] = cell
    end
  end
  return text.table(lines, { align = align })
end

--- A table in the terminal's width. Columns that do not fit follow below, after the first again.
---@param lines string[][] The first is the longest.
---@param align ("left"|"right")[]
---@return string
function display.folded(lines, align)
  local function column(j)
    return tables.map(lines, function(line)
      return line[j] or ""
    end)
  end
  local blocks, room = {}, 0
  for j = 2, #lines[1] do
    local cells = column(j)
    if column_width(cells) > room then
      blocks[#blocks + 1] = { columns = { column(1) }, align = { align[1] } }
      room = display.width() + GAP - column_width(column(1))
    end
    table.insert(blocks[#blocks].columns, cells)
    table.insert(blocks[#blocks].align, align[j])
    room = room - column_width(cells)
  end
  return table.concat(
    tables.map(blocks, function(block)
      return side_by_side(block.columns, block.align)
    end),
    "\n\n"
  )
end

--- Lays out as many columns as fit on a line, then `last`.
---@param count integer
---@param column fun(j: integer): string[]
---@param last? string[]
---@return string
local function grid(count, column, last)
  local columns, room = {}, display.width() + GAP - (last and column_width(last) or 0)
  for j = 1, count do
    local cells = column(j)
    room = room - column_width(cells)
    if room < (j < count and column_width { "..." } or 0) then
      columns[j] = tables.map(cells, function()
        return "..."
      end)
      break
    end
    columns[j] = cells
  end
  columns[#columns + 1] = last
  return side_by_side(
    columns,
    tables.map(columns, function()
      return "right"
    end)
  )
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
---@param rows? integer
---@return string
function display.matrix(m, rows)
  local head = m:take(tables.range(math.min(m.rows, rows or MATRIX_ROWS)))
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
  return tables.append({ display.cell(name), "<" .. kind .. ">" }, tables.map(values, display.cell))
end

--- Broken into lines for a terminal, and left whole for a file or a pipe.
---@param paragraph string
---@return string[]
local function wrapped(paragraph)
  local width = native.terminal_size "stdout"
  return width
      and tables.map(text.wrap(paragraph, width), function(line)
        return text.truncate(line, width)
      end)
    or { paragraph }
end

---@param data cleave.Dataset
---@param rows? integer
---@return string
function display.dataset(data, rows)
  rows = rows or data.shown or (#data <= WHOLE_DATASET_ROWS and #data or DATASET_ROWS)
  local layout, head = data.schema, data:head(rows)
  local features = text.count(layout.count, data.x.sparse and "sparse feature" or "feature")
  local heading = ("dataset: %s, %s, %s"):format(text.count(#data, "row"), features, describe_labels(data))
  local lines = {}
  for _, paragraph in ipairs { heading, data.source and text.visible(data.source) } do
    tables.append(lines, wrapped(paragraph))
  end
  local body = grid(layout.count, function(j)
    return headed(schema.name(layout, j), display.column_type(layout, j), schema.column(head, j))
  end, head.y and headed(data.target or "label", "target", head.y))
  return finish(lines, body, #data - #head)
end

return display

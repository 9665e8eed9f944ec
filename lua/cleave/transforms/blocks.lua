--- For transforms that make a block of columns from each of some columns, and put the blocks side by side.
local columns = require "cleave.data.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"

---@alias cleave.Block { x: cleave.Matrix, schema: cleave.Schema }|cleave.Dataset

local blocks = {}

--- The positions of the features that a user gave by name or by position.
---@param data cleave.Dataset
---@param caller string
---@param keys any One, or a list.
---@return integer[]
function blocks.find(data, caller, keys)
  local positions = columns.locate(data, caller, keys)
  for _, j in ipairs(positions) do
    if j == columns.TARGET then
      errors.raise("%s: %s is the target, not a feature", caller, errors.show(columns.target_name(data)))
    end
  end
  return positions
end

--- A column's cells as text, with "" where one is missing.
---@param data cleave.Dataset
---@param j integer
---@return string[]
function blocks.texts(data, j)
  local categories, cells = schema.categories(data.schema, j), data.x:column(j) --[[@as any[] ]]
  for i, value in ipairs(cells) do
    cells[i] = categories and categories[value] or not categories and rows.text(value) or ""
  end
  return cells
end

--- The `verbatim` hook of a family that reads each text afresh or passes it on, and so keeps none.
---@param self cleave.Transform
---@return table<integer, boolean>
function blocks.text_columns(self)
  local all = {}
  for j in pairs(self.schema.categories or {}) do
    all[j] = true
  end
  return all
end

--- A repeated name gets a number, as in "age (2)". Nil if a block has no names.
---@param list cleave.Block[]
---@return string[]?
local function distinct_names(list)
  local names, used = {}, {}
  for _, block in ipairs(list) do
    if not block.schema.names then
      return nil
    end
    for _, name in ipairs(block.schema.names) do
      local distinct, copy = name, 1
      while used[distinct] do
        copy = copy + 1
        distinct = ("%s (%d)"):format(name, copy)
      end
      names[#names + 1], used[distinct] = distinct, true
    end
  end
  return names
end

--- A vocabulary makes many names, and they follow from a transform's state, so they are made once.
---@type table<table, string[]>
local names_of = setmetatable({}, { __mode = "k" })

--- Joins by halves, so that each value is copied only a few times however many blocks there are.
---@param list cleave.Block[]
---@param first integer
---@param last integer
---@return cleave.Matrix
local function joined(list, first, last)
  if first == last then
    return list[first].x
  end
  local middle = (first + last) // 2
  return native.join_columns(joined(list, first, middle), joined(list, middle + 1, last))
end

--- The data with these blocks, side by side, in place of its columns.
---@param data cleave.Dataset
---@param all cleave.Block[] At least one.
---@param state table Of the transform that made them.
---@return cleave.Dataset
function blocks.join(data, all, state)
  local list, layout, sparse = {}, { count = 0, categories = {}, kinds = {} }, false
  for _, block in ipairs(all) do
    for _, field in ipairs { "categories", "kinds" } do
      for j, value in pairs(block.schema[field] or {}) do
        layout[field][layout.count + j] = value
      end
    end
    list[#list + 1] = block.x.cols > 0 and { x = block.x, schema = block.schema } or nil
    layout.count, sparse = layout.count + block.x.cols, sparse or block.x.sparse
  end
  for _, block in ipairs(sparse and list or {}) do
    block.x = block.x.sparse and block.x or block.x:compress()
  end
  list[1] = list[1] or all[1]
  names_of[state] = names_of[state] or #list == 1 and list[1].schema.names or distinct_names(list)
  layout.names = names_of[state]
  return dataset.derive(data, { x = joined(list, 1, #list), schema = layout, source = false })
end

--- The transform of a family whose state lists, for each column that it replaces, what it learnt.
---@param apply fun(part: table, data: cleave.Dataset, options: table): cleave.Block
---@return fun(self: cleave.Transform, data: cleave.Dataset): cleave.Dataset
function blocks.replacing(apply)
  return function(self, data)
    local list, sources = {}, {}
    for k, part in ipairs(self.state.parts) do
      list[k], sources[k] = apply(part, data, self.options), part.source
    end
    list[#list + 1] = columns.remove(data, sources)
    return blocks.join(data, list, self.state)
  end
end

return blocks

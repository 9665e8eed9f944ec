--- Reading, choosing, naming and replacing a dataset's features.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local columns = {}

--- Where a position is expected, this stands for the labels.
local TARGET = 0
columns.TARGET = TARGET

--- Sparse data may have millions of numbered columns. Past this many, they get no list of names.
local MAX_NAMED = 100000

--- The fields of a schema that are keyed by a column's position.
local BY_COLUMN = { "categories", "kinds", "unused", "verbatim", "capped" }

--- The name of the labels' column. Labels that came without one go by "label".
---@param data cleave.Dataset
---@return string?
function columns.target_name(data)
  if data.target or not data.y then
    return data.target
  end
  local find, name = schema.finder(data.schema), "label"
  while find(name) do
    name = name .. "_"
  end
  return name
end

--- The positions of columns that a user gave by name or by position.
---@param data cleave.Dataset
---@param caller string
---@param keys any One, or a list.
---@param extra? any A further argument, which is a column that the user left outside the list.
---@return integer[]
function columns.locate(data, caller, keys, extra)
  keys = type(keys) == "table" and keys or { keys == nil and 0 / 0 or keys }
  if extra ~= nil or select(2, rows.extent(keys)) or type(next(keys)) == "string" then
    errors.raise('%s takes a list of columns, as in { "age", "fare" }', caller)
  end
  local find, target = schema.finder(data.schema), data.y and columns.target_name(data)
  return tables.map(keys, function(key)
    if type(key) == "string" then
      return find(key) or key == target and TARGET or schema.refuse_name(data, caller, key)
    end
    return api.check(
      caller,
      { name = "a column", type = "string|integer", min = 1, max = data.schema.count },
      key
    )
  end)
end

---@param data cleave.Dataset
---@param caller string
---@param key any
---@return integer
function columns.locate_one(data, caller, key)
  api.check(caller, { name = "the column", type = "string|integer" }, key)
  return columns.locate(data, caller, key)[1]
end

---@param data cleave.Dataset
---@param j integer
---@return any[]
function columns.values(data, j)
  return j == TARGET and data:labels() or schema.column(data, j)
end

--- A copy to change. It forgets where a file had the columns, since they are about to move.
---@param layout cleave.Schema
---@return cleave.Schema
local function editable(layout)
  local copy = tables.merge(layout)
  for _, field in ipairs(BY_COLUMN) do
    copy[field] = (layout[field] or field == "categories") and tables.merge(layout[field]) or nil
  end
  copy.origin = nil
  return copy
end

---@param layout cleave.Schema
---@param names string[]
---@return cleave.Schema layout
local function named(layout, names)
  layout.names, layout.count = names, #names
  layout.first_index, layout.added, layout.may_be_wider = nil, nil, nil
  return layout
end

---@param layout cleave.Schema
---@return boolean
local function is_too_wide_to_name(layout)
  return not layout.names and layout.count > MAX_NAMED
end

--- The features at these distinct positions.
---@param data cleave.Dataset
---@param positions integer[]
---@return cleave.Dataset
local function keep(data, positions)
  local layout, names = editable(data.schema), {}
  for k, j in ipairs(positions) do
    names[k] = schema.name(data.schema, j)
  end
  for _, field in ipairs(BY_COLUMN) do
    local old = layout[field]
    layout[field] = old and {}
    for k, j in ipairs(old and positions or {}) do
      layout[field][k] = old[j]
    end
  end
  return dataset.derive(data, { x = native.select_columns(data.x, positions), schema = named(layout, names) })
end

--- The data with a column at position j, which may be one past the last.
---@param data cleave.Dataset
---@param j integer
---@param name string
---@param cells table<integer, any>
---@return cleave.Dataset
function columns.put(data, j, name, cells)
  local layout = editable(data.schema)
  local column <close>, categories = rows.encode_column(cells, #data, name)
  for _, field in ipairs(BY_COLUMN) do
    (layout[field] or {})[j] = nil
  end
  layout.categories[j] = categories
  if j <= layout.count then
    layout.origin = data.schema.origin
    return dataset.derive(data, { x = native.replace_column(data.x, j, column), schema = layout })
  elseif is_too_wide_to_name(layout) then
    layout.added, layout.count = tables.append(tables.merge(layout.added), { name }), j
  else
    named(layout, tables.append(schema.names(layout), { name }))
  end
  return dataset.derive(data, { x = native.join_columns(data.x, column), schema = layout })
end

--- Numbered columns that have no list of names are emptied instead, so that the others keep their numbers.
---@param data cleave.Dataset
---@param dropped table<integer, any>
---@return cleave.Dataset
local function remove_from_wide(data, dropped)
  local numbered, kept = schema.numbered(data.schema), {}
  for j = numbered + 1, data.schema.count do
    kept[#kept + 1] = not dropped[j] and j or nil
  end
  local added, layout = keep(data, kept), editable(data.schema)
  local x = native.shift_columns(data.x, 0, numbered)
  for j in pairs(dropped) do
    x = j ~= TARGET and j <= numbered and native.replace_column(x, j, native.zeros(#data, 1)) or x
  end
  for j in pairs(layout.categories) do
    layout.categories[j] = j <= numbered and not dropped[j] and layout.categories[j] or nil
  end
  for k, texts in pairs(added.schema.categories) do
    layout.categories[numbered + k] = texts
  end
  layout.added, layout.count = kept[1] and added.schema.names, numbered + #kept
  return dataset.derive(data, { x = native.join_columns(x, added.x), schema = layout })
end

--- The data without the features at these positions.
---@param data cleave.Dataset
---@param positions integer[]
---@return cleave.Dataset
function columns.remove(data, positions)
  local dropped, kept = tables.positions(positions), {}
  dropped[TARGET] = nil
  if next(dropped) == nil then
    return data
  elseif is_too_wide_to_name(data.schema) then
    return remove_from_wide(data, dropped)
  end
  for j = 1, data.schema.count do
    kept[#kept + 1] = not dropped[j] and j or nil
  end
  return keep(data, kept)
end

--- The data with other labels, or with none.
---@param data cleave.Dataset
---@param y any[]?
---@param target string?
---@param task cleave.Task? By default the labels decide.
---@return cleave.Dataset
function columns.labelled(data, y, target, task)
  local layout = tables.merge(data.schema)
  layout.target = target
  return dataset.derive(
    data,
    { schema = layout, y = y or false, target = target or false, task = task or false, classes = false }
  )
end

---@param data cleave.Dataset
---@param key any
---@return any[]
function columns.column(data, key)
  return columns.values(data, columns.locate_one(data, "data:column", key))
end

---@param data cleave.Dataset
---@param keys any
---@param extra nil
---@return cleave.Dataset
function columns.select(data, keys, extra)
  local positions, seen = {}, {}
  for _, j in ipairs(columns.locate(data, "data:select", keys, extra)) do
    if seen[j] then
      errors.raise("data:select: column %s is listed twice", errors.show(schema.name(data.schema, j)))
    elseif j ~= TARGET then
      positions[#positions + 1], seen[j] = j, true
    end
  end
  return keep(data, positions)
end

---@param data cleave.Dataset
---@param keys any
---@param extra nil
---@return cleave.Dataset
function columns.drop(data, keys, extra)
  local positions = columns.locate(data, "data:drop", keys, extra)
  return columns.remove(tables.positions(positions)[TARGET] and columns.labelled(data) or data, positions)
end

---@param data cleave.Dataset
---@param renames any
---@return cleave.Dataset
function columns.rename(data, renames)
  api.check("data:rename", { name = "the argument", type = "table" }, renames)
  local olds, names, target = tables.sorted_keys(renames), schema.names(data.schema), data.target
  for k, j in ipairs(columns.locate(data, "data:rename", olds)) do
    local name = api.check("data:rename", { name = "a new name", type = "string" }, renames[olds[k]])
    if j == TARGET then
      target = name
    else
      names[j] = name
    end
  end
  local first = tables.positions(names)
  for j, name in ipairs(names) do
    if first[name] ~= j or name == target then
      errors.raise("data:rename: two columns would be named %s", errors.show(name))
    end
  end
  local layout = named(tables.merge(data.schema, { target = target }), names)
  return dataset.derive(data, { schema = layout, target = target })
end

--- One value for each row, from a user's list, one-column matrix or function.
---@param data cleave.Dataset
---@param values any
---@return table<integer, any>
local function cells_of(data, values)
  api.check("data:set", { name = "the values", type = "table|function|cleave.Matrix" }, values)
  if type(values) == "function" then
    return require("cleave.data.each_row").call(data, "data:set", values)
  elseif type(values) == "userdata" then
    values = values.cols == 1 and values:column(1) or values:totable()
  end
  rows.check_start(values, "data:set: the list")
  local count = rows.extent(values)
  if count ~= #data then
    errors.raise("data:set: there are %d rows but %d values; write 0/0 for a missing one", #data, count)
  end
  return values
end

---@param data cleave.Dataset
---@param name any
---@param values any
---@return cleave.Dataset
function columns.set(data, name, values)
  api.check("data:set", { name = "the name", type = "string" }, name)
  local cells = cells_of(data, values)
  if name == columns.target_name(data) then
    local labels = {}
    for i = 1, #data do
      labels[i] = dataset.label(cells[i])
    end
    return data:relabel(labels)
  end
  return columns.put(data, schema.finder(data.schema)(name) or data.schema.count + 1, name, cells)
end

---@param data cleave.Dataset
---@param name any
---@param f any
---@return cleave.Dataset
function columns.add(data, name, f)
  api.check("data:add", { name = "the name", type = "string" }, name)
  if schema.finder(data.schema)(name) or name == data.target then
    errors.raise(
      "data:add: there is already a column named %s; choose another name, or replace it with data:set",
      errors.show(name)
    )
  end
  return columns.put(
    data,
    data.schema.count + 1,
    name,
    require("cleave.data.each_row").call(data, "data:add", f)
  )
end

---@param data cleave.Dataset
---@param key any
---@return cleave.Dataset
function columns.counts(data, key)
  local j = columns.locate_one(data, "data:counts", key == nil and columns.target_name(data) or key)
  local name = j == TARGET and columns.target_name(data) or schema.name(data.schema, j)
  local counts, values = require("cleave.data.statistics").tally(columns.values(data, j))
  table.sort(values, function(a, b)
    return counts[a] > counts[b] or (counts[a] == counts[b] and tables.before(a, b))
  end)
  local uses, missing, place = {}, #data, 1
  for k, value in ipairs(values) do
    uses[k], missing = counts[value], missing - counts[value]
  end
  if missing > 0 then
    while uses[place] and uses[place] >= missing do
      place = place + 1
    end
    table.insert(values, place, 0 / 0)
    table.insert(uses, place, missing)
  end
  local column, categories = rows.encode_column(values, #values, name)
  return dataset.new {
    x = native.join_columns(column, native.column(uses)),
    schema = {
      count = 2,
      names = { name, name == "count" and "count_" or "count" },
      categories = { categories },
    },
  }
end

return columns

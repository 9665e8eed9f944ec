--- `cleave.concat`: the rows of several datasets as one.
local api = require "cleave.api"
local columns = require "cleave.data.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

local concat = {}

api.declare {
  name = "cleave.concat",
  signature = "(datasets) -> dataset",
  summary = "Gives the rows of a list of datasets, with columns matched by name. A column that one of them "
    .. "lacks is missing in its rows, with a notice.",
  example = "local train, test = cleave.datasets.iris():split()\nprint(cleave.concat { train, test })",
}

---@param parts any
---@param extra any
local function check_parts(parts, extra)
  if not tables.is_plain(parts) or parts[1] == nil or extra ~= nil or select(2, rows.extent(parts)) then
    errors.raise "cleave.concat takes one list of datasets, as in cleave.concat { a, b }"
  end
  for k, part in pairs(parts) do
    if math.type(k) ~= "integer" or native.typename(part) ~= "cleave.Dataset" then
      errors.raise("cleave.concat: item %s must be a dataset, not %s", errors.show(k), errors.show(part))
    end
  end
end

---@param parts cleave.Dataset[]
---@param field string
---@return cleave.Dataset?
local function first_with(parts, field)
  for _, part in ipairs(parts) do
    if part[field] then
      return part
    end
  end
end

--- A file's last column loads as its target, so the parts may differ in which column has that role.
---@param part cleave.Dataset
---@param target string?
---@return cleave.Dataset
local function with_target(part, target)
  if target and part.target ~= target and schema.finder(part.schema)(target) then
    return part:with { target = target }
  end
  return part.target and part.target ~= target and part:with { target = false } or part
end

---@param part cleave.Dataset
---@param names table<string, any>
---@return boolean
local function shares_a_name(part, names)
  for _, name in ipairs(part.features) do
    if names[name] then
      return true
    end
  end
  return part.schema.count == 0
end

--- Brings parts that have names to the same columns, in order of first appearance.
---@param parts cleave.Dataset[]
---@return cleave.Dataset[]
local function matched_by_name(parts)
  local names, seen = {}, {}
  for k, part in ipairs(parts) do
    if #names > 0 and not shares_a_name(part, seen) then
      errors.raise(
        "cleave.concat: dataset %d shares no column name with those before it; rename its columns",
        k
      )
    end
    for _, name in ipairs(part.features) do
      names[#names + 1], seen[name] = not seen[name] and name or nil, true
    end
  end
  local matched = {}
  for k, part in ipairs(parts) do
    local present, absent = tables.positions(part.features), {}
    for _, name in ipairs(names) do
      absent[#absent + 1] = not present[name] and name or nil
    end
    if #absent > 0 then
      errors.notice(
        "cleave.concat: dataset %d lacks %s, so its rows have gaps there",
        k,
        errors.show_list(absent)
      )
      local layout = tables.merge(part.schema, { count = #names })
      layout.names, layout.added = tables.append(tables.merge(part.features), absent), nil
      local gaps = native.zeros(#part, #absent) + 0 / 0
      part = dataset.derive(part, { x = native.join_columns(part.x, gaps), schema = layout })
    end
    matched[k] = part:select(names)
  end
  return matched
end

--- Brings LIBSVM data to one range of indices. Other parts without names must be equally wide.
---@param parts cleave.Dataset[]
---@return cleave.Dataset[]
local function matched_by_number(parts)
  local first, last = 1, 0
  for k, part in ipairs(parts) do
    local start = part.schema.first_index
    if not (start and parts[1].schema.first_index) and part.schema.count ~= parts[1].schema.count then
      errors.raise(
        "cleave.concat: dataset %d has %d features but dataset 1 has %d, and there are no names to match",
        k,
        part.schema.count,
        parts[1].schema.count
      )
    end
    first, last = math.min(first, start or 1), math.max(last, (start or 1) + part.schema.count - 1)
  end
  return tables.map(parts, function(part)
    local shift, count = (part.schema.first_index or 1) - first, last + 1 - first
    if shift == 0 and count == part.schema.count then
      return part
    end
    local layout = tables.merge(part.schema, { count = count, first_index = first, categories = {} })
    for j, texts in pairs(part.schema.categories or {}) do
      layout.categories[j + shift] = texts
    end
    return dataset.derive(part, { x = native.shift_columns(part.x, shift, count), schema = layout })
  end)
end

--- Recodes column j of every block to one list of categories, and gives it. Numbers become text.
---@param parts cleave.Dataset[]
---@param blocks cleave.Matrix[] Copies of the parts' values.
---@param j integer
---@return string[]
local function merge_categories(parts, blocks, j)
  local categories, code_of = {}, {}
  for k, part in ipairs(parts) do
    local texts = schema.categories(part.schema, j)
    if not texts then
      local column <close>, spelt = native.code_cells(tables.map(part.x:column(j), rows.text), #part)
      blocks[k], texts = native.replace_column(blocks[k], j, column), spelt or {}
    end
    local codes = tables.map(texts, function(text)
      if not code_of[text] then
        categories[#categories + 1], code_of[text] = text, #categories + 1
      end
      return code_of[text]
    end)
    native.recode_column(blocks[k], j, codes)
  end
  return categories
end

---@param parts cleave.Dataset[] With the same columns.
---@return cleave.Matrix
---@return cleave.Schema
local function stack(parts)
  local layout, is_text = tables.merge(parts[1].schema, { categories = {}, kinds = {} }), {}
  for k = #parts, 1, -1 do
    is_text = tables.merge(is_text, parts[k].schema.categories)
    layout.kinds = tables.merge(layout.kinds, parts[k].schema.kinds)
  end
  local blocks = tables.map(parts, function(part)
    return next(is_text) and part.x:copy() or part.x
  end)
  for j in pairs(is_text) do
    layout.categories[j] = merge_categories(parts, blocks, j)
  end
  local x = native.stack_rows(blocks)
  local widened = x.storage == "doubles" and next(is_text) and parts[1].x.storage ~= "doubles"
  return widened and native.compact(x) or x, layout
end

--- One of the lists with an item for each row, joined. Nil if no part has it.
---@param parts cleave.Dataset[]
---@param field "y"|"weights"|"groups"
---@param filler any For the rows of a part that lacks it; nil to refuse such a part.
---@return any[]?
local function joined(parts, field, filler)
  if not first_with(parts, field) then
    return nil
  end
  local list = {}
  for k, part in ipairs(parts) do
    if not part[field] and filler == nil then
      errors.raise("cleave.concat: dataset %d has no %s, but another has", k, field)
    end
    tables.append(list, part[field] or {})
    for _ = 1, part[field] and 0 or #part do
      list[#list + 1] = filler
    end
  end
  return list
end

--- Labels that load as numbers from one file and as text from another are the same classes.
---@param labels any[]
---@return any[]
local function unified(labels)
  local kinds = {}
  for _, label in ipairs(select(2, statistics.tally(labels))) do
    kinds[type(label)] = true
  end
  if kinds.table then
    return dataset.read_labels(labels, #labels)
  end
  return kinds.string
      and kinds.number
      and tables.map(labels, function(label)
        return rows.text(label) or label
      end)
    or labels
end

--- The task that all labelled parts have, if they agree.
---@param parts cleave.Dataset[]
---@return cleave.Task?
local function shared_task(parts)
  local task
  for _, part in ipairs(parts) do
    if task and part.task and part.task ~= task then
      return nil
    end
    task = task or part.task
  end
  return task
end

---@param parts cleave.Dataset[]
---@param extra nil
---@return cleave.Dataset
function concat.concat(parts, extra)
  check_parts(parts, extra)
  local target, has_names = (first_with(parts, "target") or {}).target, false
  parts = tables.map(parts, function(part)
    part = with_target(part, target)
    has_names = has_names or part.schema.names ~= nil or part.schema.added ~= nil
    return part
  end)
  local x, layout = stack((has_names and matched_by_name or matched_by_number)(parts))
  local y = joined(parts, "y", 0 / 0)
  local data = dataset.new {
    x = x,
    schema = layout,
    weights = joined(parts, "weights", 1),
    groups = joined(parts, "groups", nil),
  }
  return columns.labelled(data, y and unified(y), target, shared_task(parts))
end

return concat

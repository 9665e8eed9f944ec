--- Changing a dataset's labels, and which columns are its target, weights and groups.
local api = require "cleave.api"
local columns = require "cleave.data.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

local roles = {}

--- As `columns.labelled`, but it forgets how a file spelt the former labels.
---@param data cleave.Dataset
---@param labels any[]?
---@param target string?
---@param task cleave.Task?
---@return cleave.Dataset
local function relabelled(data, labels, target, task)
  local layout = tables.merge(data.schema)
  if layout.dialect then
    layout.dialect = tables.merge(layout.dialect)
    layout.dialect.labels = nil
  end
  return columns.labelled(dataset.derive(data, { schema = layout }), labels, target, task)
end

--- Whether a table maps old labels to new ones, rather than listing a label for each row. A list
--- does if it has an item for each class from 1 to the highest, and not one for each row.
---@param data cleave.Dataset
---@param how table
---@return boolean
local function is_mapping(data, how)
  local keys = 0
  for _ in pairs(how) do
    keys = keys + 1
  end
  if keys == #data and #how == #data then
    return false
  end
  for i = 1, keys do
    if how[i] == nil then
      return true
    end
  end
  local highest = 0
  for _, label in ipairs(data.y) do
    if label == label then
      highest = math.max(highest, how[label] ~= nil and label or math.huge)
    end
  end
  return highest == keys
end

---@param data cleave.Dataset
---@param mapping table
---@return fun(label: any): any
local function looking_up(data, mapping)
  local present, absent = statistics.tally(data.y), {}
  for _, key in ipairs(tables.sorted_keys(mapping)) do
    absent[#absent + 1] = not present[key] and errors.show(key) or nil
  end
  if #absent > 0 then
    errors.notice("data:relabel: no row has the label %s", errors.show_list(absent, tostring))
  end
  return function(label)
    if mapping[label] == nil then
      return label
    end
    return mapping[label]
  end
end

---@param labels any[]
---@return any
local function first_text(labels)
  for _, label in ipairs(labels) do
    if type(label) == "string" then
      return label
    end
  end
end

--- A task that the user chose against the look of the labels outlives a change that keeps that look.
---@param data cleave.Dataset
---@param labels any[]
---@return cleave.Task?
local function lasting_task(data, labels)
  if not data.y or dataset.infer_task(data.y) ~= dataset.infer_task(labels) then
    return nil
  elseif data.task == "regression" and dataset.infer_task(labels) == "classification" then
    local _, distinct = statistics.tally(labels)
    return #distinct > 2 and not first_text(distinct) and data.task or nil
  end
  return data.task
end

---@param data cleave.Dataset
---@param how any
---@return cleave.Dataset
function roles.relabel(data, how)
  api.check("data:relabel", { name = "the argument", type = "table|function|cleave.Matrix" }, how)
  if type(how) == "table" and data.y and is_mapping(data, how) then
    how = looking_up(data, how)
  end
  local labels = how
  if type(how) == "function" then
    labels = data:labels() or errors.raise "data:relabel: the data has no labels to change; give a list"
    ---@cast labels -nil
    for i, label in ipairs(labels) do
      if label == label then
        labels[i] = dataset.label((how(label)))
      end
    end
  end
  labels = dataset.read_labels(labels, #data)
  return relabelled(data, labels, data.target, lasting_task(data, labels))
end

local RULES = {
  weights = {
    words = "a finite number of at least 0",
    holds = function(value)
      return api.is_finite(value) and value >= 0
    end,
  },
  groups = {
    words = "a value",
    holds = function(value)
      return value == value and type(value) ~= "table"
    end,
  },
}

---@param data cleave.Dataset
---@param role "weights"|"groups"
---@param j integer
---@return any[]
local function values_for(data, role, j)
  local values = columns.values(data, j)
  for i, value in ipairs(values) do
    if not RULES[role].holds(value) then
      errors.raise(
        "data:with: `%s` needs %s in every row, but row %d of column %s has %s",
        role,
        RULES[role].words,
        i,
        j == columns.TARGET and errors.show(columns.target_name(data)) or schema.show(data.schema, j),
        errors.show(value)
      )
    end
  end
  return role == "groups" and tables.map(values, dataset.label) or values
end

--- The data with column j as its labels, or with none. Its former labels join the features if `stay`.
---@param data cleave.Dataset
---@param j integer?
---@param stay boolean
---@return cleave.Dataset
local function retargeted(data, j, stay)
  local labels = j and tables.map(schema.column(data, j), dataset.label)
  local result = relabelled(data, labels, j and schema.name(data.schema, j))
  if not (data.y and stay) then
    return result
  elseif type(data.y[1]) == "table" then
    errors.raise 'data:with: the labels have several outputs, so they cannot become a feature; drop "label" first'
  end
  return columns.put(result, data.schema.count + 1, columns.target_name(data) --[[@as string]], data.y)
end

---@param data cleave.Dataset
---@param given any
---@return cleave.Dataset
function roles.with(data, given)
  local options = api.declared["data:with"]:resolve(given)
  local changes, taken = { task = options.task }, {}
  for _, role in ipairs { "weights", "groups" } do
    local j = options[role] and columns.locate_one(data, "data:with", options[role])
    changes[role], taken[#taken + 1] = j and values_for(data, role, j), j or nil
  end
  local target = options.target and columns.locate_one(data, "data:with", options.target)
  if target ~= nil and target ~= columns.TARGET then
    data = retargeted(data, target or nil, not tables.positions(taken)[columns.TARGET])
    taken[#taken + 1] = target or nil
  end
  if options.task and not data.y then
    errors.raise "data:with: a `task` needs labels; name a `target`"
  elseif options.task == "regression" and first_text(data.y) then
    errors.raise("data:with: regression needs numbers, but a label is %s", errors.show(first_text(data.y)))
  end
  return dataset.derive(columns.remove(data, taken), changes)
end

return roles

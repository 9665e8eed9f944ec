--- Which of a file's columns are features and which is the target.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- The columns that a file has.
---@class cleave.FileColumns
---@field count integer
---@field names? string[]

---@class cleave.ColumnChoice: cleave.FileColumns
---@field features integer[] Positions in the file.
---@field target? integer
---@field weights? integer
---@field groups? integer
---@field like? cleave.Schema The schema that `features` follows.

---@class cleave.Schema
---@field dialect? cleave.Dialect How the table that was loaded is written.
---@field origin? { count: integer, target: integer?, features: integer[] } Positions in the file that was loaded.

local columns = {}

--- What a column can be other than a feature. Each is an option, and a field of a choice.
columns.ROLES = { "target", "weights", "groups" }

--- An option that is one value or a list of them, as a list.
---@param value any
---@return any[]
function columns.listed(value)
  return type(value) == "table" and value or { value }
end

--- Turns a column's values into labels, in place: codes into their texts, whole numbers into integers.
---@param values any[] Numbers.
---@param categories? string[]
---@return any[]
function columns.labels(values, categories)
  local tointeger = math.tointeger
  for i = 1, #values do
    values[i] = categories and categories[values[i]] or tointeger(values[i]) or values[i]
  end
  return values
end

--- Checks a column's values as the weights of the rows.
---@param name string The file's.
---@param values number[]
---@param categories? string[]
---@return number[]
function columns.weights(name, values, categories)
  for i, weight in ipairs(values) do
    if categories or not (weight >= 0 and weight < math.huge) then
      local shown = errors.show(categories and categories[weight] or weight)
      errors.raise("%s: `weights` must be finite numbers of at least 0, but row %d has %s", name, i, shown)
    end
  end
  return values
end

--- Turns a column's values into the groups of the rows.
---@param name string The file's.
---@param values number[]
---@param categories? string[]
---@return any[]
function columns.groups(name, values, categories)
  for i, group in ipairs(values) do
    if group ~= group then
      errors.raise("%s: row %d has no value in the column of `groups`", name, i)
    end
  end
  return columns.labels(values, categories)
end

--- What "Body Mass G" and "body_mass_g" have in common.
---@param name string
---@return string
function columns.name_key(name)
  return ((utf8.len(name) and native.compatibility_fold(name) or name):gsub("[ \t\r\n_.-]+", ""))
end

--- Makes a function from a name to its position: the exact name, else one that is spelled alike.
---@param names string[]
---@return fun(name: string): integer?
function columns.finder(names)
  local exact, loose = tables.positions(names), nil
  return function(name)
    if exact[name] then
      return exact[name]
    end
    loose = loose or tables.positions(tables.map(names, columns.name_key))
    return loose[columns.name_key(name)]
  end
end

--- The positions of the columns that an option names.
---@param source cleave.Source
---@param file cleave.FileColumns
---@param option string
---@param keys any
---@return integer[]
function columns.locate(source, file, option, keys)
  local find = columns.finder(file.names or {})
  return tables.map(columns.listed(keys), function(key)
    local position = type(key) == "string" and (find(key) or key:find "^%d+$" and tonumber(key)) or key
    position = type(position) == "number" and math.tointeger(position)
    if position and position >= 1 and position <= file.count then
      return position
    elseif type(key) == "string" and file.names and not position then
      local hint = errors.hint(key, tables.slice(file.names, 1, math.min(file.count, 2000)))
      errors.raise("%s has no column %s for `%s`%s", source.name, errors.show(key), option, hint)
    end
    local kind = file.names and "a column's name or its" or "a column's"
    errors.raise(
      "%s: `%s` must be %s position from 1 to %d, not %s",
      source.name,
      option,
      kind,
      file.count,
      errors.show(key)
    )
  end)
end

--- A fitted model's named features, less those that it ignores and so does not ask for.
---@param like cleave.Schema
---@return cleave.Schema
function columns.used(like)
  if not like.names then
    return like
  end
  local used = { count = 0, names = {}, categories = {} }
  for j, name in ipairs(like.names) do
    if not (like.unused and like.unused[j]) then
      used.count = used.count + 1
      used.names[used.count], used.categories[used.count] = name, like.categories and like.categories[j]
    end
  end
  return used
end

--- The positions of a fitted model's features. Without names, a file may have the columns of the
--- training file, or those less the target, or just the features that the model uses.
---@param source cleave.Source
---@param file cleave.FileColumns
---@param like cleave.Schema
---@return integer[]
local function features_like(source, file, like)
  if file.names and like.names then
    local find = columns.finder(file.names)
    return tables.map(like.names, function(name)
      return find(name)
        or errors.raise("%s has no column %s, which the model needs", source.name, errors.show(name))
    end)
  end
  local origin = like.origin or { count = like.count + 1, target = like.count + 1 }
  local features = origin.features or tables.range(like.count)
  if file.count == origin.count then
    return features
  elseif origin.target and file.count == origin.count - 1 then
    return tables.map(features, function(position)
      return position > origin.target and position - 1 or position
    end)
  elseif file.count ~= like.count then
    errors.raise("%s has %d columns, but the model needs %d features", source.name, file.count, like.count)
  end
  return tables.range(like.count)
end

--- Applies the options `target`, `weights`, `groups` and `drop`.
---@param source cleave.Source
---@param file cleave.FileColumns
---@param options cleave.LoadOptions
---@param last_is_target? boolean Whether, by default, the last column that is left is the target.
---@return cleave.ColumnChoice
function columns.choose(source, file, options, last_is_target)
  local choice = { count = file.count, names = file.names, features = {} }
  local taken = {}
  for _, role in ipairs(columns.ROLES) do
    choice[role] = options[role] and columns.locate(source, file, role, options[role])[1] or nil
    taken[choice[role] or 0] = true
  end
  local like = options.like
  if like then
    local used = columns.used(like)
    local alone = file.count == used.count and used.count < like.count
    choice.like = (file.names or alone) and used or like
    choice.features = features_like(source, file, choice.like)
    return choice
  end
  local dropped = tables.positions(columns.locate(source, file, "drop", options.drop))
  for position = 1, file.count do
    choice.features[#choice.features + 1] = not dropped[position] and not taken[position] and position or nil
  end
  if options.target == nil and last_is_target and #choice.features > 1 then
    choice.target = table.remove(choice.features)
  end
  if #choice.features == 0 then
    errors.raise("%s: no column is left as a feature; check `target`, `drop` and `separator`", source.name)
  end
  return choice
end

--- The features' schema, with no categories yet. Its `origin` says where the file had them, if
--- that is not simply first.
---@param choice cleave.ColumnChoice
---@return cleave.Schema
function columns.schema(choice)
  local count = #choice.features
  local schema = { count = count, categories = {}, kinds = {} }
  if choice.like then
    schema.names, schema.first_index = choice.like.names, choice.like.first_index
    return schema
  end
  schema.names = choice.names
    and tables.map(choice.features, function(position)
      return choice.names[position]
    end)
  if choice.features[count] ~= count or choice.count > count + 1 then
    schema.origin = { count = choice.count, target = choice.target, features = choice.features }
  end
  return schema
end

--- Parts a matrix of all the file's columns into the features and the labels.
---@param all cleave.Matrix
---@param choice cleave.ColumnChoice
---@param classes? string[] The texts behind the target's codes.
---@return cleave.Matrix x
---@return any[]? y
function columns.split(all, choice, classes)
  local y = choice.target and columns.labels(all:column(choice.target), classes)
  local unchanged = #choice.features == all.cols
  for feature, position in ipairs(choice.features) do
    unchanged = unchanged and feature == position
  end
  return unchanged and all or native.select_columns(all, choice.features), y
end

--- The same with all roles, as fields of a dataset.
---@param source cleave.Source
---@param all cleave.Matrix
---@param choice cleave.ColumnChoice
---@param categories table<integer, string[]> By position in the file.
---@return table fields `x`, and those of `y`, `weights` and `groups` that the choice has.
function columns.fields(source, all, choice, categories)
  local fields = {}
  for _, role in ipairs { "weights", "groups" } do
    fields[role] = choice[role]
      and columns[role](source.name, all:column(choice[role]), categories[choice[role]])
  end
  fields.x, fields.y = columns.split(all, choice, categories[choice.target])
  return fields
end

return columns

--- `cleave.sql`: joins, grouping, sorting and windows, by SQLite on the datasets in place.
local api = require "cleave.api"
local columns = require "cleave.data.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local frame = require "cleave.data.frame"
local native = require "cleave.native"
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local sql = {}

local MAX_COLUMNS = 2000 -- SQLite's limit
local PARAMETER_TYPES = { number = true, string = true, boolean = true }
local TRUTH = { ["false"] = 0, ["true"] = 1 }

local SQL = api.declare {
  name = "cleave.sql",
  signature = "(query, tables, options) -> dataset",
  summary = "Runs an SQLite SELECT statement on datasets, given as { name = dataset }. A table has its dataset's "
    .. "features and target, and a missing value is NULL.",
  options = {
    {
      name = "target",
      type = "string",
      choices = { false },
      help = "The answer's column of labels. By default it has none.",
    },
    { name = "task", choices = { "classification", "regression" }, help = "By default the labels decide." },
    {
      name = "params",
      type = "table",
      check = function(params)
        for _, value in pairs(params) do
          if not PARAMETER_TYPES[type(value)] then
            return "a table of numbers, texts and booleans"
          end
        end
      end,
      help = "Values for the query: a list for its ? marks, or by name for marks such as :low.",
    },
  },
  example = [[
local query = "SELECT species, avg(petal_width) AS width FROM iris WHERE sepal_length > ? GROUP BY species"
print(cleave.sql(query, { iris = cleave.datasets.iris() }, { params = { 5 } }))]],
}

--- A name as SQL spells it, whatever characters it has.
---@param name string
---@return string
function sql.quoted(name)
  return '"' .. name:gsub('"', '""') .. '"'
end

--- SQL ignores the case of ASCII letters, in any locale.
---@param name string
---@return string
local function folded(name)
  return (name:gsub("[A-Z]", function(letter)
    return string.char(letter:byte() + 32)
  end))
end

---@param names string[]
---@param what string
local function check_names(names, what)
  local first_of = {}
  for _, name in ipairs(names) do
    local first = first_of[folded(name)]
    if name:find("\0", 1, true) then
      errors.raise("cleave.sql: among %s, %s has a NUL byte; rename it", what, errors.show(name))
    elseif first then
      errors.raise(
        "cleave.sql: among %s, SQL cannot tell %s from %s; rename one",
        what,
        errors.show(name),
        errors.show(first)
      )
    end
    first_of[folded(name)] = name
  end
end

--- Labels that are true and false are 1 and 0 in SQL, as such features are.
---@param view cleave.Frame
---@param data cleave.Dataset
local function number_truths(view, data)
  local classes = view.categories[data.schema.count + 1]
  for _, label in ipairs(classes and data.y or {}) do
    if type(label) ~= "boolean" and label == label then
      return
    end
  end
  if classes then
    native.recode_column(
      view.y,
      1,
      tables.map(classes, function(class)
        return TRUTH[class]
      end)
    )
    view.categories[data.schema.count + 1] = nil
  end
end

---@param name string
---@param data cleave.Dataset
---@return cleave.Frame
local function as_table(name, data)
  local view = frame.of(data, rows.text)
  local width = view.x.cols + view.y.cols
  if width == 0 or width > MAX_COLUMNS then
    errors.raise(
      "cleave.sql: table %s has %d columns, but SQLite takes 1 to %d; choose some with data:select",
      errors.show(name),
      width,
      MAX_COLUMNS
    )
  end
  number_truths(view, data)
  local names = schema.names(data.schema)
  for k = 1, view.y.cols do
    names[#names + 1] = columns.target_name(data) .. (type(data.y[1]) == "table" and k or "")
  end
  check_names(names, "the columns of " .. errors.show(name))
  for j, column in ipairs(names) do
    names[j] = sql.quoted(column) .. (view.categories[j] and " TEXT" or " REAL")
  end
  return tables.merge(
    view,
    { name = name, declaration = ("CREATE TABLE t(%s)"):format(table.concat(names, ", ")) }
  )
end

--- A join may give two columns one name, so later ones get "_2", "_3" and so on.
---@param names string[]
local function make_distinct(names)
  local first = tables.positions(names)
  for j, name in ipairs(names) do
    local number = 1
    while first[names[j]] and first[names[j]] ~= j do
      number = number + 1
      names[j] = name .. "_" .. number
    end
    first[names[j]] = j
  end
end

--- The loader's hints (an ID, a date, free text) follow a column that keeps its name and type.
---@param layout cleave.Schema
---@param data cleave.Dataset
local function inherit_kinds(layout, data)
  local find = schema.finder(layout)
  for source, kind in pairs(data.schema.kinds or {}) do
    local j = find(schema.name(data.schema, source))
    if j and (schema.categories(layout, j) == nil) == (schema.categories(data.schema, source) == nil) then
      layout.kinds[j] = kind
    end
  end
end

---@param given any
---@return string[] names
local function table_names(given)
  local names = tables.is_plain(given) and tables.sorted_keys(given)
  for _, name in ipairs(names or { false }) do
    if type(name) ~= "string" or native.typename(given[name]) ~= "cleave.Dataset" then
      errors.raise "cleave.sql: give each table as a dataset with a name, as in { people = data }; options come after that"
    end
  end
  ---@cast names string[]
  check_names(names, "the tables")
  return names
end

---@param query string
---@param given? table<string, cleave.Dataset>
---@param options? { target: string|false?, task: cleave.Task?, params: table? }
---@return cleave.Dataset
function sql.sql(query, given, options)
  api.check(SQL.name, { name = "the query", type = "string" }, query)
  options, given = SQL:resolve(options), given or {}
  local order = table_names(given)
  local views = tables.map(order, function(name)
    return as_table(name, given[name])
  end)
  local x, names, categories =
    native.sql.answer { name = SQL.name, query = query, params = options.params, tables = views }
  make_distinct(names)
  local layout = { count = #names, names = names, categories = categories, kinds = {} }
  for _, name in ipairs(order) do
    inherit_kinds(layout, given[name])
  end
  local answer = dataset.new { x = x, schema = layout }
  if options.target then
    columns.locate(answer, SQL.name, options.target)
  elseif options.task then
    errors.raise "cleave.sql: a `task` needs a `target`"
  end
  return answer:with { target = options.target, task = options.task }
end

return sql

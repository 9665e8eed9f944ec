--- `cleave.load`: its options, and the choice of a loader.
local api = require "cleave.api"
local errors = require "cleave.errors"
local files = require "cleave.files"
local formats = require "cleave.data.formats"
local native = require "cleave.native"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

---@alias cleave.ColumnKey string|integer A name, or a position in the file.

---@class cleave.LoadOptions
---@field format? string
---@field target? cleave.ColumnKey|false
---@field task? "classification"|"regression"
---@field drop? cleave.ColumnKey|cleave.ColumnKey[]
---@field header? boolean
---@field separator? string
---@field decimal? string
---@field skip? integer
---@field missing? string|number|(string|number)[]
---@field categorical? cleave.ColumnKey|cleave.ColumnKey[]|boolean
---@field encoding? string
---@field labels? string
---@field names? string[]
---@field weights? cleave.ColumnKey
---@field groups? cleave.ColumnKey
---@field quote? boolean
---@field sheet? string|integer
---@field member? string
---@field query? string
---@field like? cleave.Schema Not for users: read just these features, with their types.
---@field in_parts? boolean Not for users: refuse a file that can only be read whole.
---@field divisor? number Not for users: divides an array's values.

local load = {}

---@param words string
---@return fun(value: any): string?
local function list_of(words)
  return function(value)
    for position, item in pairs(type(value) == "table" and value or {}) do
      local follows = math.type(position) == "integer" and (position == 1 or value[position - 1] ~= nil)
      if not follows or (type(item) ~= "string" and type(item) ~= "number") then
        return "a list of " .. words
      end
    end
  end
end

local LOAD = api.declare {
  name = "cleave.load",
  signature = "(path, options) -> dataset",
  summary = "Reads a CSV, TSV, xlsx, JSON Lines, SQLite, LIBSVM, ARFF, npy, npz or IDX file, packed or not. "
    .. 'The path "-" is standard input.',
  options = {
    {
      name = "format",
      choices = function()
        return registry.names "loader"
      end,
      help = "The loader. By default the one that the extension names, else the content decides.",
    },
    {
      name = "target",
      type = "string|integer",
      choices = { false },
      min = 1,
      help = "The column of labels, by name or position, or false for none. By default the last.",
    },
    {
      name = "task",
      choices = { "classification", "regression" },
      help = "By default, what the labels suggest.",
    },
    {
      name = "drop",
      type = "table|string|integer",
      check = list_of "column names or positions",
      help = "Columns to leave out.",
    },
    { name = "header", type = "boolean", help = "Whether the first row names the columns." },
    {
      name = "names",
      type = "table",
      check = function(names)
        local texts = names[1] ~= nil and not list_of "names"(names)
        for position, name in ipairs(names) do
          texts = texts and type(name) == "string" and (name ~= "" or position < #names)
        end
        return not texts and "a list of column names" or nil
      end,
      help = "A name for each column of a file with no header. With header = true they replace the file's.",
    },
    { name = "weights", type = "string|integer", min = 1, help = "The column that weighs the rows." },
    {
      name = "groups",
      type = "string|integer",
      min = 1,
      help = "The column that groups the rows, for folds.",
    },
    { name = "quote", type = "boolean", help = "With false, a quote is a character like any other." },
    {
      name = "separator",
      type = "string",
      check = function(separator)
        return not separator:find '^[^%w"\r\n\0\128-\255]$'
            and 'one character, such as ",", ";", "\\t" or " "'
          or nil
      end,
      help = 'The character between cells; " " means any run of blanks.',
    },
    { name = "decimal", choices = { ".", "," }, help = "The decimal mark." },
    { name = "skip", type = "integer", min = 0, help = "How many lines lie above the table." },
    {
      name = "missing",
      type = "table|string|number",
      check = list_of "texts or numbers",
      help = 'Marks of a missing value. In columns of text they replace the usual ones, such as "NA" and "?".',
    },
    {
      name = "categorical",
      type = "table|string|integer|boolean",
      check = list_of "column names or positions",
      help = "Columns to read as text, exactly as written; true for all.",
    },
    {
      name = "encoding",
      type = "string",
      help = 'Such as "windows-1252", "GBK" or "UTF-16". By default UTF-8.',
    },
    {
      name = "labels",
      type = "string",
      help = "The label file of an IDX or npy pair, or the labels' array in an npz file.",
    },
    { name = "sheet", type = "string|integer", min = 1, help = "A workbook's sheet, by name or position." },
    {
      name = "member",
      type = "string",
      help = "The file to read in a zip or tar archive, or the array in an npz file.",
    },
    {
      name = "query",
      type = "string",
      help = "A SELECT statement on an SQLite file, or the name of a table.",
    },
  },
  example = [[
local path = os.tmpname()
cleave.datasets.iris():save(path, { format = "csv" })
print(cleave.load(path, { target = "species", drop = { "sepal_width" } }))
os.remove(path)]],
}

--- The loader that the options or the extension name, if there is one.
---@param path string
---@param options any
---@return string?
local function named_format(path, options)
  local extension = formats.ending(path)
  local name = type(options) == "table" and options.format or extension
  return name and registry.find("loader", name) and name or nil
end

---@param name string?
---@return boolean
local function is_users(name)
  return name ~= nil and registry.find("loader", name) ~= require("cleave.data.loaders")[name]
end

--- A user's loader may have options of its own, so they reach it unchecked.
---@param name string
---@param path string
---@param options? table
---@return cleave.Dataset
local function call_users_loader(name, path, options)
  local data = registry.get("loader", name)(path, tables.merge(options))
  if native.typename(data) ~= "cleave.Dataset" then
    errors.raise('the loader "%s" must return a cleave.dataset, not %s', name, errors.show(data))
  end
  return data
end

---@param options? cleave.LoadOptions
---@return cleave.LoadOptions
local function resolve(options)
  local resolved = LOAD:resolve(options)
  resolved.labels = resolved.labels and files.expand(resolved.labels)
  return resolved
end

---@param path string
---@param options? cleave.LoadOptions
---@return cleave.Dataset
function load.load(path, options)
  api.check(LOAD.name, { name = "the path", type = "string" }, path)
  path = files.expand(path)
  local name = named_format(path, options)
  if is_users(name) and (options == nil or type(options) == "table") then
    return call_users_loader(name --[[@as string]], path, options)
  end
  return formats.read(name, path, resolve(options))
end

--- Hands `consume` a file's rows a batch at a time, as the features of a fitted model's schema.
--- The schema's dialect settles what the options and the file leave open.
--- The labels are the text of the column `options.target`, if that is given.
---@param path string
---@param options cleave.LoadOptions
---@param schema cleave.Schema
---@param consume fun(batch: cleave.Dataset)
function load.each_batch(path, options, schema, consume)
  path = files.expand(path)
  local name = named_format(path, options)
  if is_users(name) then
    consume(call_users_loader(name --[[@as string]], path, options))
  else
    formats.each_batch(name, path, tables.merge(resolve(options), { like = schema }), consume)
  end
end

--- Opens a file that must be read a little at a time. The caller closes the source.
---@param path string
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function load.open_parts(path, options)
  local name = named_format(path, options)
  if is_users(name) then
    errors.raise('%s cannot be streamed, since the loader "%s" reads it whole; use cleave.load', path, name)
  end
  return formats.open(name, path, tables.merge(resolve(options), { in_parts = true }))
end

--- The options that load a second table, such as a test set, as the one behind a schema was read.
--- Those that are given win.
---@param schema cleave.Schema
---@param options? cleave.LoadOptions
---@return cleave.LoadOptions
function load.options_like(schema, options)
  local dialect, remembered = schema.dialect or {}, {}
  remembered.encoding, remembered.missing = dialect.encoding, dialect.missing
  if dialect.quote == false then
    remembered.quote = false
  end
  for _, name in ipairs(dialect.header and dialect.names or {}) do
    remembered.header = remembered.header or tonumber(name) and true -- a header that could pass for data
  end
  return tables.merge(remembered, options)
end

--- How the file behind a schema spelt its numbered classes, where that is not the plain way: "01" for 1.
---@param schema cleave.Schema
---@return table<number, string>
function load.spellings(schema)
  local spellings, dialect = {}, schema.dialect or {}
  for _, spelt in ipairs(dialect.labels or {}) do
    spellings[native.parse_number(spelt, dialect.decimal or ".") or spelt] = spelt
  end
  return spellings
end

return load

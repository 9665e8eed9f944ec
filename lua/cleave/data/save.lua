--- `data:save`: datasets as CSV, TSV or LIBSVM text.
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local text = require "cleave.text"

local save = {}

local FORMAT_OF_ENDING =
  { csv = "csv", tsv = "tsv", tab = "tsv", libsvm = "libsvm", svm = "libsvm", svmlight = "libsvm" }

--- Endings that promise no format. LIBSVM's own sets end in the last four.
local NEUTRAL_ENDINGS = tables.positions {
  "",
  "txt",
  "text",
  "dat",
  "data",
  "out",
  "tmp",
  "train",
  "test",
  "t",
  "tr",
  "val",
  "scale",
}

---@param data cleave.Dataset
---@return string[]
local function header(data)
  local names = schema.names(data.schema)
  local taken, name = tables.positions(names), data.target or "label"
  while taken[name] do
    name = name .. "_"
  end
  if data.y and type(data.y[1]) == "table" then
    for k in ipairs(data.y[1]) do
      names[#names + 1] = name .. k
    end
  elseif data.y then
    names[#names + 1] = name
  end
  return names
end

---@param data cleave.Dataset
---@param separator string
---@return cleave.Content
local function delimited(data, separator)
  local frame = require("cleave.data.frame").of(data, function(value)
    return type(value) == "string" and value:find "^%w[%w_.@/:-]*$" and value or text.csv_cell(value)
  end)
  return function(put)
    put(table.concat(tables.map(header(data), text.csv_cell), separator), "\n")
    native.write_delimited(frame, separator, put)
  end
end

--- The format holds one number as each label, so other classes are numbered in sorted order.
---@param data cleave.Dataset
---@return fun(i: integer): number
local function numeric_labels(data)
  if not data.y then
    errors.notice "the data has no labels, so each row is written with the label 0"
    return function()
      return 0
    end
  end
  local y, numbers = data.y, {}
  for i, label in ipairs(y) do
    if label ~= label or type(label) == "table" then
      errors.raise("a LIBSVM file needs one label in each row, and row %d has not; save as CSV", i)
    elseif type(label) ~= "number" and next(numbers) == nil then
      local classes = tables.sorted_keys((statistics.tally(y)))
      numbers = tables.positions(classes)
      errors.notice(
        "LIBSVM labels are numbers, so %s are written as 1 to %d",
        errors.show_list(classes),
        #classes
      )
    end
  end
  return function(i)
    return numbers[y[i]] or y[i]
  end
end

--- The groups as whole numbers, if they are to be written.
---@param data cleave.Dataset
---@param qid boolean?
---@return integer[]?
local function query_numbers(data, qid)
  if not data.groups or qid == false then
    return nil
  end
  local _, groups = statistics.tally(data.groups)
  local whole = true
  for _, group in ipairs(groups) do
    whole = whole and math.type(group) == "integer"
  end
  if qid == nil and not whole then
    errors.notice "the groups are not whole numbers, so they are left out; qid = true numbers them"
    return nil
  elseif qid == nil then
    errors.notice "the groups are written as qid:, which LIBSVM's own tools refuse; qid = false leaves them out"
  end
  local numbers = tables.positions(groups)
  return whole and data.groups or tables.map(data.groups, function(group)
    return numbers[group]
  end)
end

---@param data cleave.Dataset
---@param qid boolean?
---@return cleave.Content
local function libsvm(data, qid)
  local unfit = schema.text_columns(data.schema)[1] or select(2, native.find_nonfinite(data.x))
  if unfit then
    errors.raise(
      "a LIBSVM file holds only finite numbers, and column %s has others; save as CSV, or apply cleave.prepare() first",
      schema.show(data.schema, unfit)
    )
  end
  local label, shift = numeric_labels(data), (data.schema.first_index or 1) - 1
  local queries = query_numbers(data, qid)
  return function(put)
    for i = 1, #data do
      local words = { text.number(label(i)), queries and "qid:" .. queries[i] }
      local columns, values = data.x:entries(i)
      for k, j in ipairs(columns) do
        words[#words + 1] = j + shift .. ":" .. text.number(values[k])
      end
      put(table.concat(words, " "), "\n")
    end
  end
end

---@param data cleave.Dataset
---@param path string
---@param options { format: string?, qid: boolean? }
function save.dataset(data, path, options)
  local ending = (path:match "[^/]%.(%d*%a%w*)$" or ""):lower()
  local format = options.format or FORMAT_OF_ENDING[ending]
  if not format and not NEUTRAL_ENDINGS[ending] then
    errors.raise(
      "data:save cannot write a .%s file; end the name in .csv, .tsv or .libsvm, or name one of those as `format`",
      ending
    )
  end
  format = format or (data.schema.first_index and "libsvm" or "csv")
  files.write(
    path,
    format == "libsvm" and libsvm(data, options.qid) or delimited(data, format == "tsv" and "\t" or ",")
  )
end

return save

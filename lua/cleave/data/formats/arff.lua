--- Weka's ARFF files, dense or sparse.
local columns = require "cleave.data.formats.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Attribute
---@field name string
---@field kind "numeric"|"nominal"|"string"
---@field values? string[]
---@field hint? "date"|"text"

local arff = { options = { "drop", "encoding", "weights", "groups" } }

local TYPES = {
  numeric = { kind = "numeric" },
  real = { kind = "numeric" },
  integer = { kind = "numeric" },
  string = { kind = "string", hint = "text" },
  date = { kind = "string", hint = "date" },
}

--- Reads what follows `@attribute`.
---@param declaration string
---@return cleave.Attribute?
---@return string? fault
local function parse_attribute(declaration)
  local names, rest = native.arff_values(declaration, " \t{", 1)
  if not names or not names[1] then
    return nil, "an attribute needs a name, with any quote closed"
  elseif rest:find "^{" then
    local commas = rest:gsub("%b''", ""):gsub('%b""', ""):find "^[^}]*," -- else blanks set the values apart
    local values, after = native.arff_values(rest:sub(2), commas and ",}" or " \t,}", math.maxinteger)
    if not values or not after:find "^}" then
      return nil, "expected a list of values, as in {a, b}"
    end
    return { name = names[1], kind = "nominal", values = values }
  end
  local known = TYPES[rest:match("^%a*"):lower()]
  if not known then
    return nil, ("the type %s is not numeric, string, date or a list of values"):format(errors.show(rest))
  end
  return tables.merge(known, { name = names[1] })
end

---@param source cleave.Source
---@return cleave.Attribute[]
local function read_header(source)
  local attributes, declared, complete = {}, {}, false
  for line, number in source.line, source do
    local keyword, rest = line:match "^[ \t]*(%S?%a*)(.*)"
    local attribute, fault
    keyword = keyword:lower()
    if keyword == "@data" and #attributes > 0 then
      complete = true
      break
    elseif keyword == "@attribute" then
      attribute, fault = parse_attribute(rest)
    elseif keyword ~= "@relation" and keyword ~= "" and not keyword:find "^%%" then
      fault = "expected @attribute, or @data after the attributes"
    end
    if attribute and declared[attribute.name] then
      fault = ("the attribute %s is declared twice"):format(errors.show(attribute.name))
    elseif attribute and #attributes == native.max_table_columns then
      fault = ("there are more than the limit of %d attributes"):format(#attributes)
    elseif attribute then
      attributes[#attributes + 1], declared[attribute.name] = attribute, true
    end
    if fault then
      errors.raise("%s, line %d: %s", source.name, number, fault)
    end
  end
  if not complete then
    errors.raise("%s has no @data line", source.name)
  end
  return attributes
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
function arff.open(source, options)
  local attributes = read_header(source)
  local names = tables.map(attributes, function(attribute)
    return attribute.name
  end)
  local choice = columns.choose(source, { count = #names, names = names }, options, true)
  return function(bytes)
    local rows, schema = source:arff(bytes, attributes), columns.schema(choice)
    local categories = {}
    for position = 1, #names do
      categories[position] = rows[position] and rows[position].categories
    end
    for j, position in ipairs(choice.features) do
      schema.categories[j], schema.kinds[j] = categories[position], attributes[position].hint
    end
    local fields = columns.fields(source, rows.x, choice, categories)
    fields.weights, fields.schema, fields.task = fields.weights or rows.weights, schema, options.task
    fields.target, fields.source = names[choice.target], source.name .. ": ARFF"
    return dataset.new(fields)
  end
end

return arff

--- `cleave.formulas`: new columns from old ones. A formula is data, not Lua code: it has no loops and
--- reaches nothing but its own row, so a model file can hold it.
local blocks = require "cleave.transforms.blocks"
local categories = require "cleave.data.categories"
local columns = require "cleave.data.columns"
local errors = require "cleave.errors"
local operations = require "cleave.transforms.formulas.operations"
local parse = require "cleave.transforms.formulas.parse"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

--- A value for each row, with NaN where it is missing.
---@class cleave.FormulaValues
---@field type cleave.ValueType
---@field [integer] number|string

--- One pass of the formulas over a dataset.
---@class cleave.FormulaScope
---@field data cleave.Dataset
---@field is_text table<integer, boolean> As in training, since a new file may have only numbers there.
---@field made table<string, cleave.FormulaValues> By the formulas so far.
---@field formula string

local MISSING = 0 / 0
local AS_NUMBER = { [false] = 0.0, [true] = 1.0 }
local TYPE_WORDS = { number = "a number", text = "text" }

---@param scope cleave.FormulaScope
---@param name string
---@return cleave.FormulaValues
local function read_column(scope, name)
  local j = blocks.find(scope.data, "cleave.formulas", name)[1]
  local values = scope.is_text[j] and blocks.texts(scope.data, j) or scope.data.x:column(j) --[[@as table]]
  for i, value in ipairs(values) do
    values[i] = value == "" and MISSING or value
  end
  values.type = scope.is_text[j] and "text" or "number"
  return values
end

--- The type of an operation's result. Raises if it does not take these arguments.
---@param scope cleave.FormulaScope
---@param name string
---@param arguments cleave.FormulaValues[]
---@return cleave.ValueType
local function result_type(scope, name, arguments)
  local operation, same = operations[name], nil
  for k, takes in ipairs(operation.takes) do
    local given = arguments[k].type
    same = same or takes == "same" and given or nil
    local wanted = takes == "same" and same or takes == "any" and given or takes
    if wanted ~= given then
      errors.raise(
        "cleave.formulas: in %s, %s needs %s but gets %s",
        errors.show(scope.formula),
        errors.show(name),
        TYPE_WORDS[wanted],
        TYPE_WORDS[given]
      )
    end
  end
  return operation.gives == "same" and same or operation.gives --[[@as cleave.ValueType]]
end

---@param scope cleave.FormulaScope
---@param node cleave.FormulaNode
---@return cleave.FormulaValues
local function evaluate(scope, node)
  if node.column then
    return scope.made[node.column] or read_column(scope, node.column)
  elseif node.value then
    local values = { type = type(node.value) == "string" and "text" or "number" }
    for i = 1, #scope.data do
      values[i] = node.value
    end
    return values
  end
  local arguments = tables.map(node, function(child)
    return evaluate(scope, child)
  end)
  local operation, values =
    operations[node.operation], { type = result_type(scope, node.operation, arguments) }
  local first, second, third = arguments[1], arguments[2] or {}, arguments[3] or {}
  for i = 1, #scope.data do
    local a, b, c, value = first[i], second[i], third[i], nil
    if operation.sees_missing or (a == a and b == b) then
      value = operation.compute(a, b, c)
    end
    values[i] = AS_NUMBER[value] or math.type(value) == "integer" and value + 0.0 or value or MISSING
  end
  return values
end

--- The name and the tree of each formula. They follow from the options, so they are not saved.
---@type table<table, { name: string, tree: cleave.FormulaNode }[]>
local parsed = setmetatable({}, { __mode = "k" })

---@param formulas any[]
---@return { name: string, tree: cleave.FormulaNode }[]
local function parse_all(formulas)
  parsed[formulas] = parsed[formulas]
    or tables.map(formulas, function(formula)
      if type(formula) ~= "string" then
        errors.raise(
          'cleave.formulas takes texts such as "area = width * height", not %s',
          errors.show(formula)
        )
      end
      local name, tree = parse(formula)
      return { name = name, tree = tree }
    end)
  return parsed[formulas]
end

---@param formulas string[]
---@param state { is_text: table<integer, boolean> }
---@param data cleave.Dataset
---@return cleave.Dataset
local function apply(formulas, state, data)
  local scope, result = { data = data, is_text = state.is_text, made = {} }, data
  local table_texts = schema.categories(data.schema, schema.text_columns(data.schema)[1])
  for k, formula in ipairs(parse_all(formulas)) do
    local name = formula.name
    if name == data.target then
      errors.raise("cleave.formulas: %s is the target; see cleave.transform_target", errors.show(name))
    end
    scope.formula = formulas[k]
    scope.made[name] = evaluate(scope, formula.tree)
    local j = schema.finder(result.schema)(name) or result.schema.count + 1
    result = columns.put(result, j, name, scope.made[name])
    if table_texts and result.schema.categories[j] then
      categories.derived(result.schema.categories[j], table_texts) -- held-out rows then draw no notice
    end
  end
  return result
end

--- The columns of the input that a formula names.
---@param self cleave.Transform
---@return table<integer, boolean>
local function reads(self)
  local find, named = schema.finder(self.schema), {}
  local function visit(node)
    local j = node.column and find(node.column)
    if j then
      named[j] = true
    end
    for _, child in ipairs(node) do
      visit(child)
    end
  end
  for _, formula in ipairs(parse_all(self.options.list)) do
    visit(formula.tree)
  end
  return named
end

---@type cleave.TransformFamily
local family = {
  name = "formulas",
  signature = '{ "name = formula", ... } -> transform',
  summary = "Adds or replaces columns by formulas, which are saved with the model. A formula has Lua's operators, "
    .. "column names, and the functions abs, after, before, choose, contains, cos, exp, fill, floor, left, length, "
    .. "log, lower, max, min, missing, sin, sqrt and text.",
  options = {
    { name = "list", type = "table", required = true, help = "The formulas, in the order of use." },
  },
  example = "local data = cleave.dataset { { width = 2, height = 3 }, { width = 4, height = 5 } }\n"
    .. 'print(cleave.formulas({ "area = width * height" }):fit(data):transform(data))',
  check = function(options)
    if #parse_all(options.list) == 0 then
      errors.raise 'cleave.formulas takes a list such as { "area = width * height" }'
    end
  end,
  verbatim = blocks.text_columns,
  reads = reads,
  fit = function(self, data)
    local state = { is_text = {} }
    for _, j in ipairs(schema.text_columns(data.schema)) do
      state.is_text[j] = true
    end
    apply(self.options.list, state, data:take {}) -- finds a wrong name or type
    return state
  end,
  transform = function(self, data)
    return apply(self.options.list, self.state, data)
  end,
}
local new = transform.family(family)

return {
  ---@param given any
  ---@return cleave.Transform
  formulas = function(given)
    if type(given) ~= "table" or given.list then
      return new(given)
    end
    for key in pairs(given) do
      if math.type(key) ~= "integer" then
        errors.raise(
          'cleave.formulas takes a list such as { "%s = width * height" }, since order matters',
          key
        )
      end
    end
    return new { list = given }
  end,
}

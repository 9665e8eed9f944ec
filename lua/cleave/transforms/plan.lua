--- The state of every transform that works column by column: a recipe for each output column.
local dataset = require "cleave.data.dataset"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

--- With `match`, an input v gives 1 where it matches and 0 elsewhere. Otherwise it gives
--- (u - centre) / spread * width + offset, where u is `fill` if v is not finite, else
--- sign(v) log(1 + |v| / unit) if there is a `unit`, else v.
---@class cleave.ColumnRecipe
---@field source integer The input column. It never descends along a plan.
---@field match? integer A category's code, or `plan.MISSING`.
---@field fill? number
---@field unit? number
---@field centre? number
---@field spread? number
---@field width? number
---@field offset? number

--- Each field of the recipes as a matrix of one column.
---@class cleave.Plan
---@field dense? boolean Whether sparse input turns dense even if zeros stay zeros.
---@field [string] any

local plan = { MISSING = -1 }

local DEFAULTS =
  { source = 0, match = 0, fill = 0 / 0, unit = 0, centre = 0, spread = 1, width = 1, offset = 0 }

---@param recipes cleave.ColumnRecipe[]
---@param dense? boolean
---@return cleave.Plan
function plan.new(recipes, dense)
  ---@type cleave.Plan
  local result = { dense = dense }
  for field, default in pairs(DEFAULTS) do
    local values = {}
    for k, recipe in ipairs(recipes) do
      values[k] = recipe[field] or default
    end
    result[field] = native.column(values)
  end
  return result
end

---@param input cleave.Schema
---@param source integer
---@param match number
---@return string
local function output_name(input, source, match)
  local name = schema.name(input, source)
  if match == 0 then
    return name
  end
  local category = (schema.categories(input, source) or {})[match]
  return category and name .. "=" .. category or name .. " is missing"
end

---@param input cleave.Schema
---@param state cleave.Plan
---@return cleave.Schema
local function output_schema(input, state)
  local sources, matches = tables.map(native.values(state.source), math.floor), native.values(state.match)
  local output, in_place = { count = #sources, categories = {}, kinds = {} }, #sources == input.count
  for k, source in ipairs(sources) do
    in_place = in_place and source == k and matches[k] == 0
    if matches[k] == 0 then
      output.categories[k], output.kinds[k] = schema.categories(input, source), (input.kinds or {})[source]
    end
  end
  if in_place then
    output.names, output.first_index = input.names, input.first_index
    return output
  end
  output.names = {}
  for k, source in ipairs(sources) do
    output.names[k] = output_name(input, source, matches[k])
  end
  return output
end

--- They follow from the plan, so they are not saved with it.
---@type table<cleave.Plan, { input: cleave.Schema, output: cleave.Schema }>
local latest_schemas = setmetatable({}, { __mode = "k" })

--- What a plan makes of some columns. Categories that pass through are those that came in.
---@param state cleave.Plan
---@param block cleave.Block
---@return cleave.Block
function plan.block(state, block)
  local x, latest = native.encode(block.x, state), latest_schemas[state]
  if not (latest and (latest.input == block.schema or not next(latest.output.categories))) then
    latest = { input = block.schema, output = output_schema(block.schema, state) }
    latest_schemas[state] = latest
  end
  return { x = x, schema = latest.output }
end

--- The `transform` hook of a family whose state is a plan.
---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Dataset
function plan.apply(self, data)
  local result = plan.block(self.state, data)
  return dataset.derive(data, { x = result.x, schema = result.schema, source = false })
end

--- The `transform_row` hook of such a family.
---@param self cleave.Transform
---@param x any
---@return number[]?
function plan.apply_row(self, x)
  return (native.encode_row(x, self.schema.count, self.state))
end

--- The `used_categories` hook of a family that one-hot encodes. The schema will number the categories
--- that it keeps from 1, so the plan is changed to match.
---@param self cleave.Transform
---@return table<integer, integer[]>
function plan.used_categories(self)
  local used, sources = {}, native.values(self.state.source)
  for k, match in ipairs(native.values(self.state.match)) do
    if match > 0 then
      used[sources[k]] = used[sources[k]] or {}
      table.insert(used[sources[k]], math.tointeger(match))
      self.state.match:set(k, 1, #used[sources[k]])
    end
  end
  return used
end

--- The `export` hook of such a family. Each step numbers categories in its own way, but exported code
--- keeps the row's numbers throughout, so the plan's codes are restated in those. An earlier step
--- that only hands texts on keeps none, and the row then gains them here.
---@param self cleave.Transform
---@param stages cleave.ExportStages
function plan.export(self, stages)
  local parameters = {}
  for field in pairs(DEFAULTS) do
    parameters[field] = native.values(self.state[field])
  end
  local incoming, outgoing, code_of = stages.current.categories or {}, {}, {}
  for k, j in ipairs(parameters.source) do
    local own, matches = schema.categories(self.schema, j), parameters.match[k] ~= 0
    local codes = matches and parameters.match or parameters.fill
    local texts, category = incoming[j] or own and tables.merge(own), own and own[codes[k]]
    if category then
      code_of[j] = code_of[j] or tables.positions(texts)
      codes[k] = code_of[j][category] or #texts + 1
      texts[codes[k]], code_of[j][category] = category, codes[k]
    end
    outgoing[k] = not matches and texts or nil
  end
  stages:add("encode", parameters, #parameters.source).categories = outgoing
end

return plan

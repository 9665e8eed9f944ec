--- `cleave.prepare`: decides what each column is, and treats it accordingly.
local errors = require "cleave.errors"
local native = require "cleave.native"
local onehot = require "cleave.transforms.onehot"
local plan = require "cleave.transforms.plan"
local scale = require "cleave.transforms.scale"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

--- With fewer rows, values that never repeat say nothing about what the column is.
local MIN_ROWS_FOR_ID = 10
--- Text with more distinct values than this, most of them used once, is not a category.
local MIN_FREE_TEXTS = 20
local MIN_ROWS_FOR_SKEW = 50
local MAX_SKEWNESS = 3
--- This many columns with one range are taken to be in one unit, as pixels are.
local MIN_SHARED_COLUMNS = 16

--- What may become of a column, in the order in which they print.
local FATES = {
  { name = "standardized", says = "standardized" },
  { name = "logarithm", says = "skewed, so logarithm standardized" },
  { name = "shared", says = "in one unit, so centred and scaled together" },
  { name = "divided", says = "sparse, so divided by the largest magnitude" },
  { name = "binary", says = "0 or 1, so left as is" },
  { name = "encoded", says = "one-hot encoded" },
  { name = "capped", says = "one-hot encoded, rare categories left out", notice = true },
  { name = "presence", says = "constant where present, so reduced to missing or not", notice = true },
  { name = "id", says = "dropped as an ID", notice = true, drops = true },
  {
    name = "date",
    says = "dropped as a date (data:add can make numbers of one)",
    notice = true,
    drops = true,
  },
  { name = "text", says = "dropped as free text", notice = true, drops = true },
  { name = "constant", says = "dropped as constant", notice = true, drops = true },
  { name = "empty", says = "dropped as empty", notice = true, drops = true },
}

---@class cleave.PreparedColumn: cleave.ColumnSummary
---@field source integer
---@field hint? string What the loader took it for.
---@field fate string
---@field codes? integer[] The categories that get a column.

---@param layout cleave.Schema
---@param j integer
---@return boolean
local function is_named_as_id(layout, j)
  local name = layout.names and " " .. layout.names[j] or ""
  return (name:find "%A[Ii][Dd]$" or name:find "%lI[Dd]$") ~= nil
end

---@param categories string[]
---@param codes integer[]
---@return boolean
local function are_dates(categories, codes)
  for _, code in ipairs(codes) do
    local cell = categories[code]
    if not (cell:find "^%d%d%d%d([-/.])%d%d?%1%d%d?" or cell:find "^%d%d?([-/.])%d%d?%1%d%d%d%d") then
      return false
    end
  end
  return true
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@param max_categories integer
---@return string fate
local function judge_text(data, column, max_categories)
  local counts, codes = statistics.categories(data, column.source)
  local present = #data - column.missing
  if column.hint == "date" or are_dates(data.schema.categories[column.source], codes) then
    return "date"
  elseif
    (#codes == present and present >= MIN_ROWS_FOR_ID) or (#codes > MIN_FREE_TEXTS and 2 * #codes > present)
  then
    return (column.hint == "id" or is_named_as_id(data.schema, column.source)) and "id" or "text"
  end
  column.codes = onehot.most_frequent(counts, codes, max_categories)
  return #column.codes < #codes and "capped" or "encoded"
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return boolean
local function is_numbered_id(data, column)
  if column.hint == "id" then
    return true
  elseif column.whole and #data >= MIN_ROWS_FOR_ID and is_named_as_id(data.schema, column.source) then
    local _, distinct = statistics.tally(data.x:column(column.source))
    return #distinct == #data
  end
  return false
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return string fate
local function judge_numbers(data, column)
  if column.whole and column.min == 0 and column.max == 1 then
    return "binary"
  elseif data.x.sparse then
    return "divided"
  end
  local skewed = column.min >= 0 and column.skewness > MAX_SKEWNESS and #data >= MIN_ROWS_FOR_SKEW
  return skewed and "logarithm" or "standardized"
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@param options table
---@return string fate
local function judge(data, column, options)
  if column.missing == #data then
    return "empty"
  elseif scale.is_constant(column) then
    return column.missing > 0 and "presence" or data.x.sparse and "divided" or "constant"
  elseif schema.categories(data.schema, column.source) then
    return judge_text(data, column, options.max_categories)
  elseif data.schema.count > 1 and is_numbered_id(data, column) then
    return "id"
  end
  return judge_numbers(data, column)
end

--- Sparse data may have billions of columns, so only those in use are looked at.
---@param data cleave.Dataset
---@return cleave.PreparedColumn[]
local function measure(data)
  local used = data.x.sparse and native.used_columns(data.x)
  local columns = statistics.summarize(used and native.select_columns(data.x, used) or data.x)
  ---@cast columns cleave.PreparedColumn[]
  for k, column in ipairs(columns) do
    column.source = used and used[k] or k
    column.hint = (data.schema.kinds or {})[column.source]
  end
  return columns
end

--- Standardizing pixels one by one would blow up the rare specks at an image's edge. If most
--- columns span the same range and none leaves it, all get one spread.
---@param data cleave.Dataset
---@param columns cleave.PreparedColumn[]
local function share_unit(data, columns)
  if data.x.sparse or #columns < MIN_SHARED_COLUMNS or next(data.schema.categories or {}) then
    return
  end
  local min, max, variance, spanning = math.huge, -math.huge, 0, 0
  for _, column in ipairs(columns) do
    min, max = math.min(min, column.min), math.max(max, column.max)
    variance = variance + column.std ^ 2 / #columns
  end
  for _, column in ipairs(columns) do
    spanning = spanning + (column.fate ~= "binary" and column.min == min and column.max == max and 1 or 0)
  end
  if 2 * spanning > #columns and variance > 0 and variance < math.huge then
    for _, column in ipairs(columns) do
      column.fate, column.std = "shared", math.sqrt(variance)
    end
  end
end

--- The logarithm is nearly linear below its unit, which sits under the bulk of a skewed column.
---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return cleave.Recipe
local function logarithm_recipe(data, column)
  local recipe = { source = column.source, unit = column.mean / 4 }
  local logs = native.summarize(native.encode(data.x, plan.new { recipe }))[1]
  recipe.fill, recipe.centre, recipe.spread = logs.mean, logs.mean, logs.std > 0 and logs.std or 1
  return recipe
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return cleave.Recipe[]
local function recipes_for(data, column)
  local fate, source, mean = column.fate, column.source, column.mean
  if fate == "standardized" or fate == "shared" then
    return { { source = source, fill = mean, centre = mean, spread = column.std } }
  elseif fate == "logarithm" then
    return { logarithm_recipe(data, column) }
  elseif fate == "divided" or fate == "binary" then
    return { { source = source, fill = mean, spread = math.max(-column.min, column.max) } }
  end
  local recipes = tables.map(column.codes or {}, function(code)
    return { source = source, match = code }
  end)
  if fate == "presence" or (column.codes and column.missing > 0) then
    recipes[#recipes + 1] = { source = source, match = plan.MISSING }
  end
  return recipes
end

--- A line for each fate that some column met.
---@param layout cleave.Schema
---@param fates table<string, integer[]>
---@param notices_only? boolean
---@return string[]
local function explain(layout, fates, notices_only)
  local lines = {}
  for _, fate in ipairs(FATES) do
    if fates[fate.name] and (fate.notice or not notices_only) then
      lines[#lines + 1] = ("%s: %s"):format(fate.says, schema.show_all(layout, fates[fate.name]))
    end
  end
  return lines
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Plan
local function fit(self, data)
  local columns, recipes, fates, filled = measure(data), {}, {}, {}
  for _, column in ipairs(columns) do
    column.fate = judge(data, column, self.options)
  end
  share_unit(data, columns)
  for _, column in ipairs(columns) do
    local more = recipes_for(data, column)
    table.move(more, 1, #more, #recipes + 1, recipes)
    fates[column.fate] = fates[column.fate] or {}
    table.insert(fates[column.fate], column.source)
    filled[#filled + 1] = column.missing > 0 and more[1] and more[1].fill and column.source or nil
  end
  local remarks = explain(data.schema, fates, true)
  if #recipes == 0 then
    errors.raise(
      "cleave.prepare found no column to learn from%s",
      #remarks > 0 and "; " .. table.concat(remarks, "; ") or ""
    )
  end
  for _, remark in ipairs(remarks) do
    errors.notice("prepare: %s", remark)
  end
  local state = plan.new(recipes)
  state.dropped, state.remarks = {}, explain(data.schema, fates)
  if #filled > 0 then
    table.insert(state.remarks, "gaps filled with the mean: " .. schema.show_all(data.schema, filled))
  end
  for _, fate in ipairs(FATES) do
    for _, source in ipairs(fate.drops and fates[fate.name] or {}) do
      state.dropped[source] = true
    end
  end
  return state
end

return {
  prepare = transform.family {
    name = "prepare",
    summary = "Makes any table fit for a model: fills gaps, one-hot encodes categories, scales numbers, and drops "
      .. "IDs, dates, free text and constant or empty columns with a notice. Print it to see each column's fate.",
    options = {
      {
        name = "max_categories",
        type = "integer",
        min = 1,
        default = 100,
        help = "Encode at most this many of a column's categories.",
      },
    },
    example = "print(cleave.prepare():fit(cleave.datasets.diabetes()))",
    fit = fit,
    transform = plan.apply,
    unused = function(self)
      return self.state.dropped
    end,
    describe = function(self)
      return self.state.remarks
    end,
  },
}

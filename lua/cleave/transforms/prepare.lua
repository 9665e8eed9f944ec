--- `cleave.prepare`: decides what each column is, and treats it accordingly.
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local hints = require "cleave.data.formats.table.hints"
local native = require "cleave.native"
local onehot = require "cleave.transforms.onehot"
local plan = require "cleave.transforms.plan"
local scale = require "cleave.transforms.scale"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

local MIN_ROWS_FOR_SKEW = 50
local MAX_SKEWNESS = 3
--- This many columns with one range are taken to be in one unit, as pixels are.
local MIN_SHARED_COLUMNS = 16
--- Sparse data this wide is taken to be documents, whose length would swamp any distance.
local MIN_VOCABULARY = 1000

--- What may become of a column, in the order in which they print.
local FATES = {
  { name = "standardized", says = "standardized" },
  { name = "logarithm", says = "skewed, so logarithm standardized" },
  { name = "shared", says = "in one unit, so centred and scaled together" },
  { name = "divided", says = "sparse, so divided by the largest magnitude" },
  { name = "binary", says = "0 or 1, so left as is" },
  { name = "filled", says = "gaps filled with the mean" },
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
---@field kept? boolean Whether the user vouches for it.
---@field fate string
---@field codes? integer[] The categories that get a column.

--- Whether a column tells rows apart rather than describing them. The loader saw the whole file,
--- so its word comes first.
---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return "id"|"date"|"text"|nil
local function useless_kind(data, column)
  local layout, j = data.schema, column.source
  local categories = schema.categories(layout, j)
  if layout.kinds and layout.kinds[j] then
    return layout.kinds[j]
  elseif categories then
    local _, codes = statistics.categories(data, j)
    local seen = tables.map(codes, function(code)
      return categories[code]
    end)
    return hints.of_text(seen, #data - column.missing)
  end
  local place = { to = j } --[[@as any]]
  return layout.names and hints.of_numbers(data.x, place, layout.names[j]) and "id" or nil
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@param max_categories integer
---@return string fate
local function judge_categories(data, column, max_categories)
  local counts, codes = statistics.categories(data, column.source)
  column.codes = onehot.most_frequent(counts, codes, max_categories)
  return #column.codes < #codes and "capped" or "encoded"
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
  end
  return not column.kept and useless_kind(data, column)
    or schema.categories(data.schema, column.source) and judge_categories(
      data,
      column,
      options.max_categories
    )
    or judge_numbers(data, column)
end

--- The columns that the option `keep` lists, by name or by position.
---@param data cleave.Dataset
---@param keep? (string|integer)[]
---@return table<integer, integer>
local function kept_columns(data, keep)
  return tables.positions(tables.map(keep or {}, function(key)
    local j = math.type(key) == "integer" and key or tables.positions(data.features)[key]
    if not j or j < 1 or j > data.schema.count then
      local nearest = errors.show(errors.nearest(key, data.features))
      errors.raise(
        "cleave.prepare: there is no column %s to keep; did you mean %s?",
        errors.show(key),
        nearest
      )
    end
    return j
  end))
end

--- Sparse data may have billions of columns, so only those in use are looked at.
---@param data cleave.Dataset
---@param options table
---@return cleave.PreparedColumn[]
local function judge_all(data, options)
  local kept = kept_columns(data, options.keep)
  local used = data.x.sparse and native.used_columns(data.x)
  local columns = statistics.summarize(used and native.select_columns(data.x, used) or data.x)
  ---@cast columns cleave.PreparedColumn[]
  for k, column in ipairs(columns) do
    column.source = used and used[k] or k
    column.kept = kept[column.source] ~= nil
    column.fate = judge(data, column, options)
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

---@param fates table<string, integer[]>
---@return table<integer, boolean>
local function dropped_columns(fates)
  local dropped = {}
  for _, fate in ipairs(FATES) do
    for _, source in ipairs(fate.drops and fates[fate.name] or {}) do
      dropped[source] = true
    end
  end
  return dropped
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Plan
local function fit(self, data)
  local columns, recipes, fates = judge_all(data, self.options), {}, {}
  local function record(fate, column)
    fates[fate] = fates[fate] or {}
    table.insert(fates[fate], column.source)
  end
  share_unit(data, columns)
  for _, column in ipairs(columns) do
    local more = recipes_for(data, column)
    tables.append(recipes, more)
    record(column.fate, column)
    if column.missing > 0 and more[1] and more[1].fill then
      record("filled", column)
    end
  end
  local notices = explain(data.schema, fates, true)
  if #recipes == 0 then
    errors.raise(
      "%s",
      table.concat({ "cleave.prepare found no column to learn from", table.unpack(notices) }, "; ")
    )
  end
  for _, notice in ipairs(notices) do
    errors.notice("prepare: %s", notice)
  end
  local remarks, unit_rows = explain(data.schema, fates), data.x.sparse and #recipes >= MIN_VOCABULARY or nil
  remarks[#remarks + 1] = unit_rows and "wide and sparse, so each row is scaled to length 1"
  return tables.merge(
    plan.new(recipes),
    { dropped = dropped_columns(fates), remarks = remarks, unit_rows = unit_rows }
  )
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Dataset
local function apply(self, data)
  data = plan.apply(self, data)
  return self.state.unit_rows and dataset.derive(data, { x = native.normalize(data.x, "l2") }) or data
end

return {
  prepare = transform.family {
    name = "prepare",
    summary = "Makes any table fit for a model: fills gaps, one-hot encodes categories, scales numbers, and drops "
      .. "IDs, dates, free text and constant or empty columns with a notice. Print it to see each column's fate.",
    options = {
      {
        name = "keep",
        type = "table",
        help = "Names or positions of columns to use even if they look like IDs, dates or text.",
      },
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
    transform = apply,
    export = function(self, stages)
      plan.export(self, stages)
      if self.state.unit_rows then
        stages:add("normalize", { norm = 2 })
      end
    end,
    unused = function(self)
      return self.state.dropped
    end,
    describe = function(self)
      return self.state.remarks
    end,
  },
}

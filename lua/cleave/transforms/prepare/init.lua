--- `cleave.prepare`: decides what each column is, and treats it accordingly.
local blocks = require "cleave.transforms.blocks"
local dataset = require "cleave.data.dataset"
local dates = require "cleave.transforms.dates"
local errors = require "cleave.errors"
local judge = require "cleave.transforms.prepare.judge"
local native = require "cleave.native"
local plan = require "cleave.transforms.plan"
local scale = require "cleave.transforms.scale"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local tfidf = require "cleave.transforms.tfidf"
local transform = require "cleave.transforms"

--- The plan makes the first columns. Those of dates and then of texts follow.
---@class cleave.PrepareState: cleave.Plan
---@field dropped table<integer, boolean>
---@field remarks string[]
---@field unit_rows? boolean
---@field dates? { format: cleave.DateFormat, scaling: cleave.Plan }[]
---@field texts? cleave.Vocabulary[]

local prepare = {}

--- The options for text: those that `cleave.tfidf` has by default.
local WORDS = transform.families.tfidf.declaration:resolve()

--- Sparse data this wide is taken to be documents, whose length would swamp any distance.
local MIN_VOCABULARY = 1000

--- What may become of a column, in the order in which they print. A `remedy` is the option that uses it.
local FATES = {
  { name = "standardized", says = "standardized" },
  { name = "logarithm", says = "skewed, so logarithm standardized" },
  { name = "shared", says = "in one unit, so centred and scaled together" },
  { name = "divided", says = "sparse, so divided by the largest magnitude" },
  { name = "binary", says = "0 or 1, so left as is" },
  { name = "filled", says = "gaps filled with the mean" },
  { name = "encoded", says = "one-hot encoded" },
  { name = "calendar", says = "dates, so a trend and calendar parts" },
  { name = "words", says = "text, so the tf-idf of its words" },
  { name = "capped", says = "one-hot encoded, rare categories left out", notice = true },
  { name = "presence", says = "constant where present, so reduced to missing or not", notice = true },
  { name = "unwanted", says = "dropped on request", drops = true },
  { name = "id", says = "dropped as an ID", notice = true, drops = true, remedy = "keep" },
  { name = "date", says = "dropped as a date", notice = true, drops = true, remedy = "dates" },
  { name = "text", says = "dropped as free text", notice = true, drops = true, remedy = "text" },
  { name = "stray", says = "dropped as nearly empty", notice = true, drops = true },
  { name = "constant", says = "dropped as constant", notice = true, drops = true },
  { name = "empty", says = "dropped as empty", notice = true, drops = true },
}

--- The logarithm is nearly linear below its unit, which sits under the bulk of a skewed column.
---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return cleave.ColumnRecipe
local function logarithm_recipe(data, column)
  local recipe = { source = column.source, unit = column.mean / 4 }
  local logs = native.summarize(native.encode(data.x, plan.new { recipe }))[1]
  recipe.fill, recipe.centre, recipe.spread = logs.mean, logs.mean, logs.std > 0 and logs.std or 1
  return recipe
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@return cleave.ColumnRecipe[]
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

--- The parts of a date are standardized, and those that do not vary are left out.
---@param data cleave.Dataset
---@param j integer
---@param order? cleave.DateOrder
---@return { format: cleave.DateFormat, scaling: cleave.Plan }
local function learn_dates(data, j, order)
  local format, recipes = dates.learn(data, j, order), {}
  for k, part in ipairs(native.summarize(dates.apply(format, data).x)) do
    local recipe = { source = k, fill = part.mean, centre = part.mean, spread = part.std }
    recipes[#recipes + 1] = not scale.is_constant(part) and recipe or nil
  end
  return { format = format, scaling = plan.new(recipes) }
end

--- A line for each fate that some column met.
---@param layout cleave.Schema
---@param fates table<string, integer[]>
---@param notices_only? boolean
---@return string[]
local function explain(layout, fates, notices_only)
  local lines = {}
  for _, fate in ipairs(FATES) do
    local columns = fates[fate.name]
    if columns and (fate.notice or not notices_only) then
      local first = layout.names and schema.show(layout, columns[1]) or columns[1]
      local remedy = notices_only
        and fate.remedy
        and ("; to use it, give %s = { %s }"):format(fate.remedy, first)
      remedy = remedy and #columns > 1 and remedy:gsub("use it", "use one", 1) or remedy
      lines[#lines + 1] = ("%s: %s%s"):format(fate.says, schema.show_all(layout, columns), remedy or "")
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

---@param state cleave.PrepareState
---@return boolean
local function gives_columns(state)
  local count = state.source.rows
  for _, part in ipairs(state.dates or {}) do
    count = count + part.scaling.source.rows
  end
  for _, vocabulary in ipairs(state.texts or {}) do
    count = count + #vocabulary.terms
  end
  return count > 0
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.PrepareState
local function fit(self, data)
  local recipes, fates = {}, {}
  local function record(fate, column)
    fates[fate] = fates[fate] or {}
    table.insert(fates[fate], column.source)
  end
  for _, column in ipairs(judge(data, self.options)) do
    local more = recipes_for(data, column)
    tables.append(recipes, more)
    record(column.fate, column)
    if column.missing > 0 and more[1] and more[1].fill then
      record("filled", column)
    end
  end
  local state = plan.new(recipes) --[[@as cleave.PrepareState]]
  state.dates = fates.calendar
    and tables.map(fates.calendar, function(j)
      return learn_dates(data, j, self.options.order)
    end)
  state.texts = fates.words
    and tables.map(fates.words, function(j)
      return tfidf.learn(data, j, WORDS)
    end)
  local notices = explain(data.schema, fates, true)
  if not gives_columns(state) then
    errors.raise(
      "%s",
      table.concat({ "cleave.prepare found no column to learn from", table.unpack(notices) }, "; ")
    )
  end
  for _, notice in ipairs(notices) do
    errors.notice("prepare: %s", notice)
  end
  state.dropped = dropped_columns(fates)
  state.remarks, state.unit_rows =
    explain(data.schema, fates), data.x.sparse and #recipes >= MIN_VOCABULARY or nil
  state.remarks[#state.remarks + 1] = state.unit_rows and "wide and sparse, so each row is scaled to length 1"
    or nil
  return state
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Dataset
local function apply(self, data)
  local state, plain = self.state, plan.apply(self, data)
  if state.unit_rows then
    plain = dataset.derive(plain, { x = native.normalize(plain.x, "l2") })
  end
  local list = { plain } ---@type cleave.Block[]
  for _, part in ipairs(state.dates or {}) do
    list[#list + 1] = plan.block(part.scaling, dates.apply(part.format, data))
  end
  for _, vocabulary in ipairs(state.texts or {}) do
    list[#list + 1] = tfidf.apply(vocabulary, data, WORDS)
  end
  return #list == 1 and plain or blocks.join(data, list, state)
end

--- The columns that are read as dates or as text.
---@param self cleave.Transform
---@return table<integer, boolean>
local function verbatim(self)
  local sources = {}
  for _, part in ipairs(self.state.dates or {}) do
    sources[part.format.source] = true
  end
  for _, vocabulary in ipairs(self.state.texts or {}) do
    sources[vocabulary.source] = true
  end
  return sources
end

---@param self cleave.Transform
---@param stages cleave.ExportStages
local function export(self, stages)
  if next(verbatim(self)) then
    errors.raise(
      "cannot export prepare, because it reads text or dates from %s; use model:save",
      schema.show_all(self.schema, tables.sorted_keys(verbatim(self)))
    )
  end
  plan.export(self, stages)
  if self.state.unit_rows then
    stages:add("normalize", { norm = 2 })
  end
end

prepare.prepare = transform.family {
  name = "prepare",
  summary = "Makes any table fit for a model: fills gaps, one-hot encodes categories, scales numbers, and drops "
    .. "IDs, dates, free text and constant or empty columns with a notice. Print it to see each column's fate.",
  options = {
    {
      name = "keep",
      type = "table|string",
      help = "Names or positions of columns to use as numbers or categories even if they look like IDs, dates or text.",
    },
    { name = "drop", type = "table|string", help = "Columns to leave out." },
    {
      name = "text",
      type = "table|string|boolean",
      help = "Columns to use as words, by tfidf, or true for all free text. By default text is used if nothing else is left.",
    },
    {
      name = "dates",
      type = "table|string|boolean",
      help = "Columns to use as a trend and calendar parts, or true for all dates and times.",
    },
    dates.order,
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
  export = export,
  verbatim = verbatim,
  used_categories = plan.used_categories,
  unused = function(self)
    return self.state.dropped
  end,
  describe = function(self)
    return self.state.remarks
  end,
}

--- The columns that `prepare` would use as words, found without fitting it.
---@param data cleave.Dataset
---@param options? table
---@return integer[]
function prepare.text_columns(data, options)
  local sources = {}
  for _, column in ipairs(judge(data, transform.families.prepare.declaration:resolve(options))) do
    sources[#sources + 1] = column.fate == "words" and column.source or nil
  end
  return sources
end

return prepare

--- Decides what `cleave.prepare` does with each column.
local blocks = require "cleave.transforms.blocks"
local errors = require "cleave.errors"
local hints = require "cleave.data.formats.table.hints"
local native = require "cleave.native"
local onehot = require "cleave.transforms.onehot"
local scale = require "cleave.transforms.scale"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

local MIN_ROWS_FOR_SKEW = 50
local MAX_SKEWNESS = 3
--- This many columns with one range are taken to be in one unit, as pixels are.
local MIN_SHARED_COLUMNS = 16
--- A column with values in a smaller share of the rows is too little to learn from by itself.
local MIN_FILLED = 0.05

---@class cleave.PreparedColumn: cleave.ColumnSummary
---@field source integer
---@field wish? "keep"|"drop"|"text"|"dates" The option that lists it.
---@field fate string
---@field codes? integer[] The categories that get a column.

local WISHED_FATES = { drop = "unwanted", text = "words", dates = "calendar" }
local USELESS = tables.positions { "unwanted", "id", "date", "text", "constant", "empty" }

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

--- Whether most of a sample of a column's texts have three words, or five characters of East Asia.
---@param data cleave.Dataset
---@param j integer
---@return boolean
local function holds_sentences(data, j)
  local SAMPLED, UNSPACED = 100, ("[\xE0-\xE9].."):rep(5)
  local _, distinct = statistics.tally(blocks.texts(data, j))
  local sampled, sentences = 0, 0
  for _, cell in ipairs(tables.slice(distinct, 1, math.min(#distinct, SAMPLED))) do
    sampled = sampled + (cell ~= "" and 1 or 0)
    sentences = sentences + ((select(2, cell:gsub("%S+", "", 3)) == 3 or cell:find(UNSPACED)) and 1 or 0)
  end
  return 2 * sentences > sampled
end

---@param data cleave.Dataset
---@param column cleave.PreparedColumn
---@param options table
---@return string fate
local function judge(data, column, options)
  local j = column.source
  local is_text = schema.categories(data.schema, j) ~= nil
  if column.missing == #data and column.wish ~= "drop" then
    return "empty"
  elseif WISHED_FATES[column.wish] then
    return WISHED_FATES[column.wish]
  elseif scale.is_constant(column) then
    return column.missing > 0 and "presence" or data.x.sparse and "divided" or "constant"
  end
  local kind = not column.wish and useless_kind(data, column)
  if is_text and not column.wish then
    if options.dates == true and require("cleave.transforms.dates.column").holds_dates(data, j) then
      return "calendar"
    end
    kind = kind == "id" and holds_sentences(data, j) and "text" or kind
    if options.text == true and (kind == "text" or not kind and holds_sentences(data, j)) then
      return "words"
    end
  end
  return kind
    or is_text and judge_categories(data, column, options.max_categories)
    or judge_numbers(data, column)
end

--- For each column that an option lists, that option.
---@param data cleave.Dataset
---@param options table
---@return table<integer, string>
local function wishes_of(data, options)
  local wishes = {}
  for _, wish in ipairs { "keep", "drop", "text", "dates" } do
    local listed = type(options[wish]) ~= "boolean" and options[wish] or {}
    for _, j in ipairs(blocks.find(data, "cleave.prepare", type(listed) == "string" and { listed } or listed)) do
      if wishes[j] and wishes[j] ~= wish then
        errors.raise(
          "cleave.prepare: column %s is in both %s and %s",
          schema.show(data.schema, j),
          wishes[j],
          wish
        )
      end
      wishes[j] = wish
    end
  end
  return wishes
end

--- Uses the text of a table that has next to nothing else, such as one of labels and messages. Nearly
--- empty columns beside it come from stray separators, so new data need not have them.
---@param data cleave.Dataset
---@param columns cleave.PreparedColumn[]
local function fall_back_on_text(data, columns)
  local fates, has_filled_text = {}, false
  for _, column in ipairs(columns) do
    local filled = #data - column.missing
    local seldom_repeats = column.fate == "capped" or column.codes and #column.codes == filled
    local is_text = column.fate == "text"
      or seldom_repeats and not column.wish and holds_sentences(data, column.source)
    if filled < MIN_FILLED * #data and not column.wish and (is_text or not USELESS[column.fate]) then
      fates[column] = "stray"
    elseif is_text then
      fates[column], has_filled_text = "words", true
    elseif not USELESS[column.fate] then
      return
    end
  end
  for column, fate in pairs(has_filled_text and fates or {}) do
    column.fate, column.codes = fate, nil
  end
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

--- Sparse data may have billions of columns, so only those in use are looked at.
---@param data cleave.Dataset
---@param options table
---@return cleave.PreparedColumn[]
return function(data, options)
  local wishes, plain = wishes_of(data, options), {}
  local used = data.x.sparse and native.used_columns(data.x)
  local columns = statistics.summarize(used and native.select_columns(data.x, used) or data.x)
  ---@cast columns cleave.PreparedColumn[]
  for k, column in ipairs(columns) do
    column.source = used and used[k] or k
    column.wish = wishes[column.source]
    column.fate = judge(data, column, options)
    plain[#plain + 1] = not WISHED_FATES[column.wish] and column or nil
  end
  share_unit(data, plain)
  if options.text == nil then
    fall_back_on_text(data, columns)
  end
  return columns
end

--- Reads a column of dates. One order of day, month and year holds for all of its cells.
local blocks = require "cleave.transforms.blocks"
local errors = require "cleave.errors"
local parse = require "cleave.transforms.dates.parse"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

--- What is learnt from one column.
---@class cleave.DateFormat
---@field source integer The column.
---@field order? cleave.DateOrder Nil if no cell needed one.
---@field offset integer Of the zone that most cells have. Calendar parts are in that zone.
---@field has_date boolean
---@field has_time boolean Whether any cell is at another time than midnight.

local column = {}

local DAY = 24 * 3600
local ORDER_WORDS = { dmy = "day first", mdy = "month first", ymd = "year first" }
local ASK = 'give order = "dmy" for day first, or order = "mdy" for month first'

--- The distinct texts that are dates or times, what each says, and the other texts.
---@param texts string[]
---@return string[] dates
---@return table<string, cleave.Moment|false> moments
---@return string[] others
local function parse_all(texts)
  local dates, others, read = {}, {}, parse.reader()
  local moments = { [""] = false } ---@type table<string, cleave.Moment|false>
  for _, cell in ipairs(texts) do
    if moments[cell] == nil then
      moments[cell] = read(cell) or false
      table.insert(moments[cell] and dates or others, cell)
    end
  end
  return dates, moments, others
end

--- For each order, the first cell that it cannot read; and the first that has two meanings.
---@param dates string[]
---@param moments table<string, cleave.Moment|false>
---@return table<cleave.DateOrder, string>? against Nil if no cell needs an order.
---@return string? ambiguous
local function evidence(dates, moments)
  local against, ambiguous, previous
  for _, cell in ipairs(dates) do
    local readings = moments[cell].readings
    if readings and readings ~= previous then
      against, previous = against or {}, readings
      for order in pairs(ORDER_WORDS) do
        against[order] = against[order] or not readings[order] and cell or nil
      end
      ambiguous = ambiguous or readings.dmy ~= readings.mdy and cell or nil
    end
  end
  return against, ambiguous
end

--- The order that is given, else the one that the cells leave possible. Nil if they need none.
---@param data cleave.Dataset
---@param j integer
---@param dates string[]
---@param moments table<string, cleave.Moment|false>
---@param given? cleave.DateOrder
---@return cleave.DateOrder?
local function settle_order(data, j, dates, moments, given)
  local against, ambiguous = evidence(dates, moments)
  local name = schema.show(data.schema, j)
  if given and against and against[given] then
    errors.raise(
      "column %s is read %s, but row %d has %s; write the dates in that order or as 2024-01-31",
      name,
      ORDER_WORDS[given],
      tables.positions(blocks.texts(data, j))[against[given]],
      errors.show(against[given])
    )
  elseif given or not against then
    return given
  elseif not (against.dmy or against.mdy) then
    return ambiguous
      and errors.raise(
        "the dates in column %s, such as %s, fit two orders; %s",
        name,
        errors.show(ambiguous),
        ASK
      )
  elseif against.dmy and against.mdy then
    return not against.ymd and "ymd"
      or errors.raise(
        "the dates in column %s have no one order: %s is not day first, and %s is not month first",
        name,
        errors.show(against.dmy),
        errors.show(against.mdy)
      )
  end
  local order = against.dmy and "mdy" or "dmy"
  if not against.ymd then
    errors.notice(
      'the dates in column %s, such as %s, are read %s; give order = "ymd" if the year comes first',
      name,
      errors.show(ambiguous),
      ORDER_WORDS[order]
    )
  end
  return order
end

--- Whether most of a column's distinct texts are dates or times, by a sample of them.
---@param data cleave.Dataset
---@param j integer
---@return boolean
function column.holds_dates(data, j)
  local SAMPLED = 200
  local _, distinct = statistics.tally(blocks.texts(data, j))
  local dates, _, others = parse_all(tables.slice(distinct, 1, math.min(#distinct, SAMPLED)))
  return #dates > 0 and #dates >= #others
end

---@param data cleave.Dataset
---@param j integer
---@param order? cleave.DateOrder
---@return cleave.DateFormat
function column.learn(data, j, order)
  local dates, moments, others = parse_all(blocks.texts(data, j))
  if #dates < #others then
    errors.raise(
      "column %s does not hold dates: it has %s",
      schema.show(data.schema, j),
      errors.show_list(others)
    )
  end
  local format = { source = j, order = settle_order(data, j, dates, moments, order) }
  local counts = statistics.tally(tables.map(dates, function(cell)
    return moments[cell].offset or 0
  end))
  format.offset = statistics.mode(counts, tables.sorted_keys(counts)) or 0
  format.has_date, format.has_time = false, false
  for _, cell in ipairs(dates) do
    local moment = moments[cell] --[[@as cleave.Moment]]
    format.has_date = format.has_date or (moment.days or moment.readings) ~= nil
    format.has_time = format.has_time or (moment.seconds or 0) % DAY ~= 0
  end
  return format
end

--- Each row's seconds since 1970 began on the clocks of the format's zone, or NaN.
---@param format cleave.DateFormat
---@param data cleave.Dataset
---@return number[]
function column.read(format, data)
  local texts, name = blocks.texts(data, format.source), schema.show(data.schema, format.source)
  local dates, moments, others = parse_all(texts)
  local order, seconds = settle_order(data, format.source, dates, moments, format.order) or "dmy", {}
  for _, cell in ipairs(dates) do
    local moment = moments[cell] --[[@as cleave.Moment]]
    local days = moment.days or moment.readings and moment.readings[order]
    if format.has_date and not days then
      others[#others + 1] = cell
    else
      seconds[cell] = (days or 0) * DAY
        + (moment.seconds or 0)
        + format.offset
        - (moment.offset or format.offset)
    end
  end
  if #others > 0 then
    errors.notice(
      "column %s has cells that are no date, taken as missing: %s",
      name,
      errors.show_list(others)
    )
  end
  return tables.map(texts, function(cell)
    return seconds[cell] or (0 / 0)
  end)
end

--- Such as "day first, UTC+2".
---@param format cleave.DateFormat
---@return string
function column.describe(format)
  local words = { format.has_date and (format.has_time and "dates and times" or "dates") or "times" }
  words[#words + 1] = ORDER_WORDS[format.order]
  words[#words + 1] = format.offset ~= 0 and ("UTC%+g"):format(format.offset / 3600) or nil
  return table.concat(words, ", ")
end

return column

--- `cleave.dates`: a column of dates or times as a trend and calendar parts.
local blocks = require "cleave.transforms.blocks"
local column = require "cleave.transforms.dates.column"
local errors = require "cleave.errors"
local native = require "cleave.native"
local parse = require "cleave.transforms.dates.parse"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

local dates = { learn = column.learn }

local DAY = 24 * 3600

--- A sine and a cosine put the end of a cycle beside its start: December beside January.
local DATE_PARTS =
  { "trend", "year", "month", "day", "weekday", "weekend", "year_sin", "year_cos", "week_sin", "week_cos" }
local TIME_PARTS = { "hour", "day_sin", "day_cos" }

---@type cleave.Option
dates.order = {
  name = "order",
  choices = { "dmy", "mdy", "ymd" },
  help = "The order of day, month and year in dates such as 01/02/2024. By default the column's cells settle it.",
}

---@param share number Of a whole turn.
---@return number sine
---@return number cosine
local function on_circle(share)
  return math.sin(2 * math.pi * share), math.cos(2 * math.pi * share)
end

--- The parts that are the same all day.
---@param days integer Since 1 January 1970, a Thursday.
---@return table<string, number>
local function calendar(days)
  local year, month = 1971 + math.floor(days / 365.2425), 12
  while parse.days(year, 1, 1) > days do
    year = year - 1
  end
  while parse.days(year, month, 1) > days do
    month = month - 1
  end
  local new_year, weekday = parse.days(year, 1, 1), (days + 3) % 7 + 1
  local parts = { year = year, month = month, day = days - parse.days(year, month, 1) + 1 }
  parts.weekday, parts.weekend = weekday, weekday >= 6 and 1 or 0
  parts.year_sin, parts.year_cos = on_circle((days - new_year) / (parse.days(year + 1, 1, 1) - new_year))
  parts.week_sin, parts.week_cos = on_circle((weekday - 1) / 7)
  return parts
end

---@param format cleave.DateFormat
---@param data cleave.Dataset
---@return cleave.Block
function dates.apply(format, data)
  local names =
    tables.append(format.has_date and tables.merge(DATE_PARTS) or {}, format.has_time and TIME_PARTS or {})
  local columns, by_day = tables.map(names, function()
    return {}
  end), {}
  for i, seconds in ipairs(column.read(format, data)) do
    local parts
    if seconds == seconds then
      local days = math.floor(seconds / DAY)
      by_day[days] = by_day[days] or calendar(days)
      parts = by_day[days]
      parts.trend, parts.hour = (seconds - format.offset) / DAY, seconds % DAY / 3600
      parts.day_sin, parts.day_cos = on_circle(parts.hour / 24)
    end
    for k = 1, #names do
      columns[k][i] = parts and parts[names[k]] or 0 / 0
    end
  end
  for k, name in ipairs(names) do
    names[k] = schema.name(data.schema, format.source) .. ":" .. name
  end
  return { x = native.read_rows(columns, #data):t(), schema = { count = #names, names = names } }
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return { parts: cleave.DateFormat[] }
local function fit(self, data)
  local parts = {}
  for _, j in ipairs(schema.text_columns(data.schema)) do
    parts[#parts + 1] = column.holds_dates(data, j) and column.learn(data, j, self.options.order) or nil
  end
  if #parts == 0 then
    errors.raise(
      "cleave.dates found no column of dates or times, such as 2024-01-31, 31/01/2024, 31 Jan 2024 or 14:30. "
        .. "For numbers such as 20240131, name the column in cleave.prepare { dates = { name } }"
    )
  end
  return { parts = parts }
end

dates.dates = transform.family {
  name = "dates",
  summary = "Replaces each column of dates or times with numbers: a trend in days, the year, month, day, weekday "
    .. "and hour, and the place in the year, week and day as a sine and a cosine.",
  options = { dates.order },
  example = 'local days = cleave.dataset { { "2024-02-29" }, { "1 March 2024" } }\n'
    .. "print(cleave.dates():fit(days):transform(days))",
  verbatim = blocks.text_columns,
  fit = fit,
  transform = blocks.replacing(dates.apply),
  describe = function(self)
    return tables.map(self.state.parts, function(format)
      return ("%s: %s"):format(schema.show_all(self.schema, { format.source }), column.describe(format))
    end)
  end,
}

return dates

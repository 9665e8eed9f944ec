--- An axis: its range, its ticks, and where a value falls on it. Both renderers draw from this.
local errors = require "cleave.errors"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@class cleave.Axis
---@field label string
---@field low number An exponent of ten, like `high`, if the axis is logarithmic.
---@field high number
---@field log? boolean
---@field whole? boolean Whether ticks keep to whole numbers.
---@field fixed? boolean Whether the user chose the range.
---@field names? string[] Of the values 1, 2, ..., for categories.
local Axis = {}
Axis.__index = Axis

---@alias cleave.Tick { at: number, text: string }

local axis = {}

local MARGIN = 0.04
local LARGEST = 1e300
--- A narrower range, relative to its values, leaves no digits to tell its ticks apart.
local NARROWEST = 1e-12

--- Rounded to significant digits, and the same in every locale.
---@param value number
---@param digits integer
---@return string
function axis.format(value, digits)
  local rounded = tonumber(("%." .. digits .. "g"):format(value)) or value
  return (text.number(rounded + 0):gsub("e%+?(%-?)0*", "e%1"))
end

--- Pads plain decimals with zeros, so that all have as many places as the longest.
---@param texts string[]
---@return string[]
function axis.padded(texts)
  local places = 0
  for _, number in ipairs(texts) do
    places = math.max(places, #(number:match "%.(%d+)$" or ""))
  end
  return tables.map(texts, function(number)
    local whole, fraction = number:match "^(-?%d+)%.?(%d*)$"
    return whole and places > 0 and whole .. "." .. fraction .. ("0"):rep(places - #fraction) or number
  end)
end

--- Whether a value has a place on an axis.
---@param value number
---@param log? boolean
---@return boolean
function axis.shows(value, log)
  return math.abs(value) < LARGEST and (not log or value > 0)
end

--- The least and the greatest of the values that have a place; infinite if none has.
---@param lists number[][]
---@param log? boolean
---@return number low
---@return number high
function axis.extent(lists, log)
  local low, high = math.huge, -math.huge
  for _, values in ipairs(lists) do
    for _, value in ipairs(values) do
      if axis.shows(value, log) then
        low, high = math.min(low, value), math.max(high, value)
      end
    end
  end
  return low + 0.0, high + 0.0
end

--- An axis that holds all the values, with a margin.
---@param lists number[][]
---@param fields { label: string, log: boolean?, whole: boolean?, names: string[]?, margin: number?, fixed: boolean? }
---@return cleave.Axis
function axis.new(lists, fields)
  local low, high = axis.extent(lists, fields.log)
  if fields.names and not fields.fixed then
    low, high = 0.75, #fields.names + 0.25
  elseif low > high then
    low, high = 0, 1
  elseif fields.log then
    low, high = math.log(low, 10), math.log(high, 10)
  end
  local margin = (high - low) * (fields.margin or MARGIN)
  if high - low <= math.max(math.abs(high) * NARROWEST, 1 / LARGEST) then
    margin = math.max(math.abs(high) / 10, 1)
  end
  return setmetatable(tables.merge(fields, { low = low - margin, high = high + margin }), Axis)
end

--- From 0 at the start of the axis to 1 at its end; nil for a value that has no place.
---@param value number
---@return number?
function Axis:place(value)
  if axis.shows(value, self.log) then
    return ((self.log and math.log(value, 10) or value) - self.low) / (self.high - self.low)
  end
end

--- The reverse of `place`.
---@param place number
---@return number
function Axis:value(place)
  local value = self.low + place * (self.high - self.low)
  return self.log and 10 ^ value or value
end

---@return number
function Axis:span()
  return self.high - self.low
end

--- A copy with some fields changed.
---@param fields table
---@return cleave.Axis
function Axis:with(fields)
  return setmetatable(tables.merge(self, fields), Axis)
end

--- The axis between a user's limits, if there are any.
---@param limits? number[]
---@param option string Their name.
---@return cleave.Axis
function Axis:limited(limits, option)
  if limits and not axis.shows(limits[1], self.log) then
    errors.raise("%s must be above 0, since that axis is logarithmic", option)
  end
  return limits and axis.new({ limits }, tables.merge(self, { margin = 0, fixed = true })) or self
end

--- The axis grown about its middle to at least this span, unless the user fixed it.
---@param span number
---@return cleave.Axis
function Axis:widened(span)
  local more = self.fixed and 0 or math.max(0, span - self:span()) / 2
  return self:with { low = self.low - more, high = self.high + more }
end

--- At most `count` + 1 multiples of 1, 2 or 5 times a power of ten.
---@param low number
---@param high number
---@param count integer
---@param whole? boolean
---@return number[]
local function round_values(low, high, count, whole)
  local rough = math.max((high - low) / count, whole and 1 or 0)
  local power = 10 ^ math.floor(math.log(rough, 10))
  local step = power * (rough <= power and 1 or rough <= 2 * power and 2 or rough <= 5 * power and 5 or 10)
  local values = {}
  for multiple = math.ceil(low / step), math.floor(high / step) do
    values[#values + 1] = multiple * step
  end
  return values
end

--- Powers of ten; over a short range also their doubles and halves, or plain round values.
---@param low number
---@param high number
---@param count integer
---@return number[]
local function logarithmic_values(low, high, count)
  if high - low < 1 then
    return round_values(10 ^ low, 10 ^ high, count)
  end
  local values, fine = {}, (high - low) * 3 <= count + 1
  for _, exponent in ipairs(round_values(fine and low - 1 or low, high, count, true)) do
    for _, factor in ipairs(fine and { 1, 2, 5 } or { 1 }) do
      values[#values + 1] = factor * 10 ^ exponent
    end
  end
  return values
end

---@param count integer About how many are wanted.
---@return cleave.Tick[]
function Axis:ticks(count)
  local values = self.names and tables.range(#self.names)
    or self.log and logarithmic_values(self.low, self.high, count)
    or round_values(self.low, self.high, count, self.whole)
  local texts = self.names or tables.map(values, function(value)
    return axis.format(value, 14)
  end)
  local ticks = {}
  for i, shown in ipairs((self.names or self.log) and texts or axis.padded(texts)) do
    local at = self:place(values[i])
    if at and at >= 0 and at <= 1 then
      ticks[#ticks + 1] = { at = at, text = shown }
    end
  end
  return ticks
end

return axis

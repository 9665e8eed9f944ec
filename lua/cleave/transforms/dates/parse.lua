--- Reads one cell as a date, a time of day, or both.
local parse = {}

---@alias cleave.DateOrder "dmy"|"mdy"|"ymd"

--- What a cell says. Its date is in `days`, or else in `readings` if that depends on the order.
---@class cleave.Moment
---@field days? integer Since 1 January 1970.
---@field readings? table<cleave.DateOrder, integer> The days under each order that gives a real date.
---@field seconds? number Since midnight.
---@field offset? integer The seconds by which its zone is ahead of UTC.

--- As in POSIX's strptime, 69 is 1969 and 68 is 2068.
local FIRST_SHORT_YEAR = 1969

--- Maps each name, and each start of it with at least three letters, to its position.
---@param names string
---@return table<string, integer>
local function abbreviations(names)
  local positions, position = {}, 0
  for name in names:gmatch "%a+" do
    position = position + 1
    for length = 3, #name do
      positions[name:sub(1, length)] = position
    end
  end
  return positions
end

local MONTHS =
  abbreviations "january february march april may june july august september october november december"
local WEEKDAYS = abbreviations "monday tuesday wednesday thursday friday saturday sunday"
local FILLERS = { st = true, nd = true, rd = true, th = true, of = true, at = true, t = true }
local MONTH_LENGTHS = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 }

--- Hours ahead of UTC. The American names are those of RFC 2822.
-- stylua: ignore
local ZONES = {
  z = 0, ut = 0, utc = 0, gmt = 0, cet = 1, cest = 2, eet = 2, eest = 3, jst = 9, kst = 9,
  est = -5, edt = -4, cst = -6, cdt = -5, mst = -7, mdt = -6, pst = -8, pdt = -7,
}

--- The days from 1 January 1970 to a day of the Gregorian calendar. Nil if there is no such day.
---@param year integer
---@param month integer
---@param day integer
---@return integer?
function parse.days(year, month, day)
  local leap = year % 4 == 0 and (year % 100 ~= 0 or year % 400 == 0)
  local length = month == 2 and leap and 29 or MONTH_LENGTHS[month]
  if not length or day < 1 or day > length then
    return nil
  end
  -- In a year that starts in March the leap day comes last, and five months have 153 days.
  local DAYS_BEFORE_1970 = 719469
  year, month = month < 3 and year - 1 or year, (month + 9) % 12
  return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - DAYS_BEFORE_1970
end

--- As `parse.days`, for the digits that a cell has.
---@param year string
---@param month string|integer
---@param day string
---@return integer?
local function written_days(year, month, day)
  if (#year ~= 2 and #year ~= 4) or #day > 2 or #tostring(month) > 2 then
    return nil
  end
  local number = tonumber(year, 10)
  number = #year == 2 and FIRST_SHORT_YEAR + (number - FIRST_SHORT_YEAR) % 100 or number
  return parse.days(number, tonumber(month) --[[@as integer]], tonumber(day, 10))
end

--- The numbers in a date, and its month if it names one. Nil if it has any other word.
---@param date string
---@return string[]? numbers
---@return integer? month
local function split(date)
  local numbers, month = {}, nil
  for digits in date:gmatch "%d+" do
    numbers[#numbers + 1] = digits
  end
  for word in date:gmatch "[^%d%s,./'-]+" do
    if MONTHS[word] and not month then
      month = MONTHS[word]
    elseif not (WEEKDAYS[word] or FILLERS[word]) then
      return nil
    end
  end
  return numbers, month
end

--- With a month's name, a year of two digits comes last. A month alone means its first day.
---@param numbers string[]
---@param month integer
---@return integer?
local function days_with_month_name(numbers, month)
  local a, b = numbers[1], numbers[2]
  if #numbers == 1 then
    return #a == 4 and written_days(a, month, "1") or nil
  elseif #numbers == 2 then
    return #a == 4 and written_days(a, month, b) or written_days(b, month, a)
  end
end

---@param date string
---@return cleave.Moment?
local function read_date(date)
  local numbers, month = split(date)
  if not numbers then
    return nil
  end
  local a, b, c = table.unpack(numbers)
  local days
  if month then
    days = days_with_month_name(numbers, month)
  elseif #numbers == 1 and #a == 8 then
    days = written_days(a:sub(1, 4), a:sub(5, 6), a:sub(7))
  elseif #numbers == 2 and not date:find "%d%.%d" then
    days = #a == 4 and written_days(a, b, "1") or #b == 4 and written_days(b, a, "1")
  elseif #numbers == 3 and #a == 4 then
    days = written_days(a, b, c)
  elseif #numbers == 3 then
    local readings = { dmy = written_days(c, b, a), mdy = written_days(c, a, b), ymd = written_days(a, b, c) }
    return next(readings) and { readings = readings } or nil
  end
  return days and { days = days } or nil
end

--- Takes a zone, such as "z", "+05:30" or "gmt-8", off the front of what follows a time.
---@param rest string
---@return integer? offset
---@return string rest
local function read_zone(rest)
  local name, after_name = rest:match "^ ?(%a+)(.*)"
  local offset = ZONES[name] and ZONES[name] * 3600
  rest = offset and after_name or rest
  local sign, digits, after = rest:match "^ ?([+-])([%d:]+)(.*)"
  local hours, minutes = (digits or ""):match "^(%d%d?):?(%d%d)$"
  hours, minutes = tonumber(hours or digits), tonumber(minutes or 0)
  if hours and hours <= 14 and minutes < 60 and (offset or 0) == 0 then
    return (sign == "-" and -60 or 60) * (60 * hours + minutes), (after:gsub("^ %([%a ]+%)", ""))
  end
  return offset, rest
end

--- The seconds since midnight, or nil if no clock shows this.
---@param clock string Such as "9", "09:30" or "09:30:15.25".
---@param half? string "a" or "p", for a clock of twelve hours.
---@return number?
local function read_clock(clock, half)
  local hour, minute, second = clock:gsub(",", "."):match "^(%d%d?):(%d%d?):(%d%d?%.?%d*)$"
  if not hour then
    hour, minute = clock:match "^(%d%d?):(%d%d)$"
  end
  hour, minute, second = tonumber(hour or clock:match "^%d%d?$"), tonumber(minute or 0), tonumber(second or 0)
  if not hour or minute > 59 or second >= 61 or (half and hour > 12) then
    return nil
  end
  hour = half and hour % 12 + (half == "p" and 12 or 0) or hour
  local seconds = 3600 * hour + 60 * minute + second
  return (hour < 24 or seconds == 24 * 3600) and seconds or nil
end

--- Other spellings, and what is read in their place.
local RESPELLINGS = {
  { "\u{A0}", " " },
  { "\u{202F}", " " },
  { "年", "-" },
  { "月", "-" },
  { "日", " " },
  { "%f[%a]([ap])%.m%.?", "%1m" },
  { "^(%d%d%d%d%d%d%d%d)t(%d%d)(%d%d)(%d%d)", "%1 %2:%3:%4" }, -- ISO 8601's basic form
  { "(/%d%d%d%d):", "%1 " }, -- web servers' logs
}

--- The longest spelling that is read has about 70 bytes.
local MAX_BYTES = 100

--- A time of day with all that follows it in a cell.
---@param time string
---@return { seconds: number, offset: integer?, after: string }?
local function read_time(time)
  local clock, rest = time:match "^([%d:.,]*%d)(.*)"
  local half, after_half = rest:match "^ ?([ap])m%f[%A](.*)"
  local seconds = read_clock(clock, half)
  local offset, after = read_zone(after_half or rest)
  return seconds and { seconds = seconds, offset = offset, after = after }
end

--- A table that computes each key's value at first use, with false for nil.
---@param compute fun(key: string): any
---@return table
local function remembering(compute)
  return setmetatable({}, {
    __index = function(known, key)
      known[key] = compute(key) or false
      return known[key]
    end,
  })
end

--- Gives a function from a cell to what it says, or to nil if it is neither a date nor a time. The cells
--- of a column share most of their days and times, so the function reads each of those once.
---@return fun(cell: string): cleave.Moment?
function parse.reader()
  local dates, times = remembering(read_date), remembering(read_time)
  return function(cell)
    if #cell > MAX_BYTES then
      return nil
    end
    cell = cell:lower()
    local before, clock = cell:match "^(%d[%d/.-]*[t ])(%d+:[%d:.+z-]*)$"
    if not before then
      for _, respelling in ipairs(RESPELLINGS) do
        cell = cell:gsub(respelling[1], respelling[2])
      end
      local first = cell:find "%f[%d]%d+:%d" or cell:find "%f[%d]%d+ ?[ap]m%f[%A]"
      if not first then
        return dates[cell] or nil
      end
      before, clock = cell:sub(1, first - 1), cell:sub(first)
    end
    local time = times[clock]
    local rest = time and (time.after == "" and before or before .. " " .. time.after)
    local date = time and (dates[rest] or not rest:find "%S" and {})
    return date
        and { days = date.days, readings = date.readings, seconds = time.seconds, offset = time.offset }
      or nil
  end
end

return parse

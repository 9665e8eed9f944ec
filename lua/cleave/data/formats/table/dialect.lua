--- Works out a table's separator and decimal mark from its first records.
local errors = require "cleave.errors"
local native = require "cleave.native"

local dialect = {}

--- In order of preference.
local SEPARATORS = { "\t", ";", ",", "|", " " }
local SAMPLE_RECORDS = 100
local MAX_SAMPLE_RECORDS = 10000
local SAMPLE_BYTES = 1 << 16
local MAX_SAMPLE_BYTES = 1 << 27
local ENOUGH_RECORDS = 3
local INSPECTED_COLUMNS = 200

--- Beside the evenness of the rows, these weigh their share of the sample, and only break ties.
local COVERAGE_WEIGHT, NUMBERS_WEIGHT = 0.3, 0.001

--- Blanks also stand inside cells and after other separators, so they need a clear lead.
local BLANKS_TRUST = 0.6

dialect.UNITS = { "%", "$", "€", "£", "¥" }

--- With either decimal mark.
---@param cell string
---@return boolean
function dialect.is_number(cell)
  return native.is_number(cell, ".") or native.is_number(cell, ",")
end

--- The sign that an amount such as "$5" or "5 %" carries.
---@param cell string
---@return string?
function dialect.unit_of(cell)
  for _, unit in ipairs(dialect.UNITS) do
    local first, last = cell:find(unit, 1, true)
    local bare = first and (cell:sub(1, first - 1) .. cell:sub(last + 1)):gsub("\u{A0}", " ")
    local digits = bare and bare:match "^[ (]*(.-)[ )]*$"
    if digits and (digits == "-" or dialect.is_number(digits)) then
      return unit
    end
  end
  return nil
end

---@param record cleave.Record
---@return boolean
function dialect.is_comment(record)
  return (record[1]:find "^#+%s" or record[1]:find(#record == 1 and "^#" or "^##") or record[1]:find "^```")
    ~= nil
end

--- The sample grows until it has rows, and reaches well past any block of comments.
---@param source cleave.Source
---@param separator string
---@return cleave.Sample
local function take_sample(source, separator)
  local bytes, most = SAMPLE_BYTES, SAMPLE_RECORDS
  while true do
    local sample = source:records(bytes, separator, most)
    local at_top = #sample < ENOUGH_RECORDS or dialect.is_comment(sample[#sample // 2 + 1])
    if at_top and #sample == most and most < MAX_SAMPLE_RECORDS then
      most = most * 2
    elseif at_top and not sample.complete and bytes < MAX_SAMPLE_BYTES then
      bytes = bytes * 2
    else
      return sample
    end
  end
end

--- The most usual count of cells above 1 (the earliest of equals), and how many records have it.
---@param sample cleave.Sample
---@return integer width
---@return integer count
---@return integer total Of the records that are not comments.
function dialect.usual_width(sample)
  local counts, width, total = { 0 }, 1, 0
  for _, record in ipairs(sample) do
    if not dialect.is_comment(record) then
      counts[#record], total = #record > 1 and (counts[#record] or 0) + 1 or 0, total + 1
    end
  end
  for _, record in ipairs(sample) do
    width = (counts[#record] or 0) > counts[width] and #record or width
  end
  return width, counts[width], total
end

--- How well a separator explains the sample: by rows of one width, then by cells that are numbers.
---@param sample cleave.Sample
---@param separator string
---@return number
local function fitness(sample, separator)
  local width, count, total = dialect.usual_width(sample)
  local first
  for i, record in ipairs(sample) do
    first = first or (#record == width and not dialect.is_comment(record) and i or nil)
  end
  -- Lines above the table do not count against it, unless they are most of the sample.
  local too_few = separator == " " and 2 * count <= total or 4 * count < total
  if width == 1 or too_few then
    return 0
  end
  local last, numbers = sample[#sample], 0
  for j = 1, math.min(#last, INSPECTED_COLUMNS) do
    numbers = numbers + (dialect.is_number(last[j]) and 1 or 0)
  end
  local evenness = count / (#sample - first + 1)

  local trust = separator == " " and BLANKS_TRUST or 1
  local numeric = numbers / math.min(#last, INSPECTED_COLUMNS)
  return trust * (evenness + COVERAGE_WEIGHT * count / total + NUMBERS_WEIGHT * numeric)
end

--- Takes the first line if it is Excel's `sep=;`.
---@param source cleave.Source
---@return string? separator
function dialect.take_declaration(source)
  local separator = source:peek(8):match '^"?[Ss][Ee][Pp]=([^%w"\r\n\0\128-\255])'
  if separator then
    source:line()
  end
  return separator
end

---@param source cleave.Source
---@param given? string
---@return string separator
---@return cleave.Sample
function dialect.separator(source, given)
  local head = source:peek(SAMPLE_BYTES)
  local best, best_sample, best_fitness = given or ",", nil, 0
  for _, separator in ipairs(given and {} or SEPARATORS) do
    local possible = head:find(separator, 1, true) or (separator == " " and head:find("\t", 1, true))
    if possible then
      local sample = take_sample(source, separator)
      local score = fitness(sample, separator)
      if score > best_fitness then
        best, best_sample, best_fitness = separator, sample, score
      end
    end
  end
  local sample = best_sample or take_sample(source, best)
  if sample.fault then
    errors.raise("%s, %s", source.name, sample.fault)
  end
  return best, sample
end

--- The mark that more cells need, or nil if no cell in the sample tells.
---@param sample cleave.Sample
---@param first integer The first record of data.
---@return string?
function dialect.decimal(sample, first)
  local points, commas = 0, 0
  for i = first, #sample do
    for j = 1, math.min(#sample[i], INSPECTED_COLUMNS) do
      local cell = sample[i][j]
      if cell:find "[.,]" then
        local point, comma = native.is_number(cell, "."), native.is_number(cell, ",")
        points = points + (point and not comma and 1 or 0)
        commas = commas + (comma and not point and 1 or 0)
      end
    end
  end
  return commas > points and "," or points > 0 and "." or nil
end

return dialect

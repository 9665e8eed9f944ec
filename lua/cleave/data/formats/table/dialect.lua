--- Works out a table's separator and decimal mark from its first records.
local errors = require "cleave.errors"
local native = require "cleave.native"

local dialect = {}

--- In order of preference.
local SEPARATORS = { "\t", ";", ",", "|", " " }
local SAMPLE_RECORDS = 100
local SAMPLE_BYTES = 1 << 16
local MAX_SAMPLE_BYTES = 1 << 27
local ENOUGH_RECORDS = 3
local INSPECTED_COLUMNS = 200

--- With either decimal mark.
---@param cell string
---@return boolean
function dialect.is_number(cell)
  return native.is_number(cell, ".") or native.is_number(cell, ",")
end

---@param record cleave.Record
---@return boolean
function dialect.is_comment(record)
  return (record[1]:find "^#+%s" or record[1]:find(#record == 1 and "^#" or "^##") or record[1]:find "^```")
    ~= nil
end

---@param source cleave.Source
---@param separator string
---@return cleave.Sample
local function take_sample(source, separator)
  local bytes = SAMPLE_BYTES
  while true do
    local sample = source:records(bytes, separator, SAMPLE_RECORDS)
    local enough = #sample >= ENOUGH_RECORDS and not dialect.is_comment(sample[#sample - 1])
    if sample.complete or enough or bytes >= MAX_SAMPLE_BYTES then
      return sample
    end
    bytes = bytes * 2
  end
end

--- The most usual count of cells above 1 (the earliest of equals), and how many records have it.
---@param sample cleave.Sample
---@return integer width
---@return integer count
function dialect.usual_width(sample)
  local counts, width = { 0 }, 1
  for _, record in ipairs(sample) do
    if #record > 1 and not dialect.is_comment(record) then
      counts[#record] = (counts[#record] or 0) + 1
    end
  end
  for _, record in ipairs(sample) do
    width = (counts[#record] or 0) > counts[width] and #record or width
  end
  return width, counts[width]
end

--- How well a separator explains the sample: by rows of one width, then by cells that are numbers.
---@param sample cleave.Sample
---@param separator string
---@return number
local function fitness(sample, separator)
  local width, count = dialect.usual_width(sample)
  local first, total = nil, 0
  for i, record in ipairs(sample) do
    first = first or (#record == width and i or nil)
    total = total + (dialect.is_comment(record) and 0 or 1)
  end
  -- Lines above the table do not count against it, unless they are most of the sample.
  if width == 1 or count * (separator == " " and 2 or 4) <= total - (separator == " " and 0 or 1) then
    return 0
  end
  local last, numbers = sample[#sample], 0
  for j = 1, math.min(#last, INSPECTED_COLUMNS) do
    numbers = numbers + (dialect.is_number(last[j]) and 1 or 0)
  end
  local evenness = count / (#sample - first + 1)
  -- Blanks also stand inside cells and after other separators, so they need a clear lead.
  local doubt = separator == " " and 0.6 or 1
  return (evenness + 0.3 * count / total + 0.001 * numbers / math.min(#last, INSPECTED_COLUMNS)) * doubt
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
    if possible and (separator ~= " " or best_fitness < 0.8) then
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

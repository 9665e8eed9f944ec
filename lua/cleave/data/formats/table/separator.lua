--- Proposes a table's separator, and takes the sample of records that the other proposals rest on.
local columns = require "cleave.data.formats.columns"
local dialect = require "cleave.data.formats.table.dialect"

---@class cleave.Sample
---@field separator string
---@field width integer The most usual count of cells above 1, else 1.
---@field even integer How many records have that count.
---@field total integer How many are not comments.

local separator = {}

--- In order of preference.
local SEPARATORS = { "\t", ";", ",", "|", " " }
local SAMPLE_RECORDS, MAX_SAMPLE_RECORDS, ENOUGH_RECORDS = 100, 10000, 3
local SAMPLE_BYTES, MAX_SAMPLE_BYTES = 1 << 16, 1 << 27
local INSPECTED_COLUMNS = 200

--- Beside the evenness of the rows, these weigh their share of the sample, and only break ties.
local COVERAGE_WEIGHT, NUMBERS_WEIGHT = 0.3, 0.001

--- Blanks also stand inside cells and after other separators, so they need a clear lead, or
--- else a quoted cell that ends at one. A sample that a fault cut short is less to be trusted too.
local BLANKS_TRUST, QUOTED_BLANKS_TRUST, FAULTY_TRUST = 0.6, 0.95, 0.8

---@param sample cleave.Sample
---@return cleave.Sample
local function count_widths(sample)
  local counts, width, total = { 0 }, 1, 0
  for _, record in ipairs(sample) do
    if not dialect.is_comment(record) then
      counts[#record], total = #record > 1 and (counts[#record] or 0) + 1 or 0, total + 1
    end
  end
  for _, record in ipairs(sample) do
    width = (counts[#record] or 0) > counts[width] and #record or width
  end
  for _, record in ipairs(sample.separator == " " and sample or {}) do
    if record[1] == "#" and record[2] and #record ~= width then -- a comment, which blanks have cut up
      record[1] = "# " .. table.remove(record, 2)
    end
  end
  sample.width, sample.even, sample.total = width, counts[width], total
  return sample
end

--- The sample grows until it has rows, and reaches well past any block of comments.
---@param source cleave.Source
---@param candidate string
---@param quote boolean
---@return cleave.Sample
local function take_sample(source, candidate, quote)
  local bytes, most = SAMPLE_BYTES, SAMPLE_RECORDS
  while true do
    local sample = source:records(bytes, { separator = candidate, quote = quote }, most)
    local at_top = #sample < ENOUGH_RECORDS or dialect.is_comment(sample[#sample // 2 + 1])
    if at_top and #sample == most and most < MAX_SAMPLE_RECORDS then
      most = most * 2
    elseif at_top and not sample.complete and bytes < MAX_SAMPLE_BYTES then
      bytes = bytes * 2
    else
      sample.separator = candidate
      return count_widths(sample)
    end
  end
end

--- How well a separator explains the sample: by rows of one width, then by cells that are numbers.
---@param sample cleave.Sample
---@return number
local function fitness(sample)
  local blanks = sample.separator == " "
  -- Lines above the table do not count against it, unless they are most of the sample.
  if sample.width == 1 or (blanks and 2 * sample.even <= sample.total) or 4 * sample.even < sample.total then
    return 0
  end
  local first, last, numbers = 1, sample[#sample], 0
  while #sample[first] ~= sample.width or dialect.is_comment(sample[first]) do
    first = first + 1
  end
  local inspected = math.min(#last, INSPECTED_COLUMNS)
  for j = 1, inspected do
    numbers = numbers + (dialect.is_number(last[j]) and 1 or 0)
  end
  local evenness, coverage = sample.even / (#sample - first + 1), sample.even / sample.total
  local trust = blanks and BLANKS_TRUST or 1
  for _, record in ipairs(blanks and sample or {}) do
    trust = record.quoted and #record > 1 and not record[1]:find '"' and QUOTED_BLANKS_TRUST or trust
  end
  return (sample.fault and FAULTY_TRUST * trust or trust)
    * (evenness + COVERAGE_WEIGHT * coverage + NUMBERS_WEIGHT * numbers / inspected)
end

--- Tabs are just some of the blanks if they leave several numbers in a cell, and blanks are as even.
---@param tabs cleave.Sample?
---@param blanks cleave.Sample
---@return boolean
local function tabs_are_blanks(tabs, blanks)
  if not tabs or tabs.separator ~= "\t" or blanks.separator ~= " " or blanks.even < tabs.even then
    return false
  end
  for _, cell in ipairs(tabs[#tabs]) do
    local others = cell:gsub("%S+", function(word)
      return dialect.is_number(word) and "" or nil
    end)
    if others:find "^ +$" and not dialect.is_number(cell) then
      return true
    end
  end
  return false
end

--- A model of one column of text may be given that column alone, whatever separators the texts hold.
--- Only a header that names the column among others shows that the file has several.
---@param sample cleave.Sample
---@param used cleave.Schema
---@return boolean
local function may_be_one_text(sample, used)
  if used.count ~= 1 or not (used.categories or {})[1] then
    return false
  end
  for _, record in ipairs(used.names and sample.separator ~= " " and sample or {}) do
    if #record == sample.width then
      return not columns.finder(record)(used.names[1])
    end
  end
  return true
end

--- The sample that the best separator gives.
---@param source cleave.Source
---@param given? string
---@param quote boolean
---@param like? cleave.Schema
---@return cleave.Sample
function separator.sample(source, given, quote, like)
  local head, best, best_fitness = source:peek(SAMPLE_BYTES), nil, 0
  local used, remembered = like and columns.used(like) or {}, like and (like.dialect or {}).separator
  if
    not given
    and used.names
    and columns.finder(used.names)(head:match '^"?([^"\t\r\n]+)"?[\r\n]' or "\n")
  then
    given = "\t" -- line 1 is a single name, so that commas and blanks below it are text
  end
  for _, candidate in ipairs(given and {} or SEPARATORS) do
    if head:find(candidate, 1, true) or (candidate == " " and head:find("\t", 1, true)) then
      local sample = take_sample(source, candidate, quote)
      local score = fitness(sample)
      if score > best_fitness or tabs_are_blanks(best, sample) then
        best, best_fitness = sample, score
      end
    end
  end
  if best and not (remembered and may_be_one_text(best, used)) then
    return best
  end
  return take_sample(source, given or remembered or ",", quote)
end

return separator

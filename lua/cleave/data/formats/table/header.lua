--- Finds where a table begins under any title lines, and whether its first row names the columns.
local columns = require "cleave.data.formats.columns"
local dialect = require "cleave.data.formats.table.dialect"
local errors = require "cleave.errors"
local missing = require "cleave.data.formats.table.missing"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@class cleave.TableTop: cleave.FileColumns
---@field first integer The sample's first record of data.
---@field titles integer How many records lie above the header or the data.

--- The sample, with what its lower rows say about each column.
---@class cleave.Survey
---@field sample cleave.Sample
---@field width integer
---@field numeric integer[] The columns that mostly hold numbers.
---@field units table<string, boolean> Which signs of amounts occur in the data.
---@field marks table<string, integer> The missing marks.

local header = {}

local SURVEYED_RECORDS = 20
local USUAL_NAMES = tables.positions {
  "id",
  "name",
  "label",
  "class",
  "target",
  "type",
  "category",
  "group",
  "date",
  "text",
  "value",
  "result",
}

---@param record cleave.Record
---@return integer
local function filled(record)
  local count = 0
  for _, cell in ipairs(record) do
    count = count + (cell ~= "" and 1 or 0)
  end
  return count
end

---@param survey cleave.Survey
---@param cell string?
---@return "number"|"text"|nil
local function kind_of(survey, cell)
  if cell and (dialect.is_number(cell) or survey.units[dialect.unit_of(cell)]) then
    return "number"
  end
  return cell and cell ~= "" and not survey.marks[cell:lower()] and "text" or nil
end

--- Only a sign that the data uses makes a cell a number, so that "95%" can still name a column.
---@param sample cleave.Sample
---@param first integer
---@return table<string, boolean>
local function units_from(sample, first)
  local units = {}
  for i = first, #sample do
    local line = table.concat(sample[i])
    for _, unit in ipairs(dialect.UNITS) do
      units[unit] = units[unit] or line:find(unit, 1, true) ~= nil
    end
  end
  return units
end

---@param sample cleave.Sample
---@param options cleave.LoadOptions
---@return cleave.Survey
local function take_survey(sample, options)
  local width, count, total = dialect.usual_width(sample)
  local survey = { sample = sample, width = 4 * count >= total and width or 1, numeric = {} }
  survey.marks = tables.positions(missing.among_numbers(options))
  local first = math.max(#sample // 2 + 1, #sample - SURVEYED_RECORDS + 1)
  survey.units = units_from(sample, first)
  for j = 1, survey.width do
    local lead = 0
    for i = first, #sample do
      local kind = #sample[i] >= survey.width and kind_of(survey, sample[i][j])
      lead = lead + (kind == "number" and 1 or kind == "text" and -1 or 0)
    end
    survey.numeric[#survey.numeric + 1] = lead > 0 and j or nil
  end
  return survey
end

--- Whether words stand above columns of numbers. A lone cell such as 12x is a typing slip instead.
---@param survey cleave.Survey
---@param record cleave.Record
---@return boolean
local function names_numbers(survey, record)
  local texts = 0
  for _, j in ipairs(survey.numeric) do
    if kind_of(survey, record[j]) == "text" then
      texts = texts + 1
      if texts > 1 or not record[j]:find "^[-+.]?%d" then
        return true
      end
    end
  end
  return false
end

--- Whether the numbers in a row count up from 0 or through years, as pandas and pivot tables name columns.
---@param survey cleave.Survey
---@param record cleave.Record?
---@return boolean
local function counts_up(survey, record)
  local previous, count = nil, 0
  for _, j in ipairs(record and survey.numeric or {}) do
    local cell = record and record[j] or ""
    local number = cell:find "^%d+$" and tonumber(cell)
    local starts = not previous and number and (number == 0 or (number >= 1900 and number <= 2100))
    if starts or (previous and number == previous + 1) then
      previous, count = number, count + 1
    elseif j > 1 or cell ~= "" then
      return false
    end
  end
  return count >= 3
end

--- With no numbers to go by: a name does not come again in its column, though values do.
---@param survey cleave.Survey
---@param top integer
---@return boolean
local function names_texts(survey, top)
  local sample, usual, values_repeat = survey.sample, false, false
  for j, name in ipairs(sample[top]) do
    local seen = {}
    for i = top + 1, #sample do
      local cell = sample[i][j] or ""
      if cell == name and name ~= "" then
        return false
      end
      values_repeat, seen[cell] = values_repeat or seen[cell] == true, true
    end
    usual = usual or USUAL_NAMES[name:lower()] ~= nil
  end
  return usual or values_repeat or top == #sample
end

--- Whether the row has a name that the options or the model use.
---@param record cleave.Record
---@param options cleave.LoadOptions
---@return boolean
local function has_expected_name(record, options)
  local find = columns.finder { table.unpack(record, 1, math.min(#record, 10000)) }
  local like = options.like and options.like.names or {}
  for _, keys in ipairs { options.target or {}, options.drop or {}, options.categorical or {}, like[#like] } do
    for _, key in ipairs(columns.listed(keys)) do
      if type(key) == "string" and not dialect.is_number(key) and find(key) then
        return true
      end
    end
  end
  return false
end

---@param survey cleave.Survey
---@param top integer
---@param options cleave.LoadOptions
---@return boolean is_header
---@return boolean? guessed
local function looks_like_header(survey, top, options)
  local sample = survey.sample
  if names_numbers(survey, sample[top]) or has_expected_name(sample[top], options) then
    return true
  elseif options.like and not options.like.names then
    return false
  elseif #survey.numeric == 0 and kind_of(survey, sample[top][1]) ~= "number" then
    return names_texts(survey, top), true
  end
  local numbered = #sample >= SURVEYED_RECORDS
    and counts_up(survey, sample[top])
    and not counts_up(survey, sample[top + 1])
  return numbered, numbered
end

--- The record most likely to be the header: the fullest of those above the first that is plainly data.
---@param survey cleave.Survey
---@return integer?
local function likeliest_header(survey)
  local best, most = nil, 0
  for i, record in ipairs(survey.sample) do
    local count, comment = filled(record), dialect.is_comment(record)
    local wide = #record >= survey.width - 1 and (not comment or #record == survey.width)
    local full = wide and not comment and count > survey.width / 2
    local words = names_numbers(survey, record)
    local merit = comment and count - 0.5 or count -- NumPy writes its header as a comment
    if full and not words and #survey.numeric > 0 then
      return best or i
    elseif full and #survey.numeric == 0 then
      return i
    elseif wide and words and merit > most then
      best, most = i, merit
    end
  end
  return best
end

--- Without a header, only comments and lone texts are titles; any other line must fit the table.
---@param survey cleave.Survey
---@return integer
local function first_untitled(survey)
  for i, record in ipairs(survey.sample) do
    local lone = #record == 1 and survey.width > 1 and not dialect.is_number(record[1])
    local remark = dialect.is_comment(record) or (record[1]:find "^#" and #record ~= survey.width)
    if not lone and not remark then
      return i
    end
  end
  return 1
end

--- The count of columns, less those at the right that are empty throughout the sample.
---@param sample cleave.Sample
---@param top integer
---@param width integer
---@return integer
local function used_width(sample, top, width)
  for j = width, 2, -1 do
    for i = top, #sample do
      if (sample[i][j] or "") ~= "" then
        return j
      end
    end
  end
  return 1
end

--- Distinct names in one Unicode form. R leaves out the name of its column of row numbers: hence `shift`.
---@param record string[]
---@param count integer
---@param shift integer
---@return string[]
local function column_names(record, count, shift)
  local names, uses = {}, {}
  for j = 1, count do
    local name = text.normalize(record[j - shift] or ""):gsub("%s+", " ")
    name = j == 1 and name:match "^# (.+)" or name ~= "" and name or "column " .. j
    while uses[name] do
      uses[name] = uses[name] + 1
      name = ("%s (%d)"):format(name, uses[name])
    end
    names[j], uses[name] = name, 1
  end
  return names
end

---@param sample cleave.Sample
---@param first integer
---@return boolean
local function numbers_its_rows(sample, first)
  return #sample > first and sample[first][1] == "1" and sample[first + 1][1] == "2"
end

--- Whether a row under the header gives units: no numbers where they belong, but words or only dashes.
---@param survey cleave.Survey
---@param record cleave.Record?
---@return boolean
local function gives_units(survey, record)
  if not record or #survey.numeric == 0 then
    return false
  end
  local words = 0
  for _, j in ipairs(survey.numeric) do
    local kind = kind_of(survey, record[j])
    if kind == "number" then
      return false
    end
    words = words + (kind == "text" and 1 or 0)
  end
  return words >= 2 or table.concat(record):find "^%-+$" ~= nil
end

---@param survey cleave.Survey
---@param top integer
---@return cleave.TableTop
local function with_header(survey, top)
  local sample = survey.sample
  local record = sample[top]
  local row_names = used_width(sample, top + 1, survey.width) == #record + 1
    and numbers_its_rows(sample, top + 1)
  local count = row_names and #record + 1 or used_width(sample, top, #record)
  return {
    count = count,
    names = column_names(record, count, row_names and 1 or 0),
    first = top + 1,
    titles = top - 1,
  }
end

---@param source cleave.Source
---@param sample cleave.Sample Not empty.
---@param options cleave.LoadOptions
---@return cleave.TableTop
function header.find(source, sample, options)
  local survey = take_survey(sample, options)
  local top = not options.skip and likeliest_header(survey) or 1
  local named, guessed = options.header, nil
  if named == nil then
    named, guessed = looks_like_header(survey, top, options)
  end
  if not named then
    top = options.skip and 1 or first_untitled(survey)
  end
  if guessed then
    local verdict = named and "the column names; if it is data" or "data; if it names the columns"
    errors.notice(
      "%s: took line %d as %s, set header = %s",
      source.name,
      sample[top].line,
      verdict,
      not named
    )
  end
  if named then
    local found = with_header(survey, top)
    if not options.skip and gives_units(survey, sample[found.first]) then
      errors.notice(
        "%s: skipped line %d, which holds units and no numbers; the option `skip` keeps it",
        source.name,
        sample[found.first].line
      )
      found.first = found.first + 1
    end
    return found
  end
  return { count = used_width(sample, top, #sample[top]), first = top, titles = top - 1 }
end

return header

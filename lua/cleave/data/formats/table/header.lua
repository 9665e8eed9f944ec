--- Proposes where a table begins under any title lines, and whether its first row names the columns.
local columns = require "cleave.data.formats.columns"
local dialect = require "cleave.data.formats.table.dialect"
local tables = require "cleave.tables"

--- What the last rows of the sample, which are surely data, say about the columns.
---@class cleave.ColumnSurvey
---@field sample cleave.Sample
---@field width integer Up to the last column that is in use.
---@field filled number The mean count of cells that are not empty.
---@field numeric table<integer, boolean> The columns that hold numbers.
---@field dense? boolean Whether one of those has a number in most rows.
---@field units table<string, boolean> The signs of amounts in the data. Any other, as in "95%", makes a name.
---@field marks table<string, integer> The missing marks.

---@class cleave.TableTop
---@field top integer The sample's record that is the header, or else the first row.
---@field header boolean
---@field doubtful? boolean Whether the file could as well be read the other way.
---@field units? boolean Whether a row of units lies under the header.
---@field row_names? boolean

local header = {}

local SURVEYED_RECORDS = 20
-- stylua: ignore
local USUAL_NAMES = tables.positions {
  "id", "name", "label", "class", "target", "type", "category", "group", "date", "text", "value", "result",
}

--- A slip is a number with something added, such as <5 or 12x.
---@param survey cleave.ColumnSurvey
---@param cell string?
---@return "numbers"|"slips"|"words"|"missing"
local function kind_of(survey, cell)
  if cell and (dialect.is_number(cell) or survey.units[dialect.unit_of(cell)]) then
    return "numbers"
  elseif not cell or cell == "" or survey.marks[cell:lower()] then
    return "missing"
  end
  return cell:gsub("^\226\137[\164\165]", "<"):find "^[<>=~]* ?[-+.]?%d" and "slips" or "words"
end

---@param record string[]
---@return integer count Of the cells that are not empty.
---@return integer last The last of them.
local function filled(record)
  local count, last = 0, 1
  for j, cell in ipairs(record) do
    count, last = count + (cell ~= "" and 1 or 0), cell ~= "" and j or last
  end
  return count, last
end

---@param sample cleave.Sample
---@param marks string[]
---@return cleave.ColumnSurvey
local function take_survey(sample, marks)
  local survey = { sample = sample, width = 1, filled = 0, numeric = {}, units = {} }
  survey.marks = tables.positions(marks)
  local rows = tables.slice(sample, math.max(#sample // 2 + 1, #sample - SURVEYED_RECORDS + 1), #sample)
  local width = 4 * sample.even >= sample.total and sample.width or 1
  for _, record in ipairs(rows) do
    local count, last = filled(record)
    survey.filled, survey.width = survey.filled + count / #rows, math.max(survey.width, math.min(last, width))
    local line = table.concat(record)
    for _, unit in ipairs(dialect.UNITS) do
      survey.units[unit] = survey.units[unit] or line:find(unit, 1, true) ~= nil
    end
  end
  for j = 1, survey.width do
    local numbers, texts = 0, 0
    for _, record in ipairs(rows) do
      local kind = #record >= width and kind_of(survey, record[j]) or "missing"
      numbers = numbers + (kind == "numbers" and 1 or 0)
      texts = texts + (kind ~= "numbers" and kind ~= "missing" and 1 or 0)
    end
    survey.numeric[j] = numbers > texts or nil
    survey.dense = survey.dense or (numbers > texts and 2 * numbers >= #rows)
  end
  return survey
end

--- How many cells of each kind a record has in the columns of numbers.
---@param survey cleave.ColumnSurvey
---@param record string[]
---@return { numbers: integer, slips: integer, words: integer }
local function tally(survey, record)
  local counts = { numbers = 0, slips = 0, words = 0, missing = 0 }
  for j in pairs(survey.numeric) do
    local kind = kind_of(survey, record[j])
    counts[kind] = counts[kind] + 1
  end
  return counts
end

--- Compares a record with those below it, in the columns of text. Values come again, and names do not.
---@param survey cleave.ColumnSurvey
---@param top integer
---@return boolean recurs Whether one of its cells comes again.
---@return boolean? others_recur Whether some other value does.
---@return boolean? stands_out Whether it has the only value of a column that does not.
local function recurrence(survey, top)
  local sample, others_recur, stands_out = survey.sample, false, false
  for j = 1, math.min(#sample[top], survey.width) do
    local name, uses, singles = sample[top][j], {}, 0
    for i = top + 1, survey.numeric[j] == nil and #sample or 0 do
      local cell = sample[i][j] or ""
      if cell == name and name ~= "" then
        return true
      end
      uses[cell] = (uses[cell] or 0) + 1
      singles, others_recur = singles + (({ 1, -1 })[uses[cell]] or 0), others_recur or uses[cell] > 1
    end
    stands_out = stands_out or (next(uses) ~= nil and singles == 0 and kind_of(survey, name) ~= "missing")
  end
  return false, others_recur, stands_out
end

--- R leaves out the header's cell above its row names. This puts it back, and gives that record.
---@param survey cleave.ColumnSurvey
---@return cleave.Record?
local function restore_row_names(survey)
  local sample, seen, top = survey.sample, {}, #survey.sample
  while top > 0 and #sample[top] >= survey.width and not seen[sample[top][1]] do
    seen[sample[top][1]], top = true, top - 1
  end
  local record, row, second = sample[top], sample[top + 1], sample[top + 2]
  if not record or not row or #record ~= survey.width - 1 or dialect.is_comment(record) then
    return nil
  end
  local shifted = tally(survey, tables.append({ "" }, record))
  local named = #record > 1
    and (record.quoted and row.quoted or survey.numeric[1] == nil and shifted.words > 0)
  local numbered = second and row[1] == "1" and second[1] == "2" and (#record > 1 or record.quoted)
  if (named or numbered) and shifted.numbers == 0 and tally(survey, row).words == 0 then
    table.insert(record, 1, "")
    return record
  end
end

--- The record that is the header if there is one: the fullest with words, above the first row of data.
---@param survey cleave.ColumnSurvey
---@param promised? boolean Whether the options say that there is a header.
---@return integer
local function likeliest_header(survey, promised)
  local best, most, first_full = nil, 0, nil
  for i, record in ipairs(survey.sample) do
    local found, comment = tally(survey, record), dialect.is_comment(record)
    if first_full and (found.numbers > 0 or recurrence(survey, i)) then
      break
    end
    local count = filled(record) + (record[1] == "" and 1 or 0) -- pandas leaves its index unnamed
    local several = count > 1 or #record == 2 or survey.width == 1
    local full = several and not comment and #record >= survey.width and 2 * count > survey.filled
    local wide = comment and #record == survey.sample.width or not comment and #record >= survey.width - 1
    local merit = comment and count - 0.5 or count -- NumPy writes its header as a comment
    local wordy = found.words > 0 or found.slips > 1 or (promised and not comment and found.numbers == 0)
    if wordy and merit > most and (full or several and wide and found.numbers == 0) then
      best, most = i, merit
    end
    first_full = first_full or full and i
    if full and (promised or not next(survey.numeric) or found.numbers > 0 and not wordy) then
      break
    end
  end
  return best or first_full or 1
end

--- Whether a row's numbers count up from 0 or through years, as pandas and pivot tables name columns.
---@param record string[]?
---@return boolean
local function counts_up(record)
  local previous, count = nil, 0
  for _, cell in ipairs(record or {}) do
    local number = cell:find "^%d+$" and tonumber(cell)
    local starts = not previous and number and (number == 0 or (number >= 1900 and number <= 2100))
    if starts or (previous and number == previous + 1) then
      previous, count = number, count + 1
    elseif dialect.is_number(cell) then
      return false
    end
  end
  return count >= 3
end

--- Whether the row has a name that an option or the model uses. Numbers count only if all are there.
---@param record string[]
---@param options cleave.LoadOptions
---@return boolean
local function has_expected_name(record, options)
  local find = columns.finder(record)
  for _, option in ipairs { "target", "drop", "categorical", "weights", "groups" } do
    for _, key in ipairs(columns.listed(options[option])) do
      if type(key) == "string" and not (key:find "^%d+$" and tonumber(key) <= #record) and find(key) then
        return true
      end
    end
  end
  local names, present = options.like and columns.used(options.like).names or {}, 0
  local exact = tables.positions(record)
  for _, name in ipairs(names) do
    if not dialect.is_number(name) and find(name) then
      return true
    end
    present = present + (exact[name] and 1 or 0)
  end
  return present > 0 and present == #names
end

---@param survey cleave.ColumnSurvey
---@param top integer
---@param options cleave.LoadOptions
---@return boolean header
---@return boolean? doubtful
local function is_header(survey, top, options)
  local sample, like = survey.sample, options.like
  if has_expected_name(sample[top], options) then
    return true
  end
  local found = tally(survey, sample[top])
  local recurs, others_recur, stands_out = recurrence(survey, top)
  local no_numbers = found.numbers == 0 and not survey.dense
  if found.words > 0 and found.numbers == 0 then
    return true, recurs or (like and not like.names)
  elseif like then
    local expected = like.names and (no_numbers or dialect.is_number(like.names[1] or ""))
    return false, expected and not recurs and (like.dialect or {}).header ~= false
  elseif found.words > 0 or found.slips > 1 then
    return not recurs, not recurs
  elseif no_numbers and kind_of(survey, sample[top][1]) ~= "numbers" then
    local usual = top == #sample
    for _, name in ipairs(sample[top]) do
      usual = usual or USUAL_NAMES[name:lower()] ~= nil
    end
    return not recurs and (usual or others_recur == true), true
  elseif counts_up(sample[top]) and not counts_up(sample[top + 1]) then
    return not recurs and (#sample >= SURVEYED_RECORDS or stands_out == true), not recurs
  end
  return false, stands_out
end

--- Without a header, only comments and lone words are titles; any other line must fit the table.
---@param survey cleave.ColumnSurvey
---@return integer
local function first_untitled(survey)
  for i, record in ipairs(survey.sample) do
    local alone = #record == 1 or (select(2, filled(record)) == 1 and survey.numeric[1])
    local lone = alone and survey.width > 1 and not dialect.is_number(record[1])
    local remark = dialect.is_comment(record) or (record[1]:find "^#" and #record < survey.width)
    if not lone and not remark then
      return i
    end
  end
  return 1
end

--- A row of units has words or only dashes where numbers belong, and no value of the other columns.
---@param survey cleave.ColumnSurvey
---@param i integer
---@return boolean?
local function gives_units(survey, i)
  local record = survey.sample[i]
  local found = record and next(survey.numeric) and tally(survey, record)
  return found
    and found.numbers == 0
    and (found.words >= 2 or table.concat(record):find "^%-+$" ~= nil)
    and not recurrence(survey, i)
end

--- `header` and `names` settle whether there is a header, and `skip` that there is no title and no units.
---@param sample cleave.Sample Not empty.
---@param options cleave.LoadOptions
---@param marks string[] Those of a missing number.
---@return cleave.TableTop
function header.propose(sample, options, marks)
  local survey, named, doubtful = take_survey(sample, marks), options.header, nil
  if named == nil and options.names then
    named = false
  end
  local restored = named ~= false and restore_row_names(survey)
  local top = options.skip and 1 or likeliest_header(survey, named)
  if named == nil and sample[top] ~= restored then
    named, doubtful = is_header(survey, top, options)
  end
  if named == false then
    return { top = options.skip and 1 or first_untitled(survey), header = false, doubtful = doubtful }
  end
  local units = not options.skip and gives_units(survey, top + 1)
  return { top = top, header = true, doubtful = doubtful, units = units, row_names = sample[top] == restored }
end

return header

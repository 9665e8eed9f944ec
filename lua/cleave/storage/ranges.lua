--- The range files of LIBSVM's svm-scale, which load as a fitted `cleave.minmax`.
local errors = require "cleave.errors"
local native = require "cleave.native"
local plan = require "cleave.transforms.plan"
local records = require "cleave.storage.records"
local scale = require "cleave.transforms.scale"

local ranges = {}

--- Scaled rows are dense, so that more would be of no use.
local MAX_INDEX = 1000000

---@param line string?
---@param count integer
---@param place string
---@return number ...
local function numbers_in(line, count, place)
  local numbers = {}
  for word in (line or ""):gmatch "%S+" do
    numbers[#numbers + 1] = native.parse_finite(word)
      or errors.raise("%s: %s is not a finite number", place, errors.show(word))
  end
  if #numbers ~= count then
    errors.raise("%s: expected %d numbers", place, count)
  end
  return table.unpack(numbers)
end

--- The lines from "x" on. Before them svm-scale may have put the range of the targets.
---@param bytes string
---@return fun(): string?
local function feature_lines(bytes)
  local start = bytes:match "^x\r?\n()" or bytes:match "^y\r?\n[^\n]*\n[^\n]*\nx\r?\n()"
  if not start then
    errors.raise "it is no cleave, LIBSVM, LIBLINEAR or svm-scale file"
  elseif bytes:sub(-1) ~= "\n" then
    errors.raise "it is truncated: its last line is not whole"
  elseif bytes:sub(1, 1) == "y" then
    errors.notice "this range file also scales the targets; only its features' ranges are used"
  end
  return bytes:gmatch("[^\r\n]+", start)
end

---@param bytes string
---@return cleave.Transform
function ranges.read(bytes)
  local lines, recipes, options = feature_lines(bytes), {}, {}
  options.low, options.high = numbers_in(lines(), 2, "its bounds")
  for line in lines do
    local place = "the line " .. errors.show(line)
    local index, min, max = numbers_in(line, 3, place)
    if index % 1 ~= 0 or index <= #recipes or index > MAX_INDEX or min > max then
      errors.raise("%s: expected an ascending index from 1 to %d, a minimum and a maximum", place, MAX_INDEX)
    end
    for j = #recipes + 1, math.floor(index) do -- svm-scale makes 0 of a feature without a range
      recipes[j] = j == index and min < max and scale.range_recipe({ min = min, max = max }, options)
        or { width = 0 }
      recipes[j].source = j
    end
  end
  return records.transform {
    family = "minmax",
    given = options,
    options = options,
    schema = { count = #recipes, first_index = 1, may_be_wider = true },
    state = plan.new(recipes, true),
  }
end

return ranges

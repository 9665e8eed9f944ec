-- Spoils each argument, option and list item of each public call with each wrong value, and names on
-- standard error every call that ends in an unclear error. It writes files into the current folder.
-- Usage: cleave misuse.lua SHARE [PATTERN], to try that share of the calls whose names match.
local cleave = require "cleave"
local members = require "cleave.help.members"
local model = require "cleave.model"
local support = require "spec.hardening.support"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

local share, pattern = tonumber(arg[1]), arg[2] or ""

local function closed(object)
  object:close()
  return object
end

local function cycle()
  local list = {}
  list[1] = list
  return list
end

-- stylua: ignore
local WRONG = {
  ["nil"] = function() return nil end,
  ["false"] = function() return false end,
  ["true"] = function() return true end,
  ["0"] = function() return 0 end,
  ["-1"] = function() return -1 end,
  ["0.5"] = function() return 0.5 end,
  ["NaN"] = function() return 0 / 0 end,
  ["infinity"] = function() return math.huge end,
  ["1e308"] = function() return 1e308 end,
  ["5e-324"] = function() return 5e-324 end,
  ["2^40"] = function() return 1 << 40 end,
  ["maxinteger"] = function() return math.maxinteger end,
  ["mininteger"] = function() return math.mininteger end,
  ["empty text"] = function() return "" end,
  ["a numeral"] = function() return "1" end,
  ["odd bytes"] = function() return "%s\0\255" end,
  ["{}"] = function() return {} end,
  ["{ {} }"] = function() return { {} } end,
  ["{ 2^40 }"] = function() return { 1 << 40 } end,
  ["{ NaN, NaN }"] = function() return { 0 / 0, 0 / 0 } end,
  ["a mixed list"] = function() return { 1, "a", true, print } end,
  ["a list with a hole"] = function() return { 1, nil, 1 } end,
  ["names with a hole"] = function() return { "size", nil, "mse" } end,
  ["odd keys"] = function() return { [true] = 1, [{}] = 2, [0.5] = 3 } end,
  ["a cycle"] = cycle,
  ["a function"] = function() return function() end end,
  ["a coroutine"] = function() return coroutine.create(print) end,
  ["a file"] = function() return io.stdin end,
  ["a matrix"] = function() return cleave.matrix(3, 2) end,
  ["an empty matrix"] = function() return cleave.matrix(0, 0) end,
  ["a closed matrix"] = function() return closed(cleave.matrix(2, 2)) end,
  ["mixed data"] = support.mixed,
  ["empty data"] = function() return support.classes():take {} end,
  ["unlabelled data"] = function() return cleave.dataset { { 1, 2 } } end,
  ["two outputs"] = function() return cleave.dataset({ { 1, 2 }, { 2, 1 } }, { { 1, 2 }, { 3, 4 } }) end,
  ["closed data"] = function() return closed(support.classes()) end,
  ["an unfitted svm"] = function() return cleave.svm() end,
  ["a closed svm"] = function() return closed(cleave.svm()) end,
  ["a closed knn"] = function() return closed(cleave.knn():fit(support.classes())) end,
  ["a oneclass"] = function() return cleave.oneclass():fit(support.classes()) end,
  ["sparse data"] = function() return support.sparse(support.classes(3)) end,
  ["regression data"] = support.numbers,
  ["no columns"] = function() return cleave.dataset(cleave.matrix(2, 0), { 0, 1 }) end,
  ["cleave"] = function() return cleave end,
  ["itself, closed"] = function(right) return members.get(right, "close") and closed(right) end,
  ["itself, unfitted"] = function(right) return members.get(right, "with") and right:with {} end,
  ["a transform"] = function() return cleave.minmax() end,
}
local WRONG_NAMES = tables.sorted_keys(WRONG)

-- The paths to the parts of a call: each argument and one more, each option, and the first items.
local function places(call)
  local arguments, list = table.pack(call.arguments()), {}
  local function add(value, ...)
    list[#list + 1] = { ... }
    if type(value) == "table" and not getmetatable(value) then
      for _, key in ipairs(tables.sorted_keys(value)) do
        local path = { ... }
        path[#path + 1] = key
        if math.type(key) ~= "integer" or key == 1 or key == #value then
          add(value[key], table.unpack(path))
        end
      end
    end
  end
  for position = call.first, arguments.n + 1 do
    add(arguments[position], position)
  end
  local options = arguments[arguments.n] -- an option that is a plain argument is spoiled above
  for _, option in ipairs(type(options) == "table" and call.options or {}) do
    list[#list + 1] = options[option.name] == nil and { arguments.n, option.name } or nil
  end
  return list
end

-- A value that slipped through a constructor may do its harm later.
local function use(result)
  tostring(result)
  if model.is_model(result) or transform.is_transform(result) then
    local data = support.data_for(result.family.name)
    if not result.fitted then
      result:fit(data, model.is_model(result) and { time_limit = 0.002 } or nil)
    end
    local _ = (result.predict or result.transform)(result, data)
    tostring(result)
  elseif
    type(result) == "table"
    and getmetatable(result)
    and getmetatable(result).__name == "cleave.Splitter"
  then
    cleave.cross_validate(cleave.hebb(), support.classes(), { folds = result })
  end
end

local function spoiled(call, place, wrong)
  local arguments = table.pack(call.arguments())
  local holder = arguments
  for depth = 1, #place - 1 do
    holder = holder[place[depth]]
  end
  holder[place[#place]] = WRONG[wrong](holder[place[#place]])
  return table.unpack(arguments, 1, math.max(arguments.n, place[1]))
end

local function attempt(call, ...)
  use((call.run(...)))
end

local function give_up()
  error "still running"
end

local _ <close> = support.silence()
collectgarbage("generational", 1) -- collects at every 1% of growth
local threads, faults = cleave.threads(), 0
math.randomseed(1)
for _, call in ipairs(require "spec.hardening.calls") do
  for _, place in ipairs(call.name:find(pattern) and places(call) or {}) do
    for _, wrong in ipairs(WRONG_NAMES) do
      if math.random() < share then
        debug.sethook(give_up, "", 30000000)
        local ok, message = pcall(attempt, call, spoiled(call, place, wrong))
        debug.sethook()
        cleave.threads(threads)
        if not ok and (not support.is_clear(message) or message:find "still running") then
          faults = faults + 1
          io.stderr:write(("%s\t%s = %s\t%s\n"):format(call.name, table.concat(place, "."), wrong, message))
        end
      end
    end
  end
end
os.exit(faults == 0, true)

--- The code of an exported Lua module. It must run on Lua 5.1 to 5.4 and on LuaJIT.
local source = require "cleave.export.source"
local tables = require "cleave.tables"

local runtime = { stages = {} }
local stages = runtime.stages

runtime.opening = [=[
-- It needs no other module, and runs on Lua 5.1 to 5.4 and LuaJIT.
--
-- predict(row) takes a list of values in the order of `features`, or a table keyed by their names.
-- A missing value is 0/0. It gives one of `classes`, a number, or a list for several outputs.
-- decision(row) and probability(row), where the model has them, give what its methods give in cleave.

local abs, exp, log, sqrt, huge = math.abs, math.exp, math.log, math.sqrt, math.huge
local cos, fabs, fmin, fmax = math.cos, abs, math.min, math.max
local MISSING = 0 / 0

local function tanh(x)
  return 1 - 2 / (exp(2 * x) + 1)
end

local function pow(x, power)
  return x ^ power
end

local function is_finite(value)
  return value > -huge and value < huge
end

local function numbers(words)
  local point, list, count = tostring(0.5):sub(2, -2), {}, 0 -- tonumber may follow the locale
  for word in (point == "." and words or words:gsub("%.", point)):gmatch "%S+" do
    count = count + 1
    list[count] = word == "nan" and MISSING or word == "inf" and huge or word == "-inf" and -huge or tonumber(word)
  end
  return list
end

-- Each text follows its length and a colon.
local function texts(counted)
  local list, at = {}, 1
  while at <= #counted do
    local length, start = counted:match("^(%d+):()", at)
    at = start + tonumber(length)
    list[#list + 1] = counted:sub(start, at - 1)
  end
  return list
end

]=]

stages.finite = [=[
local function finite(x)
  for j = 1, #x do
    if not is_finite(x[j]) then
      error("the row has a missing or infinite value, which this model does not fill in", 4)
    end
  end
  return x
end
]=]

stages.encode = [=[
local function encode(x, s)
  local y = {}
  for k = 1, s.size do
    local value, match, fill, unit = x[s.source[k]], s.match[k], s.fill[k], s.unit[k]
    if match ~= 0 then
      y[k] = (match < 0 and not is_finite(value) or match > 0 and value == match) and 1.0 or 0.0
    else
      if not is_finite(value) and fill == fill then
        value = fill
      elseif unit > 0 then
        value = log(1 + abs(value) / unit) * (value < 0 and -1 or 1)
      end
      y[k] = (value - s.centre[k]) / s.spread[k] * s.width[k] + s.offset[k]
    end
  end
  return y
end
]=]

stages.normalize = [=[
local function normalize(x, s)
  local largest, total = 0, 0
  for j = 1, #x do
    largest = math.max(largest, abs(x[j]))
  end
  if largest == 0 then
    return x
  end
  local y = {}
  for j = 1, #x do
    y[j] = x[j] / largest
    total = total + (s.norm == 2 and y[j] * y[j] or abs(y[j]))
  end
  local length = s.norm == 2 and sqrt(total) or s.norm == 1 and total or 1
  for j = 1, #x do
    y[j] = y[j] / length
  end
  return y
end
]=]

stages.products = [=[
local function products(x, s)
  local y = {}
  for k = 1, s.size do
    y[k] = (y[s.parent[k]] or 1) * x[s.factor[k]]
  end
  return y
end
]=]

stages.affine = [=[
local function affine(x, s)
  local y, weights, outputs = {}, s.weights, #s.biases
  local inputs = math.floor(#weights / outputs)
  for part = 0, s.repeats - 1 do
    for k = 1, outputs do
      local sum, start, first = 0, (k - 1) * inputs, part * inputs
      for j = 1, inputs do
        sum = sum + weights[start + j] * x[first + j]
      end
      y[part * outputs + k] = sum + s.biases[k]
    end
  end
  return y
end
]=]

stages.scale = [=[
local function scale(x, s)
  local y = {}
  for k = 1, s.size do
    y[k] = x[k] * s.factors[k] + s.offsets[k]
  end
  return y
end
]=]

stages.pick = [=[
local function pick(x, s)
  local y = {}
  for k = 1, s.size do
    y[k] = x[s.source[k]] or 0.0
  end
  return y
end
]=]

stages.join = [=[
local function join(x, s, other)
  local y, first = {}, s.size - #other
  for k = 1, s.size do
    y[k] = k <= first and x[k] or other[k - first]
  end
  return y
end
]=]

stages.greatest = [=[
local function greatest(x, s)
  local y, group = {}, math.floor(#x / s.size)
  for k = 1, s.size do
    y[k] = -huge
    for j = (k - 1) * group + 1, k * group do
      y[k] = fmax(y[k], x[j])
    end
  end
  return y
end
]=]

stages.softmax = [=[
local function softmax(x, s)
  local y, largest, total = {}, -huge, 0
  for k = 1, s.size do
    largest = fmax(largest, x[k])
  end
  for k = 1, s.size do
    y[k] = exp(x[k] - largest)
    total = total + y[k]
  end
  for k = 1, s.size do
    y[k] = y[k] / total
  end
  return y
end
]=]

stages.dots = [=[
local function dots(x, s)
  local y, columns, values = {}, s.columns, s.values
  for v = 1, s.size do
    local sum = 0.0
    for k = (s.ends[v - 1] or 0) + 1, s.ends[v] do
      sum = sum + values[k] * x[columns[k]]
    end
    y[v] = sum
  end
  return y
end
]=]

stages.distances = [=[
local function distances(x, s)
  local y, used, columns, values = {}, {}, s.columns, s.values
  for j = 1, #x do
    used[#used + 1] = x[j] ~= 0 and j or nil
  end
  used[#used + 1] = huge
  for v = 1, s.size do
    local distance, at = 0, 1
    for k = (s.ends[v - 1] or 0) + 1, s.ends[v] do
      local j = columns[k]
      while used[at] <= j do
        distance, at = distance + (used[at] < j and x[used[at]] ^ 2 or 0), at + 1
      end
      distance = distance + (x[j] - values[k]) ^ 2
    end
    for rest = at, #used - 1 do
      distance = distance + x[used[rest]] ^ 2
    end
    y[v] = distance
  end
  return y
end
]=]

stages.duels = [=[
-- A value for each pair of classes, positive where it speaks for the first.
local function duels(x, s)
  local function share(class, row)
    local sum, start = 0, (row - 1) * #x
    for v = (s.ends[class - 1] or 0) + 1, s.ends[class] do
      sum = sum + s.coefficients[start + v] * x[v]
    end
    return sum
  end
  local y = {}
  for i = 1, s.classes do
    for j = i + 1, s.classes do
      y[#y + 1] = share(i, j - 1) + share(j, i) - s.rho[#y + 1]
    end
  end
  return y
end
]=]

stages.votes = [=[
local function votes(x, s)
  local y, pair = {}, 0
  for i = 1, s.size do
    y[i] = 0
  end
  for i = 1, s.size do
    for j = i + 1, s.size do
      pair = pair + 1
      local winner = x[pair] > 0 and i or j
      y[winner] = y[winner] + 1
    end
  end
  return y
end
]=]

stages.couple = [=[
-- Class probabilities from those of the pairs (Wu, Lin and Weng 2004), with LIBSVM's stopping rule.
local function couple(x, s)
  local k, q, p, pair = s.size, {}, {}, 0
  for i = 1, k do
    q[i], p[i] = { [i] = 0 }, 1 / k
  end
  for i = 1, k do
    for j = i + 1, k do
      pair = pair + 1
      local r = math.max(1e-7, math.min(1 - 1e-7, 1 / (1 + exp(s.a[pair] * x[pair] + s.b[pair]))))
      if k == 2 then
        return { r, 1 - r }
      end
      q[i][i], q[j][j], q[i][j], q[j][i] = q[i][i] + (1 - r) ^ 2, q[j][j] + r ^ 2, r * (r - 1), r * (r - 1)
    end
  end
  local function slope(i)
    local sum = 0
    for j = 1, k do
      sum = sum + q[i][j] * p[j]
    end
    return sum
  end
  for _ = 1, math.max(100, k) do
    local objective, worst = 0, 0
    for i = 1, k do
      objective = objective + p[i] * slope(i)
    end
    for i = 1, k do
      worst = math.max(worst, abs(slope(i) - objective))
    end
    if worst < 0.005 / k then
      break
    end
    for _, i in ipairs(s.order) do
      local change = (objective - slope(i)) / q[i][i]
      objective = (objective + change * (change * q[i][i] + 2 * slope(i))) / (1 + change) ^ 2
      p[i] = p[i] + change
      for j = 1, k do
        p[j] = p[j] / (1 + change)
      end
    end
  end
  return p
end
]=]

local MAP = [=[
local function NAME(values, stage)
  local results = {}
%s  for position = 1, #values do
    local x = values[position]
    results[position] = 0.0 + %s
  end
  return results
end
]=]

local CODE = [=[
local function NAME(x, stage)
  local y, inputs, outputs = {}, #x, stage.size
  for k = 1, outputs do
    y[k] = 0.0
  end
%s%s
  return y
end
]=]

--- The function of a stage that brings its own formula or code.
---@param stage cleave.ExportStage
---@return string
function runtime.generate(stage)
  local parameters = table.concat(tables.map(tables.sorted_keys(stage.parameters), function(name)
    return ("  local %s = stage.%s\n"):format(name, name)
  end))
  return (stage.formula and MAP or CODE):format(parameters, stage.formula or source.statements(stage, "lua"))
end

runtime.closing = [=[
local TRUTH = { ["false"] = 0, ["true"] = 1 }

local function as_number(value)
  return tonumber(value) or TRUTH[tostring(value):lower()]
end

-- "Red" matches "red", and 1.5 matches "1.50", unless that leaves a choice.
local function loose_key(value)
  local number = as_number(value)
  return number == number and number or tostring(value):lower()
end

local codes, unused, taken = {}, {}, 0
for i, j in ipairs(model.text_columns) do
  local exact, loose = {}, {}
  for code = 1, model.category_counts[i] do
    local category = model.categories[taken + code]
    exact[category], loose[loose_key(category)] = code, loose[loose_key(category)] and 0 or code
  end
  codes[j], taken = { exact = exact, loose = loose }, taken + model.category_counts[i]
end
for _, j in ipairs(model.unused) do
  unused[j] = true
end

local function cell(value, j)
  if value == nil or value ~= value or unused[j] then
    return MISSING
  elseif codes[j] then
    return (codes[j].exact[tostring(value)] or codes[j].loose[loose_key(value)] or 0) + 0.0
  end
  return (as_number(value) or error("feature " .. j .. " must be a number, not " .. tostring(value), 5)) + 0.0
end

-- LIBSVM features go by index. Absent ones are 0, and any that training never saw come last.
local function read_indexed(row)
  local first = row[0] == nil and #row == model.count and 1 or model.first_index
  local x = {}
  for j = 1, model.count do
    x[j] = 0.0
  end
  for key, value in pairs(row) do
    local j = (tonumber(key) or error("a feature's index must be a number, not " .. tostring(key), 4)) - first + 1
    if j >= 1 and j <= model.count then
      x[j] = cell(value, j)
    elseif model.extra_features then
      x[#x + 1] = cell(value, j)
    end
  end
  return x
end

local function read_listed(row)
  local x, keyed = {}, type(next(row)) == "string" and row[1] == nil
  if not keyed and #row > model.count then
    error("expected " .. model.count .. " features in a row, but got " .. #row, 4)
  end
  for j = 1, model.count do
    local key = keyed and (model.features and model.features[j] or "x" .. j) or j
    if row[key] == nil and not unused[j] then
      error("the row lacks feature " .. key .. "; give 0/0 for a missing value", 4)
    end
    x[j] = cell(row[key], j)
  end
  return x
end

local function best_class(scores)
  local eligible = model.eligible
  if #scores == 1 then
    return (#eligible == 1 or scores[1] == 0) and eligible[#eligible] or scores[1] > 0 and 2 or 1
  end
  local best = eligible[1]
  for _, class in ipairs(eligible) do
    best = scores[class] > scores[best] and class or best
  end
  return best
end

-- The row and the result of every stage, by position.
local function compute(row)
  if type(row) ~= "table" then
    error("a row must be a table, not a " .. type(row), 3)
  end
  local vectors = { [0] = (model.first_index and read_indexed or read_listed)(row) }
  for position, stage in ipairs(stages) do
    vectors[position] = stage.run(vectors[stage.input], stage, vectors[stage.other])
  end
  return vectors
end

local function predict(row)
  local x = compute(row)[model.scores]
  if model.classes then
    return model.classes[best_class(x)]
  elseif model.task == "outliers" then
    return x[1] > 0 and 1 or -1
  end
  return #x == 1 and x[1] or x
end

local function output(position)
  return position and function(row)
    local x = compute(row)[position]
    return #x == 1 and x[1] or x
  end
end

return {
  predict = predict,
  decision = output(model.decision),
  probability = output(model.probability),
  features = model.features,
  classes = model.classes,
}
]=]

return runtime

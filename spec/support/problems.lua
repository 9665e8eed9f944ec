-- Seeded random problems for the linear models, as plain rows and labels.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"

local problems = {}

-- A noisy linear rule over `rows` x `cols` values, of which a share `density` are not zero.
-- With `classes` the labels are 1, 2, ...; without, they are numbers.
function problems.linear(shape)
  local random, X, y = native.random(shape.seed or 1), {}, {}
  local rules = cleave.matrix(shape.classes or 1, shape.cols):map(function()
    return random:normal()
  end)
  rules = rules:totable()
  for i = 1, shape.rows do
    local row, best = {}, -math.huge
    for j = 1, shape.cols do
      row[j] = random:uniform() < (shape.density or 1) and random:normal() + (shape.offset or 0) or 0
    end
    for class, rule in ipairs(rules) do
      local score = (shape.noise or 1) * random:normal()
      for j, value in ipairs(row) do
        score = score + (value ~= 0 and rule[j] * (value - (shape.offset or 0)) or 0)
      end
      if score > best then
        best, y[i] = score, shape.classes and class or score
      end
    end
    X[i] = row
  end
  return X, y
end

-- The path of a LIBSVM file that holds the rows exactly.
function problems.write(X, y, keep_zeros)
  local lines = {}
  for i, row in ipairs(X) do
    local words = { ("%.17g"):format(y[i]) }
    for j, value in ipairs(row) do
      if value ~= 0 or keep_zeros or (i == 1 and j == #row) then
        words[#words + 1] = ("%d:%.17g"):format(j, value)
      end
    end
    lines[i] = table.concat(words, " ") .. "\n"
  end
  return helpers.temporary("rows.libsvm", table.concat(lines))
end

-- w·x + b, from left to right.
function problems.value(w, b, row)
  local sum = 0
  for j, value in ipairs(row) do
    sum = sum + w[j] * value
  end
  return sum + b
end

-- The primal objective of one plane. `positive` is its class, or nil in regression.
function problems.objective(X, y, options, positive, w, b)
  local sum = (problems.value(w, 0, w) + b * b) / 2
  if options.penalty == "l1" then
    sum = math.abs(b)
    for _, weight in ipairs(w) do
      sum = sum + math.abs(weight)
    end
  end
  for i, row in ipairs(X) do
    local value = problems.value(w, b, row)
    local miss = positive and 1 - (y[i] == positive and value or -value)
      or math.abs(y[i] - value) - options.epsilon
    local loss = options.loss == "logistic" and math.log(1 + math.exp(miss - 1))
      or math.max(miss, 0) ^ (options.loss == "hinge" and 1 or 2)
    sum = sum + options.C * loss
  end
  return sum
end

-- What `call` gives with this many threads.
function problems.with_threads(count, call)
  local previous = cleave.threads()
  cleave.threads(count)
  local ok, result = pcall(call)
  cleave.threads(previous)
  return assert(ok, result) and result
end

return problems

--- `cleave.check_gradient`: back-propagation against finite differences, in double precision.
local api = require "cleave.api"
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local examples = require "cleave.model.examples"
local foreign = require "cleave.models.network.foreign"
local native = require "cleave.native"
local parameters = require "cleave.models.network.parameters"
local schema = require "cleave.data.schema"
local snapshot = require "cleave.models.network.snapshot"
local start = require "cleave.models.network.start"
local tables = require "cleave.tables"
local train = require "cleave.models.network.train"

local CALLER = "cleave.check_gradient"

api.declare {
  name = CALLER,
  signature = "(net, data) -> number",
  summary = "Gives the largest relative difference between a network's gradient and finite differences. Below 1e-5 is right.",
  example = 'print(cleave.check_gradient(cleave.mlp { activation = "tanh" }, cleave.datasets.iris()) < 1e-5)',
}

--- The work is two passes over the rows for each number tried, so both are sampled.
local MAX_ROWS, MAX_NUMBERS = 12, 24

--- As shares of a parameter's size. A long step may cross a ReLU's corner and a short one drowns in
--- rounding, while a wrong slope is wrong at all of them. So the best step counts.
local STEPS = { 1e-5, 1e-7, 1e-3 }
local CLOSE_ENOUGH = 1e-7

--- Rounding hides slopes below these shares of the parameter's largest, and of the error itself.
local NEGLIGIBLE_SLOPE, NEGLIGIBLE_CHANGE = 1e-3, 1e-5

---@param count integer
---@param most integer
---@return integer[]
local function sample(count, most)
  return tables.slice(native.random(1):shuffle(tables.range(count)), 1, math.min(count, most))
end

--- A private copy of the network, with start values if it is not fitted, and some of the rows.
---@param net any
---@param data cleave.Dataset
---@return cleave.Network
---@return table objective
local function prepare(net, data)
  local copy = estimator.instance(net:with())
  local learned = net.fitted or net.training
  data = learned and schema.align(net.schema, data) or data
  schema.check_numeric(data)
  copy.schema, copy.task = data.schema, net.task or net.family.task(net.given, data)
  local all = examples.new(data, copy.task, { labels = net.classes, class_weight = net.options.class_weight })
  copy.classes = all.labels
  if learned then
    copy.options = tables.copy(net.options)
    snapshot.restore(copy, snapshot.take(net))
    start.check_targets(copy, all, "data", false)
  else
    copy.state = train.new_state(start.fresh(copy, all))
  end
  local rows = sample(#data, MAX_ROWS)
  local some = { x = all.x:take(rows), y = all.y:take(rows), classes = all.classes }
  return copy, tables.merge(design.objective(copy, some), { label_smoothing = copy.options.label_smoothing })
end

--- The largest difference among some of one parameter's numbers.
---@param values cleave.Matrix
---@param slopes cleave.Matrix
---@param error_at fun(values: cleave.Matrix): number
---@return number
local function largest_difference(values, slopes, error_at)
  local size, worst = math.max(values:abs():max(), 0.1), 0
  local floor =
    math.max(NEGLIGIBLE_SLOPE * slopes:abs():max(), NEGLIGIBLE_CHANGE * math.abs(error_at(values)) / size)
  for _, at in ipairs(sample(values.rows * values.cols, MAX_NUMBERS)) do
    local i, j = (at - 1) // values.cols + 1, (at - 1) % values.cols + 1
    local value, slope, best = values:get(i, j), slopes:get(i, j), math.huge
    for _, step in ipairs(STEPS) do
      values:set(i, j, value + step * size)
      local above = error_at(values)
      values:set(i, j, value - step * size)
      local measured = (above - error_at(values)) / (2 * step * size)
      local difference = measured == slope and 0
        or math.abs(measured - slope) / math.max(math.abs(measured), math.abs(slope), floor)
      best = difference < best and difference or best
      if best < CLOSE_ENOUGH then
        break
      end
    end
    values:set(i, j, value)
    worst = math.max(worst, best)
  end
  error_at(values)
  return worst
end

---@param given any
---@param data cleave.Dataset
---@return number
local function check_gradient(given, data)
  local net = estimator.instance(given)
  if native.typename(net) ~= "cleave.Network" then
    local found = net and "cleave." .. net.family.name or errors.show(given)
    errors.raise("%s takes a cleave.network, mlp or bp, not %s", CALLER, found)
  elseif #api.check(CALLER, { name = "the data", type = "cleave.Dataset" }, data) == 0 then
    errors.raise("%s: the data has no rows", CALLER)
  end
  local copy, objective = prepare(net, data)
  local _ <close> = copy.handle
  local host, worst = foreign.host(copy.design, true), 0
  for _, node in ipairs(copy.design.nodes) do
    for p, parameter in ipairs(node) do
      local function error_at(values)
        native.network.write(copy, "values", node.index, p, values)
        return native.network.gradient(copy, host, objective, true)
      end
      if parameter.learned then
        local values = parameters.read_one(copy, "values", node, p)
        error_at(values)
        worst = math.max(
          worst,
          largest_difference(values, parameters.read_one(copy, "gradient", node, p), error_at)
        )
      end
    end
  end
  return worst
end

return { check_gradient = check_gradient }

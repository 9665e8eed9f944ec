--- `cleave.perceptron`: its options and methods. The two forms differ in what the planes act on.
local api = require "cleave.api"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local fit = require "cleave.model.fit"
local gram = require "cleave.models.gram"
local model = require "cleave.model"
local native = require "cleave.native"
local online = require "cleave.models.perceptron.online"
local planes = require "cleave.models.planes"
local tables = require "cleave.tables"
local top_weights = require "cleave.models.top_weights"

---@class cleave.PerceptronReport: cleave.Report
---@field updates integer

---@class cleave.Perceptron: cleave.Model
---@field report cleave.PerceptronReport
---@field expansion cleave.Expansion Dual only.
---@field training_rows? cleave.Matrix Dual only, while it trains.
local Perceptron = { top_weights = top_weights.method }

--- `begin` gives the rows to train on, and start values unless the run resumes.
---@class cleave.PerceptronForm
---@field begin fun(model: cleave.Perceptron, x: cleave.Matrix, run: cleave.Run): cleave.Matrix, cleave.Matrix?
---@field check_rows? fun(model: cleave.Perceptron, x: cleave.Matrix) Raises if it cannot go on with these.
---@field finish fun(model: cleave.Perceptron, rows: cleave.Matrix)
---@field show_update fun(model: cleave.Perceptron, info: table, position: integer) Adds a plane's present values.
---@field decision fun(model: cleave.Perceptron, x: cleave.Matrix): cleave.Matrix
---@field weights fun(model: cleave.Perceptron, position: integer): number[], number
---@field lengths fun(model: cleave.Perceptron): number[] ‖w‖ of each plane.
---@field snapshot fun(model: cleave.Perceptron): table
---@field restore fun(model: cleave.Perceptron, state: table): cleave.Matrix Gives the planes.

---@param self cleave.Model
---@return cleave.PerceptronForm
local function form_of(self)
  return (require("cleave.models.perceptron." .. self.options.form))
end

---@param self cleave.Model
---@return "plain"|"average"|"pocket"
local function variant_of(self)
  return self.options.average and "average" or self.options.pocket and "pocket" or "plain"
end

---@param init any
---@return string?
local function check_init(init)
  for key, value in pairs(type(init) == "table" and init or {}) do
    local valid = key == "b" and api.is_finite(value) or key == "w" and type(value) == "table"
    for position, weight in pairs(valid and key == "w" and value or {}) do
      valid = valid and math.type(position) == "integer" and position <= #value and api.is_finite(weight)
    end
    if not valid then
      return '{ w = a list of numbers, b = a number } or "random"'
    end
  end
end

---@type cleave.Option[]
local OPTIONS = {
  {
    name = "form",
    choices = { "primal", "dual" },
    default = "primal",
    help = "A weight for each feature, or an α for each row.",
  },
  { name = "rate", type = "number", above = 0, default = 1, help = "The learning rate η." },
  { name = "epochs", type = "integer", min = 1, default = 1000, help = "The most passes over the rows." },
  {
    name = "order",
    choices = { "random", "cyclic" },
    default = "random",
    help = "Shuffle the rows for each pass, or take them as they come.",
  },
  {
    name = "init",
    type = "table",
    choices = { "random" },
    check = check_init,
    help = 'Start values: { w = list, b = 0 }, or "random" in (-1, 1). Zero by default.',
  },
  { name = "average", type = "boolean", help = "Predict with the mean of the weights over all steps." },
  {
    name = "pocket",
    type = "boolean",
    help = "Predict with the weights that made the fewest training errors.",
  },
  {
    name = "on_update",
    type = "function",
    help = "Called with { update, epoch, row, w, b } after each update; return false to stop.",
  },
  model.class_weight,
  api.seed,
}

--- The dual form's options. They have no defaults here, so that a primal model does not show them.
local KERNEL_DEFAULTS = {}
for position, option in ipairs { gram.kernel_option "linear", table.unpack(gram.options) } do
  local bare = tables.merge(option)
  KERNEL_DEFAULTS[option.name], bare.default = option.default, nil
  bare.help = ("%s Dual form only; %s by default."):format(option.help, errors.show(option.default))
  table.insert(OPTIONS, 1 + position, bare)
end

---@param options table
---@param given table
local function check(options, given)
  if options.average and options.pocket then
    errors.raise "cleave.perceptron: choose `average` or `pocket`, not both"
  elseif options.form == "dual" and options.init then
    errors.raise 'cleave.perceptron: the dual form starts from α = 0; `init` needs form = "primal"'
  end
  for name in pairs(options.form == "primal" and KERNEL_DEFAULTS or {}) do
    if given[name] ~= nil and given[name] ~= "linear" then
      errors.raise('cleave.perceptron: `%s` needs form = "dual"', name)
    end
  end
end

--- Calls `visit` with y·f(x) for every row and plane.
---@param self cleave.Perceptron
---@param data cleave.Dataset
---@param visit fun(margin: number)
local function each_margin(self, data, visit)
  local values <close> = form_of(self).decision(self, data.x)
  local position, width = tables.positions(self.classes), values.cols
  for i, label in ipairs(data.y) do
    local class = position[label]
      or errors.raise("row %d has the label %s, which the model never saw", i, errors.show(label))
    for k = 1, width do
      visit((class == (width == 1 and 2 or k) and 1 or -1) * values:get(i, k))
    end
  end
end

--- Adds the user's `on_update`, and the validation rows' mistakes, to a run.
---@param self cleave.Perceptron
---@param training cleave.Examples
---@param run table
local function attach_listeners(self, training, run)
  local on_update, report = self.options.on_update, run.report
  run.on_update = on_update
    and function(update, epoch, row, position)
      local info = { update = update, epoch = epoch, row = training.rows and training.rows[row] or row }
      if planes.count(self) > 1 then
        info.class = self.classes[position]
      end
      form_of(self).show_update(self, info, position)
      return on_update(info) ~= false
    end
  run.report = not run.validation and report
    or function(info)
      info.validation = 0
      each_margin(self, run.validation.data, function(margin)
        info.validation = info.validation + (margin <= 0 and 1 or 0)
      end)
      return report(info)
    end
end

---@param self cleave.Perceptron
---@param training cleave.Examples
local function check_resume(self, training)
  local check_rows = form_of(self).check_rows
  if check_rows then
    check_rows(self, training.x)
  end
end

---@param self cleave.Perceptron
---@param training cleave.Examples
---@param run cleave.Run
---@return table
local function learn(self, training, run)
  if run.from and run.from.options.form ~= self.options.form then
    errors.raise("model:fit: `from` must be a perceptron in the %s form too", self.options.form)
  elseif self.options.form == "dual" then
    self.options = tables.merge(KERNEL_DEFAULTS, self.options)
  end
  local form = form_of(self)
  local rows, start = form.begin(self, training.x, run)
  if start then
    native.perceptron.start(self, variant_of(self), start)
    start:close()
  end
  attach_listeners(self, training, run)
  local earlier = run.resume and self.report or { iterations = 0 } ---@type table
  local report = native.perceptron.train(
    self,
    tables.merge(training, { x = rows }),
    tables.merge(self.options, run.settings),
    run
  )
  form.finish(self, rows)
  report.reason = report.converged and "a whole pass made no mistake"
    or ("reached the epoch limit with %d mistakes in the last pass; the classes may not be separable"):format(
      report.mistakes
    )
  if report.iterations == earlier.iterations then -- no epoch finished, so there is nothing new to count
    report.objective, report.mistakes = earlier.objective, earlier.mistakes
  end
  return report
end

api.declare {
  name = "perceptron:weights",
  signature = "([label]) -> w, b",
  summary = "Gives the list w and the bias b of f(x) = w·x + b. With more than two classes, name one.",
  example = "local w, b = cleave.perceptron():fit({ { 3, 3 }, { 1, 1 } }, { 1, -1 }):weights()\nprint(w[1], w[2], b)",
}

---@param label? any
---@return number[] w
---@return number b
function Perceptron:weights(label)
  model.check_fitted(self)
  return form_of(self).weights(self, planes.position(self, label, "weights"))
end

api.declare {
  name = "perceptron:distance",
  signature = "(x) -> matrix",
  summary = "Gives the signed distance f(x)/‖w‖ to each boundary, in the shape that `decision` has.",
  example = "print(cleave.perceptron():fit({ { 3, 3 }, { 1, 1 } }, { 1, -1 }):distance { 4, 3 })",
}

---@param x any
---@return any
function Perceptron:distance(x)
  local data, single = model.input(self, x)
  local form = form_of(self)
  return planes.distances(form.decision(self, data.x), form.lengths(self), single)
end

api.declare {
  name = "perceptron:loss",
  signature = "(data) or (X, y) -> number",
  summary = "Gives −Σ y·f(x) over the misclassified rows, summed over the boundaries.",
  example = "local data = cleave.datasets.moons()\nprint(cleave.perceptron():fit(data):loss(data))",
}

---@param x any
---@param y? any
---@return number
function Perceptron:loss(x, y)
  local data = examples.labelled(model.input(self, (fit.arguments(x, y))), "loss")
  local loss = 0.0
  each_margin(self, data, function(margin)
    loss = loss + math.max(0, -margin)
  end)
  return loss
end

api.declare {
  name = "perceptron:alphas",
  signature = "([label]) -> alphas, b",
  summary = "Gives the dual form's α of each labelled training row, and b. With more than two classes, name one.",
  example = 'local alphas = cleave.perceptron { form = "dual" }:fit(cleave.datasets.xor()):alphas()\nprint(alphas[1])',
}

---@param label? any
---@return number[] alphas
---@return number b
function Perceptron:alphas(label)
  model.check_fitted(self)
  if self.options.form ~= "dual" then
    errors.raise 'only the dual form has α; make the model with form = "dual"'
  end
  local signed, b = planes.unpack(native.perceptron.planes(self), planes.position(self, label, "alphas"))
  return tables.map(signed, math.abs), b
end

local perceptron = model.family {
  name = "perceptron",
  summary = "Rosenblatt's perceptron, primal or dual. Many classes are learned one against the rest.",
  example = 'print(cleave.perceptron { order = "cyclic" }:fit({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 }))',
  options = OPTIONS,
  task = model.always "classification",
  allocate = native.perceptron.new,
  check = check,
  readable_in_training = true,
  methods = Perceptron,
  row_methods = { "distance", "loss" },
  regressor = "linear_svr",
  axes = function()
    return { average = { false, true }, epochs = { 10, 100, 1000 } }
  end,
  export = function(self, stages)
    local state = form_of(self).snapshot(self)
    if state.vectors then
      gram.export(stages, self.options, state.vectors)
    end
    stages:affine(state.weights or state.coefficients, state.biases)
  end,
  replay = function(self, data)
    return require "cleave.models.perceptron.replay"(self, data)
  end,
  check_resume = check_resume,
  fit = learn,
  update = online.update,
  fit_stream = online.fit_stream,
  online_obstacle = online.obstacle,
  decision = function(self, data)
    return form_of(self).decision(self, data.x)
  end,
  describe = function(self)
    local kept = self.expansion and (", rows kept: %d"):format(#self.expansion.rows) or ""
    return self.report.updates and ("updates: %s%s"):format(self.report.updates, kept)
  end,
  snapshot = function(self)
    return tables.merge(form_of(self).snapshot(self), { progress = native.perceptron.progress(self) })
  end,
  restore = function(self, state)
    native.perceptron.start(self, variant_of(self), form_of(self).restore(self, state))
    if state.progress then
      native.perceptron.set_progress(self, state.progress)
    end
  end,
}

return { perceptron = perceptron }

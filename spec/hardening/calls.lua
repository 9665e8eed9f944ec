-- A valid call of every public function and method, for misuse.lua to spoil one part at a time.
local api = require "cleave.api"
local catalog = require "cleave.help.catalog"
local cleave = require "cleave"
local members = require "cleave.help.members"
local support = require "spec.hardening.support"
local tables = require "cleave.tables"

local function fitted()
  return cleave.svm():fit(support.classes())
end

local function ensemble()
  return cleave.ensemble({ cleave.svm(), folds = 2 }):fit(support.classes())
end

local function comparison_options()
  return { models = { a = cleave.svm(), b = cleave.hebb() }, data = support.classes(), folds = 2 }
end

local function regression()
  local data = cleave.dataset({ { 1 }, { 2 } }, { 0.5, 1.5 })
  return cleave.svr():fit(data), data, {}
end

local function sweep_options()
  return {
    model = cleave.svm(),
    data = support.classes(),
    space = { C = { 1, 2 }, gamma = { 1, 2 } },
    jobs = 1,
    folds = 2,
  }
end

local function saved(object, path)
  object:save(path)
  return path
end

local function one()
  return 1
end

local function nothing()
  return {}
end

local function labels(_, data)
  return (cleave.matrix(#data, 1)):column(1)
end

-- A valid value for each parameter name that the signatures use.
-- stylua: ignore
local PARAMETERS = {
  X = function() return { { 1, 2 }, { 3, 4 } } end,
  y = function() return { 0, 1 } end,
  x = function() return { { 1, 2 }, { 3, 4 } } end,
  row = function() return { 1, 2 } end,
  rows = function() return { 1, 2 } end,
  indices = function() return { 1, 2 } end,
  target = function() return { 1 } end,
  truth = function() return { 0, 1, 1 } end,
  predicted = function() return { 0, 1, 0 } end,
  scores = function() return { 0.2, 0.9, 0.4 } end,
  classes = function() return { 0, 1 } end,
  series = function() return { a = { 1, 2, 4 } } end,
  layers = function() return { { weights = { { 1 }, { 2 } }, thresholds = { 3 } } } end,
  other = function() return cleave.matrix(2, 2) end,
  queries = function() return cleave.matrix(2, 2) end,
  f = function() return one end,
  name = function() return "extra" end,
  path = function() return "file.csv" end,
  topic = function() return "svm" end,
  figures = function() return { cleave.plot.lines({ 1, 2 }, { show = false }) } end,
  folder = function() return "absent" end,
  bytes = function() return fitted():dump() end,
  evaluation = function() return cleave.evaluate(fitted(), support.classes()) end,
  sweep = function() return cleave.sweep(sweep_options()) end,
  high = function() return 2 end,
  to = function() return 2 end,
  base = function() return 2 end,
  matrices = function() return { cleave.matrix(2, 2), cleave.matrix(2, 2) } end,
  datasets = function() return { support.mixed(), support.mixed() } end,
  columns = function() return { 1 } end,
  renames = function() return { label = "kind" } end,
  query = function() return "SELECT 1" end,
  how = function() return one end, values = function() return one end,
  column = one, tables = nothing,
  list = function() return { 1, 2 } end,
  n = one, m = one, seed = one,
  negative = function() return 0 end,
  model = fitted, data = support.classes, options = nothing,
  i = one, j = one, k = one, dim = one, value = one, count = one, label = one, positive = one,
  low = one, from = one, step = one, position = one, layer = one,
}

-- The arguments of calls that the signature does not settle. Options come last.
-- stylua: ignore
local ARGUMENTS = {
  ["cleave.check_gradient"] = { function() return cleave.bp(), support.classes() end },
  ["cleave.layers.conv"] = { function() return { filters = 2 } end },
  ["cleave.layers.dense"] = { function() return { units = 2 } end },
  ["cleave.layers.rbf"] = { function() return { units = 2 } end },
  ["cleave.auto"] = { function() return support.classes(), { time_limit = 0.02, jobs = 1, folds = 2 } end },
  ["cleave.columns"] = { function() return { { { 1 }, cleave.minmax() } } end },
  ["cleave.ensemble"] = { function() return { cleave.svm(), folds = 2 } end },
  ["ensemble:join"] = { function() return ensemble() end },
  ["cleave.compare"] = { comparison_options },
  ["cleave.threshold"] = { function() return cleave.svm(), { folds = 2 } end },
  ["comparison:save"] = { function() return "table.md", {} end },
  ["cleave.formulas"] = { function() return { "a = 1" } end },
  ["cleave.define"] = { function() return { name = "misused", fit = nothing, predict = labels } end },
  ["cleave.load"] = { function() return saved(support.mixed(), "mixed.csv"), {} end },
  ["cleave.stream"] = { function() return saved(support.mixed(), "mixed.csv"), {} end },
  ["cleave.load_model"] = { function() return saved(fitted(), "svm.cleave") end },
  ["cleave.matrix"] = { PARAMETERS.X, function() return 2, 2 end },
  ["cleave.neuron"] = { function() return { weights = { 1, 1 }, threshold = 1 } end },
  ["cleave.plot.animate"] = { function() return cleave.perceptron { epochs = 1 }, cleave.datasets.xor(), { frames = 2 } end },
  ["cleave.plot.bars"] = { function() return { a = 1, b = 2 }, {} end },
  ["cleave.plot.calibration"] = { function() return cleave.bp { epochs = 1 }:fit(support.classes()), support.classes(), {} end },
  ["cleave.plot.fit"] = { regression },
  ["cleave.plot.histogram"] = { function() return { 1, 2, 2.5 }, {} end, function() return support.classes(), {} end },
  ["cleave.plot.images"] = { function() return cleave.matrix(2, 4), {} end },
  ["cleave.plot.network"] = { function() return cleave.bp { epochs = 1 }:fit(support.classes()), {} end },
  ["cleave.plot.residuals"] = { regression },
  ["cleave.pipeline"] = { function() return { cleave.minmax(), cleave.svm() } end },
  ["cleave.register"] = { function() return "metric", "misused", { goal = "max", score = one } end },
  ["cleave.sweep"] = {
    sweep_options,
    function() return { objective = one, space = { a = cleave.uniform(0, 1) }, trials = 2, jobs = 1, time_limit = 0.05 } end,
  },
  ["cleave.transform_target"] = { function() return cleave.svr(), "log" end },
  ["cleave.tune"] = { function() return support.classes(), { model = cleave.linear_svm(), jobs = 1, folds = 2 } end },
  ["matrix:reshape"] = { function() return 1, 4 end },
  ["matrix:save"] = { function() return "matrix.npy" end },
  ["model:export"] = { function() return "model.lua", {} end },
}

-- Each form of a call, as a function that gives fresh arguments.
local function forms(declaration)
  if ARGUMENTS[declaration.name] then
    return ARGUMENTS[declaration.name]
  end
  local list = {}
  for parameters in (declaration.signature or "()"):gsub("%->.*", ""):gmatch "[({](.-)[)}]" do
    list[#list + 1] = function()
      local values = {}
      for name in parameters:gmatch "[%w_]+" do
        values[#values + 1] = assert(PARAMETERS[name], "no sample for the parameter " .. name)()
      end
      return table.unpack(values)
    end
  end
  return list
end

-- { name, new } for an object of every type.
local function receivers()
  -- stylua: ignore
  local list = {
    { name = "matrix", new = function() return cleave.matrix { { 1, 2 }, { 2, 5 } } end },
    { name = "random", new = cleave.random },
    { name = "sparse matrix", new = function() return cleave.matrix(PARAMETERS.X()):compress() end },
    { name = "data", new = support.mixed },
    { name = "sparse data", new = function() return support.sparse(support.classes()) end },
    { name = "stream", new = function() return cleave.stream(saved(support.mixed(), "mixed.csv")) end },
    { name = "range", new = function() return cleave.uniform(0, 1) end },
    { name = "sweep", new = PARAMETERS.sweep },
    { name = "evaluation", new = PARAMETERS.evaluation },
    { name = "comparison", new = function() return cleave.compare(comparison_options()) end },
    { name = "ensemble", new = ensemble },
    { name = "splitter", new = cleave.folds.time },
    { name = "neuron", new = function() return cleave.neuron { weights = { 1, 1 }, threshold = 1 } end },
  }
  for _, model in ipairs(support.models()) do
    list[#list + 1] = {
      name = model.name,
      new = function()
        return model.new():fit(model.data())
      end,
    }
  end
  for _, name in ipairs(support.families "cleave.transforms") do
    list[#list + 1] = {
      name = name,
      new = function()
        local transform, datasets = support.transform(name)
        return transform:fit(datasets[1])
      end,
    }
  end
  return list
end

local OPERATORS =
  { "__add", "__sub", "__mul", "__div", "__pow", "__unm", "__len", "__call", "__index", "__eq" }

local function add_methods(calls, receiver)
  local object = receiver.new()
  local found = members.all(object)
  for _, operator in ipairs(OPERATORS) do
    found[operator] = getmetatable(object)[operator]
  end
  for _, name in ipairs(tables.sorted_keys(found)) do
    local operator = name:find "^__"
    local declaration = catalog.method(object, name) or { signature = operator and "(other)" }
    for _, form in ipairs(type(found[name]) == "function" and forms(declaration) or {}) do
      calls[#calls + 1] = {
        name = receiver.name .. ":" .. name,
        run = found[name],
        options = declaration.options,
        first = operator and 2 or 1,
        arguments = function()
          return receiver.new(), form()
        end,
      }
    end
  end
end

local function define(hooks)
  return cleave.define(tables.merge({ name = "answering", task = "classification", fit = nothing }, hooks))()
end

local function exercise(model)
  local data = cleave.dataset(PARAMETERS.X(), PARAMETERS.y())
  tostring(model:fit(data))
  tostring(cleave.evaluate(model, data))
  return cleave.restore(model:dump())
end

-- For each kind of callback: a call that uses it, and a valid answer, which is what gets spoiled.
-- stylua: ignore
local CALLBACKS = {
  iterator = { function(f)
    local count = 0
    return cleave.dataset(function()
      count = count + 1
      if count < 3 then return f() end
    end)
  end, function() return { 1, 2 }, 1 end },
  add = { function(f) return support.mixed():add("more", f) end, one },
  kernel = { function(f) return cleave.svm { kernel = f } end, one },
  dual_kernel = { function(f) return cleave.perceptron { form = "dual", kernel = f, epochs = 2 } end, one },
  objective = { function(f) return cleave.sweep { objective = f, space = { a = { 1, 2 } }, jobs = 1 } end, one },
  fit = { function(f) return exercise(define { fit = f, predict = labels }) end,
    function() return { a = 1 }, { converged = true, reason = "done", objective = 1, iterations = 1 } end },
  predict = { function(f) return exercise(define { predict = f }) end, PARAMETERS.y },
  regress = { function(f) return exercise(define { predict = f, task = "regression" }) end, PARAMETERS.y },
  decision = { function(f) return exercise(define { decision = f }) end, PARAMETERS.X },
  probability = { function(f) return exercise(define { probability = f }) end, PARAMETERS.X },
  transform = { function(f)
    return exercise(cleave.pipeline { cleave.define { name = "changing", fit = nothing, transform = f }(), cleave.svm() })
  end, PARAMETERS.X },
  loader = { function(f)
    cleave.register("loader", "answering", f)
    return cleave.load(saved(support.mixed(), "mixed.csv"), { format = "answering" })
  end, support.classes },
  metric = { function(f)
    cleave.register("metric", "answering", { goal = "max", score = f })
    return cleave.cross_validate(cleave.hebb(), support.classes(), { metric = "answering" })
  end, one },
  search = { function(f)
    cleave.register("search", "answering", f)
    return cleave.sweep { objective = one, space = { a = { 1, 2 } }, search = "answering", trials = 2, jobs = 1 }
  end, function() return { ask = function() return { a = 1 } end, tell = nothing } end },
  ask = { function(f)
    cleave.register("search", "answering", function() return { ask = f, tell = nothing } end)
    return cleave.sweep(tables.merge(sweep_options(), { search = "answering", trials = 2 }))
  end, function() return { C = 1, gamma = 1 } end },
}

local calls = {}
for _, name in ipairs(catalog.names()) do
  local value = name:find "^cleave%." and { cleave = cleave }
  for key in (value and name or ""):gmatch "[^.]+" do
    value = value[key]
  end
  for _, form in ipairs(type(value) == "function" and forms(api.declared[name]) or {}) do
    calls[#calls + 1] =
      { name = name, run = value, options = api.declared[name].options, first = 1, arguments = form }
  end
end
for _, receiver in ipairs(receivers()) do
  add_methods(calls, receiver)
end
for _, name in ipairs(tables.sorted_keys(CALLBACKS)) do
  local use, answer = table.unpack(CALLBACKS[name])
  local function run(...)
    local values = table.pack(...)
    return use(function()
      return table.unpack(values, 1, values.n)
    end)
  end
  calls[#calls + 1] = { name = "the answer of " .. name, run = run, first = 1, arguments = answer }
end
return calls

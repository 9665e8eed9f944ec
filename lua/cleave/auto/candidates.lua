--- The models that `cleave.auto` blends, the quickest first. To change them, copy this file and give
--- `candidates = dofile "my_candidates.lua"`. docs/auto.md explains the choices.
local cleave = require "cleave"

local L = cleave.layers

--- `plan` gets the multiply-adds that one fit may take. It gives the model and about as many as it will
--- take, or nothing if they are too few.
---@class cleave.Candidate
---@field name string
---@field share number Of the work, beside the other candidates.
---@field plan fun(work: number): cleave.Model?, number?

local UNITS = 128
--- The work of preparing one value and of a linear fit to it.
local VALUE_WORK = 300
--- On more rows a kernel machine is approximated with a fixed number of vectors.
local MAX_EXACT_ROWS = 50000
--- More columns of numbers than this are taken to be alike, as pixels are, and get no features of their own.
local MAX_EXPANDED = 128
--- The bins of all columns together, and the values that they may fill in memory.
local MAX_BINS, MAX_BINNED_VALUES = 512, 3e7

--- One view of the table, behind a learner that sees a regression's target standardized, or its logarithm.
---@param facts cleave.TableFacts
---@param steps any[]
---@param log? boolean
---@return cleave.Model
local function assemble(facts, steps, log)
  if facts.task == "regression" then
    steps[#steps] = cleave.transform_target(steps[#steps], "standardize")
    if log or facts.metric == "rmsle" then
      steps[#steps] = cleave.transform_target(steps[#steps], facts.lowest_target > 0 and "log" or "log1p")
    end
  end
  return cleave.pipeline(steps)
end

--- The steps before a learner and how many columns they give, or nothing if `bins` do not suit the table.
---@param facts cleave.TableFacts
---@param view cleave.TableView
---@param bins? integer
---@return any[]?
---@return integer?
local function inputs(facts, view, bins)
  if not bins then
    return { view.prepare, not view.sparse and cleave.robust_scale() or nil }, view.width
  end
  local numbers = #view.levels
  bins = math.floor(math.min(bins, math.min(MAX_BINS, MAX_BINNED_VALUES / facts.rows) / numbers))
  if numbers == 0 or numbers > MAX_EXPANDED or bins < 4 then
    return nil
  end
  local width = view.width - numbers
  for _, levels in ipairs(view.levels) do
    width = width + math.min(bins, levels - 1)
  end
  return { view.prepare, cleave.piecewise { bins = bins } }, width
end

---@alias cleave.Planner fun(facts: cleave.TableFacts, view: cleave.TableView, how: table, work: number): any[]?, number?

---@type cleave.Planner
local function linear(facts, view, how, work)
  local steps, width = inputs(facts, view, how.bins)
  if steps and (facts.task == "classification" or facts.outputs == 1) then
    steps[#steps + 1] = facts.task == "regression" and cleave.linear_svr { C = how.C }
      or cleave.linear_svm { loss = "logistic", C = 4 * how.C }
    local needed = VALUE_WORK * facts.rows * (how.bins and width or view.entries)
    return (not how.bins or needed <= 2 * work) and steps or nil, needed * facts.outputs
  end
end

---@type cleave.Planner
local function kernel(facts, view, how, work)
  local vectors = facts.rows > MAX_EXACT_ROWS and how.vectors or nil
  local needed = (vectors and (facts.rows + 100 * vectors) * vectors * facts.outputs or facts.rows ^ 2)
    * (view.entries + 60)
  if needed <= work and (facts.task == "classification" or facts.outputs == 1) then
    local steps = inputs(facts, view) --[[@as any[] ]]
    local options = { kernel = "cauchy", gamma = how.gamma / view.variance, C = how.C, tolerance = 0.01 }
    options.approximate = vectors
    steps[#steps + 1] = facts.task == "regression" and cleave.svr(options) or cleave.svm(options)
    return steps, needed
  end
end

--- RealMLP (Holzmüller, Grinsztajn and Steinwart 2024), for as many epochs as the work allows.
---@type cleave.Planner
local function network(facts, view, how, work)
  local steps, width = inputs(facts, view, how.bins)
  if not steps then
    return nil
  end
  local classes, numbers = facts.task == "classification", #view.levels
  local layers, weights = { L.scale { rate = 6 } }, UNITS * (width + 2 * UNITS + facts.outputs)
  if how.sigma and numbers > 0 and numbers <= MAX_EXPANDED then
    table.insert(layers, 1, L.embed { columns = "continuous", sigma = how.sigma, rate = 0.1 })
    weights = weights + 6 * UNITS * numbers
  end
  for _ = 1, 3 do
    local activation = classes and "selu" or "mish"
    table.insert(
      layers,
      L.dense { units = UNITS, activation = activation, init = "normal", parametrization = "ntk" }
    )
  end
  local batch = math.max(32, math.min(256, facts.rows // 16))
  local setup, each = facts.rows * (VALUE_WORK * width + weights), facts.rows * weights * (1 + 24 / batch)
  local most = classes and how.epochs or 2 * how.epochs -- labels say less than numbers, and are overfitted sooner
  local epochs = math.min(most, math.floor((work - setup) / each + 0.5))
  steps[#steps + 1] = cleave.network {
    layers = layers,
    output_layer = { init = "zeros", parametrization = "ntk" },
    loss = facts.metric == "mae" and "absolute" or nil,
    label_smoothing = classes and 0.1 or nil,
    epochs = math.max(epochs, 1),
    batch = batch,
    rate = how.rate,
    bias_rate = 0.1,
    beta2 = 0.95,
    dropout = 0.1,
    weight_decay = 0.02,
    anneal = "cycles",
    patience = false,
    seed = facts.seed + how.epochs,
  }
  return epochs > 0 and steps or nil, setup + epochs * each
end

--- For thousands of sparse columns, whose weights each update must visit.
---@type cleave.Planner
local function shallow_network(facts, view, how, work)
  local batch = math.max(16, math.min(1024, facts.rows // 64))
  local each = facts.rows * 64 * (8 * view.entries + facts.outputs + 24 * view.width / batch)
  local epochs = math.min(how.epochs, math.floor(work / each))
  local options = { hidden = { 64 }, rate = 0.01, dropout = 0.3, schedule = "cosine", patience = false }
  options.batch, options.epochs, options.seed = batch, math.max(epochs, 1), facts.seed
  return epochs > 0 and { view.prepare, cleave.mlp(options) } or nil, epochs * each
end

--- `skewed` says what a skewed target changes: the candidate learns its logarithm, or does "both".
-- stylua: ignore
local FOR_COLUMNS = {
  { name = "linear",               share = 0.05, plan = linear,  C = 0.5, skewed = "both" },
  { name = "linear on bins",       share = 0.1,  plan = linear,  C = 0.03, bins = 64, skewed = "both" },
  { name = "short network",        share = 0.2,  plan = network, epochs = 16, rate = 0.05, sigma = 0.1, skewed = "both" },
  { name = "short network on bins", share = 0.2,  plan = network, epochs = 8, rate = 0.1, bins = 32, skewed = "log" },
  { name = "wide kernel",          share = 0.5,  plan = kernel,  gamma = 0.5, C = 4, vectors = 1000, skewed = "log" },
  { name = "narrow kernel",        share = 0.25, plan = kernel,  gamma = 16, C = 4 },
  { name = "long network",         share = 1,    plan = network, epochs = 48, rate = 0.2, sigma = 0.5 },
  { name = "long network on bins", share = 0.75, plan = network, epochs = 24, rate = 0.1, bins = 32, skewed = "log" },
}

-- stylua: ignore
local FOR_SPARSE = {
  { name = "sparse linear",        share = 0.05, plan = linear, C = 0.25 },
  { name = "sparse linear, large C", share = 0.1, plan = linear, C = 8, skewed = "both" },
  { name = "sparse kernel",        share = 0.5,  plan = kernel, gamma = 0.25, C = 8, skewed = "log" },
  { name = "sparse network",       share = 0.75, plan = shallow_network, epochs = 6, skewed = "log" },
}

---@param facts cleave.TableFacts
---@return cleave.Candidate[]
return function(facts)
  local list = {}
  local function add(view, how, log)
    local function plan(work)
      local steps, needed = how.plan(facts, view, how, work)
      return steps and assemble(facts, steps, log), needed
    end
    list[#list + 1] = { name = how.name .. (log and ", log target" or ""), share = how.share, plan = plan }
  end
  for _, view in ipairs(facts.views) do
    for _, how in ipairs(view.sparse and FOR_SPARSE or FOR_COLUMNS) do
      local skewed = facts.skewed and facts.metric ~= "rmsle" and how.skewed
      if skewed ~= "log" then
        add(view, how, false)
      end
      if skewed then
        add(view, how, true)
      end
    end
  end
  return list
end

-- Seeded random pipelines, with data for each, for every exporter to agree on.
local cleave = require "cleave"
local samples = require "spec.storage.samples"

local pipelines = {}

local L = cleave.layers
local ACTIVATIONS = { "relu", "sigmoid", "tanh", "gelu", "selu", "mish" }

local function one_of(random, list)
  return list[random:integer(1, #list)]
end

local function network(random, layers, options)
  options = options or {}
  options.layers, options.epochs, options.batch, options.rate = layers, 4, 16, 0.02
  options.seed, options.patience = random:integer(1, 99), false
  return cleave.network(options)
end

local function table_network(random)
  local all = {
    L.embed { columns = { 2, 1 }, units = 2, frequencies = 3 },
    L.scale(),
    L.dense { units = 5, activation = one_of(random, ACTIVATIONS), parametrization = "ntk" },
    L.batch_norm { activation = one_of(random, ACTIVATIONS) },
    L.dropout { p = 0.2 },
    L.rbf { units = 4 },
  }
  local layers = {}
  for _, layer in ipairs(all) do
    layers[#layers + 1] = (#layers == 0 and layer == all[#all] or random:uniform() < 0.6) and layer or nil
  end
  return network(random, layers)
end

local function kernel(random, options)
  options.kernel, options.coef0 = one_of(random, { "rbf", "linear", "poly", "sigmoid" }), 0.5
  return options
end

-- stylua: ignore
local CLASSIFIERS = {
  function(random) return cleave.svm(kernel(random, {})) end,
  function(random) return cleave.svm(kernel(random, { probability = true })) end,
  function() return cleave.svm { nu = 0.2, probability = true } end,
  function() return cleave.svm { approximate = true } end,
  function() return cleave.linear_svm() end,
  function(random) return cleave.linear_svm { loss = "logistic", penalty = one_of(random, { "l1", "l2" }) } end,
  function() return cleave.perceptron { epochs = 3, average = true } end,
  function() return cleave.perceptron { epochs = 3, form = "dual", kernel = "rbf" } end,
  function() return cleave.adaline { epochs = 5 } end,
  function() return cleave.bp { epochs = 3 } end,
  function(random) return cleave.mlp { hidden = { 4, 3 }, epochs = 3, activation = one_of(random, ACTIVATIONS) } end,
  table_network,
  function(random) return cleave.calibrate(one_of(random, { cleave.svm(), cleave.linear_svm(), table_network(random) })) end,
  function(random)
    local scaled = cleave.pipeline { cleave.minmax(), cleave.svm() }
    return cleave.ensemble { scaled, table_network(random), folds = 2, method = one_of(random, { "mean", "stack" }) }
  end,
}

-- stylua: ignore
local OF_TWO_CLASSES = {
  function() return cleave.threshold(cleave.svm(), { metric = "f1", folds = 2 }) end,
  function() return cleave.threshold(cleave.linear_svm { loss = "logistic" }, { at = 0.3 }) end,
}

-- stylua: ignore
local REGRESSORS = {
  function(random) return cleave.svr(kernel(random, {})) end,
  function() return cleave.linear_svr() end,
  function() return cleave.oneclass() end,
  function() return cleave.transform_target(cleave.svr(), "standardize") end,
  function(random) return cleave.ensemble { cleave.svr(), table_network(random), folds = 2 } end,
  table_network,
}

-- stylua: ignore
local NUMERIC_STEPS = {
  function() return cleave.standardize() end,
  function() return cleave.minmax() end,
  function() return cleave.robust_scale() end,
  function() return cleave.piecewise { bins = 3 } end,
  function(random) return cleave.normalize { norm = one_of(random, { "l2", "l1", "max" }) } end,
  function() return cleave.pca { components = 2 } end,
  function() return cleave.columns { { { 2 }, cleave.polynomial { degree = 3 } }, { { 1 }, cleave.minmax() } } end,
}

local LABELS = { { "c", "a", "b" }, { true, false }, { 7, -1, 2, 40 }, { 0.5, 2 } }

local function images(count, seed)
  local random, labels = cleave.random(seed or 1), {}
  for i = 1, count or 40 do
    labels[i] = i % 3
  end
  return cleave.dataset(random:uniform(#labels, 7 * 6 * 2), labels)
end

local function image_network(random)
  local padding = one_of(random, { "same", "valid" })
  return network(random, {
    L.conv { filters = 3, size = random:integer(1, 4), stride = random:integer(1, 2), padding = padding },
    L.batch_norm(),
    L.pool { size = 2, stride = random:integer(1, 2), kind = one_of(random, { "max", "average" }) },
  }, { input = { 7, 6, 2 } })
end

local LEARNERS = #CLASSIFIERS + #REGRESSORS + #OF_TWO_CLASSES + 1

-- So many seeds in a row take every learner once.
pipelines.ROUND = LEARNERS

-- A fitted model, and rows that it has not seen.
function pipelines.make(seed)
  local random, choice, steps = cleave.random(seed), seed % LEARNERS + 1, {}
  local binary = OF_TWO_CLASSES[choice - #CLASSIFIERS - #REGRESSORS]
  local new, data_for = CLASSIFIERS[choice] or REGRESSORS[choice - #CLASSIFIERS] or binary, images
  if new and CLASSIFIERS[choice] and random:uniform() < 0.5 then
    data_for = samples.messy
    steps = one_of(random, {
      { cleave.prepare() },
      { cleave.impute(), cleave.onehot { max_categories = 3 }, cleave.minmax() },
      { cleave.columns { { { "size" }, cleave.impute() } }, cleave.prepare() },
    })
  elseif new then
    local labels = CLASSIFIERS[choice] and one_of(random, LABELS) or binary and { "no", "yes" }
    function data_for(count, data_seed)
      return samples
        .clouds(labels, count, data_seed)
        :with { task = labels and "classification" or "regression" }
    end
  end
  for _ = 1, new and random:integer(0, 2) or 0 do
    steps[#steps + 1] = one_of(random, NUMERIC_STEPS)(random)
  end
  steps[#steps + 1] = (new or image_network)(random)
  return samples.fit(#steps > 1 and cleave.pipeline(steps) or steps[1], data_for()), data_for(20, 2)
end

return pipelines

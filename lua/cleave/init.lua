--- cleave's public names. Each module loads on first use, which keeps start-up to milliseconds.
local errors = require "cleave.errors"

--- The module of each name, where it is the field of that name.
local EXPORTS = {
  ["cleave.runtime"] = { "version", "info", "threads", "clock" },
  ["cleave.help"] = { "help" },
  ["cleave.registry"] = { "register" },
  ["cleave.define"] = { "define" },
  ["cleave.data.matrix"] = { "matrix", "identity", "hstack", "vstack" },
  ["cleave.data.random"] = { "random" },
  ["cleave.data.dataset"] = { "dataset" },
  ["cleave.data.concat"] = { "concat" },
  ["cleave.data.sql"] = { "sql" },
  ["cleave.repl.show"] = { "show" },
  ["cleave.data.load"] = { "load" },
  ["cleave.stream"] = { "stream" },
  ["cleave.data.datasets"] = { "datasets" },
  ["cleave.models.perceptron"] = { "perceptron" },
  ["cleave.models.network"] = { "network", "mlp", "bp" },
  ["cleave.models.network.layers"] = { "layers" },
  ["cleave.models.network.check"] = { "check_gradient" },
  ["cleave.models.svm"] = { "svm", "svr", "oneclass" },
  ["cleave.models.linear"] = { "linear_svm", "linear_svr" },
  ["cleave.models.neuron"] = { "neuron" },
  ["cleave.models.hebb"] = { "hebb" },
  ["cleave.models.adaline"] = { "adaline" },
  ["cleave.models.knn"] = { "knn" },
  ["cleave.transforms.scale"] = { "standardize", "minmax", "normalize" },
  ["cleave.transforms.quantiles"] = { "robust_scale", "piecewise" },
  ["cleave.transforms.impute"] = { "impute" },
  ["cleave.transforms.onehot"] = { "onehot" },
  ["cleave.transforms.polynomial"] = { "polynomial" },
  ["cleave.transforms.pca"] = { "pca" },
  ["cleave.transforms.prepare"] = { "prepare" },
  ["cleave.transforms.tfidf"] = { "tfidf" },
  ["cleave.transforms.dates"] = { "dates" },
  ["cleave.transforms.columns"] = { "columns" },
  ["cleave.transforms.formulas"] = { "formulas" },
  ["cleave.pipeline"] = { "pipeline" },
  ["cleave.models.transform_target"] = { "transform_target" },
  ["cleave.models.ensemble"] = { "ensemble" },
  ["cleave.models.calibrate"] = { "calibrate" },
  ["cleave.models.threshold"] = { "threshold" },
  ["cleave.evaluation.cuts"] = { "best_threshold" },
  ["cleave.evaluation.compare"] = { "compare" },
  ["cleave.evaluation.evaluate"] = { "evaluate", "metrics" },
  ["cleave.evaluation.folds"] = { "folds" },
  ["cleave.evaluation.validate"] = { "cross_validate", "out_of_fold", "learning_curve" },
  ["cleave.evaluation.importance"] = { "importance" },
  ["cleave.sweep"] = { "sweep" },
  ["cleave.sweep.space"] = { "powers", "uniform", "loguniform", "integers" },
  ["cleave.sweep.tune"] = { "tune" },
  ["cleave.auto"] = { "auto" },
  ["cleave.cluster"] = { "rank" },
  ["cleave.storage"] = { "load_model", "restore" },
  ["cleave.plot"] = { "plot" },
}

---@type table<string, string>
local module_of = {}
for module, names in pairs(EXPORTS) do
  for _, name in ipairs(names) do
    module_of[name] = module
  end
end

local meta = { __name = "cleave", modules = module_of }

function meta.__index(cleave, name)
  if module_of[name] then
    local value = require(module_of[name])[name]
    if type(value) == "table" then
      local format = ("cleave.%s has no '%%s'; did you mean cleave.%s.%%s?"):format(name, name)
      require("cleave.misspelt").watch(value, format)
    end
    cleave[name] = value
    return value
  end
  local names = require("cleave.tables").sorted_keys(module_of)
  require("cleave.misspelt").note(name, names, "cleave has no '%s'; did you mean cleave.%s?")
end

function meta.__pairs(cleave)
  for name in pairs(module_of) do
    if cleave[name] == nil then
      errors.raise("the installation is damaged: %s lacks '%s'", module_of[name], name)
    end
  end
  return next, cleave, nil
end

function meta.__tostring(cleave)
  return "cleave " .. cleave.version
end

---@class cleave
---@field [string] any
local cleave = setmetatable({}, meta)

return cleave

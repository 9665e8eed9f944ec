--- `cleave.compare`: several models on the same folds of one or several datasets, with paired tests.
local api = require "cleave.api"
local comparison_table = require "cleave.evaluation.comparison_table"
local errors = require "cleave.errors"
local experiment = require "cleave.evaluation.experiment"
local files = require "cleave.files"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local registry = require "cleave.registry"
local significance = require "cleave.evaluation.significance"
local summary = require "cleave.model.summary"
local tables = require "cleave.tables"

--- One model on one dataset. In `overall`, its scores and ranks are those of the datasets.
---@class cleave.Contender
---@field model string
---@field dataset? string
---@field scores number[]
---@field mean? number
---@field std? number
---@field rank number
---@field p? number Against the best, adjusted. The best has none.

---@class cleave.PairedTest
---@field dataset? string None for a test across the datasets.
---@field a string
---@field b string
---@field difference number The mean of a's score less b's.
---@field p number Adjusted for the other pairs.
---@field unadjusted number

--- A list of each model on each dataset.
---@class cleave.Comparison
---@field [integer] cleave.Contender
---@field metric string
---@field models string[]
---@field datasets string[]
---@field tests cleave.PairedTest[]
---@field overall? cleave.Contender[] With several datasets.
local Comparison = { __name = "cleave.Comparison", __tostring = comparison_table.text }
Comparison.__index = Comparison

--- A `check` for a list of things, or a table of them by name.
---@param is_right fun(value: any): boolean
---@param expected string
---@return fun(given: any): string?
local function collection_of(is_right, expected)
  return function(given)
    local valid = native.typename(given) == "cleave.Dataset" or tables.is_plain(given) and next(given) ~= nil
    for key, value in pairs(tables.is_plain(given) and given or {}) do
      valid = valid and is_right(value) and (type(key) == "string" or math.type(key) == "integer")
    end
    return not valid and expected or nil
  end
end

local COMPARE = api.declare {
  name = "cleave.compare",
  signature = "{ models, data, options } -> comparison",
  summary = "Cross-validates models on the same folds of one or several datasets, and tests each pair's difference.",
  options = tables.append({
    {
      name = "models",
      type = "table",
      required = true,
      help = "The models, by name or as a list.",
      check = collection_of(
        models.is_model,
        "models by name, such as { rbf = cleave.svm(), knn = cleave.knn() }"
      ),
    },
    {
      name = "data",
      type = "cleave.Dataset|table",
      required = true,
      help = "A dataset, or several by name or as a list.",
      check = collection_of(function(value)
        return native.typename(value) == "cleave.Dataset"
      end, "a dataset, or a table of datasets"),
    },
  }, experiment.options()),
  example = [[
print(cleave.compare { models = { svm = cleave.svm(), knn = cleave.knn() }, data = cleave.datasets.iris() })]],
}

--- The names and the values of a collection. Names are sorted, and a list keeps its order.
---@param collection table
---@param name_of fun(value: any, position: integer): string For an item of a list.
---@return string[]
---@return any[]
local function named(collection, name_of)
  local names, values, taken = {}, {}, tables.merge(collection)
  for i, key in ipairs(tables.sorted_keys(collection)) do
    local name = type(key) == "string" and key or name_of(collection[key], i)
    names[i], values[i] = name ~= key and taken[name] and ("%s #%d"):format(name, i) or name, collection[key]
    taken[name] = true
  end
  return names, values
end

--- Tests every pair, and gives each contender its p-value against the one that ranks first.
---@param group cleave.Contender[]
---@param test fun(differences: number[]): number
---@return cleave.PairedTest[]
local function test_pairs(group, test)
  local tests, p_values, best = {}, {}, group[1]
  for i, a in ipairs(group) do
    best = a.rank < best.rank and a or best
    for _, b in ipairs(tables.slice(group, i + 1, #group)) do
      local differences, sum = {}, 0
      for k, score in ipairs(a.scores) do
        local difference = score - b.scores[k]
        if difference == difference then
          differences[#differences + 1], sum = difference, sum + difference
        end
      end
      p_values[#tests + 1] = test(differences)
      tests[#tests + 1] =
        { dataset = a.dataset, a = a.model, b = b.model, difference = sum / math.max(#differences, 1) }
    end
  end
  local against_best = {}
  for i, p in ipairs(significance.holm(p_values)) do
    local pair = tests[i]
    pair.p, pair.unadjusted = p, p_values[i]
    if pair.a == best.model or pair.b == best.model then
      against_best[pair.a == best.model and pair.b or pair.a] = p
    end
  end
  for _, contender in ipairs(group) do
    contender.p = against_best[contender.model]
  end
  return tests
end

--- Cross-validates every model on one dataset, and ranks them.
---@param run cleave.Experiment
---@param names string[]
---@param list cleave.Model[]
---@return cleave.Contender[]
local function contenders_on(run, names, list)
  local group, losses = {}, {}
  for i, model in ipairs(list) do
    local scores = {}
    run.model = model
    run:each_fold(function(fold, number)
      local fitted <close>, _, held_out = run:fit(fold.train, fold.test)
      scores[number] = run:score(fitted, held_out)
    end)
    local mean, std, defined = experiment.summarize(scores, run.metric)
    if defined < #scores then
      errors.notice("%s is undefined on some folds, which the means and the tests leave out", run.metric)
    end
    group[i] = { model = names[i], mean = mean, std = std, scores = scores }
    losses[i] = registry.get("metric", run.metric).goal == "max" and -mean or mean
  end
  for i, rank in ipairs(significance.ranks(losses)) do
    group[i].rank = rank
  end
  return group
end

--- A fold's test rows over its training rows, on average.
---@param run cleave.Experiment
---@return number
local function test_share(run)
  local tested, trained = 0, 0
  for _, fold in ipairs(run.folds) do
    tested, trained = tested + #fold.test, trained + #fold.train
  end
  return tested / trained
end

--- Each model across the datasets.
---@param self cleave.Comparison
---@return cleave.Contender[]
local function overall(self)
  local group = {}
  for i, name in ipairs(self.models) do
    local scores, ranks = {}, 0
    for position = i, #self, #self.models do
      scores[#scores + 1], ranks = self[position].mean, ranks + self[position].rank
    end
    group[i] = { model = name, scores = scores, rank = ranks / #scores }
  end
  return group
end

--- Every dataset is checked before any model is fitted.
---@param options table
---@param list cleave.Model[]
---@param datasets cleave.Dataset[]
---@return cleave.Experiment[]
local function experiments(options, list, datasets)
  options.metric = options.metric or measure.default_metric(models.task_for(list[1], datasets[1]))
  return tables.map(datasets, function(data)
    for _, model in ipairs(list) do
      measure.find(options.metric, models.task_for(model, data))
    end
    return experiment.of(COMPARE.name, list[1], data, options)
  end)
end

---@param given table
---@return cleave.Comparison
local function compare(given)
  local options = COMPARE:resolve(given)
  local _ <close> = errors.notice_once()
  local names, list = named(options.models, summary.brief)
  local titles, datasets = named(
    type(options.data) == "table" and options.data or { options.data },
    function(_, i)
      return "data " .. i
    end
  )
  local runs = experiments(options, list, datasets)
  local self = { metric = options.metric, models = names, datasets = titles, tests = {} }
  for i, run in ipairs(runs) do
    local group, share = contenders_on(run, names, list), test_share(run)
    for _, contender in ipairs(group) do
      self[#self + 1], contender.dataset = contender, titles[i]
    end
    tables.append(
      self.tests,
      test_pairs(group, function(differences)
        return significance.corrected_t(differences, share)
      end)
    )
  end
  if #runs > 1 then
    self.overall = overall(self)
    tables.append(self.tests, test_pairs(self.overall, significance.signed_rank))
  end
  return setmetatable(self, Comparison)
end

local SAVE = api.declare {
  name = "comparison:save",
  signature = "(path, options)",
  summary = "Writes the table as CSV, Markdown or LaTeX.",
  options = {
    {
      name = "format",
      choices = { "csv", "markdown", "latex" },
      help = "By default .csv, .md or .tex decides.",
    },
  },
  example = [[
local models = { svm = cleave.svm(), knn = cleave.knn() }
cleave.compare({ models = models, data = cleave.datasets.iris() }):save "table.tex"]],
}

local FORMAT_OF = { csv = "csv", md = "markdown", markdown = "markdown", tex = "latex" }

---@param path string
---@param options? { format: string? }
function Comparison:save(path, options)
  errors.check_self(getmetatable(self) == Comparison, "comparison", self)
  api.check(SAVE.name, { name = "the path", type = "string" }, path)
  local format = SAVE:resolve(options).format or FORMAT_OF[path:lower():match "%.(%w+)$"]
  if not format then
    errors.raise(
      "comparison:save: the name %s tells no format; end it in .csv, .md or .tex",
      errors.show(path)
    )
  end
  files.write(path, comparison_table[format](self) .. "\n")
end

return { compare = compare }

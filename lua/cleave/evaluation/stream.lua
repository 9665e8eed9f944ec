--- Metrics over a stream, in bounded memory. Counts and sums are exact. A metric that needs all
--- rows at once, such as AUC, gets a uniform sample of them once they are too many.
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local measure = require "cleave.evaluation.measure"
local native = require "cleave.native"
local progress = require "cleave.progress"
local registry = require "cleave.registry"
local sample = require "cleave.stream.sample"
local schema = require "cleave.data.schema"
local streams = require "cleave.stream"
local survey = require "cleave.stream.survey"
local tables = require "cleave.tables"
local tally = require "cleave.evaluation.tally"

---@class cleave.StreamScores
---@field model cleave.Model
---@field classes? any[]
---@field positive any
---@field rows integer
---@field pairs table<any, table<any, integer>> The rows of each true label that got each prediction.
---@field sums table<string, number> For the metrics in POWERS.
---@field mean number Of a regression's targets.
---@field squares number Their squared distances from it.
---@field samples table<string, cleave.RowSample> Of each method's answers, with the true labels.
---@field has_many_outputs? boolean
local Scores = {}
Scores.__index = Scores

local stream = {
  --- For each sample of answers.
  sample_bytes = 16 << 20,
}

--- These metrics, raised to these powers, are means over the rows.
local POWERS = { log_loss = 1, brier = 1, mse = 1, mae = 1, rmse = 2, rmsle = 2 }

---@param truth any[]
---@param predicted any[]
function Scores:count_pairs(truth, predicted)
  for i = 1, #truth do
    local row = self.pairs[truth[i]] or {}
    self.pairs[truth[i]], row[predicted[i]] = row, (row[predicted[i]] or 0) + 1
  end
end

--- Chan, Golub and LeVeque's way to join two variances.
---@param truth number[]
function Scores:add_targets(truth)
  local y = native.column(truth)
  local shift, share = y:mean() - self.mean, #truth / (self.rows + #truth)
  self.squares = self.squares + ((y - y:mean()) ^ 2):sum() + shift ^ 2 * self.rows * share
  self.mean = self.mean + shift * share
end

--- Predicted labels go into a sample as their positions among the classes.
---@param answers any
---@return cleave.Matrix
function Scores:as_matrix(answers)
  local position = tables.positions(self.classes or {})
  if type(answers) ~= "table" then
    return answers
  end
  return type(answers[1]) == "table" and matrix.matrix(answers)
    or native.column(self.classes and tables.map(answers, function(label)
      return position[label]
    end) or answers)
end

---@param data cleave.Dataset Labelled rows in the model's layout.
function Scores:add(data)
  local truth, model =
    data.y, --[[@as any[] ]]
    self.model --[[@as any]]
  local answers = { predict = model:predict(data) }
  for method, drawn in pairs(self.samples) do
    answers[method] = answers[method] or model[method](model, data)
    drawn:add(dataset.new { x = self:as_matrix(answers[method]), y = truth, task = data.task })
  end
  for name, sum in pairs(self.sums) do
    local value =
      measure.apply(name, truth, answers[measure.required_method(name, model)], self.classes, self.positive)
    self.sums[name] = sum + #truth * value ^ POWERS[name]
  end
  self.has_many_outputs = type(truth[1]) == "table"
  if self.classes then
    self:count_pairs(truth, answers.predict)
  elseif not self.has_many_outputs then
    self:add_targets(truth)
  end
  self.rows = self.rows + #truth
end

--- The confusion matrix, its classes, and each class's result.
---@return integer[][]
---@return any[]
---@return cleave.ClassResult[]
function Scores:confusion()
  local confusion, labels = tally.confusion(
    {},
    {},
    tables.append(tables.sorted_keys(self.pairs), self.classes or {})
  )
  local position, results = tables.positions(labels), tally.per_class({}, {}, labels)
  for label, row in pairs(self.pairs) do
    for predicted, count in pairs(row) do
      local real, given = results[position[label]], results[position[predicted]]
      confusion[position[label]][position[predicted]] = count
      real.support, given.predicted = real.support + count, given.predicted + count
      real.correct = real.correct + (real == given and count or 0)
    end
  end
  tables.map(results, tally.add_rates)
  return confusion, labels, results
end

--- The metric from the counts and sums, if they tell it.
---@param name string
---@param occurring cleave.ClassResult[]
---@return number?
function Scores:pooled(name, occurring)
  local metric = registry.get("metric", name)
  if metric.of_counts then
    measure.check_positive(name, self.classes, self.positive)
    return metric.of_counts(occurring, self.positive)
  elseif self.has_many_outputs then
    return nil
  elseif name == "r2" and self.squares > 0 then
    return 1 - self.sums.mse / self.squares
  end
  return POWERS[name] and (self.sums[name] / self.rows) ^ (1 / POWERS[name])
end

---@param name string
---@return number
function Scores:sampled(name)
  local method = measure.required_method(name, self.model)
  local drawn = self.samples[method]:rows()
  local answers = drawn.x ---@type any
  if method == "predict" then
    answers = tables.map(answers.cols == 1 and answers:column(1) or answers:totable(), function(value)
      return (self.classes or {})[value] == nil and value or self.classes[value]
    end)
  end
  if #drawn < self.rows then
    errors.notice("%s is estimated from a random %d of the %d rows", name, #drawn, self.rows)
  end
  return measure.apply(name, drawn.y, answers, self.classes, self.positive)
end

--- The fields of an evaluation, with a value for each named metric.
---@param caller string
---@param model cleave.Model
---@param source cleave.Stream
---@param names string[]
---@param positive any
---@return table
function stream.evaluate(caller, model, source, names, positive)
  local self =
    { model = model, classes = measure.classes(model), positive = positive, rows = 0, mean = 0, squares = 0 }
  self.pairs, self.sums, self.samples = {}, { mse = not self.classes and 0 or nil }, {}
  setmetatable(self, Scores)
  for _, name in ipairs(names) do
    local method = measure.required_method(name, model)
    self.sums[name] = POWERS[name] and 0
    if not registry.get("metric", name).of_counts then
      self.samples[method] = sample.new(stream.sample_bytes)
    end
  end
  local read, bar <close> = 0, progress.bar(caller)
  local _ <close> = streams.notice_once()
  for batch, before in streams.batches(source) do
    streams.at_row(before, nil, function()
      local data = survey.labelled((schema.align(model.schema, batch, model.family)))
      return #data > 0 and self:add(data)
    end)
    read = before + #batch
    batch.x:close()
    bar:show(nil, ("%d rows"):format(read))
  end
  survey.check_labelled(caller, source, self.rows, read)
  local evaluation, occurring = { rows = self.rows }, {}
  if self.classes then
    evaluation.confusion, evaluation.classes, evaluation.per_class = self:confusion()
    local labels, counts = {}, {}
    for _, class in ipairs(evaluation.per_class) do
      occurring[#occurring + 1] = class.support + class.predicted > 0 and class or nil
      if class.support > 0 then
        labels[#labels + 1], counts[#counts + 1] = class.label, class.support
      end
    end
    measure.check_labels(model, labels, counts)
  end
  for _, name in ipairs(names) do
    evaluation[name] = self:pooled(name, occurring) or self:sampled(name)
  end
  return evaluation
end

return stream
